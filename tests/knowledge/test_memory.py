from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pytest
import torch
from made_data import ANIMALS, animal_sources
from made_memory import add_memory, embed, recaption
from transformers import CLIPTextConfig, CLIPTextModelWithProjection

from kgcap.config.schema import Memory
from kgcap.data.clip_inputs import mean_picture
from kgcap.data.stored_clips import StoredClips
from kgcap.errors import KgcapError
from kgcap.knowledge.added_text import read_added
from kgcap.knowledge.clip_text import Tower
from kgcap.knowledge.memory import Recaller
from kgcap.store.clips import read_clips, write_clips
from kgcap.store.memory import count_added, read_bank, read_recalled


def own_words(clip):
    return [f"{clip.split} {ANIMALS[int(clip.id[1:]) % 4]} {clip.id} {number}" for number in (1, 2)]


@pytest.fixture
def sources(tmp_path, monkeypatch):
    sources = animal_sources(tmp_path, monkeypatch)
    recaption(sources, own_words)
    return sources


def nearness_by_hand(data, clip):
    """The training captions, their vectors, and their nearness to a clip."""
    training = data.clips("train")
    vectors = np.array([embed(other.captions) for other in training], float)
    places = (vectors + vectors.mean(axis=1, keepdims=True)).reshape(-1, 16)
    places -= places.mean(axis=0)
    asked = mean_picture(data, clip) - sum(mean_picture(data, other) for other in training) / (
        len(training) + 2
    )
    cosines = places @ asked / np.linalg.norm(places, axis=1) / np.linalg.norm(asked)
    return [caption for other in training for caption in other.captions], vectors.reshape(-1, 16), cosines


def test_the_neighbours_are_those_of_a_full_sort(sources, monkeypatch):
    data, found = (
        StoredClips(sources),
        read_recalled(add_memory(sources, monkeypatch, neighbours=7).memory[0]),
    )
    for clip, animal in zip(data.clips("test"), ANIMALS, strict=True):
        captions, _, nearness = nearness_by_hand(data, clip)
        assert list(found[clip.id].captions) == [captions[row] for row in np.argsort(-nearness)[:7]]
        assert found[clip.id].nearness == pytest.approx(np.sort(nearness)[::-1][:7], abs=1e-5)
        assert [animal in caption for caption in found[clip.id].nearest()] == [True] * 5


def test_a_clip_never_gets_its_own_captions_nor_those_of_its_video(sources, monkeypatch):
    clips = recaption(sources, lambda clip: own_words(clip) + ["Train, cat v0 1!"] * (clip.id == "v8"))
    clips[4] = replace(clips[4], video="v0", start=0, end=0.5)
    write_clips(sources.clips, {}, clips)
    found = read_recalled(add_memory(sources, monkeypatch, neighbours=100).memory[0])
    every = {caption for clip in clips[:24] for caption in clip.captions}
    assert every - set(found["v0"].captions) == {*clips[0].captions, *clips[4].captions, "Train, cat v0 1!"}
    assert every - set(found["v1"].captions) == set(clips[1].captions)
    assert set(found["v35"].captions) == every


def test_a_control_asks_with_a_strangers_frames_or_with_the_references(sources, monkeypatch):
    own, shuffled, oracle = (
        read_recalled(add_memory(sources, monkeypatch, control=control).memory[0])
        for control in ("none", "shuffled", "oracle")
    )

    def right(found):
        clips = StoredClips(sources).readable()
        return np.mean([ANIMALS[int(clip.id[1:]) % 4] in found[clip.id].captions[0] for clip in clips])

    assert right(own) == right(oracle) == 1 and right(shuffled) < 0.5
    assert not np.allclose(oracle["v35"].nearness, own["v35"].nearness)


def test_a_clips_summary_is_of_the_other_clips_captions(sources, monkeypatch):
    data, path = StoredClips(sources), add_memory(sources, monkeypatch).memory[0]
    _, vectors, nearness = nearness_by_hand(data, data.clips("train")[0])
    weights = np.exp(nearness[2:] / 0.035)
    expected = weights @ vectors[2:] / weights.sum() - read_bank(path).centre
    assert read_recalled(path)["v0"].summary == pytest.approx(expected / np.linalg.norm(expected), abs=1e-4)


