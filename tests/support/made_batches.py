"""Random models and batches."""

import torch

from kgcap.models.interface import Captions
from kgcap.models.search import search
from kgcap.models.textkg.network import TextKG
from kgcap.models.textkg.spec import Settings
from kgcap.models.textkg.tokens import Context, Sizes
from kgcap.models.tokenizer import STORED_MARKS
from kgcap.store.vocabulary import END, START


def random_model(blocks=2, writable=12, seed=0, **settings):
    """Large weights and biases that are not zero, so that a wrong path shows in the output."""
    torch.manual_seed(seed)
    sizes = Sizes(video=5, region=7, word=6, writable_words=writable, trained_words=20, relations=3)
    model = TextKG(
        Settings(width=16, heads=2, feed_forward=24, blocks=blocks, init_std=0.3, **settings), sizes
    )
    for name, weight in model.named_parameters():
        if name.endswith("bias"):
            torch.nn.init.normal_(weight, std=0.1)
    return model.eval()


def random_context(video=(4, 2), regions=(3, 2), triples=2, transcript=(2, 5), seed=0):
    """Each tuple has a length for each clip."""
    torch.manual_seed(seed)

    def present(lengths):
        return torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]

    def words(*shape):
        return torch.randint(4, 20, shape)

    has_video, has_region, has_word = present(video), present(regions), present(transcript)
    has_triple = has_region[..., None].repeat(1, 1, triples)
    has_triple[:, 1:, 1:] = False
    far_ends = words(*has_triple.shape, 2) * has_triple[..., None]
    far_ends[:, :, 1:, 1] = 0
    return Context(
        video=torch.randn(*has_video.shape, 5),
        has_video=has_video,
        regions=torch.randn(*has_region.shape, 7),
        has_region=has_region,
        labels=words(*has_region.shape, 2),
        far_ends=far_ends,
        relations=torch.randint(0, 4, has_triple.shape),
        transcript=words(*has_word.shape) * has_word,
    )


def one_clip(context, index):
    return Context(
        **{name: tensor[index : index + 1] for name, tensor in vars(context).items() if tensor is not None}
    )


def packed(*clips):
    """Each argument is a clip's captions, as lists of word ids."""
    rows = [
        torch.tensor(
            [
                slot
                for ids in clip
                for slot in zip([START, *ids], [*ids, END], range(len(ids) + 1), strict=True)
            ]
        )
        for clip in clips
    ]
    return Captions(*torch.nn.utils.rnn.pad_sequence(rows, batch_first=True).unbind(-1))


def best_ids(model, state, clips, max_words, settings, device):
    return [own[0].ids for own in search(model, state, clips, max_words, STORED_MARKS, settings, device)]
