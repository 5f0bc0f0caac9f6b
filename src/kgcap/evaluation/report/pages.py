"""Filling the HTML templates. Every value is escaped."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from kgcap.store.files import FORMAT_VERSION, replacing


def write_page(template: str, output: Path, **values: Any) -> None:
    pages = Environment(
        loader=PackageLoader("kgcap.evaluation.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    page = pages.get_template(template).stream(
        version=version("kgcap"), format_version=FORMAT_VERSION, **values
    )
    with replacing(output) as partial:
        page.dump(str(partial), "utf-8")
