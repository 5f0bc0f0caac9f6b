"""The threads, memory, time and GPUs that each job asks for. Memory and time double on a retry."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from kgcap.config.backend import Cost
from kgcap.config.backends import BACKENDS
from kgcap.workflow.cluster.site import Limits, Site
from kgcap.workflow.planning.plan import Plan

# By kind of job, unless one of its back ends has a `cost`. Any other stage is taken to run a network.
COSTS = {
    "light": Cost(4000, 30, device="core"),
    "frames": Cost(2500, 480, device="core"),
    "dense_frames": Cost(2500, 480, device="core"),
    "concepts": Cost(4000, 120, device="core"),
    "specific_graph": Cost(4000, 120, device="core"),
    "general_graph": Cost(5000, 30, device="core"),
    "model": Cost(20_000, 1440),
    "predict": Cost(20_000, 720),
    "score": Cost(6500, 120, device="core"),
}
NETWORK = Cost(8000, 720)
LOCAL_THREADS, THREADS = 4, 8
# A long training is retried at each time limit, and must not come to wait for a whole node.
MOST_MEMORY_GROWTH = 4


class Request(NamedTuple):
    threads: int
    mem_mb: int
    runtime: int
    gpus: int
    processes: int
    nodes: int


def request(cost: Cost, attempt: int, site: Site, limits: Mapping[bool, Limits], batch: int = 1) -> Request:
    """For each node of a cluster. `batch` is the most processes that could share the job.

    Threads stay the same on a retry, since the last digits of a result depend on them.
    """
    gpu, growth = cost.device == "gpu" and bool(site.gpu_partition), 2 ** (attempt - 1)
    processes, most = min(site.training_gpus, batch), limits.get(gpu, Limits())
    return Request(
        threads=int(min(processes * (1 if cost.device == "core" else THREADS), most.cores)),
        mem_mb=int(min(processes * cost.mem_mb * min(growth, MOST_MEMORY_GROWTH), most.megabytes)),
        runtime=int(min(cost.minutes * growth, site.most_minutes, most.minutes)),
        gpus=processes * gpu,
        processes=processes,
        nodes=min(site.training_nodes, batch // processes),
    )


class Sizing:
    """A kind of job is a stage, or one of `predict`, `score` and `light`.

    `cores` is told how many threads a job should have here and on a cluster, and returns how many it gets.
    """

    def __init__(
        self, plan: Plan, site: Site, limits: Mapping[bool, Limits], cores: Callable[[int, int], int]
    ) -> None:
        self._plan, self._site, self._limits, self._cores = plan, site, limits, cores

    def threads(self, kind: str, run: Callable[[], str] | None = None) -> Callable[[Any], int]:
        """`run` names the run of a job that has no wildcards."""

        def of_job(job: Any) -> int:
            cost, asked = self._ask(kind, job, run, 1)
            here = 1 if cost.device == "core" else THREADS if kind == "model" else LOCAL_THREADS
            return self._cores(here, asked.threads)

        return of_job

    def resources(self, kind: str, run: Callable[[], str] | None = None) -> dict[str, Any]:
        """Under the names of Snakemake's Slurm plugin. It passes over a value of None."""

        def of(answer: Callable[[Request], Any]) -> Callable[[Any, int], Any]:
            return lambda job, attempt: answer(self._ask(kind, job, run, attempt)[1])

        site = self._site
        resources: dict[str, Any] = dict.fromkeys(Site.model_fields.keys() - {"slurm_account"})
        resources |= {
            "mem_mb": of(lambda asked: asked.mem_mb),
            "disk_mb": 0,  # Slurm is not told of it, and Snakemake's default looks at every input
            "runtime": of(lambda asked: asked.runtime),
            "models": lambda job: int(self._ask(kind, job, run, 1)[0].device != "core"),
            "slurm_partition": of(lambda asked: site.gpu_partition if asked.gpus else site.slurm_partition),
            "nodes": of(lambda asked: asked.nodes),  # or Slurm might spread a job's GPUs
            "gpu": of(lambda asked: asked.gpus if asked.gpus and asked.nodes == 1 else None),
        }
        if kind == "model":
            resources |= {
                "processes": of(lambda asked: asked.processes),
                # With `mpi`, the plugin leaves `srun` to the job. `gres` counts GPUs for each node.
                "mpi": of(lambda asked: "srun" if asked.nodes > 1 else None),
                "tasks": of(lambda asked: asked.nodes if asked.nodes > 1 else None),
                "tasks_per_gpu": of(lambda asked: 0 if asked.nodes > 1 else None),
                "gres": of(lambda asked: f"gpu:{asked.gpus}" if asked.gpus and asked.nodes > 1 else None),
            }
        return resources

    def _ask(self, kind: str, job: Any, run: Callable[[], str] | None, attempt: int) -> tuple[Cost, Request]:
        key, cost = run() if run else job.get("key"), COSTS.get(kind, NETWORK)
        if steps := self._plan.steps.get("model" if kind == "predict" else kind):
            names = (name.partition(".") for name in steps[key].backends)
            cost = max(filter(None, (BACKENDS[section][own].cost for section, _, own in names)), default=cost)
            is_by_weight = kind == "knowledge" and not steps[key].settings["model"]
            if is_by_weight or steps[key].settings.get("precision") == "int8":
                cost = cost._replace(device="cpu")
        batch = self._plan.runs[key].settings.training.batch_size if kind == "model" else 1
        return cost, request(cost, attempt, self._site, self._limits, batch)
