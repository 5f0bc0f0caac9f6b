"""What the pairs run on. The workflow makes it once, in results/bench.

With KGCAP_REAL_DATA it comes from the real datasets, and without it from the demo, which is too small to
tell much.
"""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from kgcap.config.schema import Recipe
from kgcap.store.sources import Sources
from kgcap.utils.home import HOME, RESOURCES
from kgcap.workflow.planning.plan import Plan
from kgcap.workflow.planning.study import Study

FOLDER, DEMO = Path("results/bench").absolute(), RESOURCES / "demo"
REAL = Path(os.environ["KGCAP_REAL_DATA"]).absolute() if os.environ.get("KGCAP_REAL_DATA") else None
DEMO_DATASET = {
    "name": "demo",
    "format": "table",
    "annotations": str(DEMO / "captions.csv"),
    "videos": str(DEMO / "videos"),
    "shards": 1,
}
TRIPLES = {"source": str(REAL / "conceptnet/english-100k.tsv" if REAL else DEMO / "conceptnet.tsv")}


@dataclass(frozen=True)
class Prepared:
    recipe: Recipe
    sources: Sources


def msrvtt(subset: str) -> dict[str, Any]:
    """`clips` or `with-audio`."""
    if not REAL:
        return DEMO_DATASET
    folder = REAL / "msrvtt" / subset
    files = {"annotations": str(folder / "videodatainfo.json"), "videos": str(folder / "videos")}
    return {"name": subset, "format": "msrvtt", "shards": 2, **files}


def run_workflow(config: dict[str, Any], folder: Path, *arguments: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    with (folder / "workflow.log").open("w") as log:
        command = [sys.executable, "-m", "kgcap", "run", *arguments]
        if subprocess.run(command, cwd=folder, stdout=log, stderr=log).returncode:
            sys.exit(f"The workflow failed: see {log.name}")


def prepare(dataset: dict[str, Any], stage: str = "model", **sections: Any) -> Prepared:
    """All that one stage reads, in a run with these settings."""
    config = {"preset": "light", "dataset": dataset, "general_graph": TRIPLES, "runs": {"bench": sections}}
    prepared = _planned(config, stage)
    run_workflow(config, FOLDER, *(str(file.relative_to(FOLDER)) for file in prepared.sources.files()))
    return prepared


def best() -> tuple[Path, Prepared]:
    """The trained model of msrvtt-best.yaml, or that preset's on the demo, and what its training read."""
    config = yaml.safe_load((RESOURCES / "configs/msrvtt-best.yaml").read_bytes())
    if not REAL:
        config |= {"dataset": DEMO_DATASET, "runs": {"best": {}}}
    (name,) = config["runs"]
    run_workflow(config, FOLDER, f"results/runs/{name}/scores.json")
    return FOLDER / f"results/runs/{name}/model", _planned(config, "model")


def _planned(config: dict[str, Any], stage: str) -> Prepared:
    plan = Plan(Study(config, RESOURCES, __file__), HOME)
    (run,) = plan.require(list(config["runs"]))
    layout, needs = plan.layout(run), run.steps[stage].needs
    files = {name: [FOLDER / file for file in layout.files(step)] for name, step in needs.items()}
    sources = Sources(FOLDER / layout.clips, **files)
    return Prepared(Recipe(**run.settings.model_dump(include=set(Recipe.model_fields))), sources)
