"""The training loop: epochs, the choice of a checkpoint on validation, and resuming."""

import logging
import time
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from torch import Tensor

from kgcap.config.schema import Decoding, Training
from kgcap.metrics.cider import cider
from kgcap.metrics.ptb import tokenize
from kgcap.models.interface import Network
from kgcap.training import distributed
from kgcap.training.batches import count_epochs, epoch_batches
from kgcap.training.checkpoint import Checkpoint
from kgcap.training.decoding import caption_clips
from kgcap.training.events import Events
from kgcap.training.examples import Examples
from kgcap.training.loader import Feeder
from kgcap.training.trainer import Trainer
from kgcap.utils.device import best_device
from kgcap.utils.progress import progress

log = logging.getLogger(__name__)


@dataclass
class Record:
    history: list[dict[str, float]] = field(default_factory=list)  # an entry for each finished epoch
    losses: list[float] = field(default_factory=list)  # of the epoch under way
    best_epoch: int = 0
    best_weights: dict[str, Tensor] = field(default_factory=dict)


def fit(
    model: Network[Any, Any], examples: Examples, settings: Training, resume: Path, events: Path | None = None
) -> Record:
    """Train, continuing from the file `resume` if it exists. Test clips are never read.

    `events` is a folder for TensorBoard.
    """
    training, validation = examples.clips("train"), examples.clips(examples.data.checkpoint_split)
    lengths = [examples.length(clip) for clip in progress(training, "clips")]
    lengths, training = lengths + [0] * len(examples.text), training + list(examples.text)
    references = [[tokenize(caption) for caption in clip.captions] for clip in validation]
    if len(validation) == 1:
        log.warning("CIDEr is always 0 on one validation clip, so the last epoch will be kept")
    batches = epoch_batches(training, lengths, settings, 0)
    epochs = count_epochs(batches, settings)
    steps = len(batches) * epochs
    trainer = Trainer(model, settings, steps, best_device())
    log.info(
        "%d training and %d validation clips, %d steps, %.1f million weights, on %s in %s",
        len(training) - len(examples.text),
        len(validation),
        steps,
        sum(weight.numel() for weight in model.parameters()) / 1e6,
        trainer.device,
        trainer.precision,
    )
    checkpoint = Checkpoint(resume, trainer)
    record = Record(**checkpoint.restore())
    board = Events(events, trainer.step)

    with closing(Feeder(examples, settings)) as feeder:
        for epoch in range(len(record.history) + 1, epochs + 1):
            began = time.monotonic()
            batches = epoch_batches(training, lengths, settings, epoch)[len(record.losses) :]
            with closing(feeder(batches, trainer.step)) as fed:
                for batch, parts in zip(progress(batches, "steps"), fed, strict=True):
                    record.losses.append(trainer.learn(parts, stand_in=len(batch) <= distributed.rank()))
                    board.write(
                        trainer.step, {"step/loss": record.losses[-1], "step/learning_rate": trainer.rate}
                    )
                    checkpoint.after_step(vars(record))

            trainer.check_weights()
            idle = feeder.waited / (time.monotonic() - began)
            written = caption_clips(trainer.average, examples, validation, Decoding())
            score = cider([tokenize(entry["caption"]) for entry in written], references)
            # A tie goes to the later epoch.
            if settings.keep == "last" or all(score >= earlier["val_cider"] for earlier in record.history):
                record.best_epoch = epoch
                record.best_weights = {
                    name: weight.to("cpu", copy=True) for name, weight in trainer.average.state_dict().items()
                }
            loss = sum(record.losses) / len(record.losses)
            record.history.append({"epoch": epoch, "loss": loss, "val_cider": score})
            record.losses = []
            board.write(
                trainer.step, {"epoch/number": epoch, "epoch/loss": loss, "epoch/validation_cider": score}
            )
            checkpoint.save(vars(record))
            log.info(
                "epoch %d of %d: loss %.3f, validation CIDEr %.1f, %.1f%% of the time waiting for data",
                epoch,
                epochs,
                loss,
                score,
                100 * idle,
            )
    return record
