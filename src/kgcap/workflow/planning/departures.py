"""How a run's settings differ from those that the preset `paper` gives the same row."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from kgcap.config.backends import BACKENDS
from kgcap.config.captioners import SPECS
from kgcap.config.merging import foreign_keys
from kgcap.config.schema import Run
from kgcap.workflow.planning.inputs import steps_of
from kgcap.workflow.planning.steps import PATH_KEYS

SIZES = {"width", "feed_forward", "blocks", "layers", "hidden", "frames", "size"}
WITHOUT_EFFECT = {"seed", "passes_at_once", "checkpointing"}  # on what is measured
CLOSEST = "the paper preset's, which are the closest to the paper's that can be had"


def departures(ours: Run, paper: Run, only: str | None = None) -> dict[str, list[str]]:
    """Each as `key value (the preset's)`, by kind. `only` is the one section that counts."""
    spec, smaller, theirs_read = SPECS[ours.captioner.backend], False, _stages(paper)
    shared = [section for section, keys in spec.shared.items() if keys is True and section not in BACKENDS]
    model, others = [ours.captioner.backend, *shared], ["split", "training", "decoding", *spec.switches]
    found: dict[str, list[str]] = {"other extractors": [], "other model settings": [], "other settings": []}
    for section in [only] if only else dict.fromkeys([*_stages(ours), *model, *others]):
        unread = (
            section in ("frames", "appearance") and "backbone" in theirs_read and section not in theirs_read
        )
        for key, own, theirs in _differences(
            section, getattr(ours, section), getattr(paper, section), unread
        ):
            kind = "other settings" if section in others else "other extractors"
            if section in model or (section == "backbone" and key in SIZES):
                kind, smaller = "other model settings", smaller or (key in SIZES and own < theirs)
            found[kind].append(f"{section}{key and '.'}{key} {_word(own)} ({_word(theirs)})")
    if not spec.exact_extractors:
        found["other extractors"] = found["other extractors"] or [CLOSEST]
    renamed = {"other model settings": "a smaller model"} if smaller else {}
    return {renamed.get(kind, kind): keys for kind, keys in found.items() if keys}


def _stages(run: Run) -> list[str]:
    """The sections behind a run's inputs, and those whose back end `none` takes an input away."""
    used = [step.section for step in steps_of(run).values() if step.stage not in ("model", "dense_frames")]
    spec = SPECS[run.captioner.backend]
    used += [section for section in spec.shared if section in BACKENDS]
    return used + ["speech"] * ("use" in spec.switches) + ["motion"] * ("motion" in spec.inputs(run))


def _differences(section: str, ours: Any, paper: Any, unread: bool) -> Iterator[tuple[str, Any, Any]]:
    """Another back end has no key. `unread` says that the paper's run does without the section."""
    own, theirs = ours.model_dump(), paper.model_dump()
    ignored = WITHOUT_EFFECT | {*PATH_KEYS, "transcripts"}
    if "backend" in own and (unread or own["backend"] != theirs["backend"]):
        yield "", _backend(own), "not used" if unread else _backend(theirs)
        ignored |= {"backend", "model"} | foreign_keys(section, own["backend"])
    elif unread:
        return
    if section == "general_graph" and own["source"]:
        files = [own["source"]] if isinstance(own["source"], str) else own["source"]
        yield "source", " and ".join(PurePath(file).name for file in files), "ConceptNet's dump"
    if section == "memory" and own["source"]:
        yield "source", PurePath(own["source"]).name, "no added text"
    if section == "specific_graph" and own["transcripts"]:
        yield "transcripts", PurePath(own["transcripts"]).name, "the run's own"
    yield from ((key, own[key], theirs[key]) for key in own if key not in ignored and own[key] != theirs[key])


def _backend(settings: dict[str, Any]) -> str:
    return f"{settings['backend']} {PurePath(settings.get('model', '')).name}".strip()


def _word(value: Any) -> str:
    if isinstance(value, str) and value.startswith(("/", "~", "$")):  # a model's folder
        return PurePath(value).name
    if isinstance(value, list):
        return ", ".join(value) or "unset"
    return "unset" if value in (None, "") else str(value).lower() if isinstance(value, bool) else str(value)
