"""The captioner that needs no training, against transformers' `generate` on the same prompt and frames.

`generate` stops at the same marks. It cannot favour a short caption, so neither side does here.
"""

from collections.abc import Iterator

import torch

from kgcap.inference.new_video import open_new_video
from kgcap.inference.published import Published
from kgcap.inference.reader import Reader
from pairs.inputs import DEMO
from pairs.timing import ROUNDS, Result, agreed, compare, race


@torch.inference_mode()
def captions() -> Iterator[Result]:
    read, clips = Reader(folder := Published(None)), []
    captioner, network = read.captioner, read.network
    network.brevity = 0
    for path in sorted((DEMO / "videos").iterdir())[::5][:ROUNDS]:
        with open_new_video(path, read.extractors, [], []) as video:
            video.cut([(None, None)])
            clips.append(read.inputs(video, (None, None)))

    def generate(turn: int) -> str:
        context = captioner.context([clips[turn]])
        written = network.model.generate(
            context.prompt,
            pixel_values=context.pixels,
            do_sample=False,
            max_new_tokens=captioner.longest_caption,
            eos_token_id=network.ends.tolist(),
        )[0, context.prompt.shape[1] :]
        return captioner.tokenizer.decode(written[~torch.isin(written, network.ends)].tolist())

    ours, plain = race(
        lambda turn: captioner.decode(network, [clips[turn]], folder.decoding)[0].candidates[0].text, generate
    )
    same = agreed(ours.outputs == plain.outputs, f"same captions, such as {plain.outputs[0]!r}")
    yield compare("SmolVLM2, against generate", 2, ours.seconds, plain.seconds, "s", same)
