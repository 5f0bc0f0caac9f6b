"""From captions to each clip's nearest ones, against open_clip and a full sort.

Embedding all with open_clip would take hours. So each round embeds another run of the captions, in the order
in which kgcap takes them, and scales that time. The search is timed whole, and kgcap's makes the summaries
too.
"""

import json
from collections.abc import Iterator

import numpy as np
import open_clip
import torch

from kgcap.config import checkpoints
from kgcap.data.arrays import unit
from kgcap.data.clip_inputs import mean_picture
from kgcap.data.stored_clips import StoredClips
from kgcap.extract.weights.pretrained import model_folder
from kgcap.inference.extractors import Extractors
from kgcap.inference.folder import Folder
from kgcap.knowledge import clip_text
from kgcap.store.memory import read_bank
from pairs.inputs import best
from pairs.timing import ROUNDS, Result, agreed, compare, race

SAMPLE, BATCH, NEAREST = 192, 64, 5


def published(model: str) -> torch.nn.Module:
    folder = model_folder(model, clip_text.fetch)
    config = json.loads((folder / "open_clip_config.json").read_bytes())["model_cfg"]
    network = open_clip.CLIP(**config | {"quick_gelu": checkpoints.has_quick_gelu(model)})
    open_clip.load_checkpoint(network, str(folder / checkpoints.OPEN_CLIP_FILE))
    return network.eval()


@torch.inference_mode()
def captions() -> Iterator[Result]:
    path, prepared = best()
    folder, data = Folder(path), StoredClips(prepared.sources)
    bank, extractors = read_bank(folder.files["memory"]), Extractors(folder)
    queries = np.stack([mean_picture(data, clip) for clip in data.clips("test")])
    texts, model = sorted(bank.texts.captions, key=str.lower), extractors.appearance.model
    samples = [texts[len(texts) * (2 * turn + 1) // (2 * ROUNDS) :][:SAMPLE] for turn in range(ROUNDS)]
    embed, network, recall = clip_text.TextEncoder(model), published(model), extractors.recall

    def plainly(turn: int) -> np.ndarray:
        batches = open_clip.tokenize(samples[turn]).split(BATCH)
        return torch.cat([network.encode_text(batch, normalize=True) for batch in batches]).numpy()

    def sort_all(_: int) -> np.ndarray:
        return np.argsort(-unit(queries - bank.usual) @ recall._places.T, kind="stable")[:, :NEAREST]

    ours, theirs, found, rows = race(
        lambda turn: embed(samples[turn]), plainly, lambda _: recall(queries), sort_all
    )
    vectors = unit(np.vstack(ours.outputs).astype(np.float32)), np.vstack(theirs.outputs)
    cosine = np.multiply(*vectors).sum(axis=1).min()
    # By the nearness of what each finds, since captions that differ only in case tie.
    nearest = [np.argsort(-unit(queries) @ own.T)[:, :NEAREST] for own in vectors]
    gap = np.ptp([np.take_along_axis(unit(queries) @ vectors[1].T, own, 1) for own in nearest], axis=0).max()
    same = np.array_equal(
        [own.captions[:NEAREST] for own in found.outputs[0]], bank.texts.captions[rows.outputs[0]]
    )
    agreement = agreed(
        same and gap < 1e-3 and cosine > 0.9999,
        f"the full sort's neighbours; cosine to open_clip {cosine:.6f}, its neighbours to {gap:.0e}",
    )
    seconds = [
        np.multiply(embedding.seconds, [len(texts) / len(own) for own in samples]) + search.seconds
        for embedding, search in ((ours, found), (theirs, rows))
    ]
    name = f"The memory of {len(texts):,} captions, against open_clip"
    yield compare(name, 3, *(own.tolist() for own in seconds), "s", agreement)
