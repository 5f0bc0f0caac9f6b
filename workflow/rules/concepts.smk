rule label_concepts:
    input:
        clips=plan.clips("concepts"),
        fetched=fetched("concepts"),
    output:
        labels=layout.pattern("concepts"),
        statistics=layout.STATISTICS,
    log:
        layout.log("concepts/{key}"),
    threads: sizing.threads("concepts")
    resources:
        **sizing.resources("concepts"),
    params:
        settings=plan.settings("concepts"),
        content=plan.content("concepts"),
        code=plan.code("label_concepts", "concepts"),
    script:
        "../scripts/label_concepts.py"


rule predict_concepts:
    input:
        appearance=plan.input("regions", "appearance"),
        dense_frames=plan.input("regions", "dense_frames"),
        backbone=plan.input("regions", "backbone"),
        concepts=plan.input("regions", "concepts"),
        clips=plan.clips("regions"),
    output:
        regions=layout.pattern("regions"),
        parser=layout.PARSER,
    log:
        layout.log("regions/{key}/{shard}"),
    wildcard_constraints:
        key=plan.keys("regions", "concepts"),
    threads: sizing.threads("regions")
    resources:
        **sizing.resources("regions"),
    params:
        settings=lambda job, output: plan.steps["regions"][job.key].given,
        unscored=plan.unscored(),
        code=plan.code("predict_concepts", "regions"),
    script:
        "../scripts/predict_concepts.py"
