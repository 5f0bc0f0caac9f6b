"""What the server of forked.py does once, so that no run of Snakemake has to."""

import pickle
from pathlib import Path

import snakemake.cli
import yaml
from warm import prepare_forks

ROOT = Path(__file__).parents[2]
LIBRARIES = [
    *("snakemake.report", "snakemake.assets", "snakemake.profiles", "snakemake.storage", "smart_open"),
    *("h5py", "numpy", "pyarrow.parquet", "pydantic.main", "jinja2", "requests", "safetensors.numpy"),
    "pytest",
]
KNOWN_YAML = [path.read_bytes() for top in ("resources", "src") for path in ROOT.glob(f"{top}/**/*.yaml")]


def remember(parse, *options):
    """Gives a copy of the earlier result for the very same bytes, and parses any others."""
    known = {(text, *options): pickle.dumps(parse(text, *options)) for text in KNOWN_YAML}
    return lambda *given: pickle.loads(known[given]) if given in known else parse(*given)


yaml.safe_load, yaml.compose = remember(yaml.safe_load), remember(yaml.compose, yaml.SafeLoader)
snakemake.cli.get_argument_parser()  # finds the plugins
prepare_forks(LIBRARIES)
