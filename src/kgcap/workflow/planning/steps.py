"""The steps behind a run: each stage with its settings, and the steps whose results it reads.

A step's key is a digest of its settings and of those before it. It names the step's files, so results of
different settings sit side by side and runs share every step that they have in common. `kgcap.config.keys`
says which settings count.
"""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from kgcap.config.backends import BACKENDS, Backend
from kgcap.config.keys import keyed, keyed_sections, left_out
from kgcap.config.schema import SECTION_OF, SECTIONS, Run, Speech
from kgcap.utils.digests import digest

PATH_KEYS = ("weights", "config", "labels", "durations", "source")
SHARDED = ("frames", "dense_frames", "appearance", "motion", "regions", "transcripts", "masked")

# The settings that each trained network reads, so that a change to another's does not train it again.
RECIPES: dict[str, Any] = {
    "textkg": {"captioner", "tokens", "textkg", "training"},
    "cat": {"captioner": True, "tokens": {"caption_words"}, "backbone": True, "cat": True, "training": True},
    "parser": {
        "parser": True,
        "backbone": True,
        "cat": {"width", "hidden", "dropout", "init_std", "top_concepts", "checkpointing"},
        "training": {"backbone_rate", "mixed_precision"},
    },
}


@dataclass(frozen=True)
class Step:
    stage: str
    settings: dict[str, Any]
    needs: Mapping[str, "Step"] = field(default_factory=dict)
    given: Mapping[str, Any] = field(default_factory=dict)  # what it reads from outside its section
    label: str = ""
    others: tuple[str, ...] = ()  # the back ends that it runs besides its own, as `section.name`

    @cached_property
    def key(self) -> str:
        label = self.label or self.settings.get("model") or self.settings["backend"]
        readable = re.sub(r"[^A-Za-z0-9.]+", "-", label.rpartition("/")[2]).strip("-.")[:40]
        content = [_tidy(self.keyed), _tidy(keyed_sections(self.given))]
        return f"{readable}-{digest([*content, [step.key for step in self.needs.values()]])[:8]}"

    @property
    def keyed(self) -> dict[str, Any]:
        """The settings that count."""
        return (
            keyed(self.section, self.settings) if self.section in SECTIONS else keyed_sections(self.settings)
        )

    @property
    def defaults(self) -> dict[str, Any]:
        """The settings that do not."""
        own = {self.section: self.settings} if self.section in SECTIONS else self.settings
        return left_out({**own, **self.given})

    @property
    def section(self) -> str:
        return SECTION_OF.get(self.stage, self.stage)

    @property
    def backend(self) -> Backend:
        name = self.settings.get("backend")
        return BACKENDS[self.section][name] if name else Backend("")

    @property
    def backends(self) -> tuple[str, ...]:
        """All whose code it runs."""
        own = [f"{self.section}.{self.settings['backend']}"] if self.backend.module else []
        return (*own, *self.others)

    @property
    def is_origin(self) -> bool:
        """Whether it reads the user's videos or imports."""
        return self.stage in SHARDED and not self.needs

    @property
    def origin(self) -> "Step":
        """For a sharded step, the one before it that reads the user's videos or imports."""
        return next(iter(self.needs.values())).origin if self.needs else self


def _tidy(settings: Mapping[str, Any]) -> dict[str, Any]:
    """With one spelling of each path, so that `./a` and `a` name the same results."""
    paths = {key: os.path.normpath(path) for key in PATH_KEYS if (path := settings.get(key))}
    sections = {name: _tidy(value) for name, value in settings.items() if isinstance(value, dict)}
    return {**settings, **paths, **sections}


def steps_of(run: Run) -> dict[str, Step]:
    """The steps that the run's switches call for, by stage."""
    model = _cat(run) if run.captioner.backend == "cat" else _textkg(run)
    return {
        f"graph_{step.section}"
        if "untimed" in step.origin.given and step.stage in SHARDED
        else step.stage: step
        for step in upstream(model)
    }


