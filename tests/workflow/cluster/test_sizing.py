import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mock_slurm import PARTITIONS

from kgcap.config.backend import Cost
from kgcap.errors import KgcapError
from kgcap.workflow.cluster.site import Limits, Site, ask_limits, minutes, read_site
from kgcap.workflow.cluster.sizing import request

COSTS = st.builds(Cost, st.integers(1, 10**6), st.integers(1, 10**4))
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
    assert bool(asked.gpus) == (cost.device == "gpu" and site.gpu_partition is not None)


def test_a_retry_doubles_memory_and_time_and_keeps_the_threads():
    tries = [request(Cost(1000, 100), attempt, Site(), {}) for attempt in range(1, 6)]
    assert [asked.mem_mb for asked in tries] == [1000, 2000, 4000, 4000, 4000]
    assert [asked.runtime for asked in tries] == [100, 200, 400, 800, 1440]
    assert {asked.threads for asked in tries} == {8}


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
