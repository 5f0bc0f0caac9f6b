"""Stored inputs for training, made up so that a clip's features decide its caption."""

import zlib
from pathlib import Path

import numpy as np

from kgcap.config.schema import Recipe, Words
from kgcap.knowledge import vocabulary
from kgcap.store.arrays import create_arrays, group_name
from kgcap.store.clips import Clip, write_clips
from kgcap.store.regions import Detections, write_regions
from kgcap.store.sources import Sources
from kgcap.store.transcripts import Segment, write_transcripts

ROOT = Path(__file__).parents[2]
DEMO = ROOT / "resources/demo"
ANIMALS = ["cat", "dog", "horse", "bird"]


def seeded_vectors(words):
    rows = [np.random.default_rng(zlib.crc32(word.encode())).normal(size=16) for word in words]
    return np.array(rows, np.float32).reshape(-1, 16)


def write_region_shard(path, videos):
    """`videos` maps an id to the labels of each of its frames, which are half a second apart."""
    with create_arrays(path, "regions", {}) as file:
        for video, frames in videos.items():
            group = file.create_group(group_name(video))
            group.attrs["duration"] = len(frames) / 2
            found = [
                Detections(
                    seeded_vectors(labels),
                    np.zeros((len(labels), 4)),
                    labels,
                    1 / (1 + np.arange(len(labels))),
                )
                for labels in frames
            ]
            write_regions(group, np.arange(len(frames)) / 2, found)
    return path


def add_words(sources, monkeypatch, min_count=1):
    monkeypatch.setattr(vocabulary, "load_backend", lambda *_: seeded_vectors)
    path = sources.clips.with_name("words.h5")
    vocabulary.embed_words(sources, Words(backend="sbert", model="unused", min_count=min_count), path)
    return Sources(**{**vars(sources), "words": [path]})


def animal_sources(folder, monkeypatch, test_caption="a zebra is asleep"):
    random, clips = np.random.default_rng(0), []
    with create_arrays(folder / "appearance.h5", "appearance", {}) as file:
        for index, split in enumerate(["train"] * 24 + ["val"] * 8 + ["test"] * 4):
            animal, steps = ANIMALS[index % 4], 2 + index % 5
            captions = (
                (f"a {animal} is running", f"the {animal} runs fast") if split != "test" else (test_caption,)
            )
            clips.append(Clip(f"v{index}", f"v{index}", None, None, split, captions))
            group = file.create_group(f"v{index}")
            group.attrs["duration"], group["times"] = steps / 2, np.arange(steps) / 2
            group["features"] = seeded_vectors([animal] * steps) + random.normal(0, 0.3, (steps, 16)).astype(
                "f4"
            )
    write_clips(folder / "clips.parquet", {}, clips)
    write_transcripts(
        folder / "speech.parquet",
        {},
        {"v0": [Segment(0, 1, "Look there!")], "v35": [Segment(0, 1, "An okapi.")]},
    )
    sources = Sources(
        folder / "clips.parquet",
        appearance=[folder / "appearance.h5"],
        regions=[
            write_region_shard(folder / "regions.h5", {clip.video: [["grass", "blue sky"]] for clip in clips})
        ],
        transcripts=[folder / "speech.parquet"],
    )
    return add_words(sources, monkeypatch)


def small_recipe(**training):
    return Recipe(
        textkg={"width": 32, "heads": 2, "feed_forward": 32},
        training={"epochs": 12, "batch_size": 4, "learning_rate": 0.005, **training},
    )
