"""English edges from ConceptNet's dump, a conceptnet-lite database, or a table of triples."""

import json
import math
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from unicodedata import normalize

from kgcap.config.schema import GeneralGraph
from kgcap.data.delimited import (
    DELIMITERS,
    HEAD_LINES,
    Columns,
    Header,
    find_header,
    line_error,
    parse_number,
    read_head,
    read_lines,
    read_rows,
    split_line,
    uses_decimal_comma,
)
from kgcap.data.words import node_name
from kgcap.errors import KgcapError
from kgcap.knowledge.conceptnet_lite import database_edges, is_database
from kgcap.store.graphs import Edge, Triple

Dropped = Callable[[str, Triple], None]  # is told the reason, and the triple

BLOCK = 1 << 16  # characters of the dump
_ENGLISH_PAIR = re.compile(r"\t/c/en/[^\t\n]*+\t/c/en/.*")

# Those of release 5.7, and the older ones that published triple tables still hold.
_RELATION_NAMES = """
    Antonym AtLocation CapableOf Causes CausesDesire CreatedBy DefinedAs DerivedFrom DesireOf Desires
    DistinctFrom Entails EtymologicallyDerivedFrom EtymologicallyRelatedTo ExternalURL FormOf HasA HasContext
    HasFirstSubevent HasLastSubevent HasPainCharacter HasPainIntensity HasPrerequisite HasProperty HasSubevent
    InheritsFrom InstanceOf IsA LocatedNear LocationOfAction MadeOf MannerOf MemberOf MotivatedByGoal
    NotCapableOf NotCauses NotDesires NotHasA NotHasProperty NotIsA NotMadeOf NotUsedFor ObstructedBy PartOf
    ReceivesAction RelatedTo SimilarTo SymbolOf Synonym UsedFor dbpedia/capital dbpedia/field dbpedia/genre
    dbpedia/genus dbpedia/influencedBy dbpedia/knownFor dbpedia/language dbpedia/leader dbpedia/occupation
    dbpedia/product
"""
_RELATIONS = {name.lower(): name for name in _RELATION_NAMES.split()}
_COLUMNS = Columns(
    ("head", "relation", "tail"),
    ("weight",),
    {"subject": "head", "start": "head", "predicate": "relation", "rel": "relation"}
    | {"object": "tail", "end": "tail", "score": "weight"},
)
_ADD_HEADER = "Add a first line that names the columns: head, relation, tail and, if there is one, weight."


def is_conceptnet(path: Path) -> bool:
    """Or else it is a table."""
    return is_database(path) or any(line.startswith("/a/[") and "\t/r/" in line for line in read_head(path))


def graph_files(settings: GeneralGraph) -> dict[Path, bool]:
    """Each with whether it is cut down to the keywords."""
    files = map(Path, [settings.source] if isinstance(settings.source, str) else settings.source or [])
    mode = settings.keywords
    return {file: mode == "all" or (mode == "conceptnet" and is_conceptnet(file)) for file in files}


def read_edges(path: Path, dropped: Dropped | None = None) -> Iterator[Edge]:
    """Stream (head, relation, tail, weight), such as ("frying pan", "UsedFor", "cook", 2.0).

    Senses are folded into their word, so an edge can come more than once.
    """
    read = database_edges if is_database(path) else _dump if is_conceptnet(path) else _table
    usable = False
    for head, relation, tail, weight in read(path):
        relation = _known(relation) or normalize("NFC", relation.removeprefix("/r/"))
        typed, head, tail = (head, relation, tail), _term(head), _term(tail)
        if head and tail and head != tail and relation != "ExternalURL":
            usable = True
            yield head, relation, tail, weight
        elif dropped:
            dropped(
                "joins a word to itself" if head and head == tail else "is not between English words", typed
            )
    if not usable:
        raise KgcapError(
            f"{path} has no edge between two English concepts. Give ConceptNet's dump, a conceptnet-lite "
            "database or a table of triples."
        )


def _term(node: str) -> str:
    """The words of an English node, or nothing for a URL or another language."""
    if node.startswith("/c/en/"):
        node = node[6:].partition("/")[0]
    elif node.startswith(("/c/", "http://", "https://")):
        return ""
    return node_name(node)


@lru_cache(1024)
def _known(relation: str) -> str | None:
    return _RELATIONS.get(re.sub("[_ .]", "", normalize("NFKC", relation).removeprefix("/r/")).lower())


def _dump(path: Path) -> Iterator[Edge]:
    """Nine lines in ten are of other languages, so a search finds the rest and Python never sees those."""
    before, block, ends = 0, "", 0  # lines before the block, and in it
    try:
        for block in read_lines(path, BLOCK):
            before, ends = before + ends, block.count("\n")
            for found in _ENGLISH_PAIR.finditer(block):
                start = block.rfind("\n", 0, found.start()) + 1
                yield _dump_edge(block[start : found.end()])
        start = block.rfind("\n", 0, -1) + 1
        if block[start:].strip():
            _dump_edge(block[start:])  # a download that stopped early ends in half a line
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise line_error(
            path,
            before + block.count("\n", 0, start) + 1,
            "not the five columns of ConceptNet's dump, so the file is cut short or altered. "
            "Download it again.",
        ) from error


def _dump_edge(line: str) -> Edge:
    _, relation, head, tail, details = line.rstrip().split("\t")
    weight = float(json.loads(details).get("weight", 1))
    if not math.isfinite(weight):
        raise ValueError(weight)
    return head, relation, tail, weight


def _table(path: Path) -> Iterator[Edge]:
    header = find_header(path, _COLUMNS) or _infer_columns(path)
    comma = uses_decimal_comma(
        row.get("weight", "") for _, row in islice(read_rows(path, header), HEAD_LINES)
    )
    for line, row in read_rows(path, header):
        head, relation, tail = row["head"], row["relation"], row["tail"]
        if not (head and relation and tail):
            raise line_error(
                path, line, f"{(head, relation, tail)!r:.200} lacks a part. Complete or remove it."
            )
        if not header.line and not _known(relation):
            raise line_error(path, line, f"{relation!r:.80} is not a ConceptNet relation. {_ADD_HEADER}")
        try:
            weight = parse_number(row["weight"], comma) if row.get("weight") else 1.0
        except ValueError as error:
            raise line_error(path, line, f"the weight {row['weight']!r:.80} {error}.") from error
        yield head, relation, tail, weight


def _infer_columns(path: Path) -> Header:
    """Tell (relation, head, tail) from (head, relation, tail) by the values. A weight may follow either."""
    head = read_head(path)
    for delimiter in DELIMITERS:
        rows = [cells for line in head if any(cells := split_line(line, delimiter))]
        if not rows or min(map(len, rows)) < 3:
            continue
        relations = [index for index in range(3) if all(_known(row[index]) for row in rows)]
        numbered = any(all(re.fullmatch(r"[\d.,]*", row[index]) for row in rows) for index in range(3))
        if relations in ([0], [1]) and not numbered:
            names = ["head", "tail"] + ["weight"] * all(any(row[3:]) for row in rows)
            names.insert(relations[0], "relation")
            return Header(0, delimiter, tuple(names))
    raise KgcapError(
        f"{path} is neither ConceptNet's dump nor a table whose columns are evident. {_ADD_HEADER}"
    )
