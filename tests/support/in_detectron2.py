"""Run in Detectron2's environment: kgcap's answer to each case of a JSON file, and stock Detectron2's.

A case marked `stock` first gets seeded weights from Detectron2 itself, saved as its model zoo saves them.
"""

import json
import pickle
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from detectron2.config import get_cfg
from detectron2.engine import DefaultPredictor
from detectron2.modeling import build_model
from PIL import Image

from kgcap.config.schema import Regions
from kgcap.errors import KgcapError
from kgcap.extract.regions.detectron2_model import load
from kgcap.extract.regions.detectron2_pickle import convert


def stock_answer(settings, picture):
    config = get_cfg()
    config.merge_from_file(settings.config)
    published = Path(settings.weights).with_suffix(".pkl")
    config.MODEL.update(DEVICE="cpu", WEIGHTS=str(published))
    config.MODEL.ROI_HEADS.SCORE_THRESH_TEST = 0.0
    config.TEST.DETECTIONS_PER_IMAGE = -1
    config.DATASETS.TEST = ("none",)
    torch.manual_seed(0)
    arrays = {name: value.numpy() for name, value in build_model(config).state_dict().items()}
    for name, array in arrays.items():
        array *= 0.02 if name.endswith("stem.conv1.weight") else 0.3 if name.endswith("conv3.weight") else 1
        array *= 30 if "box_predictor" in name else 1
    published.write_bytes(pickle.dumps({"model": arrays, "__author__": "seeded"}))
    convert(published, Path(settings.weights))

    predictor, seen = DefaultPredictor(config), []
    predictor.model.roi_heads.box_predictor.register_forward_hook(lambda _, *both: seen.extend(both))
    found = predictor(np.asarray(picture)[..., ::-1])["instances"]
    (features,), (logits, _) = seen
    classes = found.pred_classes.tolist()
    top = list(dict.fromkeys(classes))[: settings.per_frame]
    best = found[[classes.index(index) for index in top]]
    return {
        "labels": [f"thing {index}" for index in top],
        "scores": best.scores,
        "boxes": best.pred_boxes.tensor / torch.tensor(picture.size * 2),
        "features": features[(logits.softmax(-1)[:, top] - best.scores).abs().argmin(dim=0)],
    }


def answer(picture, stock=False, **keys):
    settings, picture = Regions(backend="detectron2", **keys), Image.open(picture)
    expected = stock_answer(settings, picture) if stock else None
    try:
        return {"found": asdict(load(settings)([picture])[0]), "stock": expected}
    except KgcapError as error:
        return {"error": str(error)}


if __name__ == "__main__":
    answers = {name: answer(**case) for name, case in json.loads(Path(sys.argv[1]).read_text()).items()}
    Path(sys.argv[2]).write_text(json.dumps(answers, default=lambda array: array.tolist()))
