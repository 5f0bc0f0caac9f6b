for stage in "appearance", "motion", "regions", "transcripts":

    rule:
        name:
            f"import_{stage}"
        output:
            data=layout.pattern(stage),
            status=layout.status(stage),
        log:
            layout.log(stage + "/{key}/{shard}"),
        wildcard_constraints:
            key=plan.keys(stage, "import"),
        threads: sizing.threads(stage)
        resources:
            **sizing.resources(stage),
        params:
            stage=stage,
            settings=plan.settings(stage),
            videos=plan.videos(stage),
            names=plan.names(stage),
            timed=plan.timed(stage),
            content=plan.content(stage),
            code=plan.code("import_shard", stage),
        script:
            "../scripts/import_shard.py"
