"""Regions from DETR. A region's feature is the decoder's last state for the query that found it."""

from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from PIL import Image

from kgcap.config.schema import Regions
from kgcap.extract.int8 import round_convolutions
from kgcap.extract.weights.image_models import fetch_image_model, load_image_model
from kgcap.extract.weights.pretrained import naming
from kgcap.store.regions import Detections
from kgcap.utils.device import at_precision

LONGEST_ASPECT = 3


def fetch(model: str) -> list[Path]:
    return fetch_image_model(model, "regions.model")


def load(settings: Regions) -> Callable[[Sequence[Image.Image]], list[Detections]]:
    from torchvision.ops import box_convert  # these take seconds, and a download needs neither
    from transformers import DetrForObjectDetection

    size = {"shortest_edge": settings.short_side, "longest_edge": LONGEST_ASPECT * settings.short_side}
    prepare, model = load_image_model(
        DetrForObjectDetection, settings.model, "regions.model", settings.precision, size=size
    )
    # COCO's numbering has gaps, which the checkpoint names N/A.
    classes = {index: label for index, label in model.config.id2label.items() if label != "N/A"}
    names = list(classes.values())

    @torch.inference_mode()
    def detect(pictures: Sequence[Image.Image]) -> list[Detections]:
        with at_precision(settings.precision):
            found = model(**prepare(images=list(pictures), return_tensors="pt").to(model.device))
        class_scores, class_queries = found.logits.float().softmax(-1)[..., list(classes)].max(dim=1)
        scores, top = class_scores.topk(min(settings.per_frame, len(names)))
        queries = class_queries.gather(1, top)[..., None]
        features = found.last_hidden_state.float().take_along_dim(queries, dim=1)
        boxes = box_convert(found.pred_boxes.float().take_along_dim(queries, dim=1), "cxcywh", "xyxy").clamp(
            0, 1
        )
        return [
            Detections(feature, box, [names[index] for index in indices], score)
            for feature, box, indices, score in zip(
                *(values.cpu().numpy() for values in (features, boxes, top, scores)), strict=True
            )
        ]

    if settings.precision != "int8":
        return detect
    with naming(settings.model, "regions.precision"):
        round_convolutions(model)
    return lambda pictures: [detect([picture])[0] for picture in pictures]
