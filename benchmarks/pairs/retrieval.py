"""The retrieval stage against embedding each clip's candidates afresh.

The baseline would take many minutes a round. So each round times it on another sample of the clips, and
scales that by the number of texts that it embeds. Only kgcap's time includes loading the model, finding the
candidates and storing the result.
"""

import random
from collections.abc import Iterator

import numpy as np
from sentence_transformers import SentenceTransformer

from kgcap.config.schema import Retrieval
from kgcap.data.alignment import clip_labels, spoken
from kgcap.extract.weights.pretrained import model_folder
from kgcap.knowledge import sbert
from kgcap.knowledge.candidates import find_candidates, in_words
from kgcap.knowledge.retrieval import retrieve_knowledge
from kgcap.store.arrays import Shards
from kgcap.store.clips import read_clips
from kgcap.store.graphs import read_graph
from kgcap.store.knowledge import Knowledge
from kgcap.store.sources import Sources
from kgcap.store.transcripts import read_transcripts
from pairs.inputs import DEMO_DATASET, FOLDER, REAL, prepare
from pairs.timing import ROUNDS, Result, agreed, compare, race

MODEL, KEPT, SAMPLE = "sentence-transformers/all-MiniLM-L6-v2", 5, 12
TIE = 1e-5  # a text's vector depends this little on its batch


def youcook2() -> Sources:
    """Its timed speech, with the nouns spoken as objects."""
    sections, dataset = {"regions": {"backend": "spoken"}, "use": {"video": False}}, DEMO_DATASET
    if REAL:
        annotations = str(REAL / "youcook2/youcookii_annotations_trainval.json")
        dataset = {"name": "youcook2", "format": "youcook2", "annotations": annotations, "shards": 1}
        sections["speech"] = {"backend": "files", "source": str(REAL / "youcook2/transcripts-timed.csv")}
    return prepare(dataset, stage="knowledge", **sections).sources


def triples() -> Iterator[Result]:
    sources, output = youcook2(), FOLDER / "retrieved.h5"
    regions, speech = Shards(sources.regions, "regions"), read_transcripts(sources.transcripts)
    clips = [clip for clip in read_clips(sources.clips) if clip.video in regions]
    said = {clip.id: text for clip in clips if (text := spoken(speech[clip.video], clip.start, clip.end))}
    labels = {c.id: clip_labels(regions[c.video], c.start, c.end) for c in clips if c.id in said}
    graphs = {"general": sources.general_graph[0], "specific": sources.specific_graph[0]}
    facts = find_candidates(
        set().union(*labels.values()), {name: read_graph(graphs[name]) for name in graphs}
    )
    texts = {label: [in_words(fact) for fact in own] for label, own in facts.items()}
    needed = {clip: sorted({text for label in own for text in texts[label]}) for clip, own in labels.items()}
    model = SentenceTransformer(str(model_folder(MODEL, sbert.fetch)), device="cpu")
    whole = [clip for clip in said if len(model.tokenizer.tokenize(said[clip])) <= model.max_seq_length - 2]
    samples = [random.Random(number).sample(whole, min(SAMPLE, len(whole))) for number in range(ROUNDS)]

    def afresh(number: int) -> dict[str, dict[str, float]]:
        cosines = {}
        for clip in samples[number]:
            vectors = model.encode([*needed[clip], said[clip]], batch_size=128, normalize_embeddings=True)
            cosines[clip] = dict(zip(needed[clip], vectors[:-1] @ vectors[-1], strict=True))
        return cosines

    ours, baseline = race(
        lambda _: retrieve_knowledge(sources, Retrieval(model=MODEL, per_region=KEPT), output), afresh
    )
    stored, checked = Knowledge(output), 0
    for clip, cosines in (item for own in baseline.outputs for item in own.items()):
        for label in labels[clip]:
            best = sorted((cosines[text] for text in texts[label]), reverse=True)[:KEPT]
            found = [cosines[in_words(fact)] for fact, _ in stored.of(clip).get(label, [])]
            agreed(len(found) == len(best) and np.allclose(found, best, 0, TIE), f"same for {clip}, {label}")
            checked += len(found)

    def work(clips: list[str]) -> int:
        return sum(len(needed[clip]) + 1 for clip in clips)

    scaled = [
        seconds * work(list(said)) / work(own) for seconds, own in zip(baseline.seconds, samples, strict=True)
    ]
    agreement = agreed(
        checked > 0, f"the same {checked:,} triples in the sampled clips, of {len(said):,} clips"
    )
    yield compare("Retrieval, against embedding afresh", 30, ours.seconds, scaled, "s", agreement)
