"""A trained CAT on a clip of a new video."""

from typing import Any

import torch
from torch import Tensor

from kgcap.config.schema import Decoding
from kgcap.data.wordpieces import Pieces
from kgcap.inference.folder import Folder
from kgcap.inference.new_video import NewVideo
from kgcap.models.cat.network import Context, State
from kgcap.store.spans import Span
from kgcap.store.vocabulary import PAD
from kgcap.training.arrays import Array
from kgcap.training.cat import restore
from kgcap.training.cat_examples import longest_caption
from kgcap.training.decoding import search
from kgcap.utils.device import best_device


class Reader:
    def __init__(self, folder: Folder) -> None:
        self.recipe, self.pieces, self.device = (
            folder.recipe,
            Pieces(folder.description["words"]),
            best_device(),
        )
        self.model = (
            restore(self.recipe, folder.description["stored_size"], folder.weights).to(self.device).eval()
        )

    def __call__(self, new_video: NewVideo, span: Span, decoding: Decoding) -> dict[str, Any]:
        ids, state = self.decode(new_video.cat_clip(span, self.recipe.backbone.frames), [], decoding)
        return {"caption": self.pieces.join(ids), "concepts": dict(self.concepts(state)) or None}

    @torch.inference_mode()
    def decode(
        self, clip: Array, concepts: list[int], decoding: Decoding, among: list[Tensor] | None = None
    ) -> tuple[list[int], State]:
        """`concepts`, if any, replace the parser's. `among` collects their attention."""
        given = torch.tensor([concepts], dtype=torch.int64)
        context = Context(torch.from_numpy(clip)[None], given[:, :0], given)
        state = self.model.encode(context.to(self.device), among)
        return search(self.model, state, 1, longest_caption(self.recipe), decoding, self.device)[0], state

    def concepts(self, state: State) -> list[tuple[str, float]]:
        named = [index for index in state.concepts[0].tolist() if index != PAD]
        return [(self.pieces.names[index], state.logits[0, index].sigmoid().item()) for index in named]
