"""Captions in CLIP's space, from the text tower that belongs to the appearance model."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from tokenizers import Tokenizer
from torch import Tensor, nn

from kgcap.config import checkpoints
from kgcap.config.schema import Memory
from kgcap.data.arrays import Array
from kgcap.extract.weights.pretrained import loading, model_files, model_folder
from kgcap.utils.device import best_device
from kgcap.utils.progress import progress

KEY = "appearance.model"
TEXTS_AT_ONCE = 48  # more would share more words, and pay for it in attention
RENAMED = {
    "transformer.resblocks": "layers",
    ".attn.": ".self_attn.",
    ".mlp.c_fc.": ".linear1.",
    ".mlp.c_proj.": ".linear2.",
    ".ln_": ".norm",
}


def fetch(model: str) -> list[Path]:
    return model_files(checkpoints.clip_text(model), KEY)


def quick_gelu(values: Tensor) -> Tensor:
    return nn.functional.silu(1.702 * values) / 1.702


class Tower(nn.Module):
    def __init__(self, weights: dict[str, Tensor], layers: int, heads: int, quick: bool) -> None:
        """`weights` are in open_clip's layout."""
        super().__init__()
        self.token_embedding = nn.Embedding.from_pretrained(weights["token_embedding.weight"])
        self.positional_embedding = nn.Parameter(weights["positional_embedding"])
        self.text_projection = nn.Parameter(weights["text_projection"])
        inner, width = weights["transformer.resblocks.0.mlp.c_fc.weight"].shape
        activation = quick_gelu if quick else nn.functional.gelu
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(width, heads, inner, 0, activation, norm_first=True, device="meta")
            for _ in range(layers)
        )
        self.ln_final = nn.LayerNorm(width)
        for old, new in RENAMED.items():
            weights = {name.replace(old, new): weight for name, weight in weights.items()}
        self.load_state_dict(weights, strict=True, assign=True)

    def forward(self, texts: Sequence[Sequence[int]]) -> Tensor:
        """A token reads only those before it, so texts that begin alike share that part of the work."""
        nodes: dict[tuple[int, ...], int] = {}
        paths = [
            [nodes.setdefault(tuple(ids[:end]), len(nodes)) for end in range(1, len(ids) + 1)]
            for ids in texts
        ]
        hidden = np.ones((len(nodes), len(nodes)), bool)
        for path in paths:
            hidden[np.ix_(path, path)] = ~np.tri(len(path), dtype=bool)
        device = self.text_projection.device
        words, positions = torch.tensor([(start[-1], len(start) - 1) for start in nodes], device=device).T
        tokens, mask = (
            self.token_embedding(words) + self.positional_embedding[positions],
            torch.tensor(hidden, device=device),
        )
        for layer in self.layers:
            tokens = layer(tokens, mask)
        return self.ln_final(tokens[[path[-1] for path in paths]]) @ self.text_projection


class TextEncoder:
    def __init__(self, model: str) -> None:
        folder = model_folder(model, fetch)
        with loading(model, KEY), safe_open(folder / checkpoints.OPEN_CLIP_FILE, "pt") as file:
            names = [name for name in file.offset_keys() if not name.startswith(("visual.", "logit_"))]
            config = json.loads((folder / "open_clip_config.json").read_bytes())["model_cfg"]
            text = config["text_cfg"]
            # The hub's description of some leaves their activation out.
            quick = config.get("quick_gelu") or checkpoints.has_quick_gelu(model)
            weights = {name: file.get_tensor(name).float() for name in names}
            self._tower = Tower(weights, text["layers"], text["heads"], quick).eval().to(best_device())
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self._tokenizer.enable_truncation(text["context_length"])

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> Array:
        """Unit vectors, as float16. CLIP reads about the first sixty words of a text."""
        ids = [self._tokenizer.encode(text).ids for text in texts]
        order = sorted(range(len(texts)), key=ids.__getitem__)
        vectors = np.zeros((len(texts), self._tower.text_projection.shape[1]), np.float16)
        for first in progress(range(0, len(texts), TEXTS_AT_ONCE), "batches"):
            rows = order[first : first + TEXTS_AT_ONCE]
            vectors[rows] = nn.functional.normalize(self._tower([ids[row] for row in rows])).cpu().numpy()
        return vectors


def load(settings: Memory) -> TextEncoder:
    return TextEncoder(settings.model)
