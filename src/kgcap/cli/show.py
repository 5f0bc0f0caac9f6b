"""`kgcap show`"""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any


def register(subparsers: Any) -> None:
    parser = subparsers.add_parser("show", help="print a finished run's captions and scores")
    parser.add_argument("folder", type=Path, help="such as results/runs/demo-textkg")
    parser.add_argument("--captions", type=int, default=20, metavar="N", help="how many (default: 20)")
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> None:
    from kgcap.data.datasets.sources import load_json
    from kgcap.evaluation.scoring.display import format_scores
    from kgcap.store.files import Entries, read_json
    from kgcap.workflow.reruns.outdated import why_outdated

    scores = Entries(path := arguments.folder / "scores.json", read_json(path, "scores"))
    shown = load_json(arguments.folder / "predictions.json")[: arguments.captions]
    width = max((len(entry["image_id"]) for entry in shown), default=0)
    for entry in shown:
        print(f"{entry['image_id']:<{width}}  {entry['caption']}")
    for level in filter(None, [scores, scores["paragraph"], scores.get("paragraph_covered")]):
        print(f"\n{format_scores(level)}")
    if why := why_outdated(arguments.folder):
        sys.stdout.flush()
        print(f"\nwarning: These scores are out of date, as {why}. `kgcap run` renews them.", file=sys.stderr)
