rule report_skipped:
    input:
        clips=plan.clips,
        statuses=lambda job: plan.statuses(job.stage, job.key),
        transcripts=lambda job: (
            plan.files(plan.steps[job.stage][job.key]) if job.stage == "transcripts" else []
        ),
    output:
        plan.report("{stage}"),
    log:
        plan.log("{stage}/{key}/skipped"),
    wildcard_constraints:
        stage="frames|dense_frames|appearance|motion|regions|transcripts",
    params:
        not_found=plan.not_found,
        on_bad_video=plan.config.dataset.on_bad_video,
        code=plan.code("report_skipped"),
    script:
        "../scripts/report_skipped.py"
