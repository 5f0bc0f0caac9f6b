"""What the user has for a configuration's steps, and what is missing, known before any job starts."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from kgcap.config.backends import backend_module
from kgcap.config.loader import user_path
from kgcap.config.schema import SECTIONS, Dataset, Run, Split
from kgcap.data.datasets.collection import AnnotationFile, Collection, collect
from kgcap.data.datasets.folds import divide, source_videos
from kgcap.data.datasets.stage import split_clips
from kgcap.errors import KgcapError
from kgcap.store.clips import Clip, checkpoint_split
from kgcap.utils.digests import digest
from kgcap.workflow.planning.steps import Step, upstream
from kgcap.workflow.preflight.assets import Assets, Downloads
from kgcap.workflow.preflight.checks import check_found, check_run, check_spelling
from kgcap.workflow.preflight.video_index import VideoIndex, assume_all, look_for, look_for_videos

SPLITTING = {"format", "val_share", "test_share", "split_seed", "holdout", "train_videos"}


class Inventory:
    """Of one dataset. A step is inspected when it is first asked about, and `missing` grows with that."""

    def __init__(self, dataset: Dataset, downloads: Downloads, plain_names: bool = False) -> None:
        self._dataset, self._downloads, self._plain_names = dataset, downloads, plain_names
        self._assets_of: dict[tuple[str, str], Assets] = {}
        self._held: dict[tuple[str, str], VideoIndex] = {}
        self._splits: dict[str, list[Clip]] = {}
        self._absent: list[str] = []
        self.steps: list[Step] = []  # those inspected
        self._strict = dataset.on_bad_video == "error"
        typed: Any = (
            dataset.annotations if isinstance(dataset.annotations, dict) else {None: dataset.annotations}
        )
        self.annotations: list[AnnotationFile] = []
        for split, path in ((split, path) for split, paths in typed.items() for path in paths):
            try:
                self.annotations.append(AnnotationFile(user_path(path, "dataset.annotations"), split))
            except KgcapError as error:
                self._absent.append(str(error))
        self.collection = (
            Collection([], [], {}) if self._absent else collect(dataset.format, self.annotations)
        )
        self.timed = any(clip.start is not None for clip in self.collection.clips)

    @cached_property
    def clips(self) -> list[Clip]:
        """Each with its split."""
        splitting = self._dataset.model_dump(include=SPLITTING)
        return self.collection.clips and split_clips(self.annotations, self.collection.clips, **splitting)

    @property
    def missing(self) -> list[str]:
        """What must be brought before the workflow can run, each with its remedy."""
        return list(dict.fromkeys(self._absent))

    def inspect(self, step: Step) -> None:
        """And all that it reads."""
        for earlier in upstream(step):
            if earlier.is_origin:
                self.video_index(earlier)
            self.assets(earlier)

    def check_run(self, name: str, run: Run, model: Step) -> None:
        if self.collection.clips:
            check_run(
                name,
                run,
                self._dataset,
                self.clips_of(model) if "split" in model.needs else self.collection.clips,
            )
        self.inspect(model)
        if self.clips:
            self._check_coverage(name, model, run.decoding.split, self.clips_of(model))

    def clips_of(self, step: Step) -> list[Clip]:
        """With the splits that it goes by."""
        if not (self.clips and (split := step.needs.get("split"))):
            return self.clips
        if split.key not in self._splits:
            self._splits[split.key] = divide(self.clips, self._sources, Split(**split.settings))
        return self._splits[split.key]

    @cached_property
    def _sources(self) -> dict[str, str]:
        return source_videos(self._dataset.format, self.annotations, self.clips)

    def _check_coverage(self, run: str, model: Step, scored: str, clips: list[Clip]) -> None:
        """Training would otherwise end before an empty split is noticed."""
        origins = [step for step in upstream(model) if step.is_origin and "untimed" not in step.given]
        needed = [self.video_index(step) for step in origins if step.stage != "transcripts"]
        needed = needed or [self.video_index(step) for step in origins]
        found = set.intersection(*(set(video_index.found) for video_index in needed))
        learning = ["train", checkpoint_split(clips)] if "training" in model.settings else []
        present = {clip.split for clip in clips if clip.video in found}
        for split in sorted({*learning, scored} - present):
            places = " and ".join(
                dict.fromkeys(str(video_index.place) for video_index in needed if video_index.place)
            )
            self._absent.append(
                f"The run {run} needs the {split} split, and none of its videos is in {places}."
            )
        training = found & {clip.video for clip in clips if clip.split == "train"}
        for folds in {step.given["parser"]["folds"] for step in upstream(model) if "parser" in step.given}:
            if 0 < len(training) < folds:
                self._absent.append(
                    f"The {len(training)} training videos of the run {run} cannot fill {folds} folds. "
                    "Lower `parser.folds`."
                )

    @cached_property
    def spans(self) -> dict[str, list[tuple[float | None, float | None]]]:
        """The distinct starts and ends of each video's clips."""
        spans = defaultdict(set)
        for clip in self.clips:
            if clip.reference_set == 1:
                spans[clip.video].add((clip.start, clip.end))
        return {video: sorted(own, key=str) for video, own in spans.items()}

    def assets(self, step: Step) -> Assets:
        if (name := (step.stage, step.key)) not in self._assets_of:
            self._assets_of[name] = self._downloads.of(step)
            self.steps.append(step)
            self._absent += self._assets_of[name].missing
        return self._assets_of[name]

    def video_index(self, step: Step) -> VideoIndex:
        if (name := (step.stage, step.key)) not in self._held:
            self._held[name] = self._look(step)
        return self._held[name]

    def settings(self, step: Step) -> dict[str, Any]:
        assets = self.assets(step)
        paths: dict[str, Any] = {key: str(path) for key, path in (assets.own | assets.downloaded).items()}
        if isinstance(listed := step.settings.get("source"), list):
            paths = {"source": [*paths.values()] or listed}
        return step.settings | paths

    def digest(self, step: Step, shard: str | None) -> str:
        if not (step.is_origin and shard):
            return self.assets(step).digest()
        return digest([self.assets(step).digest(without="source"), self.video_index(step).stamp(shard)])

    def _look(self, step: Step) -> VideoIndex:
        if step.backend.rule != "import":
            return self._video_files
        if self.assets(step).missing or not self.collection.clips:
            return assume_all(self.collection, self._dataset.shards)
        settings = SECTIONS[step.section](**self.settings(step))
        find = partial(backend_module(step.section, settings.backend).find, step.stage, settings)
        if self._plain_names and step.stage == "transcripts":
            find = partial(find, plain=True)
        search = partial(look_for, Path(settings.source), find)
        if "untimed" in step.given:  # speech for the graph alone, so a gap in it loses no clip
            return self._search(search, "specific_graph.transcripts", strict=False)
        return self._search(search, f"{step.section}.source", self._strict)

    @cached_property
    def _video_files(self) -> VideoIndex:
        def search(collection: Collection, shards: int) -> VideoIndex:
            if not self._dataset.videos:
                raise KgcapError(
                    "Set `dataset.videos` to the folder of videos. Without videos, import features, regions "
                    "and transcripts, or turn them off under `use`."
                )
            folder = user_path(self._dataset.videos, "dataset.videos", folder=True)
            return look_for_videos(folder, collection, shards, self._plain_names)

        video_index = self._search(search, "dataset.videos", self._strict)
        check_spelling(video_index)
        return video_index

    def _search(self, search: Callable[[Collection, int], VideoIndex], key: str, strict: bool) -> VideoIndex:
        try:
            video_index = search(self.collection, self._dataset.shards)
            check_found(video_index, key, strict)
        except KgcapError as error:
            self._absent.append(str(error))
            return assume_all(self.collection, self._dataset.shards)
        return video_index
