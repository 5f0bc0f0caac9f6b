rule sample_frames:
    output:
        frames=layout.pattern("frames") if study.keeps_frames else temp(layout.pattern("frames")),
        status=layout.status("frames"),
    log:
        layout.log("frames/{key}/{shard}"),
    threads: sizing.threads("frames")
    resources:
        **sizing.resources("frames"),
    params:
        settings=plan.settings("frames"),
        videos=plan.videos("frames"),
        content=plan.content("frames"),
        code=plan.code("sample_frames", "frames"),
    script:
        "../scripts/sample_frames.py"


rule sample_dense_frames:
    output:
        frames=layout.pattern("dense_frames"),
        status=layout.status("dense_frames"),
    log:
        layout.log("dense_frames/{key}/{shard}"),
    threads: sizing.threads("dense_frames")
    resources:
        **sizing.resources("dense_frames"),
    params:
        settings=plan.settings("dense_frames"),
        videos=plan.videos("dense_frames"),
        spans=plan.spans,
        content=plan.content("dense_frames"),
        clips=plan.spans_digest,
        code=plan.code("sample_dense_frames"),
    script:
        "../scripts/sample_dense_frames.py"
