rule sample_frames:
    output:
        frames=plan.pattern("frames") if plan.config.dataset.keep_frames else temp(plan.pattern("frames")),
        status=plan.status("frames"),
    log:
        plan.log("frames/{key}/{shard}"),
    params:
        settings=plan.settings("frames"),
        videos=plan.videos("frames"),
        content=plan.content("frames"),
        code=plan.code("sample_frames"),
    script:
        "../scripts/sample_frames.py"


rule sample_dense_frames:
    output:
        frames=plan.pattern("dense_frames"),
        status=plan.status("dense_frames"),
    log:
        plan.log("dense_frames/{key}/{shard}"),
    params:
        settings=plan.settings("dense_frames"),
        videos=plan.videos("dense_frames"),
        spans=plan.spans,
        content=plan.content("dense_frames"),
        clips=plan.spans_digest,
        code=plan.code("sample_dense_frames"),
    script:
        "../scripts/sample_dense_frames.py"
