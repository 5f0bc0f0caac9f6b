"""Whether kgcap 0.1.0 dropped triples of a user's table, for touching no keyword."""

from contextlib import suppress
from pathlib import Path

from kgcap.config.schema import GeneralGraph
from kgcap.errors import KgcapError
from kgcap.knowledge.conceptnet import graph_files, read_edges
from kgcap.store.graphs import read_graph
from kgcap.workflow.reruns.affected import Given


def triples(given: Given, output: Path) -> list[str] | None:
    with suppress(KgcapError, OSError):  # the job will be redone, and tell
        if tables := [
            file for file, is_cut in graph_files(GeneralGraph(**given["settings"])).items() if not is_cut
        ]:
            stored = {*zip(*(column.to_pylist() for column in read_graph(output).columns[:3]), strict=True)}
            if any(edge[:3] not in stored for table in tables for edge in read_edges(table)):
                return None
    return []
