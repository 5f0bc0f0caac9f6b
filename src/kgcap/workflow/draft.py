"""First captions for a folder of videos, by the captioner that needs no training, as a table to correct."""

import csv
import shutil
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from kgcap.data.datasets.videos import list_videos
from kgcap.data.media.container import BadVideo
from kgcap.data.media.video import SampledVideo
from kgcap.errors import KgcapError
from kgcap.evaluation.report.inline import LONG_SIDE, inline_picture
from kgcap.evaluation.report.pages import write_page
from kgcap.inference.model import Model
from kgcap.store.files import read_json, replacing, write_json
from kgcap.utils.digests import digest, file_stamp
from kgcap.utils.progress import progress
from kgcap.utils.spacing import evenly

TABLE, PAGE, UNFINISHED = "captions.csv", "captions.html", "captions.unfinished"
SHOWN = 500  # clips on the page
FORMULA = "=+-@\t\r"  # a spreadsheet runs a cell that begins so

Row = dict[str, Any]


def draft_captions(folder: Path, videos: Path, vlm: str | None) -> list[str]:
    """Each finished video is kept until the table is written. Returns what the user should know."""
    if (folder / TABLE).exists():
        raise KgcapError(
            f"{folder / TABLE} exists. Give it as --captions, or give `kgcap init` a new folder."
        )
    if not (files := list_videos(videos)):
        raise KgcapError(f"{videos} holds no file with a video's extension. Correct --videos.")
    model, rows, skipped = cache(lambda: Model(vlm=vlm)), list[Row](), []
    for file in progress(files, "videos"):
        kept = folder / UNFINISHED / f"{digest([str(file.absolute()), file_stamp(file), vlm])}.json"
        try:
            if not kept.exists():
                write_json(kept, "draft", {}, {"clips": list(_clips(model(), file))})
        except BadVideo as error:
            skipped.append(str(error))
            continue
        name = file.absolute().relative_to(videos.absolute()).as_posix()
        rows += [{"video": name, **clip} for clip in read_json(kept, "draft")["clips"]]
    if not rows:
        raise KgcapError(f"No video in {videos} could be captioned. {skipped[0]}")
    shown = [rows[index] for index in evenly(len(rows), SHOWN)]
    clips = [row | {"frames": _frames(videos / row["video"], row)} for row in progress(shown, "clips")]
    write_page("draft.html", folder / PAGE, clips=clips, total=len(rows), skipped=skipped, table=TABLE)
    _write_table(folder / TABLE, rows)
    shutil.rmtree(folder / UNFINISHED)
    return [
        f"A model wrote {len(rows):,} captions of {len(files) - len(skipped):,} videos to {folder / TABLE}.",
        f"{folder / PAGE} shows them beside their frames. Correct the table before you train on it.",
        *(f"warning: {problem}" for problem in skipped),
    ]


def _clips(model: Model, file: Path) -> Iterator[Row]:
    return ({"start": clip.start, "end": clip.end, "caption": clip.caption} for clip in model.caption(file))


def _frames(file: Path, row: Row) -> list[str]:
    moments = [row["start"] + share * (row["end"] - row["start"]) for share in (0.25, 0.75)]
    return [
        inline_picture(picture) for picture in SampledVideo(file, 1, LONG_SIDE).at(moments, hold_last=True)
    ]


def _write_table(path: Path, rows: Sequence[Row]) -> None:
    """Times are left out if no video is cut. The byte order mark tells spreadsheets the encoding."""
    timed = any(row["start"] for row in rows)
    with replacing(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
        table = csv.DictWriter(file, ["video", *["start", "end"] * timed, "caption"], extrasaction="ignore")
        table.writeheader()
        for row in rows:
            name = "./" * (row["video"][0] in FORMULA + " ") + row["video"]
            table.writerow(row | {"video": name, "caption": row["caption"].lstrip(FORMULA + " ")})
