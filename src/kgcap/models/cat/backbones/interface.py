"""What CAT asks of a backbone.

Its module has `build(settings, stored_size)`, a VideoEncoder whose weights are yet to be loaded. One that
reads pixels also has `pretrained(settings)`, the same with its published weights.
"""

from torch import nn


class VideoEncoder(nn.Module):
    """Maps a batch of clips to (clips, tokens, width).

    A clip is its stored features, (frames, size), or its RGB bytes, (frames, height, width, 3).
    """

    tokens: int
    width: int
    checkpointing = False
