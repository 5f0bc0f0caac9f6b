from kgcap.workflow.preflight.assets import FILE_RECEIPT, MODEL_RECEIPT


def fetched(stage):
    """The receipts that a stage waits for. A new one is no reason to redo the stage."""
    return lambda job: ancient(plan.fetched(stage)(job))


rule download_file:
    output:
        FILE_RECEIPT,
    log:
        "results/logs/downloads/{name}.log",
    localrule: True
    resources:
        **sizing.resources("light"),
    params:
        file=lambda job, output: vars(plan.downloads.files[job.name]),
        path=lambda job, output: str(plan.downloads.folder / job.name),
        token=lambda job: plan.downloads.token(job.name),
    script:
        "../scripts/download_file.py"


rule fetch_model:
    output:
        MODEL_RECEIPT,
    log:
        "results/logs/downloads/{name}.log",
    localrule: True
    resources:
        **sizing.resources("light"),
        fetching=1,
    params:
        model=lambda job, output: plan.downloads.models[job.name]._asdict(),
        token=lambda job: plan.downloads.model_token(job.name),
        kept=lambda job, output: plan.downloads.revisions(job.name),
    script:
        "../scripts/fetch_model.py"
