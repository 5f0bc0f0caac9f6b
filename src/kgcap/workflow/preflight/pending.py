"""What a run has yet to download, from where and how much, known without the network."""

import os
from collections.abc import Iterator
from pathlib import Path

from kgcap.config.backend import Download
from kgcap.config.backends import BACKENDS, backend_module, missing_extra
from kgcap.config.checkpoints import Checkpoint, timm_name
from kgcap.config.pins import PINS
from kgcap.errors import KgcapError
from kgcap.extract.weights import hub_cache
from kgcap.extract.weights.revisions import COMMIT


def of_model(section: str, backend: str, model: str) -> list[Download]:
    """Empty if its library's cache has it."""
    record, what = BACKENDS[section][backend], f"the {backend} model {model}"
    if record.checkpoint and model != record.data:
        try:
            checkpoint = record.checkpoint(model)
        except (ValueError, RuntimeError) as error:
            raise KgcapError(f"{model!r}: {error}. Correct `{section}.model`.") from error
        if checkpoint:
            return list(_from_hub(checkpoint))
        return [] if timm_name(model).source else [_by_timm(model)]
    if not missing_extra(section, backend) and hasattr(module := backend_module(section, backend), "pending"):
        return list(module.pending(model))
    return [Download(f"{what}, unless its library has it", "that library's own host")]


def conda_packages(environment: Path) -> list[Download]:
    """Snakemake keeps a copy of an environment's file beside each environment that it has finished."""
    prefix = Path(
        os.path.expandvars(os.environ.get("SNAKEMAKE_CONDA_PREFIX", ".snakemake/conda"))
    ).expanduser()
    for copy in prefix.glob("*.yaml"):
        made = copy.with_suffix("")
        if copy.read_bytes() == environment.read_bytes() and any(made.glob("conda-meta/detectron2-*.json")):
            return []
    what = "the conda packages of Detectron2's environment (1.8 GB once installed, for a CPU; more for a GPU)"
    return [Download(what, "conda-forge")]


def total(downloads: list[Download]) -> str:
    known = [download.size for download in downloads if download.size is not None]
    if not known:
        return ""
    return f" {'more than ' * (len(known) < len(downloads))}{Download.in_words(sum(known))}"


def _from_hub(checkpoint: Checkpoint) -> Iterator[Download]:
    repository, revision = hub_cache.revision_of(checkpoint.repository)
    listed, pin = hub_cache.listing(repository, revision), PINS.get(repository)
    pinned = pin.sizes if pin and pin.commit == revision else {}
    held = [name for name in checkpoint.one_of if hub_cache.present(repository, revision, [name])]
    offered = [name for name in checkpoint.one_of if name in (listed or pinned)]
    patterns = (*checkpoint.patterns, *(offered or held or checkpoint.one_of)[:1])
    if (sizes := hub_cache.lacking(repository, revision, patterns)) == {}:
        return
    sizes = sizes or {name: pinned[name] for name in hub_cache.matching(pinned, patterns)}
    at = revision[:7] if COMMIT.fullmatch(revision) else revision
    what = f"{patterns[0]} of {repository}" if len(patterns) == 1 and not checkpoint.one_of else repository
    yield Download(f"{what} at {at}", hub_cache.host(), sum(sizes.values()) if sizes else None)


def _by_timm(model: str) -> Download:
    from timm import get_pretrained_cfg

    record = get_pretrained_cfg(timm_name(model).name)
    what = f"the timm model {model}, unless timm has it"
    return Download(what, hub_cache.host()) if record.hf_hub_id else Download.at(what, record.url)
