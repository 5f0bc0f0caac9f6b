rule extract_appearance:
    input:
        frames=plan.input("appearance", "frames"),
        fetched=fetched("appearance"),
    output:
        layout.pattern("appearance"),
    log:
        layout.log("appearance/{key}/{shard}"),
    wildcard_constraints:
        key=plan.keys("appearance"),
    threads: sizing.threads("appearance")
    resources:
        **sizing.resources("appearance"),
    params:
        settings=plan.settings("appearance"),
        content=plan.content("appearance"),
        code=plan.code("extract_appearance", "appearance"),
    script:
        "../scripts/extract_appearance.py"


rule extract_motion:
    input:
        fetched=fetched("motion"),
    output:
        features=layout.pattern("motion"),
        status=layout.status("motion"),
    log:
        layout.log("motion/{key}/{shard}"),
    wildcard_constraints:
        key=plan.keys("motion"),
    threads: sizing.threads("motion")
    resources:
        **sizing.resources("motion"),
    params:
        settings=plan.settings("motion"),
        fps=lambda job: plan.steps["motion"][job.key].given["fps"],
        videos=plan.videos("motion"),
        content=plan.content("motion"),
        code=plan.code("extract_motion", "motion"),
    script:
        "../scripts/extract_motion.py"


rule extract_regions:
    input:
        frames=plan.input("regions", "frames"),
        fetched=fetched("regions"),
    output:
        layout.pattern("regions"),
    log:
        layout.log("regions/{key}/{shard}"),
    wildcard_constraints:
        key=plan.keys("regions"),
    threads: sizing.threads("regions")
    resources:
        **sizing.resources("regions"),
    params:
        settings=plan.settings("regions"),
        content=plan.content("regions"),
        code=plan.code("extract_regions", "regions"),
    script:
        "../scripts/extract_regions.py"


rule find_spoken_objects:
    input:
        transcripts=plan.input("regions", "transcripts"),
        status=plan.speech_status("regions"),
    output:
        layout.pattern("regions"),
    log:
        layout.log("regions/{key}/{shard}"),
    wildcard_constraints:
        key=plan.keys("regions", "spoken"),
    threads: sizing.threads("regions")
    resources:
        **sizing.resources("regions"),
    params:
        settings=plan.settings("regions"),
        content=plan.content("regions"),
        code=plan.code("find_spoken_objects", "regions"),
    script:
        "../scripts/find_spoken_objects.py"


for stage in NEW_INPUTS:

    rule:
        name:
            f"extract_{stage}"
        input:
            fetched=fetched(stage),
        output:
            features=layout.pattern(stage),
            status=layout.status(stage),
        log:
            layout.log(stage + "/{key}/{shard}"),
        threads: sizing.threads(stage)
        resources:
            **sizing.resources(stage),
        params:
            stage=stage,
            settings=plan.settings(stage),
            videos=plan.videos(stage),
            content=plan.content(stage),
            code=plan.code("extract_input", stage),
        script:
            "../scripts/extract_input.py"
