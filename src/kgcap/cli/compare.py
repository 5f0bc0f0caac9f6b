"""`kgcap compare`: several systems' predictions against the same references, with paired tests."""

import argparse
import json
from pathlib import Path
from typing import Any

import kgcap
from kgcap.cli.score import PREDICTIONS, REFERENCES, add_options, options
from kgcap.errors import KgcapError

FORMS = {"json": "one JSON object", "markdown": "Markdown", "csv": "CSV", "latex": "LaTeX"}


def register(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "compare",
        help="score several systems, and test each against the first",
        usage="kgcap compare PREDICTIONS [PREDICTIONS ...] --references FILE [FILE ...] [options]",
        description="Give each system's scores with 95% intervals, and paired permutation tests against the "
        "first system, with Holm's correction for their number.",
    )
    parser.add_argument("systems", type=Path, nargs="+", metavar="PREDICTIONS", help=PREDICTIONS)
    files: dict[str, Any] = {"type": Path, "nargs": "+", "action": "extend", "metavar": "FILE"}
    parser.add_argument("--references", required=True, help=REFERENCES, **files)
    parser.add_argument(
        "--training",
        help="the training annotations, to tell which words are rare (default: the references' split train, "
        "or else the references themselves)",
        **files,
    )
    parser.add_argument(
        "--names", nargs="+", metavar="NAME", help="one for each system (default: its file's)"
    )
    parser.add_argument(
        "--metrics",
        nargs="+",
        metavar="METRIC",
        help="those to show and test (default: bleu4 meteor rouge_l cider rare_recall; at the dense level, "
        "bleu4 meteor cider soda_c soda_c_by_file f1)",
    )
    add_options(parser)
    parser.add_argument("--clips", type=Path, metavar="FILE", help="write each clip's scores there, as CSV")
    parser.add_argument(
        "--report",
        type=Path,
        metavar="FILE",
        help="write a page there, with a ranking and each clip, as HTML",
    )
    forms = parser.add_mutually_exclusive_group()
    for form, said in FORMS.items():
        forms.add_argument(f"--{form}", dest="form", action="store_const", const=form, help=f"print {said}")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from kgcap.evaluation.experiments.tables import write_csv

    systems, names = arguments.systems, arguments.names
    read = [*systems, *arguments.references, *(arguments.training or ())]
    taken = dict.fromkeys((path.resolve() for path in read), "is read")
    for option, path in {"--clips": arguments.clips, "--report": arguments.report}.items():
        if path and path.resolve() in taken:
            raise KgcapError(
                f"{option} would overwrite {path}, which {taken[path.resolve()]}. Name a new file."
            )
        if path and path.is_dir():
            raise KgcapError(f"{option} needs a file's name, and {path} is a folder.")
        if path:
            taken[path.resolve()] = f"{option} writes"
    if names:
        if not len(names) == len(set(names)) == len(systems):
            raise KgcapError(f"--names needs {len(systems)} different names, one for each system.")
        systems = dict(zip(names, systems, strict=True))
    comparison = kgcap.compare(
        systems,
        arguments.references,
        metrics=arguments.metrics,
        training=arguments.training,
        **options(arguments),
    )
    if arguments.clips:
        write_csv(arguments.clips, comparison.clips)
    if arguments.report:
        from kgcap.evaluation.report.outside import write_comparison

        write_comparison(comparison, ", ".join(path.name for path in arguments.references), arguments.report)
    if arguments.form == "json":
        print(json.dumps(comparison.to_dict(), indent=1))
    else:
        print(getattr(comparison, arguments.form)() if arguments.form else comparison, end="")
