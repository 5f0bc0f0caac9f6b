rule embed_added_text:
    input:
        fetched=fetched("added_text"),
    output:
        layout.pattern("added_text"),
    log:
        layout.log("added_text/{key}"),
    threads: sizing.threads("added_text")
    resources:
        **sizing.resources("added_text"),
    params:
        settings=plan.settings("added_text"),
        content=plan.content("added_text"),
        code=plan.code("embed_added_text", "added_text"),
    script:
        "../scripts/embed_added_text.py"


rule build_memory:
    input:
        appearance=plan.input("memory", "appearance"),
        added_text=plan.input("memory", "added_text"),
        clips=plan.clips("memory"),
        fetched=fetched("memory"),
    output:
        layout.pattern("memory"),
    log:
        layout.log("memory/{key}"),
    threads: sizing.threads("memory")
    resources:
        **sizing.resources("memory"),
    params:
        settings=plan.settings("memory"),
        content=plan.content("memory"),
        unscored=plan.unscored("memory"),
        code=plan.code("build_memory", "memory"),
    script:
        "../scripts/build_memory.py"