def upstream(step: Step) -> list[Step]:
    """The step and all that it reads, directly or not."""
    return [*(earlier for need in step.needs.values() for earlier in upstream(need)), step]


def _step(run: Run, stage: str, *needs: Step | None, label: str = "") -> Step:
    settings = getattr(run, SECTION_OF.get(stage, stage)).model_dump()
    return Step(stage, settings, _by_stage(*needs), label=label)


def _by_stage(*steps: Step | None) -> dict[str, Step]:
    """Masked speech takes the place of the transcripts."""
    return {"transcripts" if step.stage == "masked" else step.stage: step for step in steps if step}


def _masked(run: Run, speech: Step) -> Step:
    return _step(run, "masked", speech, label=f"{run.masking.share:g}") if run.masking.share else speech


def _backend(run: Run, section: str) -> Backend:
    return BACKENDS[section][getattr(run, section).backend]


def _frames(run: Run) -> Step:
    return _step(run, "frames", label=f"{run.frames.fps:g}fps")


def _appearance(run: Run) -> Step:
    return _step(run, "appearance", _frames(run) if _backend(run, "appearance").rule == "extract" else None)


def _cat(run: Run) -> Step:
    backbone, video = run.backbone, [_appearance(run)]
    if backbone.backend != "stored":
        dense = {"frames": backbone.frames, "size": backbone.size, "jpeg_quality": run.frames.jpeg_quality}
        video = [
            Step("dense_frames", dense, label=f"{backbone.frames}x{backbone.size}"),
            Step("backbone", backbone.model_dump(include={"backend", "model", "weights", "size"})),
        ]
    needs = _by_stage(*video, _step(run, "concepts", label=run.concepts.backend))
    others = f"backbone.{backbone.backend}", "captioner.cat"
    return Step("model", run.model_dump(include=RECIPES["cat"]), needs, label="cat", others=others)


def _regions(run: Run, speech: Step | None) -> Step:
    rule = _backend(run, "regions").rule
    if rule == "concepts":
        cat, given = _cat(run), run.model_dump(include=RECIPES["parser"])
        return Step("regions", {"backend": run.regions.backend}, cat.needs, given, others=cat.others)
    return _step(run, "regions", {"import": None, "spoken": speech}.get(rule, _frames(run)))


def _knowledge(run: Run, regions: Step, speech: Step | None) -> Step | None:
    use, graph_speech = run.use, speech
    if source := run.specific_graph.transcripts:
        imported = Speech(backend="files", source=source).model_dump()
        graph_speech = _masked(run, Step("transcripts", imported, given={"untimed": True}))
    concepts = regions.needs.get("concepts")
    graphs = [
        _step(run, "general_graph", speech, concepts, label="conceptnet") if use.general_graph else None,
        _step(run, "specific_graph", graph_speech, label=run.specific_graph.backend)
        if use.specific_graph
        else None,
    ]
    if not any(graphs):
        return None
    if use.selection and speech:
        return _step(run, "knowledge", regions, speech, *graphs)
    unranked = _step(run, "knowledge", regions, *graphs, label="by-weight")
    return replace(unranked, settings=unranked.settings | {"model": ""})


def _textkg(run: Run) -> Step:
    use, motion = run.use, _step(run, "motion")
    if motion.backend.rule == "extract":
        motion = replace(motion, given={"fps": run.frames.fps})
    video = [_appearance(run), motion if run.motion.backend != "none" else None] if use.video else []
    speech = _masked(run, _step(run, "transcripts")) if run.speech.backend != "none" else None
    regions = _regions(run, speech)
    sources = regions if use.regions else None, speech if use.text else None, _knowledge(run, regions, speech)
    needs = _by_stage(*video, *sources, _step(run, "words", *sources))
    others = (f"captioner.{run.captioner.backend}",)
    return Step("model", run.model_dump(include=RECIPES["textkg"]), needs, label="textkg", others=others)
