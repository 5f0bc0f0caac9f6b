"""The table of captioners. Each is a package with a `spec.py` and a `captioner.py`."""

from collections.abc import Set
from importlib import import_module

from kgcap.config.spec import NewWeights, Spec
from kgcap.errors import KgcapError

CAPTIONERS = {
    "textkg": "kgcap.models.textkg",
    "cat": "kgcap.models.cat",
    "gist": "kgcap.models.gist",
    "t5": "kgcap.models.t5",
    "vlm": "kgcap.models.vlm",
}

SPECS: dict[str, Spec] = {name: import_module(f"{package}.spec").SPEC for name, package in CAPTIONERS.items()}
NEW_STAGES = {name: new for spec in SPECS.values() for name, new in spec.new_inputs.items()}
NEW_WEIGHTS = [name for name, new in NEW_STAGES.items() if isinstance(new, NewWeights)]
NEW_INPUTS = [name for name in NEW_STAGES if name not in NEW_WEIGHTS]


def check_names(own: Set[str]) -> None:
    """Captioners and new inputs name sections and stages, beside kgcap's `own`."""
    rivals = {
        name for spec in SPECS.values() for name, new in spec.new_inputs.items() if new != NEW_STAGES[name]
    }
    if taken := sorted(own & {*SPECS, *NEW_STAGES} | SPECS.keys() & NEW_STAGES | rivals):
        raise KgcapError(f"The name `{taken[0]}` is taken. Rename the captioner or new input that has it.")
