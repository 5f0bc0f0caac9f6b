import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["scoring_fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

# The folders whose tests share a costly fixture, and those of the slowest tests, from the slowest down.
TOGETHER = ("cli", "scoring", "report")
SLOWEST = ("cli", "workflow", "reruns", "upgrade", "scoring", "cluster", "regions", "training", "weights")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a costly fixture share a process: those of a file, or of a folder in TOGETHER.

    The slowest start first, so that no process is left alone with them at the end.
    """
    places = {folder: place for place, folder in enumerate(SLOWEST)}
    items.sort(key=lambda item: places.get(item.path.parent.name, len(places)))
    for item in items:
        folder = item.path.parent.name
        item.add_marker(
            pytest.mark.xdist_group(folder if folder in TOGETHER else f"{folder}.{item.path.stem}")
        )


def pytest_collection_finish():
    gc.freeze()  # or each full collection would walk the libraries' objects


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("KGCAP_REAL_DATA")
    if not folder:
        pytest.skip("set KGCAP_REAL_DATA to the folder of real datasets")
    return Path(folder).resolve()


@pytest.fixture
def no_java(monkeypatch, tmp_path):
    """An empty folder as the whole PATH."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    return folder
