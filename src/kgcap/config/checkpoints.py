"""Which files of which hub repository a model's name stands for. `kgcap check` asks too, so torch stays out.

A name may end in `@revision`, which the repository's name then keeps.
"""

from pathlib import Path
from typing import NamedTuple

from kgcap.config.pins import PINS
from kgcap.errors import KgcapError

# A transformers checkpoint, whole or in shards. Copies at another precision have other names.
SAFETENSORS = ("model.safetensors", "model.safetensors.index.json", "model-*-of-*.safetensors")
SBERT_FILES = (
    *SAFETENSORS,
    *("config*.json", "modules.json", "sentence_*_config.json", "[0-9]_*/*.json", "[0-9]_*/*.safetensors"),
    *("tokenizer*", "special_tokens_map.json", "added_tokens.json", "vocab.*", "merges.txt", "*piece*.model"),
)
# openai-whisper's sizes. The hub's repositories are named after them, except the last three.
WHISPER_SIZES = {
    **{size + end: size + end for size in ("tiny", "base", "small", "medium") for end in (".en", "")},
    **{size: size for size in ("large-v2", "large-v3", "large-v3-turbo")},
    **{"large-v1": "large", "large": "large-v3", "turbo": "large-v3-turbo"},
}
GLOVE_ARCHIVES = {
    **{f"glove.6B.{size}d": "glove.6B.zip" for size in (50, 100, 200, 300)},
    **{f"glove.twitter.27B.{size}d": "glove.twitter.27B.zip" for size in (25, 50, 100, 200)},
    "glove.42B.300d": "glove.42B.300d.zip",
    "glove.840B.300d": "glove.840B.300d.zip",
}
PIECES_FILE = "vocab.txt"
TIMM_FILE, OPEN_CLIP_FILE = "model.safetensors", "open_clip_model.safetensors"
# The file that timm reads in place of the pickle that a model's record names.
SAFE_COPIES = {"pytorch_model.bin": TIMM_FILE, "open_clip_pytorch_model.bin": OPEN_CLIP_FILE}
CONFIG_OF = "config-of:"  # before a timm name, where `weights` leaves only the network's description to fetch


class Checkpoint(NamedTuple):
    repository: str
    patterns: tuple[str, ...]
    one_of: tuple[str, ...] = ()  # beyond the patterns, the first of these files that the repository has


def image_model(model: str) -> Checkpoint:
    return Checkpoint(model, ("config.json", "preprocessor_config.json", *SAFETENSORS))


def wordpieces(model: str) -> Checkpoint:
    return Checkpoint(model, (PIECES_FILE,))


def sbert(model: str) -> Checkpoint:
    """A name without an owner is one of SBERT's own models."""
    owned = "/" in model.partition("@")[0]
    return Checkpoint(model if owned else f"sentence-transformers/{model}", SBERT_FILES)


def glove(model: str) -> Checkpoint:
    if model not in GLOVE_ARCHIVES:
        raise KgcapError(
            f"GloVe has no vectors named {model!r}. Set `words.model` to one of {', '.join(GLOVE_ARCHIVES)}, "
            "or `words.weights` to a file."
        )
    return Checkpoint("stanfordnlp/glove", (GLOVE_ARCHIVES[model],))


def whisper(model: str) -> Checkpoint:
    """A size such as small or turbo, or a repository."""
    name, *revision = model.partition("@")
    if name in WHISPER_SIZES:
        model = "".join([f"openai/whisper-{WHISPER_SIZES[name]}", *revision])
    elif "/" not in name:
        raise KgcapError(
            f"Whisper has no size {name!r}. Set `speech.model` to a hub repository, a folder, or one of "
            f"{', '.join(WHISPER_SIZES)}."
        )
    return Checkpoint(model, ("config.json", *SAFETENSORS))


def faster_whisper(model: str) -> Checkpoint:
    repository, patterns, _ = whisper(model)
    more = "generation_config.json", "tokenizer_config.json", "tokenizer.json", "preprocessor_config.json"
    return Checkpoint(repository, (*patterns, *more))


def clip_text(model: str) -> Checkpoint:
    """The repository of timm's image encoder has both towers, in open_clip's layout."""
    _, name, revision = timm_name(model)
    repository = f"timm/{name.replace('_clip_quickgelu_', '_clip_')}{revision}"
    return Checkpoint(repository, ("open_clip_config.json", "tokenizer.json", OPEN_CLIP_FILE))


def has_quick_gelu(model: str) -> bool:
    from timm import list_pretrained

    name = timm_name(model).name.replace("_clip_quickgelu_", "_clip_")
    return name.replace("_clip_", "_clip_quickgelu_") in list_pretrained()


def t5(model: str) -> Checkpoint:
    return Checkpoint(model, ("config.json", "tokenizer.json", *SAFETENSORS))


def video_language_model(model: str) -> Checkpoint:
    text = "tokenizer*.json", "special_tokens_map.json", "added_tokens.json", "chat_template.*"
    return Checkpoint(model, ("*config.json", *text, *SAFETENSORS))


class TimmName(NamedTuple):
    """`resnet18.a1_in1k`, `timm/resnet18.a1_in1k`, `hf-hub:owner/name` or `local-dir:folder`, taken apart."""

    source: str  # hf-hub or local-dir where a config.json describes the network, and else empty
    name: str
    revision: str  # with its @


def timm_name(model: str) -> TimmName:
    source, _, rest = model.partition(":") if ":" in model.partition("@")[0] else ("", "", model)
    source = source.lower().replace("_", "-")
    if source == "local-dir" or (not source and "/" in rest and Path(rest).is_dir()):
        return TimmName("local-dir", rest, "")
    name, *revision = rest.partition("@")
    # The hub's description of OpenAI's CLIP leaves its activation out, and timm's own record has it.
    if source in ("", "timm") or (name.startswith("timm/") and name.endswith(".openai")):
        name = name.removeprefix("timm/")
        source = "hf-hub" if "/" in name else ""
    return TimmName(source, name, "".join(revision))


def timm(model: str) -> Checkpoint | None:
    """None for a folder, and for the few models that timm must fetch itself."""
    source, name, revision = timm_name(model.removeprefix(CONFIG_OF))
    if source == "hf-hub":
        files = (TIMM_FILE, OPEN_CLIP_FILE, *["pytorch_model.bin"] * bool(revision))
        return Checkpoint(name + revision, ("config.json",), () if model.startswith(CONFIG_OF) else files)
    if source:
        return None
    if (repository := f"timm/{name.replace('_clip_quickgelu_', '_clip_')}") in PINS:
        (file,) = PINS[repository].sizes
    else:
        from timm import get_pretrained_cfg

        if not ((record := get_pretrained_cfg(name)) and record.has_weights):
            raise ValueError("timm has no published weights of that name")
        repository, file = record.hf_hub_id, record.hf_hub_filename or "pytorch_model.bin"
        file = SAFE_COPIES.get(file, file)
    if repository and file.endswith(".safetensors"):
        return Checkpoint(repository + revision, (), tuple(dict.fromkeys([file, TIMM_FILE, OPEN_CLIP_FILE])))
    if revision:
        raise ValueError("timm fetches these weights itself, so their revision cannot be chosen")
    return None
