"""The pretrained models that a captioner was trained behind, loaded once for all videos."""

from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from kgcap.config.backends import BACKENDS, load_backend, missing_extra
from kgcap.config.captioners import NEW_INPUTS
from kgcap.config.schema import SECTION_OF, SECTIONS
from kgcap.errors import KgcapError
from kgcap.inference.folder import Folder
from kgcap.inference.parsers import Parsers
from kgcap.knowledge.memory import Recaller
from kgcap.knowledge.retrieval import Retriever
from kgcap.store.graphs import read_graph
from kgcap.store.memory import read_bank

if TYPE_CHECKING:
    from kgcap.extract.speech.stage import Listener


class Extractors:
    """Each section of settings is None if the model has no such stage. A network loads on first use."""

    def __init__(self, folder: Folder) -> None:
        def section(stage: str) -> Any:
            settings = folder.settings(stage)
            return SECTIONS[SECTION_OF.get(stage, stage)](**settings) if settings else None

        self.frames, self.appearance, self.motion, self.regions, self.speech = map(
            section, ("frames", "appearance", "motion", "regions", "transcripts")
        )
        self.dense = folder.settings("dense_frames")
        for stage in "appearance", "motion", "regions":
            if settings := getattr(self, stage):
                _check_can_run(folder, stage, settings.backend)
        self.listens = bool(
            "transcripts" in folder.description["reads"]
            or folder.settings("knowledge").get("model")
            or (self.regions and self.regions.backend == "spoken")
        )
        self.imports_speech = self.listens and BACKENDS["speech"][self.speech.backend].rule == "import"
        reads = folder.description["reads"]
        self.words, self.new = section("words"), {name: section(name) for name in NEW_INPUTS if name in reads}
        self.parsers = Parsers(folder) if self.regions and self.regions.backend == "concepts" else None
        if "knowledge" in reads:
            files = {name: folder.files.get(f"{name}_graph") for name in ("general", "specific")}
            graphs, self.retrieval = (
                {name: read_graph(own) for name, own in files.items() if own},
                section("knowledge"),
            )
            self.retrieve = Retriever(graphs, self.retrieval, self.appearance and self.appearance.model)
        by_video = folder.settings("knowledge").get("by_video")
        self.reads_whole_videos = bool(self.motion or self.dense or self.new or by_video)
        if "memory" in reads:
            self.recall = Recaller(read_bank(folder.files["memory"]), section("memory"))

    def embed_words(self, words: list[str]) -> Any:
        return self._embed_words(words)

    @cached_property
    def _embed_words(self) -> Any:
        return load_backend("words", self.words)

    @cached_property
    def extract_new(self) -> dict[str, Any]:
        return {name: load_backend(name, settings) for name, settings in self.new.items()}

    @cached_property
    def embed(self) -> Any:
        return load_backend("appearance", self.appearance)

    @cached_property
    def detect(self) -> Any:
        return load_backend("regions", self.regions)

    @cached_property
    def follow(self) -> Any:
        return load_backend("motion", self.motion)

    @cached_property
    def listen(self) -> "Listener":
        from kgcap.extract.speech.stage import Listener

        if missing := missing_extra("speech", self.speech.backend):
            raise KgcapError(missing[0])
        return Listener(self.speech)


def _check_can_run(folder: Folder, stage: str, name: str) -> None:
    if name not in BACKENDS[stage]:
        raise KgcapError(
            f"{folder.path} needs the {stage} back end {name}. Install the kgcap that trained it."
        )
    if BACKENDS[stage][name].rule == "import":
        raise KgcapError(
            f"{folder.path} was trained on imported {stage}, which kgcap cannot make from a video. "
            f"Train with a `{stage}.backend` that extracts them."
        )
    if missing := missing_extra(stage, name):
        raise KgcapError(missing[0])
    if name == "detectron2" and not find_spec("detectron2"):
        raise KgcapError(
            f"{folder.path} finds regions with Detectron2. Install kgcap in a conda environment that has "
            "conda-forge's `detectron2`, and caption there."
        )
