"""Time kgcap beside each baseline, check that their outputs agree, and write results/benchmarks.json.

Each pair's results are stored when it ends, so a run that was stopped can go on with the names that are left.
"""

import argparse
import json
import os
import sys
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

from kgcap.store.files import FORMAT_VERSION, write_plain_json

OUTPUT = Path("results/benchmarks.json")
PAIRS = (
    "decoding.textkg",
    "training.textkg",
    "training.cat",
    "decoding.cat",
    "extraction.features",
    "speech.transcripts",
    "retrieval.triples",
    "conceptnet.export",
    "scoring.metrics",
    "workflow.changes",
    "workflow.caption",
    "learning.first_score",
    "precision.int8",
    "memory.captions",
    "ranking.candidates",
    "untrained.captions",
    "commands.one_clip",
    "commands.excerpt",
    "commands.many_clips",
)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", nargs="*", metavar="PAIR", help=f"of {', '.join(PAIRS)}; by default all")
    chosen = parser.parse_args().pairs or PAIRS
    if unknown := set(chosen) - set(PAIRS):
        parser.error(f"no pair is named {', '.join(sorted(unknown))}. --help lists them.")
    os.environ |= {"CUDA_VISIBLE_DEVICES": "", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}

    import torch
    from pairs.inputs import REAL
    from pairs.timing import Disagreement

    if not REAL:
        print("KGCAP_REAL_DATA is not set, so the input is the demo, which is too small for some targets.")
    entries = json.loads(OUTPUT.read_text()) if OUTPUT.exists() else []
    entries = [entry for entry in entries if entry["pair"] in PAIRS]
    about, failed = {"data": "real" if REAL else "demo", "format_version": FORMAT_VERSION}, False
    for pair in chosen:
        module, function = pair.split(".")
        entries = [entry for entry in entries if entry["pair"] != pair]
        try:
            for result in getattr(import_module(f"pairs.{module}"), function)():
                entries.append(asdict(result) | {"pair": pair, "threads": torch.get_num_threads()} | about)
                print(result, flush=True)
        except Disagreement as error:
            print(f"{pair} has no ratio, since {error}", file=sys.stderr)
            failed = True
        write_plain_json(OUTPUT, sorted(entries, key=lambda entry: PAIRS.index(entry["pair"])))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
