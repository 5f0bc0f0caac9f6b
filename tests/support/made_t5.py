"""A tiny T5 with random weights, saved as the hub's are."""

import torch
from made_data import ANIMALS
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import T5Config, T5ForConditionalGeneration

WORDS = ["<pad>", "</s>", "<unk>", *ANIMALS, "a", "the", "is", "running", "runs", "fast", "Caption", "clip"]


def write_t5(folder):
    torch.manual_seed(0)
    sizes = {"d_model": 32, "d_kv": 8, "d_ff": 48, "num_layers": 2, "num_heads": 4}
    config = T5Config(
        vocab_size=len(WORDS) + 2, feed_forward_proj="gated-gelu", decoder_start_token_id=0, **sizes
    )
    T5ForConditionalGeneration(config).save_pretrained(folder)
    tokenizer = Tokenizer(models.WordLevel({word: index for index, word in enumerate(WORDS)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.add_special_tokens(WORDS[:3])
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder
