"""TextKG as a captioner: a clip's features, labels, triples and speech as its tensors."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cached_property, lru_cache
from itertools import chain

import numpy as np
import torch
from numpy.random import Generator

from kgcap.config.schema import Recipe
from kgcap.data.arrays import Array, id_rows, stack_padded
from kgcap.data.clip_inputs import ClipInputs, Limits, Regions
from kgcap.data.stored_clips import StoredClips
from kgcap.data.words import label_words, split_words
from kgcap.models.captioner import Captioner, Description
from kgcap.models.features import Gist, GistInputs, frames_of
from kgcap.models.interface import Captions
from kgcap.models.textkg.copying import swap_nouns
from kgcap.models.textkg.network import State, TextKG
from kgcap.models.textkg.tokens import Context, Sizes
from kgcap.models.tokenizer import WordTokenizer
from kgcap.store.clips import Clip
from kgcap.store.vocabulary import PAD, Vocabulary

NO_REGIONS = Regions(np.zeros((0, 0), np.float32), [], np.zeros(0))


class TextKGCaptioner(Captioner[Context, State]):
    def __init__(self, recipe: Recipe, description: Description, vocabulary: Vocabulary) -> None:
        super().__init__(recipe, description, vocabulary)
        tokens, self._vocabulary = recipe.tokens, vocabulary
        around = self.settings.seconds_before, self.settings.seconds_after
        self.limits = Limits(tokens.video_steps, False, tokens.region_frames, tokens.regions, around)
        self.spoken_words = tokens.transcript_words
        self.tokenizer = WordTokenizer(_written(description))
        self._gist = GistInputs(recipe.training, self.tokenizer, len(self.tokenizer.words), self.limits)
        self.readable = WordTokenizer(_union(description["words"], vocabulary.words))  # more than it writes
        self._stored_words = len(self.readable.words)
        if self.settings.copying:
            self.tokenizer = self.readable
        self._relations = {name: index for index, name in enumerate(description["relations"], start=1)}
        self._encode_label = lru_cache(None)(
            lambda label: [self.readable.ids[word] for word in label_words(label, self.readable.segmented)]
        )

    @classmethod
    def describe(cls, recipe: Recipe, data: StoredClips) -> Description:
        vocabulary = data.vocabulary
        assert vocabulary
        sizes = Sizes(
            video=data.feature_size("appearance") + data.feature_size("motion"),
            region=data.feature_size("regions"),
            word=vocabulary.vectors.shape[1],
            writable_words=vocabulary.writable,
            trained_words=vocabulary.trained,
            relations=len(vocabulary.relations),
        )
        words = vocabulary.words[: vocabulary.trained]
        memory = {"memory_size": data.feature_size("memory")} if "memory" in data.reads else {}
        swaps = recipe.model_dump()["textkg"]["swapped_nouns"]
        swapped = {"nouns": _nouns_in(data.clips("train"))} if swaps else {}
        return {
            "sizes": asdict(sizes),
            "relations": vocabulary.relations,
            "words": words,
            **memory,
            **swapped,
        }

    @classmethod
    def extend(cls, description: Description, earlier: Description) -> Description:
        written = _union(_written(description), _written(earlier))
        words = _union(written, description["words"], earlier["words"])
        relations = _union(description["relations"], earlier["relations"])
        counts = {"writable_words": len(written), "trained_words": len(words), "relations": len(relations)}
        return {**description, "sizes": description["sizes"] | counts, "relations": relations, "words": words}

    @classmethod
    def row_names(cls, description: Description) -> dict[str, Sequence[str]]:
        heads = [
            f"{stream}_head.{part}" for stream in ("external", "internal") for part in ("weight", "bias")
        ]
        return {
            "embed.words.tuned.weight": description["words"],
            "embed.relations.weight": ["", *description["relations"]],
            **dict.fromkeys([*heads, "bias"], _written(description)),
        }

    def network(self) -> TextKG:
        sizes, settings = Sizes(**self.description["sizes"]), self.settings
        memory = self.description.get("memory_size", 0)
        shape = sizes.video, memory, settings.width, sizes.writable_words
        gist = Gist(*shape, self.recipe.training) if settings.gist else None
        network = TextKG(settings, sizes, gist)
        # A word of an earlier model alone has no row here, and gets its vector with that model's weights.
        row_of = {word: row for row, word in enumerate(self._vocabulary.words)}
        rows = [row_of.get(word, PAD) for word in self.readable.words]
        vectors, trained = torch.from_numpy(self._vocabulary.vectors[rows]), sizes.trained_words
        network.embed.words.tuned.weight.data.copy_(vectors[:trained])
        network.embed.words.unseen = vectors[trained:]
        return network

    def start(self, data: StoredClips) -> TextKG:
        network = self.network()
        self._gist.centre(network.gist, data)
        return network

    def context(self, clips: Sequence[ClipInputs]) -> Context:
        arrays = [self._arrays(clip) for clip in clips]
        summary, remembered = self._gist(clips)
        return Context(
            **{name: torch.from_numpy(stack_padded([own[name] for own in arrays])) for name in arrays[0]},
            summary=summary,
            remembered=remembered,
        )

    def batch(
        self, clips: Sequence[ClipInputs], captions: Sequence[Sequence[str]], randoms: Sequence[Generator]
    ) -> tuple[Context, Captions]:
        batch, share = super().batch(clips, captions, randoms), self.settings.swapped_nouns
        return swap_nouns(*batch, self._nouns, share, randoms) if share and len(self._nouns) else batch

    def add_words(self, network: TextKG, clip: ClipInputs, embed: Callable[[list[str]], Array]) -> None:
        """A word that the dataset lacks gets its pretrained vector, as one that only the test split has."""
        split, segmented = self.readable.split, self.readable.segmented
        texts = [
            *map(split, [clip.transcripts or "", *clip.speech_around, *self._nearest(clip)]),
            *(label_words(label, segmented) for label in set((clip.regions or NO_REGIONS).labels)),
            *(split(fact.far_end) for ranked in (clip.knowledge or {}).values() for fact, _ in ranked),
        ]
        # An earlier clip's words would change the noise with which this one's captions are drawn.
        table = network.embed.words
        table.unseen = table.unseen[: self._stored_words - table.tuned.num_embeddings]
        self.readable.keep(self._stored_words)
        self._encode_label.cache_clear()
        if new := sorted({word for words in texts for word in words if word not in self.readable.ids}):
            table.unseen = torch.cat([table.unseen, torch.from_numpy(embed(new)).to(table.unseen.device)])
            self.readable.add(new)

    @cached_property
    def _nouns(self) -> Array:
        """Among the words that it writes."""
        return np.flatnonzero(np.isin(_written(self.description), self.description["nouns"]))

    def _arrays(self, clip: ClipInputs) -> dict[str, Array]:
        video = frames_of(clip)
        regions, labels, _ = clip.regions or NO_REGIONS
        row_of = {label: row for row, label in enumerate(dict.fromkeys(labels))}
        rows = np.array([row_of[label] for label in labels], np.int64)
        facts = [[fact for fact, _ in (clip.knowledge or {}).get(label, [])] for label in row_of]
        far_ends = [id_rows([self.readable.encode(fact.far_end) for fact in own]) for own in facts]
        relations = [[self._relations.get(fact.directed_relation, 0) for fact in own] for own in facts]
        before, after = map(self.readable.encode, clip.speech_around)
        said = self.readable.encode(clip.transcripts or "")[: self.spoken_words]
        room = self.recipe.tokens.transcript_words // 2
        parts = before[max(len(before) - room, 0) :], said, after[:room]
        return {
            "video": video,
            "has_video": np.ones(len(video), bool),
            "regions": regions,
            "has_region": np.ones(len(regions), bool),
            "labels": id_rows([self._encode_label(label) for label in row_of])[rows],
            "far_ends": stack_padded(far_ends)[rows] if labels else np.zeros((0, 0, 0), np.int64),
            "relations": id_rows(relations)[rows],
            "transcript": np.array([*chain(*parts)], np.int64),
            "outside": np.repeat([1, 0, 2], [len(part) for part in parts]),
            "nearest": id_rows([self.readable.encode(text) for text in self._nearest(clip)]),
        }

    def _nearest(self, clip: ClipInputs) -> list[str]:
        return list(clip.memory.nearest()) if clip.memory and self.settings.copying else []


def _nouns_in(clips: Sequence[Clip]) -> list[str]:
    """The vocabulary also has the words of skipped videos, which count as never seen."""
    from textblob.en import lexicon

    words = {word for clip in clips for caption in clip.captions for word in split_words(caption)}
    return sorted(word for word in words if lexicon.get(word, "NN").startswith("NN"))


def _written(description: Description) -> list[str]:
    return description["words"][: description["sizes"]["writable_words"]]


def _union(*lists: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(chain(*lists)))


CAPTIONER = TextKGCaptioner
