"""`kgcap caption` as users call it: a new process each time, with the models downloaded already."""

import json
import os
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from long_video import repeat, write_minute

from kgcap.utils.home import HOME
from pairs.inputs import DEMO, FOLDER, REAL, best
from pairs.timing import ROUNDS, Result, agreed, compare, race

RELEASE, CLIP = "f577258", DEMO / "videos/cat_zoom.mp4"
CLIPS, SAMPLE = 100, 2
RELEASED = FOLDER / "released"


def kgcap(*arguments: object, released: bool = False, status: int = 0) -> str:
    variables = os.environ | ({"PYTHONPATH": str(RELEASED / "src")} if released else {})
    command = [sys.executable, "-m", "kgcap", *map(str, arguments)]
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    agreed(done.returncode == status, f"kgcap exits with {status}: {done.stderr[-500:]}")
    return done.stdout


def caption(model: Path, *arguments: object, released: bool = False) -> list[str]:
    said = kgcap("caption", "--json", "--model", model, *arguments, released=released)
    return [clip["caption"] for clip in json.loads(said)]


def released_demo() -> Path:
    """The release's code comes from the history of this clone, and trains its own demo."""
    if not RELEASED.exists():
        archive = subprocess.run(["git", "-C", HOME, "archive", RELEASE], capture_output=True, check=True)
        with tarfile.open(fileobj=BytesIO(archive.stdout)) as files:
            files.extractall(RELEASED, filter="data")
    kgcap("run", "train", "--directory", RELEASED, "--configfile", RELEASED / "config.yaml", released=True)
    return RELEASED / "results/runs"


def one_clip() -> Iterator[Result]:
    for model in sorted(released_demo().glob("*/model")):
        ours, released, refusal = race(
            lambda _, model=model: caption(model, CLIP),
            lambda _, model=model: caption(model, CLIP, released=True),
            lambda _: kgcap("caption", CLIP, "--model", FOLDER / "mistyped", status=1),
        )
        name, same = model.parent.name, agreed(ours.outputs == released.outputs, "same caption")
        yield compare(
            f"One clip with {name}, against the release", 2, ours.seconds, released.seconds, "s", same
        )
        name = f"Refusing a wrong model, against one clip with {name}"
        yield compare(name, 10, refusal.seconds, ours.seconds, "s", "exit status 1")


def excerpt() -> Iterator[Result]:
    """The hour repeats one minute, and the clip is that minute's beginning."""
    model, minute, hour = best()[0], FOLDER / "minute.mkv", FOLDER / "hour.mkv"
    write_minute(minute)
    repeat(minute, 60, hour)
    write_minute(clip := FOLDER / "clip.mkv", seconds=10)
    middle, alone = race(
        lambda _: caption(model, hour, "--segment", "30:00", "30:10"),
        lambda _: caption(model, clip, "--whole"),
    )
    same = agreed(middle.outputs == alone.outputs, "same caption")
    name = "Ten seconds of an hour, against their own file"
    yield compare(name, 1 / 1.5, middle.seconds, alone.seconds, "s", same)


def many_clips() -> Iterator[Result]:
    """Each round calls the command for a few of the clips alone, and scales that time."""
    model, folder = best()[0], REAL / "msrvtt/clips/videos" if REAL else DEMO / "videos"
    videos = sorted(folder.iterdir())[:CLIPS]
    places = [range(turn * SAMPLE, (turn + 1) * SAMPLE) for turn in range(ROUNDS)]
    together, apart = race(
        lambda _: caption(model, "--whole", *videos),
        lambda turn: [caption(model, "--whole", videos[place])[0] for place in places[turn]],
    )
    wanted = [[said[place] for place in own] for said, own in zip(together.outputs, places, strict=True)]
    same = agreed(wanted == apart.outputs, "same captions")
    scaled = [seconds * len(videos) / SAMPLE for seconds in apart.seconds]
    yield compare(
        f"{len(videos)} clips in one call, against a call for each", 5, together.seconds, scaled, "s", same
    )
