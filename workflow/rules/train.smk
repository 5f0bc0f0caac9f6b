from kgcap.workflow.planning import bundling


rule prepare_backbone:
    input:
        fetched=fetched("backbone"),
    output:
        layout.pattern("backbone"),
    log:
        layout.log("backbone/{key}"),
    localrule: True
    resources:
        **sizing.resources("light"),
    params:
        settings=plan.settings("backbone"),
        content=plan.content("backbone"),
        code=plan.code("prepare_backbone", "backbone"),
    script:
        "../scripts/prepare_backbone.py"


rule train_model:
    input:
        unpack(plan.declared_inputs),
        clips=plan.run_clips,
        earlier=plan.earlier_model,
        # Training waits for the reports, which can be fatal, but is not redone for a new one.
        reports=lambda job: ancient(plan.run_reports(job)),
        made=lambda job: list(bundling.made_files(plan, job).values()),
        fetched=lambda job: ancient(bundling.receipts(plan, job)),
    output:
        directory("results/runs/{key}/model"),
    log:
        "results/logs/runs/{key}/train.log",
    threads: sizing.threads("model")
    resources:
        **sizing.resources("model"),
    params:
        step=lambda job: plan.steps["model"][job.key].key,
        settings=lambda job, output: plan.steps["model"][job.key].settings,
        provenance=plan.provenance,
        resume=lambda job, output: f"results/resume/{job.key}",
        events=lambda job, output: f"results/tensorboard/{job.key}",
        made=lambda job, output: bundling.made_files(plan, job),
        external=lambda job, output: bundling.external_files(plan, job),
        carried=lambda job: bundling.external_digest(plan, job),
        decoding=lambda job, output: plan.runs[job.key].settings.decoding.model_dump(),
        copies=lambda job, output: "results/copies",
        unscored=plan.unscored(),
        code=plan.code("train_model", "model"),
    script:
        "../scripts/train_model.py"


for stage in NEW_WEIGHTS:

    rule:
        name:
            f"prepare_{stage}"
        input:
            fetched=fetched(stage),
        output:
            layout.pattern(stage),
        log:
            layout.log(stage + "/{key}"),
        localrule: True
        resources:
            **sizing.resources("light"),
        params:
            stage=stage,
            settings=plan.settings(stage),
            content=plan.content(stage),
            code=plan.code("prepare_weights", stage),
        script:
            "../scripts/prepare_weights.py"
