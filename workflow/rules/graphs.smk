rule build_specific_graph:
    input:
        transcripts=plan.input("specific_graph", "transcripts"),
        clips=lambda job: (
            plan.clips("specific_graph")(job)
            if plan.steps["specific_graph"][job.key].settings["videos"] == "train"
            else []
        ),
        fetched=fetched("specific_graph"),
    output:
        layout.pattern("specific_graph"),
    log:
        layout.log("specific_graph/{key}"),
    threads: sizing.threads("specific_graph")
    resources:
        **sizing.resources("specific_graph"),
    params:
        settings=plan.settings("specific_graph"),
        content=plan.content("specific_graph"),
        unscored=plan.unscored(),
        code=plan.code("build_specific_graph", "specific_graph"),
    script:
        "../scripts/build_specific_graph.py"


rule export_general_graph:
    input:
        transcripts=plan.input("general_graph", "transcripts"),
        concepts=plan.input("general_graph", "concepts"),
        clips=plan.clips("general_graph"),
        fetched=fetched("general_graph"),
    output:
        layout.pattern("general_graph"),
    log:
        layout.log("general_graph/{key}"),
    threads: sizing.threads("general_graph")
    resources:
        **sizing.resources("general_graph"),
    params:
        settings=plan.settings("general_graph"),
        content=plan.content("general_graph"),
        unscored=plan.unscored(),
        code=plan.code("export_general_graph", "general_graph"),
    script:
        "../scripts/export_general_graph.py"
