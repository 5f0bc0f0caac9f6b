"""A correction to how Snakemake treats `ancient` inputs, such as receipts and reports of skipped videos.

Once a job must run, Snakemake 9.27 looks at no job downstream, as each will follow anyway. But none follows
through an ancient input. Missing and outdated results behind one would stay so, in a run that succeeds.
"""

from collections.abc import Iterator
from typing import Any


class _Triggered:
    """For each job, the readers that its running is sure to start."""

    def __init__(self, depending: Any) -> None:
        self._depending = depending

    def __getitem__(self, job: Any) -> dict[Any, Any]:
        readers = self._depending[job].items()
        return {reader: files for reader, files in readers if not all(file.is_ancient for file in files)}


def look_past_ancient_inputs(dag_class: Any) -> None:
    update, walk = dag_class.update_needrun, dag_class.bfs

    async def update_needrun(dag: Any, *arguments: Any, **options: Any) -> Any:
        def bfs(direction: Any, *jobs: Any, **more: Any) -> Iterator[Any]:
            return walk(
                dag, _Triggered(direction) if direction is dag.depending else direction, *jobs, **more
            )

        dag.bfs = bfs
        try:
            return await update(dag, *arguments, **options)
        finally:
            vars(dag).pop("bfs", None)

    dag_class.update_needrun = update_needrun
