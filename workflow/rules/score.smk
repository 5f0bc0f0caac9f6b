from kgcap.scoring import meteor


rule predict:
    input:
        unpack(plan.inputs("model")),
        clips=plan.clips,
        model=rules.train_model.output,
    output:
        predictions="results/runs/{key}/predictions.json",
        paragraphs="results/runs/{key}/paragraphs.json",
    log:
        "results/logs/runs/{key}/predict.log",
    threads: MODEL_THREADS
    resources:
        models=1,
    params:
        settings=lambda job: plan.config.runs[job.key].decoding.model_dump(),
        code=plan.code("predict", "model"),
    script:
        "../scripts/predict.py"


rule score_run:
    input:
        predictions=rules.predict.output.predictions,
        clips=plan.clips,
        reports=plan.run_reports,
        statistics=plan.run_statistics,
    output:
        "results/runs/{key}/scores.json",
    log:
        "results/logs/runs/{key}/score.log",
    params:
        split=lambda job: plan.config.runs[job.key].decoding.split,
        regions=lambda job: (step := plan.runs[job.key].get("regions")) and step.settings["backend"],
        keep=lambda job: plan.config.runs[job.key].training.keep,
        # Installing Java adds METEOR to the scores.
        meteor=meteor.available(),
        code=plan.code("score_run"),
    script:
        "../scripts/score_run.py"
