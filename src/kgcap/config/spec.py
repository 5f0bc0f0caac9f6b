"""What a captioner declares to the workflow. The planner reads it, so a `spec.py` imports no network."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from kgcap.config.backend import Backend
from kgcap.config.sections import Chosen, Section


@dataclass(frozen=True)
class NewInput:
    """Features on a video's timeline that no stage of kgcap makes. They get a stage and a section.

    A back end's `load(settings)` returns a function from a video's path to rising times in seconds and an
    array with a row for each.
    """

    settings: type[Chosen]  # with a default for every key
    backends: Mapping[str, Backend]


@dataclass(frozen=True)
class NewWeights(NewInput):
    """Pretrained weights for a captioner to start from. They get a stage and a section too.

    A back end's `load(settings)` returns tensors by name, and a description of them that JSON can hold.
    """


@dataclass(frozen=True)
class Spec:
    """`inputs` and `check` are given a run's settings. `check` raises ValueError for those that cannot work.

    `inputs` names what the run reads: the `new_inputs`, and those in `kgcap.workflow.planning.inputs`.
    """

    settings: type[Section]  # its own section, with a default for every key
    inputs: Callable[[Any], Sequence[str]]
    new_inputs: Mapping[str, NewInput] = field(default_factory=dict)
    # Which of `tokens` and `backbone` it reads: True for all keys, or a set. The rest stay at their defaults.
    shared: Mapping[str, Any] = field(default_factory=lambda: {"tokens": {"caption_words"}})
    switches: tuple[str, ...] = ()  # the sections that turn its inputs on and off
    defaults: Mapping[str, Any] = field(default_factory=dict)  # by section, over those of any preset
    check: Callable[[Any], None] = lambda run: None
    # Whether `words` must hold all that is said in a clip's video, and the nearest remembered captions.
    wide_words: Callable[[Any], bool] = lambda run: False
    exact_extractors: bool = True  # whether the preset `paper` has those of its paper
    trains: bool = True  # or it is used as published, and reads no `training`


def switched_on(use: Any) -> list[str]:
    """The inputs that the section `use` chooses."""
    switched = {
        "appearance": use.video,
        "motion": use.video,
        "regions": use.regions,
        "transcripts": use.text,
        "knowledge": use.general_graph or use.specific_graph,
        "memory": use.memory,
    }
    return [name for name, on in switched.items() if on]


def check_speech(run: Any) -> None:
    """For a captioner that follows `use`."""
    spoken = run.use.regions and run.regions.backend == "spoken"
    heard = run.use.specific_graph and not run.specific_graph.transcripts
    if run.speech.backend == "none" and (run.use.text or heard or spoken):
        raise ValueError(
            "with no speech, set use.text and use.specific_graph to false, and take no spoken objects"
        )


def check_gist(run: Any, captioner: str, has_features: bool) -> None:
    gist = getattr(run, captioner).gist
    if gist and not has_features:
        raise ValueError(
            f"a gist is made of stored appearance features: read them, or set {captioner}.gist to false"
        )
    if run.use.memory and not gist:
        raise ValueError(
            f"the memory is read through the gist: set {captioner}.gist to true, or use.memory to false"
        )
