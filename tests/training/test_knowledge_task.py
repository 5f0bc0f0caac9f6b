"""A task that only knowledge can solve, through the stages from the graph to the captions.

Each clip shows one object that no other clip has, among two common ones. Its caption names the object's kind,
which nothing but a triple gives. `KGCAP_LONG_TESTS=1 pytest -s` prints the figures of docs/results.md.
"""

import json
from dataclasses import replace

import numpy as np
from made_data import add_words, small_recipe, write_region_shard
from marks import long

from kgcap.config.schema import Decoding, Retrieval
from kgcap.knowledge.retrieval import retrieve_knowledge
from kgcap.store.clips import Clip, write_clips
from kgcap.store.graphs import write_graph
from kgcap.store.sources import Sources
from kgcap.training.predict import predict
from kgcap.training.stage import train_model

KINDS = ["fruit", "tool", "bird", "drink"]
SPLITS = ["train"] * 240 + ["val"] * 16 + ["test"] * 100
CLIPS = [
    Clip(f"thing{index}", f"thing{index}", None, None, split, (f"this is a {KINDS[index % 4]}",))
    for index, split in enumerate(SPLITS)
]


def seen(folder):
    random = np.random.default_rng(0)
    frames = {clip.video: [random.permutation([clip.id, "table", "wall"]).tolist()] for clip in CLIPS}
    write_clips(folder / "clips.parquet", {}, CLIPS)
    return Sources(folder / "clips.parquet", regions=[write_region_shard(folder / "regions.h5", frames)])


def with_knowledge(sources, false_in_test=False):
    random, folder = np.random.default_rng(1), sources.clips.parent
    edges = [("table", "AtLocation", "kitchen"), ("wall", "PartOf", "house")]
    for index, clip in enumerate(CLIPS):
        kind = KINDS[(index + (false_in_test and clip.split == "test")) % 4]
        edges += [(clip.id, "IsA", kind), (clip.id, "HasProperty", str(random.choice(["red", "old"])))]
    write_graph(folder / "graph.parquet", {}, dict.fromkeys(edges, 1))
    retrieve_knowledge(
        replace(sources, general_graph=[folder / "graph.parquet"]), Retrieval(), folder / "k.h5"
    )
    return replace(sources, knowledge=[folder / "k.h5"])


def train(sources):
    folder = sources.clips.parent
    train_model(sources, small_recipe(epochs=25, batch_size=16), {}, folder / "resume", folder / "model")


def share_right(sources, label):
    folder = sources.clips.parent
    predict(folder / "model", sources, Decoding(), folder / "said.json", folder / "paragraphs.json")
    said = {entry["image_id"]: entry["caption"] for entry in json.loads((folder / "said.json").read_text())}
    right = np.mean([said[clip.id] == clip.captions[0] for clip in CLIPS if clip.split == "test"])
    print(f"\n{label}: {right:.0%} right")
    return right


def test_a_triple_names_an_unseen_object_and_a_false_one_misleads(tmp_path, monkeypatch):
    sources = add_words(with_knowledge(seen(tmp_path)), monkeypatch)
    train(sources)
    assert share_right(sources, "with knowledge") >= 0.95
    assert share_right(with_knowledge(sources, false_in_test=True), "with false triples") <= 0.05


@long
def test_without_knowledge_the_model_guesses(tmp_path, monkeypatch):
    sources = add_words(seen(tmp_path), monkeypatch)
    train(sources)
    assert share_right(sources, "without knowledge") <= 0.4
