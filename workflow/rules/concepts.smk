rule label_concepts:
    input:
        clips=plan.clips,
        fetched=fetched("concepts"),
    output:
        labels=plan.pattern("concepts"),
        statistics=plan.statistics(),
    log:
        plan.log("concepts/{key}"),
    params:
        settings=plan.settings("concepts"),
        content=plan.content("concepts"),
        code=plan.code("label_concepts", "concepts"),
    script:
        "../scripts/label_concepts.py"


rule predict_concepts:
    input:
        unpack(plan.inputs("regions")),
        clips=plan.clips,
    output:
        plan.pattern("regions"),
    log:
        plan.log("regions/{key}/{shard}"),
    wildcard_constraints:
        key=plan.keys("regions", "concepts"),
    threads: MODEL_THREADS
    resources:
        models=1,
    params:
        settings=lambda job: plan.steps["regions"][job.key].given,
        code=plan.code("predict_concepts", "regions"),
    script:
        "../scripts/predict_concepts.py"
