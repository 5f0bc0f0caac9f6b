rule retrieve_knowledge:
    input:
        regions=plan.input("knowledge", "regions"),
        transcripts=plan.input("knowledge", "transcripts"),
        appearance=plan.input("knowledge", "appearance"),
        general_graph=plan.input("knowledge", "general_graph"),
        specific_graph=plan.input("knowledge", "specific_graph"),
        clips=layout.CLIPS,
        fetched=fetched("knowledge"),
    output:
        layout.pattern("knowledge"),
    log:
        layout.log("knowledge/{key}"),
    threads: sizing.threads("knowledge")
    resources:
        **sizing.resources("knowledge"),
    params:
        settings=plan.settings("knowledge"),
        tower=lambda job, output: plan.steps["knowledge"][job.key].given.get("tower", ""),
        content=plan.content("knowledge"),
        unscored=plan.unscored("knowledge"),
        code=plan.code("retrieve_knowledge", "knowledge"),
    script:
        "../scripts/retrieve_knowledge.py"


rule embed_words:
    input:
        regions=plan.input("words", "regions"),
        transcripts=plan.input("words", "transcripts"),
        knowledge=plan.input("words", "knowledge"),
        memory=plan.input("words", "memory"),
        clips=plan.clips("words"),
        fetched=fetched("words"),
    output:
        layout.pattern("words"),
    log:
        layout.log("words/{key}"),
    threads: sizing.threads("words")
    resources:
        **sizing.resources("words"),
    params:
        settings=plan.settings("words"),
        wide=lambda job, output: "wide" in plan.steps["words"][job.key].given,
        content=plan.content("words"),
        unscored=plan.unscored(),
        code=plan.code("embed_words", "words"),
    script:
        "../scripts/embed_words.py"
