"""Where each step's weights and resources come from, and what the user has yet to bring.

Rules see only a download's receipt, which stays in results/. So the download itself can be moved, shared, or
deleted and fetched again, and what was made from it is not redone.
"""

import re
import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from kgcap.config import checkpoints
from kgcap.config.backend import Download, File
from kgcap.config.backends import missing_extra
from kgcap.config.loader import expand, user_path
from kgcap.config.published import CONCEPTNET
from kgcap.errors import KgcapError
from kgcap.extract.regions.detectron2_pickle import refuse_pickle
from kgcap.extract.weights import hub_cache
from kgcap.extract.weights.revisions import hub_file, kept_beside, of_receipts, using
from kgcap.renamed import first_name
from kgcap.store.files import read_json
from kgcap.utils.digests import content_digest, digest, file_stamp
from kgcap.workflow.planning.steps import PATH_KEYS, Step
from kgcap.workflow.preflight import pending

FILE_RECEIPT, MODEL_RECEIPT = "results/downloads/files/{name}.json", "results/downloads/models/{name}.json"
NEW_TOKEN = uuid.uuid4().hex  # one for a run. A download that has it must run
_DAMAGED = KgcapError, OSError, LookupError, TypeError, AttributeError  # what reading a bad receipt raises
_PATH_LIKE = re.compile(r"[./~$].*|.*/.*/.*|.*\.(pt|pth|bin|safetensors|txt|zip)")


class HubModel(NamedTuple):
    section: str
    backend: str
    model: str


@dataclass
class Assets:
    """What one step reads, besides videos and the results of other steps. Paths are by configuration key.

    In a list of files, the second is under `key.1`.
    """

    own: dict[str, Path] = field(default_factory=dict)
    downloaded: dict[str, Path] = field(default_factory=dict)
    receipts: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)  # each with its remedy

    def digest(self, *, without: str = "") -> str:
        """Of the user's own files. By time, Snakemake would overlook an older file put in their place."""
        return digest({key: content_digest(path) for key, path in self.own.items() if key != without})


