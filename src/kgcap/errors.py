"""Failures that a user can put right."""

import errno
import os
import re

TOLD = 65  # the exit status of a job that has printed its cause and remedy
WORKFLOW_PROCESS = "KGCAP_WORKFLOW_PROCESS"  # the variable with the id of the Snakemake that starts a job

_SPACE = "Free some space and run the command again; what is finished is kept."
_ELSEWHERE = "Mend the permissions, or work in a folder of your own."
_IN_THE_WAY = "A file stands where a folder is needed: choose another path."
_REMEDIES = {
    errno.ENOSPC: _SPACE,
    errno.EDQUOT: _SPACE,
    errno.EFBIG: "Raise `ulimit -f`, or work on a file system that takes larger files.",
    errno.EROFS: "Work in a folder that can be written.",
    errno.EACCES: _ELSEWHERE,
    errno.EPERM: _ELSEWHERE,
    errno.ENAMETOOLONG: "Give it a shorter name.",
    errno.ENOTDIR: _IN_THE_WAY,
    errno.EEXIST: _IN_THE_WAY,
}


class KgcapError(Exception):
    """An expected failure. The message names the cause and the remedy, and needs no traceback."""


def explain_system_error(error: BaseException | None, path: object = None) -> str | None:
    """The cause and remedy if the file system is behind the error, which a library may have wrapped.

    HDF5, Arrow and safetensors each raise their own class, so the system's own words are looked for.
    """
    while error is not None and not isinstance(error, KgcapError):
        for number, remedy in _REMEDIES.items():
            if os.strerror(number) in str(error):
                quoted = re.search(rf"{os.strerror(number)}: '(.+?)'", str(error))  # as Snakemake wraps it
                named = str(getattr(error, "filename", None) or (quoted[1] if quoted else ""))
                place = named if named and not named.endswith(".partial") else path or "the disk"
                return f"Cannot use {place}: {os.strerror(number)}. {remedy}"
        error = error.__cause__ or error.__context__
    return None
