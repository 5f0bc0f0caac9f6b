"""How much work a job has, in a unit to which its time and its files are about proportional."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from kgcap.config.captioners import SPECS
from kgcap.errors import KgcapError
from kgcap.store.clips import Clip
from kgcap.training.batches import epochs_for
from kgcap.utils.digests import digest
from kgcap.utils.spacing import evenly
from kgcap.workflow.planning.plan import Plan
from kgcap.workflow.planning.steps import SHARDED, Step
from kgcap.workflow.planning.study import PlannedRun
from kgcap.workflow.reruns.unchanged import changed_videos

PROBED = 8  # videos, whose mean length stands for all
USUAL_SECONDS = 15
USUAL_SIDE = 320  # of a detector's input
# Settings that an amount accounts for, or that change no cost.
COUNTED = {"seed", "epochs", "schedule", "frames_per_video", "source", "samples", "fold", "split"}


class Amount(NamedTuple):
    kinds: tuple[str, ...]  # names for the work, from the exact settings to the rule alone
    units: float
    videos: int | None = None
    effort: float = 1  # of a unit, which makes it take longer but no more room


class Amounts:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._seconds, self._added = plan, cache(_mean_seconds), cache(_read_added)

    def __call__(self, job: Any) -> Amount:
        rule, key = job.rule.name, job.wildcards.get("key")
        if rule in ("train_model", "predict", "score_run"):
            return self._of_run(rule, self._plan.runs[key])
        if not (dataset := job.wildcards.get("dataset")) or rule == "report_skipped":
            return Amount((rule,), 1)
        stage = Path(job.output[0]).parts[3]
        step, inventory = self._plan.steps.get(stage, {}).get(key), self._plan.layouts[dataset].inventory
        kinds = _kinds(rule, step.settings if step else {})
        if step and stage in SHARDED and step.backend.rule != "concepts":
            shard = inventory.video_index(step.origin).shards[job.wildcards.shard]
            videos = self._videos(job, len(shard))
            side = step.settings.get("short_side", USUAL_SIDE) if stage == "regions" else USUAL_SIDE
            return Amount(kinds, videos * self._of_video(step, shard), videos, (side / USUAL_SIDE) ** 2)
        if step and stage == "added_text":
            return Amount(kinds, _captions(self._added(inventory.settings(step)["source"])))
        return Amount(kinds, _captions(inventory.clips))

    def _videos(self, job: Any, total: int) -> int:
        """A shard that only follows new videos does just those."""
        reason = job.dag.reason(job)
        if reason.forced or not all(Path(file).exists() for file in job.output):
            return total
        if "videos" in job.params.keys():  # noqa: SIM118 (it is a list)
            return changed_videos(job) if getattr(reason, "why", "").endswith("that it reads") else total
        behind = [own for own in job.dag.dependencies[job] if own.rule.name == "sample_frames"]
        return self._videos(behind[0], total) if behind and not getattr(reason, "why", "") else total

    def _of_video(self, step: Step, shard: dict[str, list[Path]]) -> float:
        """Frames for a frame model, and else seconds. What is imported counts one."""
        if step.origin.backend.rule == "import":
            return 1
        paths = [files[0] for files in shard.values() if files]
        seconds = self._seconds(tuple(paths[index] for index in evenly(len(paths), PROBED)))
        if frames := step.needs.get("frames"):
            most = step.settings.get("frames_per_video") or float("inf")
            return min(seconds * frames.settings["fps"], most)
        return seconds

    def _of_run(self, rule: str, run: PlannedRun) -> Amount:
        settings, inventory = run.settings, self._plan.layout(run).inventory
        clips, name = inventory.clips_of(run.steps["model"]), settings.captioner.backend
        own = {"backend": name, **getattr(settings, name).model_dump(), "reads": sorted(run.steps)}
        own["model"] = str(own.get("width") or "")
        if rule != "train_model":
            scored, decoding = (
                [clip for clip in clips if clip.split == settings.decoding.split],
                settings.decoding,
            )
            if rule == "score_run":
                return Amount((rule,), _captions(scored))
            drawn = decoding.samples if decoding.ranker == "agreement" else decoding.beam
            own |= decoding.model_dump() | {"backend": f"{name} {decoding.ranker}"}
            return Amount(_kinds(rule, own), len(scored) * drawn)
        if not SPECS[name].trains:
            return Amount((f"{rule} untrained",), 1)
        captions, training = _captions([clip for clip in clips if clip.split == "train"]), settings.training
        if (added := run.steps.get("added_text")) and own.get("added_text"):
            text = self._added(inventory.settings(added)["source"])
            captions += sum(min(len(clip.captions), training.captions_per_pass) for clip in text)
        return Amount(
            _kinds(rule, own | training.model_dump()), captions * epochs_for(captions or 1, training)
        )


def _kinds(rule: str, settings: dict[str, Any]) -> tuple[str, ...]:
    names = [rule, *filter(None, (settings.get(key) for key in ("backend", "model")))]
    exact = digest([rule, {key: value for key, value in settings.items() if key not in COUNTED}])
    return exact, " ".join(names)


def _captions(clips: list[Clip]) -> int:
    return sum(len(clip.captions) for clip in clips)


def _read_added(source: str) -> list[Clip]:
    from kgcap.knowledge.added_text import read_added

    with suppress(KgcapError, OSError):  # its job will tell
        return read_added(Path(source))
    return []


def _mean_seconds(paths: tuple[Path, ...]) -> float:
    """By their headers."""
    import av

    from kgcap.data.media.container import BadVideo, open_video

    found = []
    for path in paths:
        with suppress(BadVideo), open_video(path) as container:
            found += [container.duration / av.time_base] if container.duration else []
    return fmean(found or [USUAL_SECONDS])
