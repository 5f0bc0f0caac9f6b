"""Captioning stored clips, for validation and for the predict stage."""

from collections.abc import Sequence
from typing import Any

from kgcap.config.schema import Decoding
from kgcap.models.interface import Network
from kgcap.models.ranking import most_likely
from kgcap.store.clips import Clip
from kgcap.training import distributed
from kgcap.training.examples import Examples
from kgcap.utils.progress import progress


def caption_clips(
    network: Network[Any, Any], examples: Examples, clips: Sequence[Clip], settings: Decoding
) -> list[dict[str, Any]]:
    """Each clip's prediction, in full precision on every device. The processes divide the batches."""
    size, ordered = examples.captioner.clips_at_once, sorted(clips, key=examples.length)
    entries: dict[Clip, dict[str, Any]] = {}
    for first in progress(range(0, len(ordered), size)[distributed.rank() :: distributed.size()], "batches"):
        batch = ordered[first : first + size]
        decoded = examples.captioner.decode(network, [examples.inputs(clip) for clip in batch], settings)
        for clip, (candidates, concepts) in zip(batch, decoded, strict=True):
            named = {} if concepts is None else {"concepts": list(concepts)}
            entries[clip] = {"caption": most_likely(candidates), **named}
    entries = dict(distributed.gather(list(entries.items())))
    return [entries[clip] for clip in clips]
