"""The general graph's export against `zcat | wc -l`, on a generated dump as long as ConceptNet 5.7.

It is the worst case. Every English edge touches a keyword and nearly all are distinct, every other edge has
one English end, and the two kinds alternate through the file.
"""

import gzip
import random
import subprocess
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from kgcap.config.schema import GeneralGraph
from kgcap.knowledge.general import export_general_graph
from kgcap.store.clips import Clip, write_clips
from kgcap.store.files import replacing
from kgcap.store.graphs import Edge, read_graph
from pairs.inputs import FOLDER
from pairs.processes import in_new_process
from pairs.timing import Result, agreed, compare, race

PARTS, ENGLISH, OTHER = 100, 35_000, 305_000  # rows in each part
RELATIONS = ("RelatedTo", "FormOf", "DerivedFrom", "HasContext", "IsA", "Synonym", "UsedFor", "AtLocation")
SENSES = ("", "", "/n", "/v", "/n/wn/artifact")
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aeiou"]
WORDS, SPOKEN_WORDS = 1_500_000, 30_000
CLIPS, WORDS_A_CLIP = 10_000, 50
DETAILS = (
    '{"dataset": "/d/wiktionary/en", "license": "cc:by-sa/4.0", "sources": [{"contributor": '
    '"/s/resource/wiktionary/en", "process": "/s/process/wikiparsec/2"}], "weight": %.3f}'
)


def word(number: int) -> str:
    return "".join(SYLLABLES[number // len(SYLLABLES) ** place % len(SYLLABLES)] for place in range(4))


def rows(language: str, count: int, rng: random.Random) -> Iterator[tuple[Edge, str]]:
    """Each edge as the graph spells it, and its line of the dump."""
    for _ in range(count):
        far = "_".join(word(rng.randrange(WORDS)) for _ in range(rng.choice((1, 1, 2))))
        near, name, weight = (
            word(rng.randrange(SPOKEN_WORDS)),
            rng.choice(RELATIONS),
            rng.randrange(1, 4000) / 1000,
        )
        head, tail = f"/c/{language}/{far}{rng.choice(SENSES)}", f"/c/en/{near}{rng.choice(SENSES)}"
        line = f"/a/[/r/{name}/,{head}/,{tail}/]\t/r/{name}\t{head}\t{tail}\t{DETAILS % weight}\n"
        yield (far.replace("_", " "), name, near, weight), line


def checksum(edges: Iterable[Edge]) -> str:
    return str(sum(zlib.crc32(repr(edge).encode()) for edge in edges))


def write_inputs(folder: Path) -> None:
    """The other languages' rows repeat in each part, far beyond the reach of gzip's window."""
    rng, edges = random.Random(0), {}
    other = gzip.compress("".join(line for _, line in rows("fr", OTHER, rng)).encode(), 6)
    with replacing(folder / "assertions.csv.gz") as partial, partial.open("wb") as file:
        for _ in range(PARTS):
            english = list(rows("en", ENGLISH, rng))
            for edge, _ in english:
                edges[edge[:3]] = max(edge, edges.get(edge[:3], edge))
            file.write(other + gzip.compress("".join(line for _, line in english).encode(), 6))
    spoken = [word(number % SPOKEN_WORDS) for number in range(CLIPS * WORDS_A_CLIP)]
    rng.shuffle(spoken)
    clips = [Clip(str(n), str(n), None, None, "train", (" ".join(spoken[n::CLIPS]),)) for n in range(CLIPS)]
    write_clips(folder / "clips.parquet", {}, clips)
    (folder / "checksum.txt").write_text(checksum(edge for edge in edges.values() if edge[0] != edge[2]))


def export() -> Iterator[Result]:
    folder = FOLDER / "conceptnet"
    if not (folder / "checksum.txt").exists():
        in_new_process(write_inputs, folder)
    dump, graph = folder / "assertions.csv.gz", folder / "graph.parquet"
    settings = GeneralGraph(source=str(dump), keywords="all")
    ours, baseline = race(
        lambda _: in_new_process(export_general_graph, settings, folder / "clips.parquet", [], graph),
        lambda _: int(subprocess.check_output(["sh", "-c", 'zcat "$0" | wc -l', dump])),
    )
    lines, edges = baseline.outputs[0], read_graph(graph).to_pydict()
    agreed(lines == PARTS * (ENGLISH + OTHER), f"the dump has {lines:,} lines")
    same = checksum(zip(*edges.values(), strict=True)) == (folder / "checksum.txt").read_text()
    agreement = agreed(same, f"the {len(edges['head']):,} generated edges, of {lines:,} rows")
    yield compare(
        "ConceptNet export, against zcat and wc", 1 / 3, ours.seconds, baseline.seconds, "s", agreement
    )
    peaks = [usage.peak_bytes / 1e9 for usage in ours.outputs]
    yield compare("ConceptNet export, memory against 2 GB", 1, peaks, [2] * len(peaks), "GB", agreement)
