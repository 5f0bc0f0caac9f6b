"""`kgcap show`"""

import os
import shlex
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def register(subparsers: Any) -> None:
    parser = subparsers.add_parser("show", help="print a run's captions and scores, and its earlier results")
    parser.add_argument("folder", type=Path, help="such as results/runs/demo-textkg")
    parser.add_argument("--captions", type=int, default=20, metavar="N", help="how many (default: 20)")
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> None:
    from kgcap.store.earlier import NOTE, read_earlier
    from kgcap.workflow.reruns.outdated import why_outdated

    folder = arguments.folder
    if (folder / NOTE).exists():
        earlier = read_earlier(folder)
        print(f"NOT CURRENT: earlier results of {earlier.run}, set aside on {earlier.kept}.\n")
        if "scores" in earlier.checksums:
            _print_scores(folder, arguments.captions)
        else:
            print("This model was never scored.")
        return
    if listed := list(_earlier_lines(folder)):
        listed.insert(0, "\nEarlier results, which are not current:")
    if listed and not (folder / "scores.json").exists():
        print(f"{folder} has no scores. `kgcap run` makes them.")
    else:
        _print_scores(folder, arguments.captions)
    for line in listed:
        print(line)
    if why := why_outdated(folder):
        sys.stdout.flush()
        print(f"\nwarning: These scores are out of date, as {why}. `kgcap run` renews them.", file=sys.stderr)


def _print_scores(folder: Path, captions: int) -> None:
    from kgcap.data.datasets.sources import load_json
    from kgcap.evaluation.scoring.display import format_scores
    from kgcap.store.files import Entries, read_json

    scores = Entries(path := folder / "scores.json", read_json(path, "scores"))
    shown = load_json(folder / "predictions.json")[:captions]
    width = max((len(entry["image_id"]) for entry in shown), default=0)
    for entry in shown:
        print(f"{entry['image_id']:<{width}}  {entry['caption']}")
    for level in filter(None, [scores, scores["paragraph"], scores.get("paragraph_covered")]):
        print(f"\n{format_scores(level)}")


def _earlier_lines(given: Path) -> Iterator[str]:
    """Results that are still the run's own, as after a failed training, are left out."""
    from kgcap.errors import KgcapError
    from kgcap.store.earlier import earlier_home, list_earlier, read_earlier
    from kgcap.workflow.planning.differences import differing, spell
    from kgcap.workflow.reruns.earlier import checksums_of, present_settings

    run = given if len(given.parts) > 2 and ".." not in given.parts[-3:] else given.resolve()
    if run.parent.name != "runs" or not (folders := list_earlier(run)):
        return
    now, checksums, any_listed = present_settings(run), checksums_of(run), False
    for folder in folders:
        try:
            earlier = read_earlier(folder)
            if earlier.checksums.items() <= checksums.items():
                continue
            yield f"  {folder}, set aside on {earlier.kept}: {_summary(folder, run)}"
            for key in (keys := differing(earlier.settings, now)):
                yield f"    {key} was {spell(earlier.settings[key])}, and is {spell(now[key])}"
            if not keys:
                yield "    its model.json has its settings, of which none is known to differ"
        except KgcapError as error:
            yield f"  {folder} is damaged. {error}"
        any_listed = True
    if any_listed:
        yield f"To clear them: rm -r {shlex.quote(os.fspath(earlier_home(run)))}"


def _summary(folder: Path, run: Path) -> str:
    from kgcap.store.files import Entries, read_json

    if not (path := folder / "scores.json").exists():
        return "a model without scores"
    scores, present = Entries(path, read_json(path, "scores")), run / "scores.json"
    other = present.exists() and read_json(present, "scores").get("signature") != scores["signature"]
    return (
        f"CIDEr-D was {scores['cider']:.2f} on {scores['split']}"
        + " (another signature, so not comparable)" * other
    )
