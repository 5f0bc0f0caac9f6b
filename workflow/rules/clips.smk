rule make_clips:
    output:
        layout.CLIPS,
    log:
        layout.log("clips"),
    localrule: True
    resources:
        **sizing.resources("light"),
    params:
        settings=plan.splitting,
        annotations=plan.annotations,
        content=plan.annotations_digest,
        code=plan.code("make_clips"),
    script:
        "../scripts/make_clips.py"
