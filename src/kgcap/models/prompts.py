"""A clip's inputs in words, for the captioners that are language models."""

from itertools import zip_longest

from kgcap.data.clip_inputs import ClipInputs
from kgcap.knowledge.candidates import in_words

OBJECTS, TRIPLES = 10, 10


def evidence(clip: ClipInputs, spoken_words: int | None) -> dict[str, str]:
    """By heading, without the empty ones. Triples are each object's first, then each object's second."""
    objects = list(clip.regions.objects())[:OBJECTS] if clip.regions else []
    ranks = zip_longest(*((clip.knowledge or {}).get(label, []) for label in objects))
    facts = list(dict.fromkeys(in_words(entry[0]) for rank in ranks for entry in rank if entry))
    before, after = clip.speech_around
    parts = {
        "Said earlier": " ".join(before.split()[-(spoken_words or 0) :]),
        "Said in the clip": " ".join((clip.transcripts or "").split()[:spoken_words]),
        "Said later": " ".join(after.split()[:spoken_words]),
        "Objects": ", ".join(objects),
        "Facts": "; ".join(facts[:TRIPLES]),
        "Captions of similar clips": "; ".join(clip.memory.nearest()) if clip.memory else "",
    }
    return {heading: text for heading, text in parts.items() if text}
