from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from made_data import seeded_vectors, write_region_shard
from sentence_transformers import SentenceTransformer

from kgcap.config.schema import Retrieval
from kgcap.knowledge import clip_text
from kgcap.knowledge.candidates import find_candidates, in_words
from kgcap.knowledge.retrieval import retrieve_knowledge
from kgcap.knowledge.sbert import Encoder
from kgcap.store.arrays import create_arrays
from kgcap.store.clips import Clip, write_clips
from kgcap.store.graphs import read_graph, write_graph
from kgcap.store.knowledge import Knowledge
from kgcap.store.sources import Sources
from kgcap.store.transcripts import Segment, write_transcripts

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
GENERAL = {
    ("knife", "HasProperty", "hard"): 3.0,
    ("knife", "UsedFor", "cut vegetable"): 1.0,
    ("knife", "IsA", "weapon"): 1.0,
    ("blade", "PartOf", "knife"): 2.0,
    ("cell phone", "UsedFor", "call"): 1.0,
    ("mobile", "IsA", "device"): 2.0,
}
SPECIFIC = {("sharp", "AdjectiveNoun", "knives"): 1.0, ("bread", "NounNoun", "knife"): 7.0}
SPEECH = {"cook": "Now we chop the carrots and onions.", "crime": "The robber was armed and dangerous."}


@pytest.fixture
def sources(tmp_path):
    names = [*SPEECH, "silent"]
    clips = [Clip(name, name, None, None, "test", ("x",)) for name in [*names, "skipped"]]
    write_clips(tmp_path / "clips.parquet", {}, [*clips, Clip("start", "cook", 0, 0.5, "test", ("x",))])
    write_graph(tmp_path / "general.parquet", {}, GENERAL)
    write_graph(tmp_path / "specific.parquet", {}, SPECIFIC)
    write_transcripts(
        tmp_path / "speech.parquet", {}, {name: [Segment(0, 1, text)] for name, text in SPEECH.items()}
    )
    frames = [["knife", "zebra"], ["knife", "Cell_Phone, mobile"]]
    return Sources(
        tmp_path / "clips.parquet",
        regions=[write_region_shard(tmp_path / "r.h5", dict.fromkeys(names, frames))],
        transcripts=[tmp_path / "speech.parquet"],
        general_graph=[tmp_path / "general.parquet"],
        specific_graph=[tmp_path / "specific.parquet"],
    )


def retrieved(sources, model, **settings):
    retrieve_knowledge(sources, Retrieval(model=model or "", **settings), sources.clips.with_name("k.h5"))
    return Knowledge(sources.clips.with_name("k.h5"))


def texts(ranked):
    return [in_words(fact) for fact, _ in ranked]


BY_WEIGHT = ["knife is hard", "bread knife", "blade is part of knife", "sharp knives", "knife is a weapon"]


def test_without_selection_the_graphs_take_turns(sources):
    knowledge = retrieved(sources, None)
    found = knowledge.of("cook")
    assert texts(found["knife"]) == BY_WEIGHT
    assert [(fact.directed_relation, fact.far_end) for fact, _ in found["knife"][::2]] == [
        ("HasProperty", "hard"),
        ("PartOf^-1", "blade"),
        ("IsA", "weapon"),
    ]
    assert texts(found["Cell_Phone, mobile"]) == ["mobile is a device", "cell phone is used for call"]
    assert "zebra" not in found
    assert list(knowledge.of("start")) == ["knife"]
    assert knowledge.of("skipped") == {}


