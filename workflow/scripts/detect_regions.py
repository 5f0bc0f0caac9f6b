# ruff: noqa: E402
import os
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

# Snakemake appends its own search path, whose packages are built for another Python. Take kgcap alone.
if sys.prefix != os.environ["KGCAP_WORKFLOW_PREFIX"]:
    sys.path[:] = [folder for folder in sys.path if Path(folder).is_relative_to(sys.prefix)]
spec = spec_from_file_location("kgcap", os.environ["KGCAP_WORKFLOW_PACKAGE"])
sys.modules["kgcap"] = module_from_spec(spec)
spec.loader.exec_module(sys.modules["kgcap"])

from kgcap.config.schema import Regions
from kgcap.extract.regions.stage import extract_regions
from kgcap.workflow.jobs import extracting

with extracting(snakemake) as resume:
    extract_regions(
        Path(snakemake.input.frames[0]),
        Regions(**snakemake.params.settings),
        Path(snakemake.output[0]),
        resume,
    )
