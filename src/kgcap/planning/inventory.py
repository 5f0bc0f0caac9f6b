"""What the user has for a configuration's steps, and what is missing, known before any job starts."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from kgcap.backends import backend_module
from kgcap.config import SECTIONS, Config
from kgcap.datasets.collection import AnnotationFile, Collection, collect
from kgcap.datasets.stage import split_clips
from kgcap.digests import digest
from kgcap.errors import KgcapError
from kgcap.planning.checks import check_holdings, check_runs, check_spelling
from kgcap.planning.holdings import Holdings, assume_all, look_for, look_for_videos
from kgcap.planning.settings import user_path
from kgcap.planning.steps import Step, upstream
from kgcap.planning.supplies import Supplies, Supply
from kgcap.store.clips import checkpoint_split


class Inventory:
    def __init__(self, config: Config, steps: Sequence[Step], resources: Path) -> None:
        self._dataset = dataset = config.dataset
        typed: Any = (
            dataset.annotations if isinstance(dataset.annotations, dict) else {None: dataset.annotations}
        )
        self.annotations = [
            AnnotationFile(user_path(path, "dataset.annotations"), split)
            for split, paths in typed.items()
            for path in paths
        ]
        self.collection = collect(dataset.format, self.annotations)
        self._strict = dataset.on_bad_video == "error"
        self.timed = any(clip.start is not None for clip in self.collection.clips)
        check_runs(config, self.collection.clips)

        self.supplies = Supplies(config.downloads, resources)
        self._supplies = {(step.stage, step.key): self.supplies.of(step) for step in steps}
        self._absent: list[str] = []
        self._holdings = {(step.stage, step.key): self._look(step) for step in steps if step.is_origin}
        splitting = dataset.model_dump(include={"format", "val_share", "test_share", "split_seed", "holdout"})
        self.clips = split_clips(self.annotations, self.collection.clips, **splitting)

    @property
    def missing(self) -> list[str]:
        """What must be brought before the workflow can run, each with its remedy."""
        return list(dict.fromkeys([*self._absent, *self.supplies.missing]))

    def check_coverage(self, run: str, model: Step, scored: str) -> None:
        """Training would otherwise end before an empty split is noticed."""
        origins = [step for step in upstream(model) if step.is_origin and "untimed" not in step.given]
        needed = [self.holdings(step) for step in origins if step.stage != "transcripts"]
        needed = needed or [self.holdings(step) for step in origins]
        found = set.intersection(*(set(holdings.found) for holdings in needed))
        present = {clip.split for clip in self.clips if clip.video in found}
        for split in sorted({"train", checkpoint_split(self.clips), scored} - present):
            places = " and ".join(dict.fromkeys(str(holdings.place) for holdings in needed if holdings.place))
            self._absent.append(
                f"The run {run} needs the {split} split, and none of its videos is in {places}."
            )
        training = found & {clip.video for clip in self.clips if clip.split == "train"}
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

    def supply(self, step: Step) -> Supply:
        return self._supplies[step.stage, step.key]

    def holdings(self, step: Step) -> Holdings:
        return self._holdings[step.stage, step.key]

    def settings(self, step: Step) -> dict[str, Any]:
        supply = self.supply(step)
        return step.settings | {key: str(path) for key, path in (supply.own | supply.downloaded).items()}

    def digest(self, step: Step, shard: str | None) -> str:
        if not (step.is_origin and shard):
            return self.supply(step).digest()
        return digest([self.supply(step).digest(without="source"), self.holdings(step).stamp(shard)])

    def _look(self, step: Step) -> Holdings:
        if step.backend.rule != "import":
            return self._video_files
        if not self.supply(step).complete:
            return assume_all(self.collection, self._dataset.shards)
        settings = SECTIONS[step.section](**self.settings(step))
        find = partial(backend_module(step.section, settings.backend).find, step.stage, settings)
        search = partial(look_for, Path(settings.source), find)
        if "untimed" in step.given:  # speech for the graph alone, so a gap in it loses no clip
            return self._search(search, "specific_graph.transcripts", strict=False)
        return self._search(search, f"{step.section}.source", self._strict)

    @cached_property
    def _video_files(self) -> Holdings:
        def search(collection: Collection, shards: int) -> Holdings:
            if not self._dataset.videos:
                raise KgcapError(
                    "Set `dataset.videos` to the folder of videos. Without videos, import features, regions "
                    "and transcripts, or turn them off under `use`."
                )
            return look_for_videos(
                user_path(self._dataset.videos, "dataset.videos", folder=True), collection, shards
            )

        holdings = self._search(search, "dataset.videos", self._strict)
        check_spelling(holdings)
        return holdings

    def _search(self, search: Callable[[Collection, int], Holdings], key: str, strict: bool) -> Holdings:
        try:
            holdings = search(self.collection, self._dataset.shards)
            check_holdings(holdings, key, strict)
        except KgcapError as error:
            self._absent.append(str(error))
            return assume_all(self.collection, self._dataset.shards)
        return holdings
