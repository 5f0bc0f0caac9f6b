from functools import cache

from kgcap.utils.digests import digest
from kgcap.workflow.reruns.code import page_digest
from kgcap.workflow.reruns.hooks import add_targets
from kgcap.workflow.planning.report import plan_report, report_follows, report_inputs

named_targets = []


def following_targets(targets):
    named_targets.extend(targets)
    return [layout.REPORT] * report_follows(study, targets)


add_targets(workflow, following_targets)


@cache
def report_task():
    return plan_report(plan, tasks, named_targets or workflow.dag_settings.targets or ["all"])


rule report:
    input:
        lambda job: report_inputs(report_task()),
    output:
        layout.REPORT,
    log:
        "results/logs/report.log",
    localrule: True
    resources:
        **sizing.resources("light"),
    params:
        task=lambda job, output: report_task(),
        content=lambda job: digest(repr(report_task())),
        code=plan.code("write_report"),
        page=lambda job: page_digest(),
    script:
        "../scripts/write_report.py"
