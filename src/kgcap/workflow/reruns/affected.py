"""The videos of a finished job whose results a correction changes. A job without any is left as it is."""

import json
import logging
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from kgcap.utils.digests import digest
from kgcap.workflow.reruns.releases import corrections

CACHE = Path(".snakemake/affected")  # saves time only, until the user has answered

Given = Mapping[str, Any]  # a job's parameters, and its named inputs under "input"

log = logging.getLogger(__name__)


def affected_videos(name: str, given: Given, output: Path) -> list[str] | None:
    """None if the correction cannot tell, and so affects the whole job."""
    if not (finder := corrections()[name].affects):
        return None
    if "videos" not in given:  # it reads other jobs' results, which is quick
        found: list[str] | None = resolve_name(finder)(given, output)
        return found
    noted = CACHE / digest([finder, str(output), given["content"]])
    with suppress(OSError, ValueError):
        return list(json.loads(noted.read_bytes()))
    _announce()
    videos: list[str] = resolve_name(finder)(given, output)
    with suppress(OSError):
        CACHE.mkdir(exist_ok=True)
        noted.write_text(json.dumps(videos))
    return videos


@cache
def _announce() -> None:
    log.warning("Looking once at each video, in case this release reads it differently.")
