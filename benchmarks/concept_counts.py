"""Concepts per video in annotation files, for each tagger, under kgcap's rule and with one part changed.

The CAT paper's Table I has 27.9 on MSVD, 33.8 on MSR-VTT and 27.6 on VATEX. Each figure here has its standard
error over videos. NLTK looks for its data in its usual folders and in NLTK_DATA.
"""

import argparse
import random
from pathlib import Path

import numpy as np

from kgcap.config.backends import BACKENDS, load_backend
from kgcap.config.schema import Concepts
from kgcap.data.datasets.readers import READERS, read_annotations
from kgcap.data.wordpieces import Pieces
from kgcap.errors import KgcapError
from kgcap.extract.concepts.labels import whole_pieces
from kgcap.extract.concepts.tagging import NOT_CONCEPTS, Tagger
from kgcap.extract.concepts.wordpieces import read_pieces
from kgcap.store.clips import Clip


def variants(clip: Clip, tagger: Tagger, pieces: Pieces) -> dict[str, set[str]]:
    found = {pair for caption in set(clip.captions) for pair in tagger.nouns_and_verbs(caption)}
    bases = {pair: tagger.base_form(*pair) for pair in found}
    concepts = set(bases.values()) - NOT_CONCEPTS
    written = {word for (word, _), base in bases.items() if base not in NOT_CONCEPTS}
    labels = whole_pieces(concepts, pieces)[0]
    return {
        "kgcap's labels": labels,
        "with be": whole_pieces(bases.values(), pieces)[0],
        "without have and do": labels - {"have", "do"},
        "no WordPiece filter": concepts,
        "no base forms": whole_pieces(written, pieces)[0],
        "every noun and verb as written": {word for word, _ in found},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("format", choices=READERS)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--sample", type=int, help="count a seeded sample of this many videos")
    parser.add_argument("--model", default=BACKENDS["concepts"]["nltk"].model, help="whose WordPieces to use")
    arguments = parser.parse_args()

    clips = [clip for path in arguments.files for clip in read_annotations(path, arguments.format).clips]
    clips.sort(key=lambda clip: clip.id)
    if arguments.sample and arguments.sample < len(clips):
        clips = random.Random(0).sample(clips, arguments.sample)
    print(f"{len(clips)} videos, {np.mean([len(clip.captions) for clip in clips]):.1f} captions each")
    pieces = Pieces(read_pieces(arguments.model))
    labels = {}
    for name in BACKENDS["concepts"]:
        try:
            tagger = load_backend("concepts", Concepts(backend=name))
        except KgcapError as error:
            print(f"{name} is not available. {str(error).splitlines()[-1]}")
            continue
        rows = [variants(clip, tagger, pieces) for clip in clips]
        labels[name] = [row["kgcap's labels"] for row in rows]
        for variant in rows[0]:
            counts = [len(row[variant]) for row in rows]
            print(f"{name:9}{variant:32}{np.mean(counts):5.1f} ± {np.std(counts) / len(counts) ** 0.5:.1f}")
    if len(labels) == 2:
        shared = sum(len(first & second) for first, second in zip(*labels.values(), strict=True))
        for name, sets in labels.items():
            print(f"{shared / sum(map(len, sets)):.1%} of {name}'s labels are also the other tagger's")


if __name__ == "__main__":
    main()
