"""`training.init_from`: the model that a run starts from, which may be another run's, and whether it fits."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from kgcap.config.captioners import NEW_STAGES, SPECS
from kgcap.config.loader import expand
from kgcap.config.schema import Recipe
from kgcap.errors import KgcapError
from kgcap.store.files import HEADER_KEY, read_json
from kgcap.store.model_folder import DESCRIPTION, WEIGHTS, trained_folder
from kgcap.utils.digests import file_digest
from kgcap.workflow.planning.study import PlannedRun

# Settings of a captioner that are no fraction, and still change the meaning of no weight.
FREE = ("vocabulary", "added_text", "checkpointing", "objective", "tuned_words")
EXTRACTORS = ("appearance", "motion", "regions", "words", "memory", *NEW_STAGES)

Runs = Mapping[str, PlannedRun]


def earlier_run(run: PlannedRun, runs: Runs) -> PlannedRun | None:
    """The one of this configuration whose folder `init_from` names."""
    given = _given(run)
    place = given and given.resolve()
    return next((own for own in runs.values() if place in _places(own)), None) if place else None


def earlier_digest(run: PlannedRun, runs: Runs) -> str:
    """Of a model from elsewhere. Another run's is an input."""
    if not (given := _given(run)) or earlier_run(run, runs):
        return ""
    weights = [path for path in (given / "model" / WEIGHTS, given / WEIGHTS) if path.is_file()]
    return file_digest(weights[0]) if weights else "missing"


def check_start(run: PlannedRun, runs: Runs) -> None:
    if not (given := _given(run)):
        return
    chain = [run]
    while earlier := earlier_run(chain[-1], runs):
        if earlier in chain:
            raise KgcapError(f"The run {earlier.name} would start from itself. Correct `training.init_from`.")
        chain.append(earlier)
    for own in chain[1:]:
        if own.dataset.name == run.dataset.name and own.division != run.division and run.division:
            raise KgcapError(
                f"The run {run.name} has its own `split`, and {own.name} has trained on the captions that it "
                "keeps out. Start from a model of other videos, or remove `training.init_from`."
            )
    if len(chain) > 1:
        theirs, stages = chain[1].settings, _stages(chain[1])
    else:
        theirs, stages = _read(given)
    if other := list(_differences(run, theirs, stages)):
        raise KgcapError(
            f"The run {run.name} cannot start from {given}, which was trained with {', '.join(other)}. "
            "Give the run the same, or remove `training.init_from`."
        )


def _given(run: PlannedRun) -> Path | None:
    typed = run.settings.training.init_from
    return expand(typed) if typed and SPECS[run.settings.captioner.backend].trains else None


def _places(run: PlannedRun) -> tuple[Path, Path]:
    return Path(run.folder).resolve(), Path(run.folder, "model").resolve()


def _stages(run: PlannedRun) -> dict[str, Any]:
    """As a model's folder states them."""
    return {stage: step.stated for stage, step in run.steps.items()}


def _read(given: Path) -> tuple[Any, dict[str, Any]]:
    try:
        file = trained_folder(given) / DESCRIPTION
        recipe = Recipe(**read_json(file, "model")["recipe"])
        return recipe, json.loads(file.read_bytes())[HEADER_KEY]["settings"]["stages"]
    except KgcapError as error:
        raise KgcapError(f"training.init_from: {error}") from None
    except (KeyError, TypeError, ValueError):
        raise KgcapError(
            f"{file} does not fit this kgcap. Copy it again, or correct `training.init_from`."
        ) from None


def _differences(run: PlannedRun, theirs: Recipe, stages: Mapping[str, Any]) -> Iterator[str]:
    """Each as the earlier model has it."""
    if (name := theirs.captioner.backend) != run.settings.captioner.backend:
        yield f"captioner.backend {name}"
        return
    for key, value in getattr(theirs, name):
        own = getattr(run.settings, name)
        fraction = type(own).model_fields[key].annotation is float
        if value != getattr(own, key) and not fraction and key not in FREE:
            yield f"{name}.{key} {value}"
    if name == "textkg" and getattr(theirs, name).hears_around != getattr(run.settings, name).hears_around:
        yield f"{'' if getattr(theirs, name).hears_around else 'no '}speech around the clips"
    ours, hints = _stages(run), theirs.training.gist_hints
    if name != "t5" and "memory" in stages and "memory" in ours and hints != run.settings.training.gist_hints:
        yield f"training.gist_hints {hints}"
    for stage in EXTRACTORS:
        if (stage in stages) != (stage in ours):
            yield stage if stage in stages else f"no {stage}"
        for key in ("backend", "model") if stage in stages and stage in ours else ():
            if stages[stage].get(key) != ours[stage].get(key):
                yield f"{stage}.{key} {stages[stage].get(key)}"
