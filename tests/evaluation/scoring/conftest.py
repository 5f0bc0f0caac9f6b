from contextlib import nullcontext

import pytest

from kgcap.metrics import meteor


@pytest.fixture(scope="package")
def jar(java):
    """Our jar, started as on a machine whose locale has a decimal comma."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAVA_TOOL_OPTIONS", "-Duser.language=de -Duser.country=DE -Duser.language.format=de")
        with meteor.running() as running:
            patch.undo()
            yield running


@pytest.fixture
def shared_jar(jar, monkeypatch):
    monkeypatch.setattr(meteor, "running", lambda: nullcontext(jar))
