"""The commit of each default model on the hub, and the bytes of the files that kgcap reads from it.

A pin holds for projects that have yet to fetch the model. The others keep the commit in their receipts.
"""

from collections.abc import Mapping
from typing import NamedTuple


class Pin(NamedTuple):
    commit: str
    sizes: Mapping[str, int]  # of every file over 100 kB, as far as they are known


def _weights(commit: str, size: int) -> Pin:
    return Pin(commit, {"model.safetensors": size})


def _whisper(commit: str, size: int) -> Pin:
    """With the files that faster-whisper reads too."""
    others = {
        "tokenizer.json": 2_480_466,
        "tokenizer_config.json": 282_683,
        "preprocessor_config.json": 184_990,
    }
    return Pin(commit, {"model.safetensors": size, **others})


PINS = {
    "timm/resnet18.a1_in1k": _weights("491b427b45c94c7fb0e78b5474cc919aff584bbf", 46_807_446),
    "timm/inception_resnet_v2.tf_in1k": _weights("836b07d7d599da247de92f148c7a07fda18afced", 223_748_230),
    "timm/vit_base_patch32_clip_224.laion400m_e32": _weights(
        "faf88d716a164f74a5eaf785acf215a1bb7cfccd", 351_413_080
    ),
    "timm/vit_base_patch32_clip_224.openai": Pin(
        "a6f597a30f7b82c51704746581f9a4e41421e878", {"open_clip_model.safetensors": 605_143_284}
    ),
    "facebook/dinov2-small": _weights("ed25f3a31f01632728cabb09d1542f84ab7b0056", 88_249_960),
    "facebook/detr-resnet-50": _weights("1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b", 166_587_896),
    "google-bert/bert-base-uncased": Pin("86b5e0934494bd15c9632b12f734a8a67f723594", {"vocab.txt": 231_508}),
    "sentence-transformers/all-MiniLM-L6-v2": Pin(
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        {"model.safetensors": 90_868_376, "tokenizer.json": 466_247, "vocab.txt": 231_508},
    ),
    "google/flan-t5-small": Pin(
        "0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab",
        {"model.safetensors": 307_867_048, "tokenizer.json": 2_424_064},
    ),
    "google/flan-t5-base": Pin(
        "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
        {"model.safetensors": 990_345_061, "tokenizer.json": 2_424_064},
    ),
    "HuggingFaceTB/SmolVLM2-256M-Video-Instruct": Pin(
        "9cda5c165b28c68a52e9bb542d2b89f0f6963709",
        {"model.safetensors": 1_025_998_224, "tokenizer.json": 3_548_256},
    ),
    "openai/whisper-tiny": _whisper("169d4a4341b33bc18d8881c4b69c2e104e1cc0af", 151_061_672),
    "openai/whisper-base": _whisper("e37978b90ca9030d5170a5c07aadb050351a65bb", 290_403_936),
    "openai/whisper-small": _whisper("973afd24965f72e36ca33b3055d56a652f456b4d", 966_995_080),
    # The rest are as other public projects record them, and have not been downloaded.
    "openai/whisper-medium": _weights("abdf7c39ab9d0397620ccaea8974cc764cd0953e", 3_055_544_304),
    "openai/whisper-large-v3": _weights("06f233fe06e710322aca913c1bc4249a0d71fce1", 3_087_130_976),
    "openai/whisper-large-v3-turbo": _weights("41f01f3fe87f28c78e2fbf8b568835947dd65ed9", 1_617_824_864),
    "openai/whisper-medium.en": _weights("2e98eb6279edf5095af0c8dedb36bdec0acd172b", 3_055_540_208),
    # These sizes are known to three digits.
    "openai/whisper-tiny.en": _weights("87c7102498dcde7456f24cfd30239ca606ed9063", 151_000_000),
    "openai/whisper-base.en": _weights("911407f4214e0e1d82085af863093ec0b66f9cd6", 290_000_000),
    "openai/whisper-small.en": _weights("e8727524f962ee844a7319d92be39ac1bd25655a", 967_000_000),
    "openai/whisper-large": _weights("4ef9b41f0d4fe232daafdb5f76bb1dd8b23e01d7", 6_170_000_000),
    "openai/whisper-large-v2": _weights("ae4642769ce2ad8fc292556ccea8e901f1530655", 6_170_000_000),
    "stanfordnlp/glove": Pin("1db2080b2d94def6e5b0386a523102f9d8849e9d", {"glove.6B.zip": 862_182_753}),
}
