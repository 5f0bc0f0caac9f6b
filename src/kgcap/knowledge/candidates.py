"""The triples that touch a detector's label, and how each is put into words."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import zip_longest

import pyarrow as pa
import pyarrow.compute as pc

from kgcap.data.words import label_names
from kgcap.store.knowledge import Fact

# Relations whose name does not read as English once its words are parted.
WORDINGS = {
    "AtLocation": "is found at",
    "CapableOf": "can",
    "DefinedAs": "is defined as",
    "HasProperty": "is",
    "MadeOf": "is made of",
    "NotCapableOf": "cannot",
    "NotDesires": "does not desire",
    "NotHasA": "does not have a",
    "NotHasProperty": "is not",
    "NotIsA": "is not a",
    "PartOf": "is part of",
    "ReceivesAction": "can be",
    "RelatedTo": "is related to",
    "Synonym": "means",
    "UsedFor": "is used for",
}


def in_words(fact: Fact) -> str:
    if fact.graph == "specific":
        return f"{fact.head} {fact.tail}"
    wording = WORDINGS.get(fact.relation) or re.sub(r"(?<=[a-z])(?=[A-Z])", " ", fact.relation).lower()
    return f"{fact.head} {wording} {fact.tail}"


def find_candidates(labels: Iterable[str], graphs: Mapping[str, pa.Table]) -> dict[str, list[Fact]]:
    """All facts of each label, from the graphs in turn, each by its own weights and then by text.

    A label stands for each of its synonyms and their plurals, since speech says "brown dogs".
    """
    from textblob.en.inflect import pluralize  # takes seconds, which a model without triples is spared

    nodes = {
        label: {form for name in label_names(label) for form in (name, pluralize(name))} for label in labels
    }
    indexes = [_index(name, edges, set().union(*nodes.values())) for name, edges in graphs.items()]
    candidates = {}
    for label, names in nodes.items():
        columns = [sorted(entry for name in names for entry in index[name]) for index in indexes]
        facts: dict[tuple[str, ...], Fact] = {}
        for row in zip_longest(*columns):
            for _, _, fact in filter(None, row):
                facts.setdefault(fact[:4], fact)  # a triple with the label at both ends counts once
        candidates[label] = list(facts.values())
    return candidates


def _index(graph: str, edges: pa.Table, nodes: set[str]) -> defaultdict[str, list[tuple[float, str, Fact]]]:
    wanted = pa.array(nodes, pa.string())
    index = defaultdict(list)
    for end in "head", "tail":
        for edge in edges.filter(pc.is_in(edges[end], wanted)).to_pylist():
            fact = Fact(edge["head"], edge["relation"], edge["tail"], graph, end)
            index[edge[end]].append((-edge["weight"], in_words(fact), fact))
    return index
