"""What a table or figure must say about how its results differ from the paper's."""

from typing import NamedTuple

from kgcap.config.experiments import UNTRAINED
from kgcap.evaluation.experiments.tasks import Entry, ExperimentTask
from kgcap.store.clips import read_clips
from kgcap.store.files import read_json
from kgcap.store.sums import read_sums


class Official(NamedTuple):
    title: str
    training: int  # videos
    scored: int


OFFICIAL = {
    "youcook2": Official("YouCook2", 1333, 457),
    "activitynet": Official("ActivityNet Captions", 10009, 2460),
    "msrvtt": Official("MSR-VTT", 6513, 2990),
    "msvd": Official("MSVD", 1200, 670),
    "vatex": Official("VATEX", 25991, 6000),
}


class Caveats(NamedTuple):
    headline: str  # empty if nothing differs
    notes: list[str]


def dataset_title(name: str | None) -> str:
    return OFFICIAL[name].title if name in OFFICIAL else name or ""


def caveats(task: ExperimentTask) -> Caveats:
    kinds: dict[str, None] = {}
    notes = [*task.experiment.notes]
    for entry in task.ran:
        folds = task.experiment.folds
        kind, note = _folds(entry, folds) if folds else _data(entry, task.experiment.kind not in UNTRAINED)
        kinds[kind] = None
        notes.append(note)
    departures: dict[str, list[str]] = {}
    for entry in task.ran if task.reproduces else ():
        for kind, keys in entry.departures.items():
            departures.setdefault(kind, []).extend(keys)
    kinds |= dict.fromkeys(departures)
    notes += [f"{kind.capitalize()}: {'; '.join(dict.fromkeys(keys))}." for kind, keys in departures.items()]
    if departures:
        notes.append("After each of those settings, the paper preset's value is in parentheses.")
    notes += [
        f"{entry.name} was not run here: these are the scores of {entry.given.path.name}."
        for entry in task.entries
        if entry.given
    ]
    for reason in dict.fromkeys(entry.why_not for entry in task.left_out):
        names = dict.fromkeys(entry.name for entry in task.entries if entry.why_not == reason)
        notes.append(f"Not run: {', '.join(names)} ({reason}).")
    alike: dict[tuple[str | None, str], list[str]] = {}
    for entry in task.ran:
        alike.setdefault((entry.dataset, entry.runs[0].name), []).append(entry.title)
    notes += [
        f"{' and '.join(titles)} are the same runs: no setting that the captioner reads differs."
        for titles in alike.values()
        if len(titles) > 1
    ]
    headline = ", ".join(filter(None, kinds)) * task.reproduces
    if not task.scored:
        return Caveats("Nothing here was run.", notes)
    return Caveats(headline and f"Not the paper's setting: {headline}.", list(dict.fromkeys(notes)))


def comparable(entry: Entry, videos: int) -> bool:
    """Whether a figure from so many videos is of the data that a published one is of."""
    if _other_data(entry):
        return False
    return entry.data.format not in OFFICIAL or videos == OFFICIAL[entry.data.format].scored


def _other_data(entry: Entry) -> bool:
    return entry.dataset in OFFICIAL and entry.dataset != entry.data.format


def _folds(entry: Entry, folds: int) -> tuple[str, str]:
    runs = entry.runs[:folds]
    training = sum(read_json(run.model / "model.json", "model")["videos"]["train"] for run in runs) / folds
    scored = sum(len(read_sums(run.folder / "videos.h5", "micro").videos) for run in runs)
    return "cross-validation", (
        f"Data: {folds} folds of the dataset {runs[0].dataset}, by source video. They score {scored:,} "
        f"videos in all, and a model trains on about {training:,.0f}. CIDEr weighs words by "
        "each fold's references."
    )


def _data(entry: Entry, trained: bool) -> tuple[str, str]:
    run, held = entry.runs[0], 0
    if trained:
        videos = read_json(run.model / "model.json", "model")["videos"]
        training, held = videos["train"], videos.get("holdout", 0)
        scored = len(read_sums(run.folder / "videos.h5", "micro").videos)
    else:
        training, scored = (len(own) for own in split_videos(entry))
    note = f"{training:,} training videos" + f", {held:,} more held out," * bool(held)
    note += f" and {scored:,} {run.split} videos of the dataset {run.dataset}."
    if _other_data(entry):
        return "other data", f"Other data than {dataset_title(entry.dataset)}: {note}"
    if (whole := OFFICIAL.get(run.format)) and (training + held < whole.training or scored < whole.scored):
        return (
            "a subset",
            f"A subset: {note} All of {whole.title} has {whole.training:,} and {whole.scored:,}.",
        )
    return "", f"Data: {note}"


def split_videos(entry: Entry) -> tuple[set[str], set[str]]:
    """The annotated videos for training, and those for scoring."""
    run = entry.runs[0]
    clips = read_clips(run.clips)
    training = {clip.video for clip in clips if clip.split in ("train", "holdout")}
    return training, {clip.video for clip in clips if clip.split == run.split}
