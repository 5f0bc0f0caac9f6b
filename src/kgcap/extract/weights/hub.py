"""Files from the model hub, at a fixed commit. The hub is asked only for what its client's cache lacks."""

import errno
import hashlib
import logging
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from http import HTTPStatus
from pathlib import Path

from huggingface_hub import HfApi, constants, hf_hub_download, snapshot_download
from huggingface_hub.errors import GatedRepoError, HFValidationError, RevisionNotFoundError

from kgcap.errors import KgcapError, explain_system_error
from kgcap.extract.weights import hub_cache
from kgcap.extract.weights.revisions import COMMIT, HubFile, hub_file
from kgcap.utils.digests import file_stamp

_SHA256 = re.compile("[0-9a-f]{64}")
_FORBIDDEN = errno.EACCES, errno.EPERM, errno.EROFS
_thorough = ContextVar("thorough", default=False)

log = logging.getLogger(__name__)


def hub_files(repository: str, patterns: Sequence[str]) -> list[Path]:
    """The files of `owner/name` or `owner/name@revision` that match the patterns, downloaded if need be."""
    name, revision = hub_cache.revision_of(repository)
    whole = COMMIT.fullmatch(revision) and hub_cache.lacking(name, revision, patterns) == {}
    if whole and not _thorough.get():
        return hub_cache.present(name, revision, patterns)
    if not whole or hub_cache.listing(name, revision) is None:
        try:
            with _telling(repository, revision):
                if COMMIT.fullmatch(revision):
                    _reach(name, revision)
                revision = Path(
                    snapshot_download(name, revision=revision, allow_patterns=list(patterns))
                ).name
        except KgcapError:
            if not whole:
                raise
    files = hub_cache.present(name, revision, patterns)
    checksums = _published(name, revision)
    for path in files:
        if file := hub_file(path):
            _mend(path, file, checksums.get(file.name) or _name_of_blob(path))
    if hub_cache.lacking(name, revision, patterns) is None:  # offline, the client returns half a snapshot too
        with _telling(repository, revision):
            _reach(name, revision)
    return files


@contextmanager
def checking_cached() -> Iterator[None]:
    """A file is always checked as it arrives. In this block, so is one that the cache has already."""
    before = _thorough.set(True)
    try:
        yield
    finally:
        _thorough.reset(before)


def sha256(path: Path) -> str:
    return _hash(path, file_stamp(path), git=False)


@cache
def _hash(path: Path, stamp: str, git: bool) -> str:
    """Read once for each state of the file."""
    start = (
        hashlib.sha1(b"blob %d\0" % path.stat().st_size, usedforsecurity=False) if git else hashlib.sha256()
    )
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: start).hexdigest()


def _reach(repository: str, commit: str) -> None:
    """Fails at once without a network. For a list of files the client would retry, and wait without end."""
    HfApi().model_info(repository, revision=commit, timeout=constants.DEFAULT_REQUEST_TIMEOUT)


def _published(repository: str, commit: str) -> Mapping[str, str]:
    if (listed := hub_cache.listing(repository, commit)) is not None:
        return {name: entry.checksum for name, entry in listed.items()}
    with suppress(KgcapError), _telling(repository, commit):
        _reach(repository, commit)
        return {
            file.path: lfs.sha256 if (lfs := getattr(file, "lfs", None)) else getattr(file, "blob_id", "")
            for file in HfApi().list_repo_tree(repository, revision=commit, recursive=True)
        }
    return {}


def _name_of_blob(path: Path) -> str:
    """A large file's link names its SHA-256. That may be a link again, to a name that is another hash."""
    target = path.readlink() if path.is_symlink() else path
    return target.name if target.parent.name == "blobs" and _SHA256.fullmatch(target.name) else ""


def _intact(path: Path, checksum: str) -> bool:
    return _hash(path, file_stamp(path), git=not _SHA256.fullmatch(checksum)) == checksum


def _mend(path: Path, file: HubFile, checksum: str) -> None:
    """Fetch a damaged file again. The client knows where its layout keeps the bytes, and replaces them."""
    if not (_SHA256.fullmatch(checksum) or COMMIT.fullmatch(checksum)):
        log.info("no published checksum of %s is at hand", path)
        return
    if _intact(path, checksum):
        return
    log.warning("%s does not have its published checksum, and is fetched again", path)
    try:
        with _telling(file.repository, file.commit):
            path.unlink()
            _hash.cache_clear()
            hf_hub_download(file.repository, file.name, revision=file.commit, force_download=True)
    except KgcapError as error:
        raise KgcapError(f"{path} does not have its published checksum. {error}") from error
    if not _intact(path, checksum):
        path.unlink()
        raise KgcapError(
            f"{hub_cache.host()} sends a {file.name} of {file.repository} that does not have its published "
            "checksum. Run again, if need be on another network or without a proxy."
        )


@contextmanager
def _telling(model: str, revision: str) -> Iterator[None]:
    try:
        yield
    except HFValidationError:  # a mistyped name, whose key the caller knows
        raise
    except Exception as error:  # those of the client, its HTTP library and its Xet library
        raise KgcapError(_explain(error, model, revision)) from error


def _explain(error: BaseException, model: str, revision: str) -> str:
    """The client says of most failures that the connection is down, so its causes are searched."""
    causes, host, root = [error], hub_cache.host(), hub_cache.root()
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    for cause in causes:
        if (status := getattr(getattr(cause, "response", None), "status_code", 0)) >= HTTPStatus.BAD_REQUEST:
            return f"{host} answers {status} for the model {model}: {_refusal(cause, status, revision)}"
    reason, offline = f"{' '.join(str(causes[-1]).split()):.200}", constants.HF_HUB_OFFLINE
    # Releases of the client differ in their HTTP library, but not in the name of this class.
    if offline or any(kind.__name__ == "TransportError" for cause in causes for kind in type(cause).mro()):
        return (
            f"The model {model} (revision {revision}) is not whole in {root}, and "
            + ("HF_HUB_OFFLINE is set. " if offline else f"{host} cannot be reached ({reason}). ")
            + "Run again online, or copy that folder from a machine that has the model."
        )
    if any(os.strerror(number) in str(cause) for cause in causes for number in _FORBIDDEN):
        return (
            f"The model {model} must be downloaded, and the hub client cannot write its cache ({reason}). "
            "Unset HF_HUB_CACHE, set HF_HOME to a folder of your own, and run again."
        )
    return explain_system_error(error, root) or (
        f"The download of the model {model} from {host} failed ({reason}). Run again. "
        "If a firewall or proxy blocks the hub's Xet storage, set HF_HUB_DISABLE_XET=1."
    )


def _refusal(error: BaseException, status: int, revision: str) -> str:
    log_in = "log in with `hf auth login`"
    if isinstance(error, GatedRepoError):
        return f"it is gated. Ask for access on its page, and {log_in}."
    if isinstance(error, RevisionNotFoundError):
        return f"it has no revision {revision}. Name one after the model, as in `@main`."
    if status == HTTPStatus.NOT_FOUND:
        return (
            f"it has no such model, no revision {revision} of it, or not all of its files. "
            "Correct the name, or choose a revision after it, as in `@main`."
        )
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return (
            f"there is no such model, or you may not read it. Correct the name, or {log_in} if the model is "
            "private or your token has expired."
        )
    return "it is busy or failing. Run again later."
