"""The steps behind a run, from the inputs that its captioner declares."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from kgcap.config.backends import BACKENDS
from kgcap.config.captioners import NEW_STAGES, SPECS
from kgcap.config.schema import SECTION_OF, Recipe, Run, Speech, Split
from kgcap.errors import KgcapError
from kgcap.workflow.planning.steps import SHARDED, Step, upstream

# The settings that a concept parser reads, so that a change to the rest of CAT does not train it again.
PARSER: dict[str, Any] = {
    "parser": True,
    "backbone": True,
    "cat": {"width", "hidden", "dropout", "init_std", "top_concepts", "checkpointing"},
    "training": {"backbone_rate", "mixed_precision"},
}
WITH_WORDS = ("regions", "transcripts", "knowledge")
READ_WITH = {"motion": "appearance", "knowledge": "regions", "memory": "appearance"}


def steps_of(run: Run) -> dict[str, Step]:
    """By stage. Speech that serves the specific graph alone is named after it."""
    return {
        f"graph_{step.section}"
        if "untimed" in step.origin.given and step.stage in SHARDED
        else step.stage: step
        for step in upstream(_model(run, run.captioner.backend))
    }


def _model(run: Run, captioner: str) -> Step:
    """It holds only the settings that this captioner reads, so that another's do not train it again."""
    spec = SPECS[captioner]
    names = spec.inputs(run)
    for name in names:
        if name not in INPUTS or READ_WITH.get(name, name) not in names:
            remedy = f"Add {READ_WITH[name]}" if name in INPUTS else f"Choose from {', '.join(INPUTS)}"
            raise KgcapError(f"The captioner {captioner} cannot read `{name}`. {remedy} in its spec.py.")
    if others := sorted(spec.shared.keys() - Recipe.model_fields):
        raise KgcapError(f"The captioner {captioner} cannot share `{others[0]}`. Remove it in its spec.py.")
    recipe: Any = {
        "captioner": True,
        captioner: True,
        **dict.fromkeys(["training"] * spec.trains, True),
        **spec.shared,
    }
    chosen = [f"{section}.{getattr(run, section).backend}" for section in spec.shared if section in BACKENDS]
    needs = _by_stage(*(INPUTS[name](run) for name in names), _split(run))
    if not any(step.is_origin for need in needs.values() for step in upstream(need)):
        raise KgcapError(
            f"The captioner {captioner} would read nothing of a clip. Choose a back end other than `none` "
            f"for its inputs: {', '.join(SECTION_OF.get(name, name) for name in names)}."
        )
    backends = *chosen, f"captioner.{captioner}"
    return Step("model", run.model_dump(include=recipe), needs, label=captioner, others=backends)


def _step(run: Run, stage: str, *needs: Step | None, label: str = "") -> Step:
    settings = getattr(run, SECTION_OF.get(stage, stage)).model_dump()
    return Step(stage, settings, _by_stage(*needs), label=label)


def _by_stage(*steps: Step | None) -> dict[str, Step]:
    """Masked speech takes the place of the transcripts."""
    return {"transcripts" if step.stage == "masked" else step.stage: step for step in steps if step}


def _rule(run: Run, section: str) -> str:
    return BACKENDS[section][getattr(run, section).backend].rule


def _split(run: Run) -> Step | None:
    """The last need of each step that tells training clips from others."""
    own = run.split if run.split.folds else Split(unseen=run.split.unseen)
    label = f"{own.fold}-of-{own.folds}" if own.folds else "unseen"
    return Step("split", own.model_dump(), label=label) if own.folds or own.unseen else None


def _frames(run: Run) -> Step:
    return _step(run, "frames", label=f"{run.frames.fps:g}fps")


def _appearance(run: Run) -> Step:
    return _step(run, "appearance", _frames(run) if _rule(run, "appearance") == "extract" else None)


def _motion(run: Run) -> Step | None:
    if run.motion.backend == "none":
        return None
    given = {"fps": run.frames.fps} if _rule(run, "motion") == "extract" else {}
    return replace(_step(run, "motion"), given=given)


