"""CIDEr-D of finished runs beside simple baselines, on the clips that the first run captioned.

Each figure has its standard error over clips.
"""

import argparse
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from kgcap.data.alignment import spoken
from kgcap.data.datasets.sources import load_json
from kgcap.metrics import cider
from kgcap.metrics.ngrams import count_ngrams
from kgcap.metrics.ptb import tokenize
from kgcap.store.arrays import Shards
from kgcap.store.clips import Clip, read_clips
from kgcap.store.transcripts import Segment, read_transcripts

NEIGHBOURS = 5
FIRST_WORDS = 12


def nearest_neighbours(train: list[Clip], test: list[Clip], folder: Path) -> list[str]:
    """Of the captions of the closest training clips, the one with the highest TF-IDF cosine to the rest."""
    shards = Shards(folder.glob("*.h5"), "appearance")
    means = np.array([shards[clip.video]["features"][:].mean(axis=0) for clip in train + test])
    means /= np.linalg.norm(means, axis=1, keepdims=True)
    grams = TfidfVectorizer(analyzer="word", token_pattern=r"\w+", ngram_range=(1, 4))
    grams.fit(caption for clip in train for caption in clip.captions)
    chosen = []
    for cosines in means[len(train) :] @ means[: len(train)].T:
        pool = [caption for index in np.argsort(-cosines)[:NEIGHBOURS] for caption in train[index].captions]
        vectors = grams.transform(pool)
        chosen.append(pool[(vectors @ vectors.T).sum(axis=1).argmax()])
    return chosen


def overlapping_lines(segments: Iterable[Segment], start: float | None, end: float | None) -> str:
    """Whole lines, the first of which may begin well before the clip."""
    start, end = start or 0.0, np.inf if end is None else end
    return " ".join(segment.text for segment in segments if segment.end > start and segment.start < end)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="results/data/<dataset>")
    parser.add_argument("runs", type=Path, nargs="+", help="results/runs/<name>; the first is compared")
    parser.add_argument("--constant", required=True, help="the caption of the constant baseline")
    parser.add_argument("--speech", type=Path, help="a folder of transcripts, for the first words spoken")
    arguments = parser.parse_args()
    clips = read_clips(arguments.data / "clips.parquet")
    runs = {
        run.name: {entry["image_id"]: entry["caption"] for entry in load_json(run / "predictions.json")}
        for run in arguments.runs
    }
    train = [clip for clip in clips if clip.split == "train"]
    test = [clip for clip in clips if clip.id in runs[arguments.runs[0].name]]

    systems = {name: [captions[clip.id] for clip in test] for name, captions in runs.items()}
    systems[f"constant: {arguments.constant}"] = [arguments.constant] * len(test)
    for folder in sorted(arguments.data.glob("appearance/*")):  # for datasets in which a video is one clip
        systems[f"neighbours: {folder.name}"] = nearest_neighbours(train, test, folder)
    if arguments.speech:
        speech = read_transcripts(arguments.speech.glob("*.parquet"))
        for name, hear in ("lines that overlap the clip", overlapping_lines), ("words in the clip", spoken):
            said = (hear(speech[clip.video], clip.start, clip.end).split() for clip in test)
            systems[f"first of the {name}"] = [" ".join(words[:FIRST_WORDS]) for words in said]

    references = [[tokenize(caption) for caption in clip.captions] for clip in test]
    scores = {}
    for name, written in systems.items():
        rows = cider.statistics(count_ngrams([tokenize(caption) for caption in written], references))
        scores[name] = 100 * rows
    print(f"{'':44}{'CIDEr-D':>12}{'behind first':>14}{'distinct':>10}")
    for name, own in scores.items():
        figures = [
            f"{values.mean():.1f} ± {values.std(ddof=1) / len(values) ** 0.5:.1f}"
            for values in (own, scores[arguments.runs[0].name] - own)
        ]
        print(f"{name:44}{figures[0]:>12}{figures[1]:>14}{len(set(systems[name])):>10}")


if __name__ == "__main__":
    main()
