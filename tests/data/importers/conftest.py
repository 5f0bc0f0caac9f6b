import pytest

from kgcap.store.status import read_status


@pytest.fixture
def run_import(tmp_path):
    """Find and import as the workflow does; return the stored file, the status and the ids not found."""

    def run(module, stage, settings, videos, timed=True):
        found, reasons = module.find(stage, settings, videos)
        assert sorted([*found, *reasons]) == sorted(videos)
        run.count += 1
        output, status_file = tmp_path / f"out{run.count}", tmp_path / f"status{run.count}"
        module.import_shard(stage, settings, found, timed, output, status_file)
        status = read_status([status_file])
        assert sorted([*status.seconds, *status.problems]) == sorted(found)
        return output, status, reasons

    run.count = 0
    return run
