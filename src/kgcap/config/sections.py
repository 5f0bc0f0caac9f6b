"""What every section of the configuration is built from."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=100)]
Share = Annotated[float, Field(ge=0, le=1)]
Rate = Annotated[float, Field(ge=0, lt=1)]


class Section(BaseModel):
    """The text under each setting describes it in the manual: `make reference` writes docs/settings.md."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
    )


class Chosen(Section):
    """A stage with back ends. Each reads some of its section's keys, which `kgcap.config.backends` lists."""

    backend: str
    """Which back end runs this stage."""


class Pretrained(Chosen):
    model: str = ""
    """The pretrained model. Each back end has its own default."""
