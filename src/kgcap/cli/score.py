"""`kgcap score`: a predictions file against reference captions, with no videos and no models."""

import argparse
import json
from pathlib import Path
from typing import Any

import kgcap

PREDICTIONS = "JSON: COCO results, ActivityNet results, {id: caption} or {id: [caption]}"
REFERENCES = "annotation files, or the workflow's clips.parquet"


def register(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "score",
        help="score predicted captions against references",
        description="Compute BLEU 1-4, METEOR, ROUGE-L, CIDEr-D and Rep@4, times 100, and at the dense "
        "level SODA too. METEOR and SODA need Java.",
    )
    parser.add_argument("predictions", type=Path, metavar="PREDICTIONS", help=PREDICTIONS)
    parser.add_argument("references", type=Path, nargs="+", metavar="REFERENCES", help=REFERENCES)
    add_options(parser)
    parser.add_argument("--json", action="store_true", help="print the scores as one JSON object")
    parser.set_defaults(run=run)


def add_options(parser: argparse.ArgumentParser) -> None:
    """Those that `kgcap compare` has too."""
    parser.add_argument(
        "--level",
        choices=["micro", "paragraph", "dense"],
        default="micro",
        help="score each clip (micro, the default), each video's sentences as one text (paragraph), or "
        "sentences with times of their own (dense)",
    )
    parser.add_argument(
        "--covered",
        action="store_true",
        help="leave out the videos without a prediction, which count as empty above the micro level",
    )
    parser.add_argument(
        "--split",
        choices=["train", "holdout", "val", "test"],
        help="the split to score (default: those that the predictions touch)",
    )
    parser.add_argument("--format", help="the references' annotation format (default: told by their content)")
    parser.add_argument(
        "--ignore-unknown",
        action="store_true",
        help="leave out, with a note, predictions that the references do not have",
    )
    parser.add_argument(
        "--segmented",
        action="store_true",
        help="spaces already mark the words of Chinese, Japanese or Thai (default: a character is a word)",
    )
    parser.add_argument("--no-meteor", action="store_true", help="skip METEOR, the one slow metric")


def options(arguments: argparse.Namespace) -> dict[str, Any]:
    names = "level", "split", "format", "covered", "ignore_unknown", "segmented"
    return {name: getattr(arguments, name) for name in names} | {"meteor": not arguments.no_meteor}


def run(arguments: argparse.Namespace) -> None:
    from kgcap.evaluation.scoring.display import format_scores

    scores = kgcap.score(arguments.predictions, arguments.references, **options(arguments))
    levels = filter(None, [scores, scores.get("paragraph_covered")])
    print(json.dumps(scores, indent=1) if arguments.json else "\n\n".join(map(format_scores, levels)))
