"""Finished runs, with made-up captions and the real scoring."""

import numpy as np

from kgcap.evaluation.experiments.tasks import RunFiles
from kgcap.evaluation.scoring.stage import score_run
from kgcap.store.files import write_json
from kgcap.store.predictions import write_predictions
from kgcap.store.run import write_run


def made_run(folder, name, captions, stages=None, format="table", training=1, split="test", seed=0):
    """`captions` pairs clips of `folder`'s clips.parquet with their predictions."""
    own, clips = folder / name, folder / "clips.parquet"
    history = [{"epoch": epoch, "loss": 1 / epoch, "val_cider": float(np.log(epoch))} for epoch in (1, 2, 3)]
    description = {
        "recipe": {"training": {"seed": seed}},
        "history": history,
        "best_epoch": 2,
        "videos": {"train": training},
        "versions": dict.fromkeys(["python", "kgcap", "torch"], "1"),
    }
    write_json(own / "model/model.json", "model", {}, description | {"device": "cpu", "threads": 1})
    write_predictions(own / "predictions.json", own / "paragraphs.json", {}, captions)
    score_run(own / "predictions.json", clips, split, [], own / "scores.json")
    write_run(own / "run.json", {}, own / "model")
    return RunFiles(name, "made", format, split, 1, own, own / "model", clips, stages or {})