def _dense_frames(run: Run) -> Step:
    frames, size = run.backbone.frames, run.backbone.size
    settings = {"frames": frames, "size": size, "jpeg_quality": run.frames.jpeg_quality}
    return Step("dense_frames", settings, label=f"{frames}x{size}")


def _backbone(run: Run) -> Step:
    return Step("backbone", run.backbone.model_dump(include={"backend", "model", "weights", "size"}))


def _concepts(run: Run) -> Step:
    return _step(run, "concepts", _split(run), label=run.concepts.backend)


def _masked(run: Run, speech: Step) -> Step:
    return _step(run, "masked", speech, label=f"{run.masking.share:g}") if run.masking.share else speech


def _speech(run: Run) -> Step | None:
    return _masked(run, _step(run, "transcripts")) if run.speech.backend != "none" else None


def _regions(run: Run) -> Step:
    if (rule := _rule(run, "regions")) == "concepts":
        plain = run.model_copy(update={"use": run.use.model_copy(update={"memory": False})})
        cat, given = _model(plain, "cat"), run.model_dump(include=PARSER)
        return Step("regions", {"backend": run.regions.backend}, cat.needs, given, others=cat.others)
    return _step(
        run, "regions", None if rule == "import" else (_speech if rule == "spoken" else _frames)(run)
    )


def _knowledge(run: Run) -> Step | None:
    use, regions = run.use, _regions(run)
    speech = graph_speech = _speech(run)
    if source := run.specific_graph.transcripts:
        imported = Speech(backend="files", source=source).model_dump()
        graph_speech = _masked(run, Step("transcripts", imported, given={"untimed": True}))
    concepts = regions.needs.get("concepts")
    cut_by = (speech, concepts, _split(run)) if run.general_graph.keywords != "none" else ()
    split = _split(run) if run.specific_graph.videos == "train" else None
    graphs = [
        _step(run, "general_graph", *cut_by, label="conceptnet") if use.general_graph else None,
        _step(run, "specific_graph", graph_speech, split, label=run.specific_graph.backend)
        if use.specific_graph
        else None,
    ]
    if not any(graphs):
        return None
    frames, speech = use.selection and run.retrieval.by_frames, speech if use.selection else None
    label = "" if speech else "by-frames" if frames else "by-weight"
    step = _step(
        run, "knowledge", regions, speech, *graphs, _appearance(run) if frames else None, label=label
    )
    unused = {"by_frames": frames} | ({} if speech else {"model": "", "by_video": False})
    given = {"tower": run.appearance.model} if frames else {}
    return replace(step, settings=step.settings | unused, given=given)


def _memory(run: Run) -> Step:
    """The added text is embedded apart, so that other clips or settings do not repeat that."""
    tower = {"backend": run.memory.backend, "model": run.appearance.model}
    added = Step("added_text", tower | {"source": run.memory.source}) if run.memory.source else None
    settings = run.memory.model_dump(exclude={"source"}) | tower
    return Step("memory", settings, _by_stage(_appearance(run), added, _split(run)))


def _words(run: Run) -> Step:
    """A vector for each word of the captions and of the captioner's other inputs."""
    names = SPECS[run.captioner.backend].inputs(run)
    given = {"wide": True} if SPECS[run.captioner.backend].wide_words(run) else {}
    read = [name for name in (*WITH_WORDS, *["memory"] * bool(given)) if name in names]
    return replace(_step(run, "words", *(INPUTS[name](run) for name in read), _split(run)), given=given)


# An input is left out where the run turns its stage off.
INPUTS: dict[str, Callable[[Run], Step | None]] = {
    "appearance": _appearance,
    "motion": _motion,
    "dense_frames": _dense_frames,
    "backbone": _backbone,
    "concepts": _concepts,
    "regions": _regions,
    "transcripts": _speech,
    "knowledge": _knowledge,
    "memory": _memory,
    "words": _words,
    **{name: partial(_step, stage=name) for name in NEW_STAGES},
}
