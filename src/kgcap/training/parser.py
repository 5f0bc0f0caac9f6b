"""CAT's predicted concepts as TextKG's regions, each a label with no picture. This is in neither paper.

A parser names the concepts of its own training clips far too well, and TextKG would learn to trust that. So
videos are dealt into folds, and a fold's clips, of every split, get the concepts of a parser that was trained
on the training clips of the other folds. No other caption is read, and no epoch is chosen on validation.
"""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np
import torch
from torch import Tensor

from kgcap.config.schema import Captioner, Parser, Recipe, Training
from kgcap.errors import KgcapError
from kgcap.models.cat.captioner import CatCaptioner
from kgcap.models.cat.network import Context
from kgcap.models.cat.video import VideoParser, concept_loss, optimiser_group
from kgcap.models.interface import WHOLE, Captions, Group, Share, Trainable
from kgcap.store.arrays import create_arrays, group_name
from kgcap.store.clips import Clip
from kgcap.store.model import write_weights
from kgcap.store.regions import Detections, write_regions
from kgcap.store.sources import Sources
from kgcap.store.spans import write_spans
from kgcap.training.batches import epoch_batches
from kgcap.training.checkpoint import Checkpoint
from kgcap.training.examples import Examples
from kgcap.training.loader import Feeder
from kgcap.training.trainer import Trainer
from kgcap.utils.device import best_device
from kgcap.utils.progress import progress

log = logging.getLogger(__name__)


class ParserAlone(Trainable[Context]):
    def __init__(self, video: VideoParser) -> None:
        super().__init__()
        self.video = video

    def loss(self, context: Context, captions: Captions, share: Share = WHOLE) -> Tensor:
        return share.captions * concept_loss(self.video(context.video)[1], context.labels, captions)

    def optimiser_group(self, name: str, weight: Tensor, settings: Training) -> Group:
        return optimiser_group(name, weight, settings)


def deal_folds(clips: Sequence[Clip], folds: int) -> dict[str, int]:
    """The fold of each video. Training videos are dealt in turn, so that no fold holds them all."""
    hashes = {clip.video: int.from_bytes(hashlib.sha256(clip.video.encode()).digest()) for clip in clips}
    training = sorted(
        {clip.video for clip in clips if clip.split == "train" and clip.captions}, key=hashes.__getitem__
    )
    if len(training) < folds:
        raise KgcapError(f"{len(training)} training videos cannot fill {folds} folds. Lower `parser.folds`.")
    numbers = hashes | {video: turn for turn, video in enumerate(training)}
    return {video: number % folds for video, number in numbers.items()}


def train_parser(
    examples: Examples, clips: Sequence[Clip], recipe: Recipe, parser: Parser, resume: Path | None
) -> VideoParser:
    settings = recipe.training.model_copy(update=parser.model_dump(exclude={"folds"}) | {"average_decay": 0})
    torch.manual_seed(settings.seed)
    cat, data = cast(CatCaptioner, examples.captioner), examples.data
    video = VideoParser(cat.pretrained_backbone(data), recipe.cat, cat.concept_shares(data, clips))
    if not video.top:
        raise KgcapError(
            f"The captions of this fold's {len(clips)} training clips have no noun or verb. "
            "Add clips, or use another `regions.backend`."
        )
    once = [replace(clip, captions=clip.captions[:1]) for clip in clips]  # one pass each; labels go by id
    epochs = (epoch_batches(once, [0] * len(once), settings, epoch) for epoch in range(settings.epochs))
    batches = [batch for epoch in epochs for batch in epoch]
    trainer = Trainer(ParserAlone(video), settings, len(batches), best_device())
    if checkpoint := resume and Checkpoint(resume / "parser.pt", trainer):
        checkpoint.restore()
    with (
        closing(Feeder(examples, settings)) as feeder,
        closing(feeder(batches[trainer.step :], trainer.step)) as fed,
    ):
        for parts in progress(fed, "steps", len(batches) - trainer.step):
            trainer.learn(parts)
            if checkpoint:
                checkpoint.after_step({})
    if checkpoint:
        checkpoint.save({})
    return video.eval()


@torch.inference_mode()
def name_concepts(video: VideoParser, clip: Tensor, pieces: Sequence[str]) -> Detections:
    """`clip` is a batch of one."""
    logits = video(clip.to(best_device()))[1]
    best = video.best(logits)[0].tolist()
    boxes = np.full((len(best), 4), np.nan, np.float32)
    names = [pieces[index] for index in best]
    return Detections(boxes[:, :0], boxes, names, logits[0, best].sigmoid().cpu().numpy())


def predict_concepts(
    sources: Sources, recipe: Recipe, parser: Parser, fold: int, output: Path, resume: Path | None = None
) -> None:
    """One fold, counted from zero, is one shard of the regions. Its parser is saved beside it."""
    examples = Examples(sources, recipe.model_copy(update={"captioner": Captioner(backend="cat")}))
    pieces, stored_size = (examples.captioner.description[key] for key in ("words", "stored_size"))
    folds = deal_folds(examples.data.readable(), parser.folds)
    taught = [clip for clip in examples.clips("train") if folds[clip.video] != fold]
    video = train_parser(examples, taught, recipe, parser, resume)
    own: dict[str, list[Clip]] = defaultdict(list)
    for clip in examples.data.readable():
        if folds[clip.video] == fold:
            own[clip.video].append(clip)

    settings = {"parser": parser.model_dump(), **recipe.model_dump(exclude_unset=True)}
    with create_arrays(output, "regions", settings) as file:
        for name, clips in progress(own.items(), "videos"):
            group = file.create_group(group_name(name))
            group.attrs["duration"] = examples.data.ends[name]
            write_spans(group, [(clip.start, clip.end) for clip in clips])
            found = [name_concepts(video, examples.context([clip]).video, pieces) for clip in clips]
            write_regions(group, np.array([clip.start or 0.0 for clip in clips]), found)
    known = {"pieces": pieces, "stored_size": stored_size, "videos": list(own)}
    weights = {name: weight.cpu().contiguous() for name, weight in video.state_dict().items()}
    write_weights(
        output.with_suffix(".safetensors"),
        "parser",
        {"recipe": recipe.model_dump(exclude_unset=True), **known},
        weights,
    )
    log.info("trained on %d clips, and named the concepts of %d other videos", len(taught), len(own))
