import subprocess
import sys

import pytest
from made_hub import plain_environment

SHOW = """
import os
from huggingface_hub import constants
print(constants.HF_HUB_DISABLE_TELEMETRY, os.environ["ORT_DISABLE_TELEMETRY"])
"""


@pytest.mark.parametrize("imports", ["kgcap", "huggingface_hub.constants, kgcap"])
def test_importing_kgcap_turns_telemetry_off(tmp_path, imports):
    command = [sys.executable, "-c", f"import {imports}{SHOW}"]
    assert subprocess.check_output(command, env=plain_environment(tmp_path), text=True).split() == [
        "True",
        "1",
    ]
