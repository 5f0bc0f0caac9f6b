"""CAT's predicted concepts as TextKG's regions, each a label with no picture. This is in neither paper.

A parser names the concepts of its own training clips far too well, and TextKG would learn to trust that. So
videos are dealt into folds, and a fold's clips, of every split, get the concepts of a parser that was trained on
the training clips of the other folds. Nothing else is read: no epoch is chosen on validation.
"""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from kgcap.config import Parser, Recipe, Training
from kgcap.errors import KgcapError
from kgcap.models.cat import Context
from kgcap.models.cat_video import VideoParser, concept_loss
from kgcap.models.interface import Captions, Share
from kgcap.pretrained import best_device
from kgcap.progress import progress
from kgcap.store.arrays import create_arrays, group_name
from kgcap.store.clips import Clip
from kgcap.store.regions import Detections, write_regions
from kgcap.store.sources import Sources
from kgcap.store.spans import write_spans
from kgcap.training.batches import epoch_batches
from kgcap.training.cat import load_backbone
from kgcap.training.cat_examples import CatExamples
from kgcap.training.feeding import Feeder
from kgcap.training.trainer import Trainer

log = logging.getLogger(__name__)


class ParserAlone(nn.Module):
    def __init__(self, video: VideoParser) -> None:
        super().__init__()
        self.video = video

    def loss(self, context: Context, captions: Captions, share: Share) -> Tensor:
        return share.captions * concept_loss(self.video(context.video)[1], context.labels, captions)


def deal_folds(clips: Sequence[Clip], folds: int) -> dict[str, int]:
    """The fold of each video. Training videos are dealt in turn, so that no fold holds them all."""
    hashes = {clip.video: int.from_bytes(hashlib.sha256(clip.video.encode()).digest()) for clip in clips}
    training = sorted({clip.video for clip in clips if clip.split == "train"}, key=hashes.__getitem__)
    if len(training) < folds:
        raise KgcapError(f"{len(training)} training videos cannot fill {folds} folds. Lower `parser.folds`.")
    return {video: number % folds for video, number in (hashes | {v: n for n, v in enumerate(training)}).items()}


def train_parser(examples: CatExamples, clips: Sequence[Clip], recipe: Recipe, parser: Parser) -> VideoParser:
    settings = Training(
        **parser.model_dump(exclude={"folds"}),
        captions_per_pass=max(len(clip.captions) for clip in clips),
        average_decay=0,
    )
    torch.manual_seed(settings.seed)
    backbone = load_backbone(recipe, examples, pretrained=True)
    video = VideoParser(backbone, recipe.cat, examples.concept_shares(clips))
    if not video.top:
        raise KgcapError("The training captions have no noun or verb to learn. Use another `regions.backend`.")
    epochs = (epoch_batches(clips, [0] * len(clips), settings, epoch) for epoch in range(settings.epochs))
    batches = [batch for epoch in epochs for batch in epoch]
    trainer = Trainer(ParserAlone(video), settings, len(batches), best_device())
    for parts in progress(Feeder(examples, settings)(batches, 0), "steps", len(batches)):
        trainer.learn(parts)
    return video.eval()


def predict_concepts(sources: Sources, recipe: Recipe, parser: Parser, output: Path) -> None:
    examples = CatExamples(sources, recipe)
    clips = examples.all_clips()
    folds = deal_folds(clips, parser.folds)
    found: dict[str, list[tuple[Clip, Detections]]] = defaultdict(list)
    for fold in range(parser.folds):
        taught = [clip for clip in clips if clip.split == "train" and folds[clip.video] != fold]
        video, own = train_parser(examples, taught, recipe, parser), [c for c in clips if folds[c.video] == fold]
        for clip in progress(own, "clips"):
            with torch.inference_mode():
                logits = video(examples.context([clip]).to(best_device()).video)[1]
            best = video.best(logits)[0].tolist()
            names, boxes = [examples.pieces.names[index] for index in best], np.full((len(best), 4), np.nan, "f4")
            found[clip.video].append((clip, Detections(boxes[:, :0], boxes, names, logits[0, best].sigmoid().cpu().numpy())))
        log.info("fold %d: trained on %d clips, named the concepts of %d", fold + 1, len(taught), len(own))

    settings = {"parser": parser.model_dump(), **recipe.model_dump(include={"backbone", "cat"})}
    with create_arrays(output, "regions", settings) as file:
        for name, pairs in sorted(found.items()):
            group = file.create_group(group_name(name))
            group.attrs["duration"] = examples.ends[name]
            write_spans(group, [(clip.start, clip.end) for clip, _ in pairs])
            write_regions(group, np.array([clip.start or 0.0 for clip, _ in pairs]), [own for _, own in pairs])
