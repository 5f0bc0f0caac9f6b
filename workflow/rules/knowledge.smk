rule retrieve_knowledge:
    input:
        unpack(plan.inputs("knowledge")),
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
        content=plan.content("knowledge"),
        code=plan.code("retrieve_knowledge", "knowledge"),
    script:
        "../scripts/retrieve_knowledge.py"


rule embed_words:
    input:
        unpack(plan.inputs("words")),
        clips=layout.CLIPS,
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
        content=plan.content("words"),
        code=plan.code("embed_words", "words"),
    script:
        "../scripts/embed_words.py"
