"""Each word's probability, and the input whose removal lowers it most. It serves any captioner."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from PIL import Image

from kgcap.data.arrays import Array
from kgcap.data.clip_inputs import ClipInputs, Regions
from kgcap.data.words import split_words
from kgcap.knowledge.candidates import in_words
from kgcap.models.captioner import Captioner
from kgcap.models.interface import Network
from kgcap.models.tokenizer import Tokenizer
from kgcap.store.memory import Recalled
from kgcap.store.predictions import Word
from kgcap.utils.scripts import spaced

LEAST_DROP = 0.05  # of a word's log probability; one that no removal lowers by this much rests on no input
LEAST_SCORE = -100  # a copied word has no probability at all without its source

Items = tuple[str, ...]


class Removals:
    """A clip without some of its objects or triples, or without all of another input."""

    def __init__(self, clip: ClipInputs, usual: Array | None) -> None:
        """`usual` is the feature that tells the network nothing, if that is not zero."""
        self._clip, self._usual = clip, usual
        facts = (in_words(fact) for ranked in (clip.knowledge or {}).values() for fact, _ in ranked)
        pictures = clip.appearance is not None or clip.dense_frames or clip.new
        held = {
            "speech": ("",) * any([clip.transcripts, *clip.speech_around]),
            "triple": tuple(dict.fromkeys(facts)),
            "object": tuple(clip.regions.objects()) if clip.regions else (),
            "memory": ("",) * bool(clip.memory and len(clip.memory.captions)),
            "frames": ("",) * bool(pictures),
        }
        self.held: dict[str, Items] = {source: items for source, items in held.items() if items}

    def __call__(self, source: str, items: Items) -> ClipInputs:
        clip = self._clip
        if source == "speech":
            return replace(clip, transcripts="", speech_around=("", ""))
        if source == "triple" and clip.knowledge:
            kept = {
                label: [entry for entry in ranked if in_words(entry[0]) not in items]
                for label, ranked in clip.knowledge.items()
            }
            return replace(clip, knowledge=kept)
        if source == "object" and clip.regions:
            features, labels, scores = clip.regions
            rows = [row for row, label in enumerate(labels) if label not in items]
            return replace(clip, regions=Regions(features[rows], [labels[row] for row in rows], scores[rows]))
        if source == "memory" and clip.memory:
            captions, nearness, summary = clip.memory
            return replace(clip, memory=Recalled(captions[:0], nearness[:0], np.zeros_like(summary)))
        return self._blank() if source == "frames" else clip

    def _blank(self) -> ClipInputs:
        clip, blank, start = self._clip, dict[str, Any](), 0
        for name in "appearance", "motion":
            if (features := getattr(clip, name)) is not None:
                blank[name], end = np.zeros_like(features), start + features.shape[1]
                blank[name][:], start = 0 if self._usual is None else self._usual[start:end], end
        if clip.dense_frames:
            blank["dense_frames"] = [Image.new("RGB", own.size, "grey") for own in clip.dense_frames]
        return replace(clip, **blank, new={name: np.zeros_like(own) for name, own in clip.new.items()})


@torch.inference_mode()
def explain_words(
    captioner: Captioner[Any, Any], network: Network[Any, Any], clip: ClipInputs, caption: str
) -> list[Word]:
    """A word's probability is given the words before it."""
    ids = captioner.tokenizer.encode(caption)[: captioner.longest_caption]
    words, owners = _words_of(ids, captioner.tokenizer)
    removals = Removals(clip, network.usual_feature())

    @cache
    def without(source: str, items: Items) -> Array:
        scores = _log_probabilities(captioner, network, removals(source, items), ids)
        return np.bincount(owners, scores, len(words))

    whole, explained = without("", ()), []
    drops = {source: whole - without(source, items) for source, items in removals.held.items()}
    if {"triple", "object"} <= drops.keys():  # an object takes its triples with it
        drops["object"] -= drops["triple"].clip(min=0)
    for place, word in enumerate(words):
        source = max(drops, key=lambda name: drops[name][place], default=None)
        if source is None or not drops[source][place] >= LEAST_DROP:
            source = detail = None
        elif source == "memory" and clip.memory:
            detail = _nearest_with(word, clip.memory.captions)
        else:
            detail = _weightiest(removals.held[source], partial(without, source), place) or None
        explained.append(Word(word, float(np.exp(whole[place])), source, detail))
    return explained


def _words_of(ids: Sequence[int], tokenizer: Tokenizer) -> tuple[list[str], Array]:
    """The words, and which of them each id is a piece of. A bare space belongs to the next."""
    texts = [spaced(tokenizer.decode(ids[:end])).split() for end in range(len(ids) + 1)]
    owners = [len(text) - (text != before) for before, text in pairwise(texts)]
    # A later piece may join two words, as in "man ' s".
    ends = np.minimum.accumulate([max(len(texts[-1]) - 1, 0), *owners[::-1]])[:0:-1]
    # Without word breaks, one piece may hold several characters.
    lasts, places = np.unique(ends, return_inverse=True)
    return ["".join(texts[-1][first + 1 : last + 1]) for first, last in pairwise([-1, *lasts])], places


def _log_probabilities(
    captioner: Captioner[Any, Any], network: Network[Any, Any], clip: ClipInputs, ids: Sequence[int]
) -> list[float]:
    device, found = next(network.parameters()).device, []
    state = network.encode(captioner.context([clip]).to(device))
    for last, wanted in zip([captioner.tokenizer.marks.start, *ids], ids, strict=False):
        word = torch.tensor([[last]], device=device)
        scores, state = network.next_word(state, word, torch.zeros_like(word))
        found.append(max(scores[0, 0, wanted].item(), LEAST_SCORE))
    return found


def _weightiest(items: Items, without: Callable[[Items], Array], place: int) -> str:
    """By halves, since each trial encodes the clip again."""
    while len(items) > 1:
        items = min(items[: len(items) // 2], items[len(items) // 2 :], key=lambda half: without(half)[place])
    return items[0]


def _nearest_with(word: str, captions: Array) -> str | None:
    parts = set(split_words(word))
    return next((text for text in captions if parts <= set(split_words(text))), None)
