"""The jobs that fetch a published file or a model, and leave a receipt for it."""

from collections.abc import Mapping
from pathlib import Path

from kgcap.config.backends import backend_module
from kgcap.errors import KgcapError, explain_system_error
from kgcap.extract.weights.hub import checking_cached, sha256
from kgcap.extract.weights.revisions import kept_beside, of_files, using
from kgcap.extract.weights.transfer import download, matches
from kgcap.store.files import write_json
from kgcap.utils.digests import file_stamp


def fetch_file(url: str, checksum: str, path: Path, token: str, receipt: Path) -> None:
    """A file that is already there, from another project or saved by hand, is checked and kept."""
    if not path.exists():
        download(url, checksum, path)
    elif not matches(path, checksum):
        raise KgcapError(
            f"{path} does not have the checksum of {url}. "
            "Delete it; to use a file of your own, name that in the configuration."
        )
    write_json(receipt, "receipt", {"url": url}, {"stamp": file_stamp(path), "token": token})


def fetch_model(
    section: str,
    backend: str,
    model: str,
    receipt: Path,
    token: str = "",
    kept: Mapping[str, str] | None = None,
) -> None:
    """The files stay in their library's cache, where every project shares them. The receipt lists them.

    `kept` has the commits that the project has used so far. A receipt of 0.1.0 has no copy of them yet.
    """
    settings, kept = {"backend": backend, "model": model}, dict(kept or {})
    if kept:
        write_json(kept_beside(receipt), "revisions", settings, {"revisions": kept})
    try:
        with using(kept), checking_cached():
            files = backend_module(section, backend).fetch(model)
    except KgcapError:
        raise
    except Exception as error:  # hub clients and model libraries each have their own
        raise KgcapError(
            explain_system_error(error)
            or f"Cannot download the model {model!r}: {error}\nCheck `{section}.model` in the configuration, "
            "and the network."
        ) from error
    revisions = of_files(model, files)
    write_json(kept_beside(receipt), "revisions", settings, {"revisions": revisions})
    content = {
        "revisions": revisions,
        "sha256": {str(file): sha256(file) for file in files},
        "stamps": {str(file): file_stamp(file) for file in files},
        "token": token,
    }
    write_json(receipt, "receipt", settings, content)
