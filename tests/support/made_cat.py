"""Small CATs, and inputs for them in which a clip's pictures or features decide its caption."""

from dataclasses import replace

import numpy as np
import torch
from made_data import ANIMALS, seeded_vectors
from PIL import Image

from kgcap.config.schema import Backbone, Recipe
from kgcap.data.arrays import id_rows, stack_padded
from kgcap.models.cat import network as cat
from kgcap.models.cat.backbones import swin
from kgcap.models.cat.backbones.stored import Stored
from kgcap.models.cat.captioner import mask_words
from kgcap.models.cat.spec import Settings
from kgcap.models.interface import Captions
from kgcap.store.arrays import create_arrays
from kgcap.store.clips import Clip, write_clips
from kgcap.store.concepts import MARKS, ConceptLabels, write_labels
from kgcap.store.frames import append_jpegs
from kgcap.store.model import write_weights
from kgcap.store.sources import Sources
from kgcap.store.spans import write_spans

PIECES, FRAMES, SIZE, TOP = 30, 5, 8, 3
SMALL = {"width": 32, "heads": 2, "feed_forward": 32, "hidden": 32, "layers": 2, "top_concepts": TOP}
COLOURS = ["red", "green", "blue", "yellow"]
TOY_SWIN = (32, [2, 1, 1, 1])


def random_cat(backbone=None, **settings):
    torch.manual_seed(0)
    shares = torch.zeros(PIECES).index_fill(0, torch.arange(10, 20), 0.3)
    own = Settings(**SMALL | {"layers": 3, "dropout": 0, "init_std": 0.3} | settings)
    return cat.Cat(own, backbone or Stored(FRAMES, SIZE), shares)


def toy_swin(monkeypatch, **settings):
    monkeypatch.setitem(swin.SHAPES, "tiny", TOY_SWIN)
    torch.manual_seed(0)
    return swin.build(Backbone(**{"model": "tiny", "frames": 4, "size": 32} | settings), 0)


def random_context(clips, seed=0, video=None):
    random = np.random.default_rng(seed)
    labels = [random.choice(range(10, 20), random.integers(0, 5), replace=False) for _ in range(clips)]
    video = (
        torch.from_numpy(random.normal(size=(clips, FRAMES, SIZE)).astype("f4")) if video is None else video
    )
    return cat.Context(video, torch.from_numpy(id_rows(labels)), torch.zeros(clips, 0, dtype=torch.int64))


def random_pixels(clips, frames=4, size=32):
    seeded = torch.Generator().manual_seed(0)
    return torch.randint(256, (clips, frames, size, size, 3), generator=seeded, dtype=torch.uint8)


def masked_captions(counts, seed=0):
    """For each clip, that many captions, each as slots of (word shown, target, position)."""
    random = np.random.default_rng(seed)
    return [
        [
            mask_words(random.integers(5, PIECES, random.integers(1, 7)), 0.5, PIECES, random)
            for _ in range(count)
        ]
        for count in counts
    ]


def pack(captions):
    return Captions(*torch.from_numpy(stack_padded([np.vstack(own) for own in captions])).unbind(-1))


def gradients(model, loss):
    model.zero_grad()
    loss.backward()
    return {name: weight.grad.clone() for name, weight in model.named_parameters() if weight.grad is not None}


def animal_inputs(folder, backbone=None):
    """Stored features or, given a backbone, frames."""
    random, clips, labels = np.random.default_rng(0), [], {}
    kind = "dense_frames" if backbone else "appearance"
    with create_arrays(folder / "video.h5", kind, {}) as file:
        for index, split in enumerate(["train"] * 24 + ["val"] * 8 + ["test"] * 4):
            animal, steps, name = ANIMALS[index % 4], 2 + index % 5, f"v{index}"
            captions = (f"a {animal} is running", f"the {animal} runs")
            clips.append(Clip(name, name, None, None, split, ("a zebra",) if split == "test" else captions))
            labels |= {name: [animal, "run"]} if split == "train" else {}
            group = file.create_group(name)
            group.attrs["duration"], group["times"] = steps / 2, np.arange(steps) / 2
            noise = random.normal(0, 0.3, (steps, 16)).astype("f4")
            group["features"] = seeded_vectors([animal] * steps) + noise
            append_jpegs(group, [Image.new("RGB", (40, 32), COLOURS[index % 4])], 90)
            write_spans(group, [(None, None)])
            group["rows"] = np.zeros((1, 4), np.int32)
    write_clips(folder / "clips.parquet", {}, clips)
    pieces = [*MARKS, *ANIMALS, "a", "the", "is", "run", "running", "##s", "zebra"]
    write_labels(folder / "labels.json", {}, ConceptLabels(pieces, labels))
    sources = Sources(
        folder / "clips.parquet", concepts=[folder / "labels.json"], **{kind: [folder / "video.h5"]}
    )
    if not backbone:
        return sources
    write_weights(folder / "backbone.safetensors", "backbone", {}, backbone.state_dict())
    return replace(sources, backbone=[folder / "backbone.safetensors"])


def cat_recipe(backbone=None, cat=None, **training):
    return Recipe(
        captioner={"backend": "cat"},
        backbone={"frames": 4} | (backbone or {}),
        cat=SMALL | {"top_concepts": 2} | (cat or {}),
        training={"epochs": 40, "batch_size": 4, "learning_rate": 0.005, "average_decay": 0} | training,
    )
