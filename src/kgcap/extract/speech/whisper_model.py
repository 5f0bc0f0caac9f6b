"""Speech recognition by openai-whisper, with OpenAI's weights from the model hub or from its own .pt file."""

import json
from collections.abc import Callable
from pathlib import Path

import torch
import whisper
from safetensors import SafetensorError
from safetensors.torch import load_file

from kgcap.config import checkpoints
from kgcap.config.schema import Speech
from kgcap.data.media.audio import SAMPLE_RATE, Samples
from kgcap.extract.speech.whisper_rules import (
    HIGHEST_COMPRESSION,
    LOWEST_LOG_PROBABILITY,
    believed,
    check_language,
)
from kgcap.extract.weights.pretrained import loading, loading_weights, model_files, model_folder
from kgcap.store.transcripts import Segment
from kgcap.utils.device import best_device

# The hub's names for the weights, then openai-whisper's. Applied in this order.
RENAMES = (
    ("model.", ""),
    (".layers.", ".blocks."),
    (".self_attn_layer_norm.", ".attn_ln."),
    (".encoder_attn_layer_norm.", ".cross_attn_ln."),
    (".final_layer_norm.", ".mlp_ln."),
    (".self_attn.", ".attn."),
    (".encoder_attn.", ".cross_attn."),
    (".q_proj.", ".query."),
    (".k_proj.", ".key."),
    (".v_proj.", ".value."),
    (".out_proj.", ".out."),
    (".fc1.", ".mlp.0."),
    (".fc2.", ".mlp.2."),
    (".embed_positions.weight", ".positional_embedding"),
    (".embed_tokens.", ".token_embedding."),
    ("encoder.layer_norm.", "encoder.ln_post."),
    ("decoder.layer_norm.", "decoder.ln."),
)


def fetch(model: str) -> list[Path]:
    return model_files(checkpoints.whisper(model), "speech.model")


def load_whisper(name: str) -> whisper.Whisper:
    """`name` is a size, a hub repository, or a folder with its config.json and safetensors files."""
    folder = model_folder(name, fetch)
    with loading(name, "speech.model"):
        return _from_hub_layout(folder)


def _from_hub_layout(folder: Path) -> whisper.Whisper:
    config = json.loads((folder / "config.json").read_bytes())
    model = whisper.Whisper(
        whisper.ModelDimensions(
            n_mels=config["num_mel_bins"],
            n_audio_ctx=config["max_source_positions"],
            n_audio_state=config["d_model"],
            n_audio_head=config["encoder_attention_heads"],
            n_audio_layer=config["encoder_layers"],
            n_vocab=config["vocab_size"],
            n_text_ctx=config["max_target_positions"],
            n_text_state=config["d_model"],
            n_text_head=config["decoder_attention_heads"],
            n_text_layer=config["decoder_layers"],
        )
    )
    index = folder / "model.safetensors.index.json"
    shards = (
        json.loads(index.read_bytes())["weight_map"].values() if index.exists() else ["model.safetensors"]
    )
    weights = {}
    for shard in sorted(set(shards)):
        try:
            stored = load_file(folder / shard)
        except SafetensorError as error:
            raise ValueError(f"{shard} is cut short or damaged ({error}). Download it again.") from error
        for key, value in stored.items():
            for old, new in RENAMES:
                key = key.replace(old, new)
            weights[key] = value
    # The output layer is the token embedding, which a file may hold under either name or both.
    if (output := weights.pop("proj_out.weight", None)) is not None and not torch.equal(
        output, weights.setdefault("decoder.token_embedding.weight", output)
    ):
        raise ValueError("its output layer differs from its token embedding, unlike Whisper's")
    model.load_state_dict(weights, strict=True)
    return model.eval()


def load_checkpoint(path: str) -> whisper.Whisper:
    """OpenAI's own file, which states its size."""
    with loading_weights(path, "speech.weights", "one of openai-whisper's .pt files"):
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
        model = whisper.Whisper(whisper.ModelDimensions(**checkpoint["dims"]))
        model.load_state_dict(checkpoint["model_state_dict"], strict=True)
    return model.eval()


def load(settings: Speech) -> Callable[[Samples], list[Segment]]:
    check_language(settings)
    device = best_device()
    model = (load_checkpoint(settings.weights) if settings.weights else load_whisper(settings.model)).to(
        device
    )
    known = list(whisper.tokenizer.LANGUAGES)[: model.num_languages] if model.is_multilingual else ["en"]
    check_language(settings, known)

    def transcribe(sound: Samples) -> list[Segment]:
        torch.manual_seed(0)  # retries sample
        heard = model.transcribe(
            sound,
            language=settings.language,
            fp16=device.type == "cuda",
            condition_on_previous_text=False,
            logprob_threshold=LOWEST_LOG_PROBABILITY,
            compression_ratio_threshold=HIGHEST_COMPRESSION,
        )
        return believed(heard["segments"], len(sound) / SAMPLE_RATE)

    return transcribe