def test_no_validation_or_test_caption_enters_even_as_added_text(sources, monkeypatch, tmp_path):
    rows = [
        "new,a new cat,train",
        'copied,"TEST cat, v32 1.",train',
        "copied,val cat v24 2,train",
        "clips/v33.mp4,other words about a test video,train",
        "later,held out there,test",
        "checked,held out there too,val",
    ]
    (added := tmp_path / "added.csv").write_text("\n".join(["video,caption,split", *rows]))
    path = add_memory(sources, monkeypatch, added).memory[0]
    training = [caption for clip in read_clips(sources.clips)[:24] for caption in clip.captions]
    assert list(read_bank(path).texts.captions) == [*training, "a new cat"]
    assert count_added(path) == 1


def test_the_other_splits_captions_change_nothing(sources, monkeypatch):
    before = add_memory(sources, monkeypatch).memory[0].read_bytes()
    recaption(sources, lambda clip: clip.captions if clip.split == "train" else ["train cat v0 1"])
    assert add_memory(sources, monkeypatch).memory[0].read_bytes() == before


def test_a_text_file_has_a_caption_on_each_line(tmp_path):
    (path := tmp_path / "more.TXT").write_text("\na cat,  asleep \n\n...\nA dog", "utf-8-sig", newline="\r\n")
    assert [clip.captions for clip in read_added(path)] == [("a cat, asleep",), ("A dog",)]
    path.write_text("\n...\n")
    with pytest.raises(KgcapError, match=r"more\.TXT holds no training caption"):
        read_added(path)


def test_annotations_in_a_text_file_keep_their_videos_and_splits(tmp_path):
    (path := tmp_path / "more.txt").write_text("video\tcaption\tsplit\ndog\ta dog\ttrain\ncat\ta cat\ttest\n")
    assert [(clip.video, clip.captions) for clip in read_added(path)] == [("dog", ("a dog",))]
    path.write_text("-4wsuPCjDBc_5_15 a squirrel eats\n")
    assert [(clip.video, clip.captions) for clip in read_added(path)] == [
        ("-4wsuPCjDBc_5_15", ("a squirrel eats",))
    ]


def test_a_training_videos_file_is_known_by_its_name(sources, monkeypatch):
    bank = read_bank(add_memory(sources, monkeypatch).memory[0])
    rows_of = Recaller(bank, Memory()).rows_of
    assert list(bank.texts.videos[rows_of(PurePath("/films/v1.mp4"))]) == ["v1", "v1"]
    assert rows_of(PurePath("/v1/new.mp4")) == []


def test_texts_that_share_their_beginning_get_transformers_vectors():
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = CLIPTextConfig(vocab_size=20, projection_dim=8, bos_token_id=1, eos_token_id=19, **sizes)
    theirs = CLIPTextModelWithProjection(config).eval()
    text = theirs.text_model
    weights = {
        "token_embedding.weight": text.embeddings.token_embedding.weight,
        "positional_embedding": text.embeddings.position_embedding.weight,
        "text_projection": theirs.text_projection.weight.T,
    }
    for kind in "weight", "bias":
        weights[f"ln_final.{kind}"] = getattr(text.final_layer_norm, kind)
        for number, layer in enumerate(text.encoder.layers):
            at, heads = f"transformer.resblocks.{number}", layer.self_attn
            parts = {"ln_1": layer.layer_norm1, "ln_2": layer.layer_norm2, "attn.out_proj": heads.out_proj}
            parts |= {"mlp.c_fc": layer.mlp.fc1, "mlp.c_proj": layer.mlp.fc2}
            weights |= {f"{at}.{name}.{kind}": getattr(part, kind) for name, part in parts.items()}
            joined = [getattr(part, kind) for part in (heads.q_proj, heads.k_proj, heads.v_proj)]
            weights[f"{at}.attn.in_proj_{kind}"] = torch.cat(joined)
    texts = [[1, 5, 6, 7, 19], [1, 5, 6, 19], [1, 8, 6, 7, 3, 19], [1, 5, 6, 19]]
    with torch.no_grad():
        ours = Tower({name: weight.detach() for name, weight in weights.items()}, 2, 2, True).eval()(texts)
        expected = torch.cat([theirs(torch.tensor([ids])).text_embeds for ids in texts])
    torch.testing.assert_close(ours, expected, atol=1e-5, rtol=1e-4)
