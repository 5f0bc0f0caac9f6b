"""English edges from the SQLite database of conceptnet-lite, which is only ever read."""

import math
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from kgcap.data.delimited import reading_text
from kgcap.errors import KgcapError

MAGIC = b"SQLite format 3\0"
ENGLISH_EDGES = """
    SELECT '/c/en/' || head.text, relation.name, '/c/en/' || tail.text,
        coalesce(json_extract(edge.etc, '$.weight'), 1)
    FROM language
    JOIN label AS head ON head.language_id = language.id
    JOIN concept AS first ON first.label_id = head.id
    JOIN edge ON edge.start_id = first.id
    JOIN concept AS second ON second.id = edge.end_id
    JOIN label AS tail ON tail.id = second.label_id AND tail.language_id = language.id
    JOIN relation ON relation.id = edge.relation_id
    WHERE language.name = 'en'
"""


def is_database(path: Path) -> bool:
    with reading_text(path), path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def database_edges(path: Path) -> Iterator[tuple[str, str, str, float]]:
    """(head, relation, tail, weight), with nodes as URIs and relations as stored, such as used_for."""
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            for head, relation, tail, weight in database.execute(ENGLISH_EDGES):
                if not math.isfinite(weight):
                    raise TypeError(f"a weight is {weight}")
                yield head, relation, tail, float(weight)
    except (sqlite3.Error, TypeError) as error:
        raise KgcapError(
            f"{path} is cut short, or is not a database of conceptnet-lite ({error}). "
            "Copy or build it again, or give ConceptNet's dump."
        ) from error
