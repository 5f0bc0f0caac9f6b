"""The threads, memory, time and GPUs that each job asks for, from its cost and the cluster's limits."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, NamedTuple

from kgcap.workflow.cluster import costs
from kgcap.workflow.cluster.costs import Cost, Size
from kgcap.workflow.cluster.site import Limits, Site
from kgcap.workflow.planning.plan import Plan
from kgcap.workflow.planning.steps import SHARDED, Step
from kgcap.workflow.preflight.inventory import Inventory

# No video is opened for planning. Its length is guessed from its file's size, or else from its clips.
BYTES_A_SECOND, LONGEST_GUESS, UNTIMED_SECONDS = 40_000, 600, 15
LOCAL_THREADS, MOST_THREADS, SECONDS_A_THREAD = 4, 8, 900
CORES_LIKE_A_GPU = 50  # an assumption, on the slow side
START_MINUTES, TIME_MARGIN, MEMORY_GROWTH = 15, 3, 0.5
SNAKEMAKE_MB, CUDA_MB = 500, 3000
SNAKEMAKES = 2  # that plan a cluster job again, and stay beside it


class Request(NamedTuple):
    threads: int
    mem_mb: int
    runtime: int
    gpus: int
    processes: int
    nodes: int


def request(cost: Cost, attempt: int, site: Site, limits: Mapping[bool, Limits], batch: int = 1) -> Request:
    """For each node. `batch` is the most processes that could share the job.

    Threads stay the same on a retry, since the last digits of a result depend on them.
    """
    gpu = cost.gpu and bool(site.gpu_partition)
    processes = min(site.training_gpus, batch)
    nodes, most = min(site.training_nodes, batch // processes), limits.get(gpu, Limits())
    wanted = 2 ** math.ceil(math.log2(max(2, cost.seconds / SECONDS_A_THREAD))) if cost.threaded else 1
    threads = min(processes * min(wanted, MOST_THREADS), most.cores)
    minutes = cost.seconds / 60 / nodes / (CORES_LIKE_A_GPU * processes if gpu else threads)
    runtime = (START_MINUTES + TIME_MARGIN * minutes) * 2 ** (attempt - 1)
    megabytes = SNAKEMAKES * (SNAKEMAKE_MB + cost.planning_mb) + processes * (cost.megabytes + CUDA_MB * gpu)
    megabytes *= 1 + MEMORY_GROWTH * (attempt - 1)
    return Request(
        int(threads),
        int(min(100 * math.ceil(megabytes / 100), most.megabytes)),
        int(min(math.ceil(runtime), site.most_minutes, most.minutes)),
        processes * gpu,
        processes,
        nodes,
    )


class Needs:
    """A kind of job is a stage, or one of `predict`, `score` and `light`.

    `cores` is told how many threads a job should have here and on a cluster, and returns how many it gets.
    """

    def __init__(
        self, plan: Plan, site: Site, limits: Mapping[bool, Limits], cores: Callable[[int, int], int]
    ) -> None:
        self._plan, self._site, self._limits, self._cores = plan, site, limits, cores
        self._cost, self._videos = cache(self._find_cost), cache(_videos)
        self._whole = cache(lambda inventory: _total(self._videos(inventory).values()))

    def threads(self, kind: str, run: Callable[[], str] | None = None) -> Callable[[Any], int]:
        """`run` names the run of a job that has no wildcards."""

        def of_job(job: Any) -> int:
            here = MOST_THREADS if kind == "model" else LOCAL_THREADS
            cost, asked = self._ask(kind, job, run, 1)
            return self._cores(here if cost.threaded else 1, asked.threads)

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
            "models": lambda job: int(self._ask(kind, job, run, 1)[0].threaded),
            "slurm_partition": of(lambda asked: site.gpu_partition if asked.gpus else site.slurm_partition),
            "nodes": of(lambda asked: asked.nodes),  # or Slurm might spread a job's GPUs
            "gpu": of(lambda asked: asked.gpus if asked.gpus and asked.nodes == 1 else None),
        }
        if kind == "model":
            resources["processes"] = of(lambda asked: asked.processes)
            resources |= {name: of(_spread(value)) for name, value in _ON_SEVERAL_NODES.items()}
        return resources

    def _ask(self, kind: str, job: Any, run: Callable[[], str] | None, attempt: int) -> tuple[Cost, Request]:
        key = run() if run else job.get("key")
        cost = self._cost(kind, job.get("dataset"), key, job.get("shard"))
        batch = self._plan.runs[key].settings.training.batch_size if kind == "model" else 1
        return cost, request(cost, attempt, self._site, self._limits, batch)

    def _find_cost(self, kind: str, dataset: str | None, key: str, shard: str | None) -> Cost:
        plan = self._plan
        if kind == "light":
            size = _total(map(self._whole, plan.opened.values()))
            cost = costs.light(size)
        else:
            inventory = plan.layouts[dataset or plan.runs[key].dataset.name].inventory
            size, cost = self._whole(inventory), self._work(kind, inventory, key, shard)
        return cost._replace(planning_mb=costs.planning_mb(size))

    def _work(self, kind: str, inventory: Inventory, key: str, shard: str | None) -> Cost:
        plan = self._plan
        if kind == "score":
            return costs.scoring(self._whole(inventory))
        if kind == "predict":
            return costs.prediction(plan.steps["model"][key], self._whole(inventory))
        step = plan.steps[kind][key]
        of_shard = shard and step.stage in SHARDED and step.backend.rule != "concepts"
        return costs.of_step(
            step, self._shard(inventory, step, shard) if of_shard else self._whole(inventory)
        )

    def _shard(self, inventory: Inventory, step: Step, shard: Any) -> Size:
        video_index, videos = inventory.video_index(step.origin), self._videos(inventory)
        size = _total(videos[video] for video in video_index.shards[shard])
        if step.origin.backend.rule == "import":
            return size
        guessed = sum(min(length / BYTES_A_SECOND, LONGEST_GUESS) for length in video_index.lengths(shard))
        return size._replace(seconds=max(size.seconds, guessed))


# With `mpi`, the plugin leaves `srun` to the job. `gres` counts GPUs for each node, and `gpu` in all.
_ON_SEVERAL_NODES: dict[str, Callable[[Request], Any]] = {
    "mpi": lambda asked: "srun",
    "tasks": lambda asked: asked.nodes,
    "tasks_per_gpu": lambda asked: 0,
    "gres": lambda asked: f"gpu:{asked.gpus}" if asked.gpus else None,
}


def _spread(value: Callable[[Request], Any]) -> Callable[[Request], Any]:
    return lambda asked: value(asked) if asked.nodes > 1 else None


def _videos(inventory: Inventory) -> dict[str, Size]:
    videos: dict[str, Size] = defaultdict(lambda: Size(1, 0, 0, 0))
    for clip in inventory.collection.clips:
        _, seconds, clips, captions = videos[clip.video]
        seconds = max(seconds, clip.end or UNTIMED_SECONDS)
        videos[clip.video] = Size(1, seconds, clips + 1, captions + len(clip.captions))
    return videos


def _total(sizes: Iterable[Size]) -> Size:
    return Size(*map(sum, zip(Size(0, 0, 0, 0), *sizes, strict=True)))
