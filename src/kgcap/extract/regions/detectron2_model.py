"""Regions from Detectron2's Faster R-CNN. A region's feature is what the classifier read for its proposal."""

import logging
import warnings
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from kgcap.config.schema import Regions
from kgcap.errors import KgcapError
from kgcap.extract.regions.detectron2_labels import read_labels
from kgcap.extract.regions.detectron2_weights import load_weights, read_weights
from kgcap.store.regions import Detections

log = logging.getLogger(__name__)


def load(settings: Regions) -> Callable[[Sequence[Image.Image]], list[Detections]]:
    if not (settings.config and settings.weights and settings.labels):
        raise KgcapError(
            "Detectron2 needs three files. Set regions.config, regions.weights and regions.labels."
        )
    if not find_spec("detectron2"):
        raise KgcapError("Detectron2 has its own environment. Put conda on PATH, and run with `--sdm conda`.")
    from detectron2.data.transforms import ResizeShortestEdge

    from kgcap.extract.regions.detectron2_network import build_network, read_config

    warnings.filterwarnings("ignore", "torch.meshgrid")  # about a call inside Detectron2
    config = read_config(Path(settings.config))
    labels = read_labels(Path(settings.labels), config.MODEL.ROI_HEADS.NUM_CLASSES)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    log.info("loading %s on %s", settings.weights, device)
    weights = read_weights(Path(settings.weights))
    network = build_network(config, Path(settings.config))
    load_weights(network, weights, Path(settings.weights))
    network.to(device)
    resize = ResizeShortestEdge([config.INPUT.MIN_SIZE_TEST] * 2, config.INPUT.MAX_SIZE_TEST)
    channels = ["RGB".index(colour) for colour in config.INPUT.FORMAT]

    @torch.inference_mode()
    def detect_one(picture: Image.Image) -> Detections:
        pixels = np.asarray(picture.convert("RGB"))[..., channels]
        image = torch.tensor(resize.get_transform(pixels).apply_image(pixels), dtype=torch.float32)
        features, boxes, scores = score_proposals(network, image.permute(2, 0, 1))
        return best_of_top_classes(features, boxes, scores, labels, settings.per_frame)

    # One frame at a time: its hundreds of proposals are already a batch, of about a gigabyte.
    return lambda pictures: [detect_one(picture) for picture in pictures]


def score_proposals(network: Any, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Features (proposals, size), boxes (proposals, classes, 4) as shares, scores (proposals, classes)."""
    images = network.preprocess_image([{"image": image}])
    maps = network.backbone(images.tensor)
    proposals, _ = network.proposal_generator(images, maps)
    heads = network.roi_heads
    pooled_from = [maps[name] for name in heads.in_features], [proposals[0].proposal_boxes]
    if hasattr(heads, "res5"):
        features = heads.res5(heads.pooler(*pooled_from)).mean(dim=(2, 3))
    else:
        features = heads.box_head(heads.box_pooler(*pooled_from)).flatten(1)
    predictions = heads.box_predictor(features)
    scores = heads.box_predictor.predict_probs(predictions, proposals)[0][:, :-1]  # the last is background
    boxes = heads.box_predictor.predict_boxes(predictions, proposals)[0].unflatten(1, (-1, 4))
    height, width = image.shape[1:]
    shares = (boxes / boxes.new_tensor([width, height, width, height])).clamp(0, 1)
    return features, shares.expand(*scores.shape, 4), scores  # some detectors have one box for all classes


def best_of_top_classes(
    features: Tensor, boxes: Tensor, scores: Tensor, labels: Sequence[str], count: int
) -> Detections:
    """Suppression never removes a class's best box, so none is needed. Boxes with no area do not compete."""
    scores = scores.where((boxes[..., 2:] > boxes[..., :2]).all(dim=-1), -1)
    # The added row lets a frame have no proposals.
    best, proposals = torch.cat([scores, scores.new_full((1, len(labels)), -1)]).max(dim=0)
    classes = best.argsort(descending=True, stable=True)[:count]
    classes = classes[best[classes] >= 0]
    rows = proposals[classes]
    return Detections(
        features[rows].cpu().numpy(),
        boxes[rows, classes].cpu().numpy(),
        [labels[index] for index in classes.tolist()],
        best[classes].cpu().numpy(),
    )
