import subprocess
import sys
from importlib import import_module

import pytest

from kgcap.renamed import RENAMED


@pytest.mark.parametrize(("first", "present"), RENAMED.items())
def test_a_first_name_gives_the_same_module(first, present):
    assert import_module(first) is import_module(present)


def test_a_program_written_against_the_first_release_runs():
    program = (
        "from kgcap.datasets.videos import EXTENSIONS; import kgcap.scoring.ptb; from kgcap import weights;"
        "print('mp4' in EXTENSIONS, kgcap.scoring.ptb.tokenize(\"It's raining.\"))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert done.stdout == "True ['it', \"'s\", 'raining']\n"
