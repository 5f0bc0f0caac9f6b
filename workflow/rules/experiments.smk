from kgcap.workflow.planning.experiments import PROBES


rule paper:
    input:
        lambda job: tasks.require(study.published),


for name, experiment in study.experiments.items():
    if workflow.is_rule(name):
        sys.exit(f"error: {name} is already a rule of the workflow. Give the experiment another name.")
    probes = experiment.kind in PROBES
    kind = ("predict", lambda name=name: tasks.first_run(name)) if probes else ("light",)
    if tasks.scores_predictions(name):
        kind = ("score",)

    rule:
        name:
            name
        input:
            tasks.inputs(name),
        output:
            [f"{layout.EXPERIMENT.format(name=name)}/{file}" for file in experiment.files],
        log:
            f"results/logs/experiments/{name}.log",
        localrule: kind == ("light",)
        threads: sizing.threads(*kind)
        resources:
            **sizing.resources(*kind),
        params:
            task=tasks.passed(name),
            content=tasks.tracked(name),
            code=plan.code("make_experiment"),
        script:
            "../scripts/make_experiment.py"
