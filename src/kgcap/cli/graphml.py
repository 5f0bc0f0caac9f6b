"""`kgcap graphml`"""

from argparse import Namespace
from pathlib import Path
from typing import Any


def register(subparsers: Any) -> None:
    parser = subparsers.add_parser("graphml", help="export a knowledge graph as GraphML")
    parser.add_argument("graph", type=Path, help="a general or specific graph, as Parquet")
    parser.add_argument("output", type=Path, help="the GraphML file to write")
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> None:
    from kgcap.knowledge.export import export_graphml

    export_graphml(arguments.graph, arguments.output)
