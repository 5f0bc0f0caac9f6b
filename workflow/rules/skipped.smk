rule report_skipped:
    input:
        clips=layout.CLIPS,
        statuses=plan.statuses,
        transcripts=plan.speech_files,
    output:
        layout.skipped("{stage}"),
    log:
        layout.log("{stage}/{key}/skipped"),
    wildcard_constraints:
        stage=one_of(
            ["frames", "dense_frames", "appearance", "motion", "regions", "transcripts", *NEW_INPUTS]
        ),
    localrule: True
    resources:
        **sizing.resources("light"),
    params:
        not_found=plan.not_found,
        on_bad_video=lambda job: study.datasets[job.dataset].on_bad_video,
        unscored=plan.unscored(),
        code=plan.code("report_skipped"),
    script:
        "../scripts/report_skipped.py"
