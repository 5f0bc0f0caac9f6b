from kgcap.metrics import meteor


rule predict:
    input:
        unpack(plan.declared_inputs),
        clips=plan.run_clips,
        model=lambda job: plan.runs[job.key].model,
    output:
        predictions="results/runs/{key}/predictions.json",
        paragraphs="results/runs/{key}/paragraphs.json",
    log:
        "results/logs/runs/{key}/predict.log",
    threads: sizing.threads("predict")
    resources:
        **sizing.resources("predict"),
    params:
        settings=plan.decoding,
        owns_model=lambda job: plan.runs[job.key].trained_by == job.key,
        unscored=plan.unscored(),
        code=plan.code("predict", "model"),
    script:
        "../scripts/predict.py"


rule score_run:
    input:
        predictions=rules.predict.output.predictions,
        clips=plan.run_clips,
        model=lambda job: plan.runs[job.key].model,
        reports=plan.run_reports,
        statistics=plan.run_statistics,
    output:
        scores="results/runs/{key}/scores.json",
        sums="results/runs/{key}/videos.h5",
        run="results/runs/{key}/run.json",
    log:
        "results/logs/runs/{key}/score.log",
    threads: sizing.threads("score")
    resources:
        **sizing.resources("score"),
    params:
        split=lambda job: plan.runs[job.key].settings.decoding.split,
        regions=lambda job: (step := plan.runs[job.key].steps.get("regions")) and step.settings["backend"],
        keep=lambda job: plan.runs[job.key].settings.training.keep,
        min_count=lambda job: plan.runs[job.key].min_count,
        configuration=lambda job, output: study.configuration(job.key),
        # Installing Java adds METEOR to the scores.
        meteor=meteor.available(),
        code=plan.code("score_run"),
    script:
        "../scripts/score_run.py"
