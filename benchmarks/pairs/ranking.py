"""Drawing 48 candidates and ranking them by agreement, against greedy decoding.

Both sides are the predict stage on a trained model, from its folder to the stored captions.
"""

from collections.abc import Iterator

from kgcap.config.schema import Decoding
from kgcap.training.predict import predict
from pairs.inputs import FOLDER, best
from pairs.timing import Result, compare, race


def candidates() -> Iterator[Result]:
    folder, prepared = best()
    files = FOLDER / "predictions.json", FOLDER / "paragraphs.json"
    ranked, greedy = race(
        lambda _: predict(folder, prepared.sources, Decoding(ranker="agreement", samples=48), *files),
        lambda _: predict(folder, prepared.sources, Decoding(), *files),
    )
    name = "48 candidates and their ranking, against greedy decoding"
    yield compare(name, 1 / 5, ranked.seconds, greedy.seconds, "s", "same model and clips")
