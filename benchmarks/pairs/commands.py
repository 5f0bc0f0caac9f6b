"""`kgcap caption` as users call it: a new process each time, with the models downloaded already."""

import json
from collections.abc import Iterator
from pathlib import Path

from long_video import repeat, write_minute

from pairs.inputs import DEMO, FOLDER, REAL, best
from pairs.released import kgcap, release
from pairs.timing import ROUNDS, Result, agreed, compare, race

CLIP = DEMO / "videos/cat_zoom.mp4"
CLIPS, SAMPLE = 100, 2


def caption(model: Path, *arguments: object, released: bool = False) -> list[str]:
    said = kgcap("caption", "--json", "--model", model, *arguments, released=released)
    return [clip["caption"] for clip in json.loads(said)]


def one_clip() -> Iterator[Result]:
    kgcap("run", "train", released=True, folder=release())
    for model in sorted(release().glob("results/runs/*/model")):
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
