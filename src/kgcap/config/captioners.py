"""The table of captioners. Each is a package with a `spec.py` and a `captioner.py`."""

from importlib import import_module

from kgcap.config.spec import Spec

CAPTIONERS = {
    "textkg": "kgcap.models.textkg",
    "cat": "kgcap.models.cat",
}

SPECS: dict[str, Spec] = {name: import_module(f"{package}.spec").SPEC for name, package in CAPTIONERS.items()}
NEW_INPUTS = {name: new for spec in SPECS.values() for name, new in spec.new_inputs.items()}
