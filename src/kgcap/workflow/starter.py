"""A new working folder: the demo, or a configuration for the user's videos that is known to run."""

import json
import math
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from string import Template

import yaml

from kgcap.config.schema import FORMATS, Speech
from kgcap.data.datasets.collection import AnnotationFile, collect, count
from kgcap.data.datasets.readers import read_annotations
from kgcap.errors import KgcapError
from kgcap.extract.speech.narration import is_narrated
from kgcap.store.files import replacing
from kgcap.utils.home import HOME, RESOURCES
from kgcap.workflow.planning.plan import Plan
from kgcap.workflow.planning.study import Study
from kgcap.workflow.preflight.checks import NAMED, list_missing
from kgcap.workflow.preflight.video_index import look_for_videos

EXCERPT = "resources/demo/conceptnet.tsv"
PROFILES = ("profiles/default/config.yaml", "slurm/config.yaml")
VIDEOS_IN_SHARD, MOST_SHARDS = 200, 64
PLAIN_SHARE = 0.95  # of the captions in ASCII, for flan-t5, which has few other letters
_BEST = {
    False: "  best: {}",
    True: "  # The videos are narrated, so `best` is a language model that also reads the speech.\n"
    "  # It reads the memory and its added text only with `use: {memory: true}`.\n"
    "  best: {captioner: {backend: t5}}\n  gist: {}",
}
_NOTES = {
    True: "An excerpt about the detector's labels. Delete `source` to download all of ConceptNet (498 MB).",
    False: "ConceptNet's dump, or a table of triples.",
}


def start_demo(folder: Path) -> None:
    demo = [file.relative_to(HOME) for file in (RESOURCES / "demo").rglob("*") if file.is_file()]
    _write(
        folder,
        [file for file in demo if file.suffix not in (".py", ".pyc")],
        (HOME / "config.yaml").read_text("utf-8"),
    )


def start_own(
    folder: Path, videos: Path, captions: Sequence[Path], seed: int, conceptnet: Path | None
) -> list[str]:
    """Nothing is written unless the workflow would start. Returns what the user should know."""
    format = read_annotations(captions[0]).format
    if format not in FORMATS:
        raise KgcapError(
            f"{captions[0]} has the format {format}, which only scores. Give a table of video and caption."
        )
    collection = collect(format, [AnnotationFile(path) for path in captions])
    video_index, splits = look_for_videos(videos, collection, 1), {clip.split for clip in collection.clips}
    files = [own[0] for own in video_index.found.values() if own]
    plain = [text.isascii() for clip in collection.clips for text in clip.captions]
    spelt = sum(plain) >= PLAIN_SHARE * len(plain)
    narrated = spelt and is_narrated(files, Speech.model_fields["voice_threshold"].default)
    timed = any(clip.start is not None for clip in collection.clips)
    scored = "test" if splits & {None, "test"} and format not in ("youcook2", "activitynet") else "val"
    template = Template((RESOURCES / "starter/config.yaml.in").read_text("utf-8"))

    def configuration(root: Path | None) -> str:
        """With paths from `root`, for what lies inside it."""
        return template.substitute(
            name=json.dumps(re.sub(r"[^A-Za-z0-9]+", "-", folder.resolve().name).strip("-")[:40] or "mine"),
            format=format,
            annotations=f"[{', '.join(_typed(path, root) for path in captions)}]",
            videos=_typed(videos, root),
            shards=min(math.ceil((len(video_index.found) or 1) / VIDEOS_IN_SHARD), MOST_SHARDS),
            seed=seed,
            graph_note=_NOTES[conceptnet is None],
            graph=_typed(conceptnet or (root or HOME) / EXCERPT, root),
            scored=scored,
            frames="{}" if timed else "{frames_per_video: 8}",
            best=_BEST[narrated],
        )

    study = Study(yaml.safe_load(configuration(None)), RESOURCES, "the arguments")
    plan = Plan(study, HOME)
    clips = plan.layout(plan.require(study.own)[0]).inventory.clips
    if plan.missing:
        raise KgcapError(list_missing(plan.missing))
    _write(
        folder, [] if conceptnet else [Path(EXCERPT), Path("resources/demo/README.md")], configuration(folder)
    )

    lines = [
        "{}: {videos:,} videos, {clips:,} clips, {captions:,} captions".format(split, **counts)
        for split, counts in count(clips)["splits"].items()
    ]
    if None in splits:
        lines.append(f"The captions have no splits, so the videos were dealt out with the seed {seed}.")
    if scored == "val":
        lines.append("There is no test split to score, so the scores will be of val.")
    if narrated:
        lines.append(
            "The videos are narrated, so the run `best` fine-tunes flan-t5-base, a download of 1 GB."
        )
    if not conceptnet:
        lines.append("The general graph is a small excerpt of ConceptNet; config.yaml says how to get all.")
    problems = [f"{video} will be skipped, {why}" for video, why in video_index.not_found.items()]
    problems += collection.problems
    lines += [f"warning: {problem}" for problem in problems[:NAMED]]
    if len(problems) > NAMED:
        lines.append(f"and {len(problems) - NAMED:,} more, which `kgcap dataset` lists")
    return lines


def _typed(path: Path, root: Path | None) -> str:
    """As a quoted YAML value."""
    path = path.absolute() if ".." not in path.parts else path.resolve()
    if root and path.is_relative_to(root.absolute()):
        path = path.relative_to(root.absolute())
    return yaml.dump(str(path), default_style='"', allow_unicode=True, width=math.inf).strip()


def _write(folder: Path, files: Sequence[Path], configuration: str) -> None:
    """The configuration comes last, so a failed try can be repeated. The user's own files are kept."""
    sources = {file: HOME / file for file in [*files, *map(Path, PROFILES)]}
    for file, source in (sources | {Path("Snakefile"): RESOURCES / "starter/Snakefile"}).items():
        if not (folder / file).exists():
            with replacing(folder / file) as partial:
                shutil.copyfile(source, partial)  # not its mode, as the installation may be read-only
    with replacing(folder / "config.yaml") as partial:
        partial.write_text(configuration, "utf-8")
