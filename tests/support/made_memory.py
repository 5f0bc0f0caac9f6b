"""A memory over the animal clips, with a text encoder that places a caption at its animal."""

from dataclasses import replace

import numpy as np
from made_data import ANIMALS, seeded_vectors

from kgcap.config.schema import Memory
from kgcap.knowledge import added_text, memory
from kgcap.store.clips import read_clips, write_clips


def embed(captions):
    animals = [next((word for word in ANIMALS if word in caption.lower()), "none") for caption in captions]
    return memory.unit(seeded_vectors(animals) + 0.3 * seeded_vectors(captions)).astype(np.float16)


def recaption(sources, captions):
    """`captions` is a function of a clip."""
    clips = [replace(clip, captions=tuple(captions(clip))) for clip in read_clips(sources.clips)]
    write_clips(sources.clips, {}, clips)
    return clips


def add_memory(sources, monkeypatch, added=None, **settings):
    for module in memory, added_text:
        monkeypatch.setattr(module, "load_backend", lambda *_: embed)
    texts, output = [sources.clips.with_name("added.h5")] * bool(added), sources.clips.with_name("memory.h5")
    if added:
        added_text.embed_added_text(Memory(source=str(added)), texts[0])
    memory.build_memory(replace(sources, added_text=texts), Memory(**settings), output)
    return replace(sources, memory=[output])
