"""Drawing 48 candidates and ranking them by agreement, against greedy decoding, on msrvtt-best.yaml.

The first result is the predict stage, from the model's folder to the stored captions. The second leaves out
loading the model and the memory, which both sides share.
"""

from collections.abc import Iterator

from kgcap.config.schema import Decoding
from kgcap.metrics.cider import cider
from kgcap.metrics.ptb import tokenize
from kgcap.training.decoding import caption_clips
from kgcap.training.predict import load_model, predict
from pairs.inputs import FOLDER, REAL, best
from pairs.timing import Result, agreed, compare, race

SIDES = Decoding(ranker="agreement", samples=48, split="val"), Decoding(split="val")


def candidates() -> Iterator[Result]:
    folder, prepared = best()
    files, sources = (FOLDER / "predictions.json", FOLDER / "paragraphs.json"), prepared.sources
    stages = race(*(lambda _, own=own: predict(folder, sources, own, *files) for own in SIDES))
    network, examples = load_model(folder, sources)
    clips = examples.clips("val")
    alone = race(*(lambda _, own=own: caption_clips(network, examples, clips, own) for own in SIDES))
    references = [[tokenize(caption) for caption in clip.captions] for clip in clips]
    ranked, greedy = (
        cider([tokenize(entry["caption"]) for entry in laps.outputs[0]], references) for laps in alone
    )
    better = agreed(ranked > greedy or not REAL, f"validation CIDEr {ranked:.1f} against {greedy:.1f}")
    for what, (ours, baseline) in ("the predict stage", stages), ("decoding alone", alone):
        name = f"48 candidates and their ranking, against greedy: {what}"
        yield compare(name, 1 / 5, ours.seconds, baseline.seconds, "s", better)
