"""Captioning stored clips, for validation and for the predict stage."""

from collections.abc import Sequence
from typing import Any

from kgcap.config.schema import Decoding
from kgcap.models.attribution import explain_words
from kgcap.models.interface import Network
from kgcap.models.ranking import ranker, training_frequencies
from kgcap.store.clips import Clip
from kgcap.training import distributed
from kgcap.training.examples import Examples
from kgcap.utils.progress import progress

# Every clip of a batch has as many hypotheses as the one with most, which costs a CPU more than it saves.
SAMPLES_AT_ONCE, SAMPLES_ON_A_CPU = 512, 128


def caption_clips(
    network: Network[Any, Any], examples: Examples, clips: Sequence[Clip], settings: Decoding
) -> list[dict[str, Any]]:
    """Each clip's prediction, in full precision on every device. The processes divide the batches."""
    size, ordered = examples.captioner.clips_at_once, sorted(clips, key=examples.length)
    choose = ranker(
        settings, training_frequencies(settings, examples.captioner.recipe, examples.data.annotated)
    )
    if settings.ranker == "agreement":  # whose scores take as much memory as that many clips' would
        room = SAMPLES_ON_A_CPU if next(network.parameters()).is_cpu else SAMPLES_AT_ONCE
        size = max(1, min(size, room // settings.samples))
    entries: dict[Clip, dict[str, Any]] = {}
    for first in progress(range(0, len(ordered), size)[distributed.rank() :: distributed.size()], "batches"):
        batch = ordered[first : first + size]
        inputs = [examples.inputs(clip) for clip in batch]
        decoded = examples.captioner.decode(network, inputs, settings)
        for clip, own, (candidates, concepts) in zip(batch, inputs, decoded, strict=True):
            named = {} if concepts is None else {"concepts": list(concepts)}
            entries[clip] = {"caption": choose(candidates, own.memory), **named}
            if settings.explain:
                words = explain_words(examples.captioner, network, own, entries[clip]["caption"])
                entries[clip]["words"] = [word._asdict() for word in words]
    entries = dict(distributed.gather(list(entries.items())))
    return [entries[clip] for clip in clips]
