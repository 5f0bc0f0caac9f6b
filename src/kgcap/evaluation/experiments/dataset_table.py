"""The kind `datasets`: CAT's Table I."""

from kgcap.evaluation.experiments.caveats import Caveats, comparable, split_videos
from kgcap.evaluation.experiments.comparison import Line, Outcome, with_published
from kgcap.evaluation.experiments.tasks import Entry, ExperimentTask
from kgcap.evaluation.scoring.resampling import Estimate
from kgcap.store.files import read_json

COLUMNS = {
    "training_videos": ("Training videos", 0),
    "test_videos": ("Test videos", 0),
    "captions_per_clip": ("Captions of a clip", 1),
    "concepts_per_clip": ("Concepts of a clip", 1),
}


def dataset_table(task: ExperimentTask, caveats: Caveats) -> Outcome:
    lines = [_line(entry) for entry in task.entries]
    table, records = with_published(task, lines, COLUMNS, caveats)
    table.notes.append("Our means are over the clips of all splits.")
    return Outcome([table], {"table": records})


def _line(entry: Entry) -> Line:
    if not entry.runs:
        return Line(entry.labels, entry.dataset, entry.published, entry)
    same = comparable(entry, len(split_videos(entry)[1]))
    return Line(entry.labels, entry.dataset, entry.published, entry, _count(entry), comparable=same)


def _count(entry: Entry) -> list[Estimate]:
    splits = read_json(entry.runs[0].stages["concepts"][0], "concept statistics")["splits"].values()
    clips = sum(split["clips"] for split in splits)
    means = [sum(split["clips"] * split[name] for split in splits) / clips for name in list(COLUMNS)[2:]]
    return [Estimate(value, None, None, [value]) for value in [*map(len, split_videos(entry)), *means]]
