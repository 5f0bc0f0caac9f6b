import kgcap
from kgcap.workflow.cluster.environments import detectron2_environment

# For the script, which runs in another Python. As params, they would redo the extraction after a reinstall.
os.environ["KGCAP_WORKFLOW_PACKAGE"] = kgcap.__file__
os.environ["KGCAP_WORKFLOW_PREFIX"] = sys.prefix


rule detect_regions:
    input:
        frames=plan.input("regions", "frames"),
        fetched=fetched("regions"),
    output:
        layout.pattern("regions"),
    log:
        layout.log("regions/{key}/{shard}"),
    wildcard_constraints:
        key=plan.keys("regions", "detectron2"),
    conda:
        detectron2_environment(
            site, on_cluster="slurm_partition" in defaults, in_job=not workflow.is_main_process
        )
    threads: sizing.threads("regions")
    resources:
        **sizing.resources("regions"),
    params:
        settings=plan.settings("regions"),
        content=plan.content("regions"),
        code=plan.code("detect_regions", "regions"),
    script:
        "../scripts/detect_regions.py"
