import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mock_slurm import PARTITIONS

from kgcap.errors import KgcapError
from kgcap.workflow.cluster.costs import Cost, Size, planning_mb
from kgcap.workflow.cluster.needs import request
from kgcap.workflow.cluster.site import Limits, Site, ask_limits, minutes, read_site

COSTS = st.builds(Cost, st.floats(0, 1e9), st.floats(1, 1e6), st.booleans(), st.booleans(), st.floats(0, 1e4))
SITES = st.builds(
    Site,
    gpu_partition=st.sampled_from([None, "g"]),
    training_gpus=st.integers(1, 8),
    training_nodes=st.integers(1, 8),
)
LIMITS = st.builds(Limits, st.integers(1, 10**4), st.integers(1, 128), st.integers(1, 10**6))


@given(COSTS, SITES, LIMITS, st.integers(1, 6), st.integers(1, 48))
def test_a_request_fits_its_partition_and_its_batch(cost, site, limits, attempt, batch):
    asked = request(cost, attempt, site, {False: limits, True: limits}, batch)
    assert 1 <= asked.threads <= limits.cores
    assert 1 <= asked.mem_mb <= limits.megabytes
    assert 1 <= asked.runtime <= min(limits.minutes, site.most_minutes)
    assert 1 <= asked.nodes * asked.processes <= batch
    assert bool(asked.gpus) == (cost.gpu and site.gpu_partition is not None)


@given(COSTS, st.integers(1, 5))
def test_a_retry_gets_more_memory_and_time_and_the_same_threads(cost, attempt):
    first, second = (request(cost, each, Site(most_minutes=10**12), {}) for each in (attempt, attempt + 1))
    assert second.mem_mb > first.mem_mb >= cost.megabytes
    assert second.runtime > first.runtime >= cost.seconds / 60 / first.threads
    assert second.threads == first.threads


def test_a_small_job_of_a_large_dataset_has_room_for_two_plans():
    measured = 673  # MB of a dry run for one shard of 200,000 videos with ten captions each
    planning = planning_mb(Size(200_000, 0, 200_000, 2_000_000))
    assert request(Cost(1, 1000, planning_mb=planning), 1, Site(), {}).mem_mb > 1000 + 2 * measured


@pytest.mark.parametrize(
    ("text", "value"), [("30:00", 30), ("4:00:00", 240), ("2-01:30:00", 2970), ("infinite", math.inf)]
)
def test_slurms_times(text, value):
    assert minutes(text) == value


@pytest.fixture
def sinfo(tmp_path, monkeypatch):
    def answer(script=f"echo '{PARTITIONS}'"):
        (tmp_path / "sinfo").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "sinfo").chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path))

    return answer


def test_limits_are_those_of_each_partitions_largest_node(sinfo):
    sinfo()
    assert ask_limits(Site(gpu_partition="gpu")) == {False: (240, 32, 115200), True: (2880, 64, 460800)}
    assert ask_limits(Site(slurm_partition="all,cpu")) == {False: (math.inf, 32, 115200)}


def test_a_mistake_names_its_key(sinfo):
    sinfo()
    with pytest.raises(KgcapError, match=r"no partition gpus\. Set `gpu_partition`.*one of: all, cpu, gpu"):
        ask_limits(Site(gpu_partition="gpus"))
    with pytest.raises(KgcapError, match="Correct `training_gpus`"):
        read_site({"training_gpus": "four"})
    sinfo("echo Unable to contact slurm controller >&2; exit 1")
    with pytest.raises(KgcapError, match="Unable to contact"):
        ask_limits(Site())


def test_values_are_read_as_snakemake_passes_them(monkeypatch):
    monkeypatch.setenv("QUEUE", "long")
    typed = {
        "slurm_partition": "'100'",
        "gpu_partition": "$QUEUE",
        "training_gpus": 4,
        "most_minutes": "None",
    }
    assert read_site(typed) == Site(slurm_partition="100", gpu_partition="long", training_gpus=4)
