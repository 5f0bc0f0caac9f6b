"""Comparing `kgcap.load_model` with the workflow."""

import torch

import kgcap
from kgcap.config.captioners import NEW_STAGES
from kgcap.config.schema import Recipe
from kgcap.store.sources import Sources
from kgcap.training.examples import Examples
from kgcap.utils.home import HOME, RESOURCES
from kgcap.workflow.planning.plan import Plan
from kgcap.workflow.planning.study import Study


def stored_examples(project, name, monkeypatch):
    with monkeypatch.context() as patch:
        patch.chdir(project.folder)
        plan = Plan(Study(project.config, RESOURCES, ""), HOME)
        run, files = plan.runs[name], plan.layout(plan.runs[name])
        needs = run.steps["model"].needs
        stages = {
            stage: [project.folder / file for file in files.files(step)] for stage, step in needs.items()
        }
    new = {name: stages.pop(name) for name in list(stages) if name in NEW_STAGES}
    sources = Sources(project.folder / files.clips, **stages, new=new)
    return Examples(sources, Recipe(**run.steps["model"].settings))


def assert_reads_as_the_workflow(project, run, folder, videos, monkeypatch):
    """A small model writes one caption for many inputs, so every tensor that it reads is compared too."""
    examples, model, read = stored_examples(project, run, monkeypatch), kgcap.load_model(folder), []
    network = model._read.network
    encode = network.encode
    monkeypatch.setattr(
        network, "encode", lambda context, *more: read.append(context) or encode(context, *more)
    )
    predictions = project.read(f"results/runs/{run}/predictions.json")
    assert predictions
    for clip, entry in zip(examples.clips("test"), predictions, strict=True):
        segments = None if clip.start is None else [(clip.start, clip.end)]
        (ours,) = model.caption(videos / f"{clip.video}.mp4", segments=segments)
        assert ours.caption == entry["caption"]
        assert "concepts" not in entry or list(ours.concepts) == entry["concepts"]
        torch.testing.assert_close(
            vars(read.pop().to("cpu")), vars(examples.context([clip])), atol=1e-3, rtol=1e-3
        )
