"""`kgcap convert`"""

from argparse import Namespace
from pathlib import Path
from typing import Any


def register(subparsers: Any) -> None:
    parser = subparsers.add_parser("convert", help="turn Detectron2's pickled weights into safetensors")
    parser.add_argument("pickle", type=Path, help="a .pkl file in the layout of Detectron2's model zoo")
    parser.add_argument("output", type=Path, help="the .safetensors file to write")
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> None:
    from kgcap.extract.regions.detectron2_pickle import convert

    count = convert(arguments.pickle, arguments.output)
    print(f"Wrote {count} arrays to {arguments.output}")
