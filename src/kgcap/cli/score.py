"""`kgcap score`: a predictions file against reference captions, with no videos and no models."""

import argparse
import json
from pathlib import Path


def register(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "score",
        help="score predicted captions against references",
        description="Compute BLEU 1-4, METEOR, ROUGE-L, CIDEr-D and Rep@4, times 100. METEOR needs Java.",
    )
    parser.add_argument(
        "predictions",
        type=Path,
        metavar="PREDICTIONS",
        help="JSON: COCO results, ActivityNet results, {id: caption} or {id: [caption]}",
    )
    parser.add_argument(
        "references",
        type=Path,
        nargs="+",
        metavar="REFERENCES",
        help="annotation files, or the workflow's clips.parquet",
    )
    parser.add_argument(
        "--level",
        choices=["micro", "paragraph"],
        default="micro",
        help="score each clip (micro, the default), or each video's sentences as one text",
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
    parser.add_argument("--json", action="store_true", help="print the scores as one JSON object")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from kgcap.cli.reference_files import file_notes, read_given
    from kgcap.evaluation.scoring.display import format_scores
    from kgcap.evaluation.scoring.levels import LEVELS
    from kgcap.evaluation.scoring.matching import match_predictions
    from kgcap.evaluation.scoring.predictions import read_predictions
    from kgcap.evaluation.scoring.scores import score_levels

    predictions = read_predictions(arguments.predictions)
    sets = read_given(arguments.references, arguments.level, arguments.format, predictions)
    matching = match_predictions(
        arguments.predictions, predictions, sets, arguments.level, arguments.split, arguments.ignore_unknown
    )
    items = LEVELS[arguments.level](matching, arguments.segmented)
    scores = score_levels([items], with_meteor=not arguments.no_meteor)[0].record
    scores["notes"] += file_notes(sets, matching)
    print(json.dumps(scores, indent=1) if arguments.json else format_scores(scores))
