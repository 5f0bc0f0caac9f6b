"""The schema of an experiment. It holds values only."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from kgcap.config.sections import Name, Section, Share

Metric = Literal["bleu1", "bleu2", "bleu3", "bleu4", "meteor", "rouge_l", "cider", "rep4"]
Texts = Annotated[list[str], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]
Changes = dict[str, Any]
UNTRAINED = ("datasets", "concepts")  # kinds that read concept labels and need no model


class Line(Section):
    labels: Texts = []  # one for each of the experiment's columns
    dataset: Name | None = None
    published: list[float | None] = []  # in the order of the experiment's metrics


class Row(Line):
    """A line that kgcap runs. Its other keys are sections, as in a run."""

    model_config = ConfigDict(extra="allow")

    against: Texts | None = None


class Sweep(Section):
    key: str = Field(pattern=r"^\w+\.\w+$")
    values: list[bool | int | float | str] = Field(min_length=1, max_length=100)
    label: str = ""


class Example(Section):
    """A clip to show. The last two keys are for the kind `probe`."""

    clip: str
    black_out: tuple[Share, Share, Share, Share] = (0.2, 0.2, 0.8, 0.8)
    replace: dict[str, str] = {}


class Experiment(Section):
    kind: Literal["scores", "datasets", "concepts", "knowledge", "captions", "probe", "weights"] = "scores"
    title: str = ""
    source: str = ""  # of the published figures
    notes: Texts = []
    dataset: Name | None = None
    paper: Changes = {}  # what the preset `paper` changes for this experiment
    changes: Changes = {}  # of every row
    level: Literal["micro", "paragraph"] = "micro"
    metrics: list[Metric] = Field(default=["bleu4", "meteor", "rouge_l", "cider"], min_length=1)
    columns: Texts = Field(default=["Method"], min_length=1)
    others: list[Line] = []  # published figures alone
    rows: dict[Name, Row] = Field(min_length=1, max_length=100)
    only: Texts | None = None
    sweep: Sweep | None = None
    examples: list[Example] = Field(default=[], max_length=10)
    count: int = Field(default=2, ge=1, le=10)  # of clips to show where `examples` names none
    skip: int = Field(default=0, ge=0, le=100)  # so that two figures show different clips

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        named = [*(self.only or []), *(name for row in self.rows.values() for name in row.against or [])]
        if absent := [name for name in named if name not in self.rows]:
            raise ValueError(f"no row is named {absent[0]}. Choose from {', '.join(self.rows)}")
        if len(set(self.metrics)) < len(self.metrics):
            raise ValueError("name each of the metrics once")
        if self.sweep and (self.kind != "scores" or any(row.published for row in self.rows.values())):
            raise ValueError("a sweep is for the kind scores, and its rows have no published figures")
        for line in [*self.others, *self.rows.values()]:
            if len(line.labels) > len(self.columns):
                raise ValueError(f"the labels {line.labels} outnumber the columns {self.columns}")
            if line.published and len(line.published) != len(self.metrics):
                raise ValueError(f"give {len(self.metrics)} published figures, or null, not {line.published}")
        return self

    @property
    def files(self) -> list[str]:
        """What it makes, in its folder."""
        tables = ["table.md", "table.csv", "table.tex"] if self.kind in ("scores", "datasets") else []
        more = ["tests.csv", "words.csv"] if self.kind == "scores" else []
        return [
            "result.json",
            *tables,
            *more,
            *(["figure.png", "figure.pdf"] if self.sweep or not tables else []),
        ]


class Report(Section):
    by_default: bool = False
    clips: int = Field(default=4000, ge=0, le=50_000)
    frames: int = Field(default=3, ge=0, le=10)


class Options(Section):
    seeds: int = Field(default=3, ge=1, le=100)
    report: Report = Report()
    corrections: dict[str, Literal["redo", "keep"]] = {}
