"""Training at the papers' sizes on a GPU: speed, peak memory, time spent waiting for data, projected hours.

It needs neither the network nor Snakemake. Inputs are generated in the shape of MSR-VTT's and stored as the
workflow stores them, and the workflow's own feeder and trainer take the steps. Weights are random.
Without a GPU, it times the feeder alone.
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pairs.generated import generate, paper_run

from kgcap.config.schema import Run
from kgcap.training import examples as stored
from kgcap.training.batches import epoch_batches
from kgcap.training.loader import Feeder
from kgcap.training.trainer import Trainer

TRAINING_CAPTIONS = 6513 * 20
CLIPS, WARM_STEPS = 96, 4

CAT: dict[str, Any] = {"captioner": {"backend": "cat"}}
LIGHT = CAT | {"backbone": {"frames": 16}, "cat": {"layers": 6, "checkpointing": False}}
RUNS = {
    "cat": CAT,
    "cat-all-kept": CAT | {"cat": {"checkpointing": False}},  # no activation is recomputed
    "cat-shared": CAT | {"training": {"captions_per_pass": 20, "batch_size": 4}},
    "cat-light": LIGHT | {"training": {"passes_at_once": 16}},
    "textkg": {},
    "textkg-shared": {"training": {"captions_per_pass": 20}},
}


def measure(run: Run, folder: Path, seconds: float) -> str:
    sources, recipe = generate(run, folder, CLIPS)
    examples, settings = stored.Examples(sources, recipe), run.training
    clips = examples.clips("train")
    batches = [batch for epoch in range(200) for batch in epoch_batches(clips, [0] * CLIPS, settings, epoch)]
    began, fed = time.monotonic(), 0
    for step, batch in enumerate(batches):
        Feeder(examples, settings).make((step, batch))
        fed += len(batch)
        if time.monotonic() - began > seconds / 3:
            break
    feeding = f"the feeder alone makes {fed / (time.monotonic() - began):5.1f} passes/s"
    if not torch.cuda.is_available():
        return feeding

    trainer = Trainer(examples.captioner.start(examples.data), settings, len(batches), torch.device("cuda"))

    torch.cuda.reset_peak_memory_stats()
    feeder, marks = Feeder(examples, settings), []
    for parts in feeder(batches, 0):
        trainer.learn(parts)  # which waits for the GPU, to read the loss
        marks.append((time.monotonic(), feeder.waited))
        if trainer.step > WARM_STEPS + 2 and marks[-1][0] - marks[WARM_STEPS - 1][0] > seconds:
            break
    taken, waited = np.subtract(marks[-1], marks[WARM_STEPS - 1])
    rate = sum(len(item.captions) for batch in batches[WARM_STEPS : trainer.step] for item in batch) / taken
    return (
        f"{rate:7.1f} captions/s over {trainer.step - WARM_STEPS:3} steps, "
        f"{torch.cuda.max_memory_allocated() / 2**30:4.1f} GiB, {waited / taken:5.1%} waiting for data, "
        f"{settings.epochs * TRAINING_CAPTIONS / rate / 3600:5.1f} h for {settings.epochs} epochs; {feeding}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=list(RUNS))
    parser.add_argument("--seconds", type=float, default=15, help="how long to time each run")
    parser.add_argument("--threads", type=int, default=8, help="the rule train_model has 8")
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    stored.CACHED_BYTES = 0  # it would hold all of these few clips, and hardly any of a real dataset
    device = torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU"
    print(f"{device}, torch {torch.__version__}, {arguments.threads} threads")
    for name in arguments.runs:
        with tempfile.TemporaryDirectory() as folder:
            print(f"{name:15}{measure(paper_run(**RUNS[name]), Path(folder), arguments.seconds)}", flush=True)


if __name__ == "__main__":
    main()
