"""Any stage, by import. The source may know a video by another name than the annotations do, as for MSVD."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import h5py

from kgcap.config.backends import backend_module
from kgcap.config.schema import SECTION_OF, SECTIONS
from kgcap.store.arrays import group_name
from kgcap.store.files import replacing
from kgcap.store.status import Status, read_status, write_status
from kgcap.store.transcripts import read_transcripts, write_transcripts


def import_videos(
    stage: str,
    settings: dict[str, Any],
    videos: Mapping[str, Sequence[Path]],
    names: Mapping[str, str],
    timed: bool,
    output: Path,
    status_file: Path,
) -> None:
    """`names` has the source's name for each of the videos."""
    section = SECTION_OF.get(stage, stage)
    importer, ids = backend_module(section, settings["backend"]), {name: id for id, name in names.items()}
    files = {names[video]: paths for video, paths in videos.items()}
    with replacing(output) as data:
        importer.import_shard(stage, SECTIONS[section](**settings), files, timed, data, status_file)
        status = read_status([status_file])
        if stage == "transcripts":
            speech = read_transcripts([data])
            write_transcripts(data, settings, {ids[name]: segments for name, segments in speech.items()})
        else:
            with h5py.File(data, "r+", locking=False) as file:
                for name in status.seconds:
                    file.move(group_name(name), group_name(ids[name]))
    seconds = {ids[name]: value for name, value in status.seconds.items()}
    write_status(
        status_file, settings, Status(seconds, {ids[name]: why for name, why in status.problems.items()})
    )
