"""The report's own tables: runs, time and memory, skipped videos and graphs."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from kgcap.evaluation.experiments.tables import Table
from kgcap.evaluation.report.boards import Board
from kgcap.evaluation.report.task import ReportTask
from kgcap.evaluation.scoring.display import LABELS
from kgcap.store.files import read_json
from kgcap.store.graphs import read_graph

SHOWN = ("cider", "bleu4", "meteor", "rouge_l")
NAMED = 200  # skipped videos and clips of one stage


def run_table(boards: Sequence[Board]) -> Table:
    groups, notes = [], ["Each folder's run.json has a configuration that repeats the run."]
    for system in (system for board in boards for system in board.systems):
        group: list[list[str]] = []
        groups.append(group)
        for scores, run in ((output.record, output.files) for output in system.outputs if output.files):
            made, model = (
                read_json(run.folder / "run.json", "run"),
                read_json(run.model / "model.json", "model"),
            )
            kept = f"{model['best_epoch']} of {len(model['history'])}" if model["history"] else ""
            cells = ["" if scores[metric] is None else f"{scores[metric]:.1f}" for metric in SHOWN]
            group.append([system.name, str(run.folder), str(made["seed"]), kept, *cells])
            notes.append(
                "Trained with Python {python}, kgcap {kgcap} and PyTorch {torch}.".format_map(
                    made["versions"]
                )
            )
    header = ["Run", "Folder", "Seed", "Kept epoch", *(LABELS[metric] for metric in SHOWN)]
    return Table("Runs", header, groups, 2, notes=list(dict.fromkeys(notes)))


def usage_table(task: ReportTask) -> Table:
    groups, unrecorded = [], 0
    for dataset, logs in task.usage.items():
        rules: dict[str, list[dict[str, Any]]] = defaultdict(list)
        for path in (log.with_suffix(".json") for log in logs):
            if path.exists():
                usage = read_json(path, "usage")
                rules[usage["rule"]].append(usage)
            else:
                unrecorded += 1
        group: list[list[str]] = []
        for rule, jobs in rules.items():
            seconds = [job["seconds"] for job in jobs]
            times = map(_duration, [sum(seconds), max(seconds), sum(job["cpu_seconds"] for job in jobs)])
            memory = f"{max(job['peak_bytes'] for job in jobs) / 2**30:.2f} GiB"
            group.append([rule, dataset, f"{len(jobs):,}", *times, memory])
        groups.append(group)
    notes = [
        "Of each job's last run. CPU time includes starting Python, and the other times do not. Memory is "
        "that of the largest process, without a GPU's. A resumed training counts only its last part, "
        "and an extraction only the videos that it had to do."
    ] + [f"{unrecorded:,} jobs have no record in results/logs."] * bool(unrecorded)
    header = ["Rule", "Dataset", "Jobs", "Total time", "Longest job", "CPU time", "Peak memory"]
    return Table("Time and memory", header, groups, 2, notes=notes)


def skipped_tables(task: ReportTask) -> list[Table]:
    """The counts, then the causes if there are any."""
    counts, causes, notes = [], [], []
    for dataset, paths in task.skipped.items():
        for path in paths:
            report = read_json(path, "skipped")
            where = [dataset, f"{report['stage']} ({path.parent.name})"]
            counts.append(
                [[*where, f"{report['read']:,}", f"{len(report['videos']):,}", f"{len(report['clips']):,}"]]
            )
            named = [*report["videos"].items(), *report["clips"].items()]
            causes += [[[name, *where, cause]] for name, cause in named[:NAMED]]
            notes += [f"The first {NAMED} of {len(named):,} are shown. {path} has all."] * (
                len(named) > NAMED
            )
    tables = [
        Table("Skipped", ["Dataset", "Stage", "Videos read", "Videos skipped", "Clips skipped"], counts, 2)
    ]
    return tables + [
        Table("Causes", ["Video or clip", "Dataset", "Stage", "Cause"], causes, 4, notes=notes)
    ] * bool(causes)


def graph_table(task: ReportTask) -> Table:
    graphs = {
        path: [f"{kind}\n{path.stem}", run.dataset]
        for run in task.runs
        for kind in ("general", "specific")
        for path in run.stages.get(f"{kind}_graph", [])
    }
    header = ["Graph", "Dataset", "Commonest relations", "Heaviest edges", "Nodes", "Edges"]
    return Table("Graphs", header, [[[*where, *_describe(path)]] for path, where in graphs.items()], 4)


def _describe(path: Path) -> list[str]:
    edges = read_graph(path)
    nodes = pc.count_distinct(pa.chunked_array([*edges["head"].chunks, *edges["tail"].chunks], pa.string()))
    relations = Counter(edges["relation"].to_pylist()).most_common(4)
    heaviest = edges.take(pc.sort_indices(edges, [("weight", "descending")])[:4]).to_pylist()
    return [
        "\n".join(f"{name}: {count:,}" for name, count in relations),
        "\n".join(
            "{head} \N{EN DASH} {relation} \N{EN DASH} {tail}: {weight:g}".format_map(edge)
            for edge in heaviest
        ),
        f"{nodes.as_py():,}",
        f"{len(edges):,}",
    ]


def _duration(seconds: float) -> str:
    return (
        f"{seconds:.1f} s"
        if seconds < 100
        else f"{seconds / 60:.1f} min"
        if seconds < 6000
        else f"{seconds / 3600:.1f} h"
    )