class Downloads:
    def __init__(self, downloads: str, resources: Path) -> None:
        self.folder, self._resources = expand(downloads), resources
        self.files: dict[str, File] = {}  # by name
        self.models: dict[str, HubModel] = {}
        self.missing: list[str] = []  # whatever the dataset
        if "$" in str(self.folder) or self.folder.is_file():
            self.missing.append(
                f"{self.folder} cannot be a folder. Correct `downloads`, or set its variable."
            )

    @property
    def receipts(self) -> list[str]:
        models = [MODEL_RECEIPT.format(name=name) for name in self.models]
        return [FILE_RECEIPT.format(name=name) for name in self.files] + models

    def pending(self) -> list[Download]:
        """Leaves out what the download folder and the libraries' caches have. Nothing is asked of a host."""
        return list(dict.fromkeys(self._pending()))

    def _pending(self) -> Iterator[Download]:
        for name, file in self.files.items():
            if not (self.folder / name).exists():
                yield Download.at(f"{file.what} as {name}", file.url, file.size)
        for name, model in self.models.items():
            if self.model_token(name) == NEW_TOKEN:
                with using(self.revisions(name)):
                    try:
                        downloads = pending.of_model(*model)
                    except KgcapError as error:
                        self.missing.append(str(error))
                        continue
                yield from downloads

    def token(self, name: str) -> str:
        """A parameter that repeats the receipt's while the file is the one checked, and else is new."""
        with suppress(*_DAMAGED):
            held = read_json(Path(FILE_RECEIPT.format(name=name)), "receipt")
            if held["stamp"] == file_stamp(self.folder / name):
                return str(held["token"])
        return NEW_TOKEN

    def model_token(self, name: str) -> str:
        """The same for a model, in the cache that jobs will read. A compute node could not fetch it."""
        with suppress(*_DAMAGED):
            held = read_json(Path(MODEL_RECEIPT.format(name=name)), "receipt")
            stamps = {file: file_stamp(Path(file)) for file in held["sha256"]}
            in_cache = all(Path(file).is_relative_to(hub_cache.root()) for file in stamps if hub_file(file))
            if in_cache and stamps == held.get("stamps", stamps):  # the first release kept none
                return str(held.get("token"))
        return NEW_TOKEN

    def revisions(self, name: str) -> dict[str, str]:
        """The commits that the project has used. A model's own count before those of other back ends."""
        every = {model: commit for own in self._revisions.values() for model, commit in own.items()}
        return every | self._revisions.get(name, {})

    @cached_property
    def _revisions(self) -> dict[str, dict[str, str]]:
        """By the name of their receipt, as they were when the run began."""
        pattern = Path(MODEL_RECEIPT.format(name="*"))
        names = {path.stem for place in (pattern, kept_beside(pattern)) for path in Path().glob(str(place))}
        receipts = {name: Path(MODEL_RECEIPT.format(name=name)) for name in sorted(names)}
        return {name: of_receipts([kept_beside(receipt), receipt]) for name, receipt in receipts.items()}

    def of(self, step: Step) -> Assets:
        assets, backend = Assets(), step.backend
        for key in dict.fromkeys([*PATH_KEYS, *backend.files, "model"]):
            try:
                if key == "model":
                    self._model(assets, step)
                else:
                    self._file(assets, step, key)
            except KgcapError as error:
                assets.missing.append(str(error))
        if tower := step.given.get("tower"):  # the same download as the memory's
            self._fetch(assets, Step("memory", {"backend": "clip"}), tower)
        if backend.extra:
            self.missing += missing_extra(step.section, step.settings["backend"])
        return assets

    def _file(self, assets: Assets, step: Step, key: str) -> None:
        name = "specific_graph.transcripts" if "untimed" in step.given else f"{step.section}.{key}"
        file = ({"source": CONCEPTNET} if step.stage == "general_graph" else step.backend.files).get(key)
        given = step.settings.get(key) or []
        for number, typed in enumerate(given if isinstance(given, list) else [given]):
            either = key == "source" and step.backend.rule == "import"
            try:
                path = user_path(typed, name, None if either else key in step.backend.folders)
            except KgcapError as error:
                raise KgcapError(f"{error} It is for {file.describe()}" if file else str(error)) from None
            if path.is_file() and not path.stat().st_size:
                raise KgcapError(
                    f"{path} is empty. Fetch it again, or correct `{name}` in the configuration."
                )
            if key == "weights" and step.backend.rule == "detectron2":
                refuse_pickle(path)
            assets.own[f"{key}.{number}" if number else key] = path
        if given:
            return
        if file and file.bundled:
            assets.own[key] = self._resources / file.bundled
        elif file and file.url:
            path = assets.downloaded[key] = self.folder / Path(urlsplit(file.url).path).name
            self.files[path.name] = file
            assets.receipts.append(FILE_RECEIPT.format(name=path.name))
        elif file:
            shared = step.stage == "motion" and step.settings["backend"] == "mart"
            raise KgcapError(
                f"Set `{name}`, unless `appearance.{key}` has MART's."
                if shared
                else f"Set `{name}` to {file.describe()}"
            )

    def _model(self, assets: Assets, step: Step) -> None:
        model, data = step.settings.get("model"), step.backend.data
        replaced = step.settings.get("weights") or "weights" in step.backend.files
        if data and not replaced:
            self._fetch(assets, step, data)
        timm = step.backend.checkpoint is checkpoints.timm
        if model and replaced and timm and checkpoints.timm_name(model).source == "hf-hub":
            self._fetch(assets, step, checkpoints.CONFIG_OF + model)
        if not model or (replaced and not data):
            return
        if expand(model).is_dir():
            assets.own["model"] = expand(model)
        elif _PATH_LIKE.fullmatch(model.partition("@")[0]) and ":" not in model:  # as in timm's local-dir:
            takes_file = "weights" in step.backend.options and not data
            file = f", or give a file as `{step.section}.weights`" if takes_file else ""
            raise KgcapError(
                f"{model} is neither a folder nor a model's name. Correct `{step.section}.model`{file}."
            )
        else:
            self._fetch(assets, step, model)

    def _fetch(self, assets: Assets, step: Step, model: str) -> None:
        reader = first_name(step.backend.module)
        name = f"{re.sub(r'[^A-Za-z0-9.]+', '-', model)[-80:]}-{digest([reader, model])[:8]}"
        self.models.setdefault(name, HubModel(step.section, step.settings["backend"], model))
        assets.receipts.append(MODEL_RECEIPT.format(name=name))
