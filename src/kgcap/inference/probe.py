"""A trained CAT on one video file, with what the paper's Figures 6, 7 and 9 change and read."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, cast

import torch
from pydantic import ValidationError
from torch import Tensor

from kgcap.config.schema import Decoding
from kgcap.data.clip_inputs import ClipInputs
from kgcap.errors import KgcapError
from kgcap.extract.concepts.labels import whole_pieces
from kgcap.extract.weights.revisions import using
from kgcap.inference.folder import Folder, fitting
from kgcap.inference.new_video import open_new_video
from kgcap.inference.reader import Reader
from kgcap.models.cat import captioner as cat
from kgcap.models.cat.network import Cat, State
from kgcap.models.search import search
from kgcap.store.vocabulary import PAD, START
from kgcap.utils.device import best_device


@dataclass(frozen=True)
class Concept:
    word: str
    probability: float  # that the parser gives it
    graph_weight: float | None  # Figure 9's, which goes by rank alone; None with the graph off
    from_concepts: float  # the share of the concepts' attention that it receives
    from_words: float  # the share of the attention with which the caption's words are chosen


@dataclass(frozen=True)
class Captioned:
    caption: str
    concepts: list[Concept]


class _Request(Decoding):
    video: Path
    start: float | None
    end: float | None
    concepts: list[str] | None
    black_out: tuple[float, float, float, float] | None

    @classmethod
    def checked(cls, **arguments: Any) -> Self:
        try:
            return cls(**arguments)
        except ValidationError as error:
            first = error.errors()[0]
            raise KgcapError(f"Correct the argument `{first['loc'][0]}`: {first['msg']}.") from None


class CatProbe:
    def __init__(self, folder: Path) -> None:
        with fitting(folder):
            stored = Folder(folder.absolute())
            if (kind := stored.recipe.captioner.backend) != "cat":
                raise KgcapError(f"{folder} holds a {kind} model. Give a CAT's, or use `load_model`.")
            with using(stored.revisions):
                self._reader = Reader(stored)
        self._revisions = stored.revisions
        self._cat, self._model = (
            cast(cat.CatCaptioner, self._reader.captioner),
            cast(Cat, self._reader.network),
        )
        self._pieces, self._device = self._cat.tokenizer, best_device()

    @torch.inference_mode()
    def caption(
        self,
        video: str | os.PathLike[str],
        *,
        start: float | None = None,
        end: float | None = None,
        concepts: Sequence[str] | None = None,
        black_out: Sequence[float] | None = None,
        beam: int = 1,
    ) -> Captioned:
        """Caption a video, or its part between two times in seconds.

        `concepts` replace the parser's. `black_out` is a box of every frame: left, top, right and bottom, as
        shares of the upright frame.
        """
        asked = _Request.checked(
            video=video, start=start, end=end, concepts=concepts, black_out=black_out, beam=beam
        )
        given = [] if asked.concepts is None else self._concept_ids(asked.concepts)
        among: list[Tensor] = []
        context = replace(
            self._cat.context([self._clip(asked)]), concepts=torch.tensor([given], dtype=torch.int64)
        )
        state = self._model.encode(context.to(self._device), among)
        longest, marks = self._cat.longest_caption, self._pieces.marks
        ids = search(self._model, state, 1, longest, marks, asked, self._device)[0][0].ids

        if not (named := self._cat.concepts(state, 0)):
            return Captioned(self._pieces.decode(ids), [])
        count = len(named)
        graph = self._model.graph.concept_weights().tolist() if self._cat.settings.graph else [None] * count
        # With one layer, nothing reads what the concepts read, so it is not computed.
        rows = torch.cat(among)[:, :count, :count] if among else torch.zeros(1, 1, count)
        columns = (
            named,
            named.values(),
            graph[:count],
            rows.mean(dim=(0, 1)).tolist(),
            self._word_attention(state, ids)[:count].tolist(),
        )
        return Captioned(self._pieces.decode(ids), [Concept(*row) for row in zip(*columns, strict=True)])

    def _clip(self, asked: _Request) -> ClipInputs:
        (start, end), box = (asked.start, asked.end), asked.black_out
        if not 0 <= (start or 0) < (math.inf if end is None else end):
            raise KgcapError(f"The clip runs from {start} to {end}. Give seconds, with the start first.")
        if box is not None and not (0 <= box[0] < box[2] <= 1 and 0 <= box[1] < box[3] <= 1):
            raise KgcapError(f"`black_out` is {box}. Give left, top, right and bottom, each from 0 to 1.")
        with using(self._revisions), open_new_video(asked.video, self._reader.extractors) as new_video:
            if (start or 0) >= new_video.duration:
                raise KgcapError(f"{asked.video} ends at {new_video.duration:.1f} s. Give an earlier start.")
            new_video.cut([(start, end)])
            new_video.hidden = box
            return self._reader.inputs(new_video, (start, end))

    def _concept_ids(self, words: Sequence[str]) -> list[int]:
        if not (top := self._model.video.top):
            raise KgcapError("This model was trained without concepts. Leave `concepts` out.")
        if len(words) > top:
            raise KgcapError(f"Give `concepts` as a list of at most {top} words.")
        if unknown := whole_pieces(words, self._pieces)[1]:
            raise KgcapError(
                f"Not one whole WordPiece of this model: {', '.join(map(repr, sorted(unknown)))}. "
                "Choose among the `words` in its model.json."
            )
        return [self._pieces.encode(word)[0] for word in words] + [PAD] * (top - len(words))

    def _word_attention(self, state: State, ids: Sequence[int]) -> Tensor:
        """What each [MASK] that became a word read of the context, averaged over words, layers and heads."""
        seen: list[Tensor] = []
        for word in [START, *ids[:-1]]:
            words = torch.tensor([[word]], device=self._device)
            state = self._model.next_word(state, words, torch.zeros_like(words), seen)[1]
        return torch.stack([attention[0, -1, : state.present.shape[-1]] for attention in seen]).mean(dim=0)


CatCaptioner = CatProbe  # its name in 0.1.0
