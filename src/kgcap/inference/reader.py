"""A trained captioner on a clip of a new video."""

from typing import Any

import torch

from kgcap.config.schema import Decoding
from kgcap.data.clip_inputs import ClipInputs, read_clip
from kgcap.inference.caption import Triple
from kgcap.inference.extractors import Extractors
from kgcap.inference.folder import Folder
from kgcap.inference.new_video import NewVideo
from kgcap.models.attribution import explain_words
from kgcap.models.captioner import captioner_class
from kgcap.models.ranking import most_likely, ranker
from kgcap.store.spans import Span
from kgcap.store.vocabulary import read_vocabulary
from kgcap.utils.device import best_device


class Reader:
    def __init__(self, folder: Folder) -> None:
        self.extractors, self._reads = Extractors(folder), folder.description["reads"]
        vocabulary = read_vocabulary(folder.files["words"]) if "words" in self._reads else None
        self.captioner = captioner_class(folder.recipe)(folder.recipe, folder.description, vocabulary)
        self.network = self.captioner.load(folder.weights).to(best_device()).eval()
        self._ranker = ranker(folder.decoding, folder.frequencies)

    def inputs(self, video: NewVideo, span: Span) -> ClipInputs:
        return read_clip(video, video.clip(span), self._reads, self.captioner.limits)

    @torch.inference_mode()
    def __call__(self, video: NewVideo, span: Span, decoding: Decoding) -> dict[str, Any]:
        """The fields of a `Caption`, but for its times."""
        inputs = self.inputs(video, span)
        self.captioner.add_words(self.network, inputs, self.extractors.embed_words)
        ((candidates, concepts),) = self.captioner.decode(self.network, [inputs], decoding)
        choose = self._ranker if decoding.ranker == "agreement" else most_likely
        found: dict[str, Any] = {"caption": choose(candidates, inputs.memory), "concepts": concepts or None}
        if inputs.regions:
            predicted = self.extractors.parsers and not concepts
            found["concepts" if predicted else "objects"] = inputs.regions.objects()
        if self.extractors.listens:
            found["speech"] = video.speech(video.clip(span))
        if inputs.knowledge is not None:
            ranked = inputs.knowledge.items()
            found["triples"] = [Triple(*fact[:4], label) for label, facts in ranked for fact, _ in facts]
        if inputs.memory:
            found["memory"] = inputs.memory.nearest()
        if decoding.explain:
            found["words"] = explain_words(self.captioner, self.network, inputs, found["caption"])
        return found
