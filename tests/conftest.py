import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["scoring_fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a costly fixture share a process: those of a file, and all of tests/cli.

    The slowest start first, so that no process is left alone with them at the end.
    """
    items.sort(
        key=lambda item: (
            item.path.parent.name not in ("cli", "workflow", "reruns", "cluster", "regions", "training")
        )
    )
    for item in items:
        group = "cli" if item.path.parent.name == "cli" else f"{item.path.parent.name}.{item.path.stem}"
        item.add_marker(pytest.mark.xdist_group(group))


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
