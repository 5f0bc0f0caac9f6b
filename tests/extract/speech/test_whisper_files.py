import dataclasses
import json
import shutil

import pytest
import torch
import whisper
from safetensors.torch import load_file, save_file
from transformers import WhisperConfig, WhisperForConditionalGeneration

from kgcap.config.schema import Speech
from kgcap.data.media.audio import SAMPLE_RATE
from kgcap.errors import KgcapError
from kgcap.extract.speech import whisper_model, whisper_rules


def write_checkpoint(path, vocabulary, mels=80):
    model = whisper.Whisper(whisper.ModelDimensions(mels, 1500, 8, 2, 1, vocabulary, 16, 8, 2, 1))
    torch.nn.init.normal_(model.decoder.positional_embedding)
    torch.save({"dims": dataclasses.asdict(model.dims), "model_state_dict": model.state_dict()}, path)
    return str(path)


@pytest.mark.parametrize(
    ("name", "repository"),
    [
        ("base.en", "openai/whisper-base.en"),
        ("large-v1", "openai/whisper-large"),
        ("large", "openai/whisper-large-v3"),
        ("turbo", "openai/whisper-large-v3-turbo"),
        ("openai/whisper-large", "openai/whisper-large"),
    ],
)
def test_sizes_name_their_repositories(name, repository):
    assert whisper_rules.repository(name) == repository


def test_fetch_takes_a_size_and_lists_them_for_an_unknown_one():
    assert [path.name for path in whisper_model.fetch("tiny")] == ["config.json", "model.safetensors"]
    with pytest.raises(KgcapError, match=r"speech\.model.*large-v3"):
        whisper_model.fetch("huge")


@torch.no_grad()
def test_shards_with_128_mel_bins_give_the_logits_of_transformers(tmp_path):
    torch.manual_seed(0)
    shape = {"layers": 1, "attention_heads": 2, "ffn_dim": 32}
    halves = {f"{half}_{key}": value for half in ("encoder", "decoder") for key, value in shape.items()}
    oracle = WhisperForConditionalGeneration(WhisperConfig(num_mel_bins=128, d_model=8, **halves)).eval()
    oracle.save_pretrained(tmp_path, max_shard_size="100KB")
    assert len(list(tmp_path.glob("*.safetensors"))) > 1
    mel, tokens = torch.randn(1, 128, 3000), torch.tensor([[50258, 50259, 440]])
    logits = whisper_model.load_whisper(str(tmp_path))(mel, tokens)
    torch.testing.assert_close(logits, oracle(mel, decoder_input_ids=tokens).logits)

    shard = tmp_path / max(
        json.loads((tmp_path / "model.safetensors.index.json").read_text())["weight_map"].values()
    )
    shard.write_bytes(shard.read_bytes()[:-1])
    with pytest.raises(KgcapError, match=shard.name):
        whisper_model.load_whisper(str(tmp_path))


def test_a_stored_output_layer_must_be_the_token_embedding(tmp_path):
    config, file = whisper_model.fetch("tiny")
    shutil.copy(config, tmp_path)
    weights = load_file(file)
    embedding = weights["model.decoder.embed_tokens.weight"]
    save_file(weights | {"proj_out.weight": embedding.clone()}, tmp_path / file.name)
    assert torch.equal(whisper_model.load_whisper(str(tmp_path)).decoder.token_embedding.weight, embedding)
    save_file(weights | {"proj_out.weight": -embedding}, tmp_path / file.name)
    with pytest.raises(KgcapError, match="output layer differs"):
        whisper_model.load_whisper(str(tmp_path))


def test_openais_file_loads_as_in_openai_whisper_and_a_cut_one_is_named(tmp_path):
    path = write_checkpoint(tmp_path / "w.pt", 51866, mels=128)
    torch.testing.assert_close(
        whisper_model.load_checkpoint(path).state_dict(), whisper.load_model(path, "cpu").state_dict()
    )
    transcribe = whisper_model.load(Speech(backend="whisper", weights=path, language="yue"))
    assert transcribe(torch.zeros(SAMPLE_RATE).numpy()) == []
    (tmp_path / "w.pt").write_bytes((tmp_path / "w.pt").read_bytes()[:-100])
    with pytest.raises(KgcapError, match=r"(?s)w\.pt.*speech\.weights"):
        whisper_model.load(Speech(backend="whisper", weights=path))


@pytest.mark.parametrize(("vocabulary", "language"), [(51864, "de"), (51865, "yue")], ids=["en", "before v3"])
def test_a_language_that_the_model_lacks_is_an_error(tmp_path, vocabulary, language):
    path = write_checkpoint(tmp_path / "w.pt", vocabulary)
    with pytest.raises(KgcapError, match=f"{language}.*speech.language"):
        whisper_model.load(Speech(backend="whisper", weights=path, language=language))