def test_speech_ranks_the_triples_and_each_is_embedded_once(sources, monkeypatch):
    embedded, embed = Counter(), Encoder.__call__
    monkeypatch.setattr(Encoder, "__call__", lambda self, batch: embedded.update(batch) or embed(self, batch))
    knowledge = retrieved(sources, MODEL)
    assert set(embedded.values()) == {1}
    assert texts(knowledge.of("silent")["knife"]) == BY_WEIGHT
    assert texts(knowledge.of("cook")["knife"])[0] == "knife is used for cut vegetable"
    assert texts(knowledge.of("crime")["knife"])[0] == "knife is a weapon"

    model, candidates = SentenceTransformer(MODEL), [*BY_WEIGHT, "knife is used for cut vegetable"]
    for clip, speech in SPEECH.items():
        cosines = model.similarity(model.encode([speech]), model.encode(candidates))[0].topk(5)
        ranked = knowledge.of(clip)["knife"]
        assert texts(ranked) == [candidates[index] for index in cosines.indices]
        assert [score for _, score in ranked] == pytest.approx(cosines.values.tolist(), abs=1e-4)


def test_what_is_said_elsewhere_in_the_video_comes_first(sources):
    speech = {"cook": [Segment(0, 0.4, "Now we chop the carrots."), Segment(50, 60, "It is hard bread.")]}
    write_transcripts(sources.transcripts[0], {}, speech)
    usual, found = (
        texts(retrieved(sources, MODEL, by_video=on).of("start")["knife"]) for on in (False, True)
    )
    assert usual[0] == found[2] == "knife is used for cut vegetable"
    assert set(found[:2]) == {"bread knife", "knife is hard"}


def test_frames_rank_the_triples_of_a_silent_clip(sources, monkeypatch):
    monkeypatch.setattr(clip_text, "TextEncoder", lambda model: seeded_vectors)
    with create_arrays(path := sources.clips.with_name("a.h5"), "appearance", {}) as file:
        group = file.create_group("silent")
        group.attrs["duration"], group["times"] = 1, [0.0]
        group["features"] = seeded_vectors(["knife is used for cut vegetable"])
    knowledge = retrieved(replace(sources, appearance=[path]), None, by_frames=True)
    assert texts(knowledge.of("silent")["knife"])[0] == "knife is used for cut vegetable"
    assert texts(knowledge.of("cook")["knife"]) == BY_WEIGHT  # it has no frames


def test_the_controls_give_another_clips_triples_or_the_answer(sources):
    write_clips(sources.clips, {}, [Clip(name, name, None, None, "test", (f"a {name}",)) for name in SPEECH])
    own, shuffled, oracle = (
        retrieved(sources, MODEL, control=name) for name in ("none", "shuffled", "oracle")
    )
    assert shuffled.of("cook")["knife"] == own.of("crime")["knife"] != own.of("cook")["knife"]
    assert [fact.far_end for facts in oracle.of("cook").values() for fact, _ in facts] == ["cook"] * 3


def test_empty_graphs_give_no_triples(sources):
    for path in *sources.general_graph, *sources.specific_graph:
        write_graph(path, {}, {})
    assert retrieved(sources, MODEL).of("cook") == {}


def test_the_end_of_a_long_transcript_counts():
    embed, opening = Encoder(MODEL, "retrieval.model"), "and so we go on talking " * 60
    text = opening + "the cat purrs and the kitten meows " * 20
    assert " ".join(piece for piece, _ in embed.pieces(text)) == text.strip()
    whole, cut, cat = embed([text, opening, "cat"])
    assert whole @ cat > cut @ cat + 0.1
    assert np.linalg.norm(whole) == pytest.approx(1, abs=1e-5)


def test_every_visual_genome_name_is_matched(real_data, tmp_path):
    labels = (real_data / "visual-genome/objects_vocab.txt").read_text().splitlines()
    names = {label: {name.strip() for name in label.split(",")} for label in labels}
    write_graph(tmp_path / "g.parquet", {}, {(name, "IsA", "-"): 1 for name in set().union(*names.values())})
    found = find_candidates(labels, {"general": read_graph(tmp_path / "g.parquet")})
    assert len(labels) == 1600
    assert all(names[label] <= {fact.head for fact in found[label]} for label in labels)
