"""Where the workflow's own files are: the Snakefile, its rules and scripts, the presets and the demo."""

from pathlib import Path

_IN_WHEEL = Path(__file__).parents[1] / "home_files"

HOME = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[3]
SNAKEFILE, RESOURCES = HOME / "Snakefile", HOME / "resources"
