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


rule divide_clips:
    input:
        clips=layout.CLIPS,
    output:
        layout.pattern("split"),
    log:
        layout.log("split/{key}"),
    localrule: True
    resources:
        **sizing.resources("light"),
    params:
        settings=plan.settings("split"),
        format=lambda job: study.datasets[job.dataset].format,
        annotations=plan.annotations,
        content=plan.annotations_digest,
        code=plan.code("divide_clips", "split"),
    script:
        "../scripts/divide_clips.py"
