from functools import cache

import pytest
from made_motion import WRITERS


@pytest.fixture(scope="session")
def weights(tmp_path_factory):
    """A back end's seeded weight file, by its name."""
    folder = tmp_path_factory.mktemp("weights")
    return cache(lambda backend: WRITERS[backend](folder / f"{backend}.pth"))
