rule transcribe:
    input:
        fetched=fetched("transcripts"),
    output:
        transcripts=layout.pattern("transcripts"),
        status=layout.status("transcripts"),
    log:
        layout.log("transcripts/{key}/{shard}"),
    wildcard_constraints:
        key=plan.keys("transcripts"),
    threads: sizing.threads("transcripts")
    resources:
        **sizing.resources("transcripts"),
    params:
        settings=plan.settings("transcripts"),
        videos=plan.videos("transcripts"),
        content=plan.content("transcripts"),
        code=plan.code("transcribe", "transcripts"),
    script:
        "../scripts/transcribe.py"


rule mask_speech:
    input:
        transcripts=plan.input("masked", "transcripts"),
        status=plan.speech_status("masked"),
    output:
        transcripts=layout.pattern("masked"),
        status=layout.status("masked"),
    log:
        layout.log("masked/{key}/{shard}"),
    localrule: True
    resources:
        **sizing.resources("light"),
    params:
        settings=plan.settings("masked"),
        code=plan.code("mask_speech", "masked"),
    script:
        "../scripts/mask_speech.py"
