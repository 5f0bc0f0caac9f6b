"""The schema of an experiment. It holds values only."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from kgcap.config.sections import Name, Section, Share

Metric = Literal["bleu1", "bleu2", "bleu3", "bleu4", "meteor", "rouge_l", "cider", "rep4"]
Texts = Annotated[list[str], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]
Changes = dict[str, Any]
UNTRAINED = ("datasets", "concepts")  # kinds that read concept labels and need no model


class Line(Section):
    labels: Texts = []
    """One label for each of `columns`. By default, the row's name."""
    dataset: Name | None = None
    """The row's dataset, if not the experiment's."""
    published: list[float | None] = []
    """A published figure, or `null`, for each of `metrics`."""


class Row(Line):
    """A line that kgcap runs. Its other keys are sections, as in a run."""

    model_config = ConfigDict(extra="allow")

    against: Texts | None = None
    """The rows to test this one against. By default, the first on its dataset."""
    predictions: str | None = Field(default=None, min_length=1)
    """A file of another system's captions, which is scored in place of a run."""


class Sweep(Section):
    key: str = Field(pattern=r"^\w+\.\w+$")
    """A setting to vary. Every row runs at every value, and a figure is drawn."""
    values: list[bool | int | float | str] = Field(min_length=1, max_length=100)
    """The values of that setting."""
    label: str = ""
    """The label of the figure's axis."""


class Example(Section):
    """A clip to show. The last two keys are for the kind `probe`."""

    clip: str
    """The id of a clip to show."""
    black_out: tuple[Share, Share, Share, Share] = (0.2, 0.2, 0.8, 0.8)
    """For `probe`, the part of the frame to hide: left, top, right, bottom."""
    replace: dict[str, str] = {}
    """For `probe`, concepts to swap, such as `{dog: cat}`. By default, the commonest concept that the clip
    lacks replaces its first."""


class Experiment(Section):
    kind: Literal["scores", "datasets", "concepts", "knowledge", "captions", "probe", "weights"] = "scores"
    """What to make. The supplied experiments have an example of each."""
    title: str = ""
    """The heading of the table or figure."""
    source: str = ""
    """Where the published figures come from. The target `paper` makes every experiment that has one."""
    notes: Texts = []
    """Text to print with it."""
    dataset: Name | None = None
    """A name under `datasets`. By default, the file's own `dataset`."""
    paper: Changes = {}
    """Settings that apply only under `preset: paper`. The configuration overrides them."""
    changes: Changes = {}
    """Settings for every row."""
    level: Literal["micro", "paragraph"] = "micro"
    """Score clips or whole videos. `paragraph` leaves out videos without a prediction."""
    metrics: list[Metric] = Field(default=["bleu4", "meteor", "rouge_l", "cider"], min_length=1)
    """The metrics to show, from `bleu1` to `bleu4`, `meteor`, `rouge_l`, `cider` and `rep4`."""
    columns: Texts = Field(default=["Method"], min_length=1)
    """The headings of the labels."""
    others: list[Line] = []
    """Other methods to list, each with `labels`, `published` and optionally `dataset`."""
    rows: dict[Name, Row] = Field(min_length=1, max_length=100)
    """Up to 100 named rows, each with its own settings, like a run."""
    only: Texts | None = None
    """Run these rows and no others."""
    folds: int | None = Field(default=None, ge=2, le=20)
    """Cross-validate by source video: train each row this many times, so that every clip is tested once."""
    seeds: int | None = Field(default=None, ge=1, le=100)
    """Trainings for each row and fold, in place of the file's `seeds`."""
    sweep: Sweep | None = None
    examples: list[Example] = Field(default=[], max_length=10)
    count: int = Field(default=2, ge=1, le=10)
    """Clips to show from each dataset if `examples` is empty. A hash of the ids picks them."""
    skip: int = Field(default=0, ge=0, le=100)
    """Clips to pass over first, so that two figures show different ones."""

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        named = [*(self.only or []), *(name for row in self.rows.values() for name in row.against or [])]
        if absent := [name for name in named if name not in self.rows]:
            raise ValueError(f"no row is named {absent[0]}. Choose from {', '.join(self.rows)}")
        if len(set(self.metrics)) < len(self.metrics):
            raise ValueError("name each of the metrics once")
        if self.sweep and (self.kind != "scores" or any(row.published for row in self.rows.values())):
            raise ValueError("a sweep is for the kind scores, and its rows have no published figures")
        if self.folds and (self.kind != "scores" or any(row.predictions for row in self.rows.values())):
            raise ValueError("folds are for the kind scores, and for rows that kgcap runs itself")
        for name, row in self.rows.items():
            if row.predictions and (self.kind != "scores" or row.model_extra):
                raise ValueError(f"{name} has predictions, so it needs the kind scores and takes no settings")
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
    """Make the report when no target is named, and after an experiment of your own."""
    clips: int = Field(default=4000, ge=0, le=50_000)
    """The most clips of each dataset in the gallery."""
    frames: int = Field(default=3, ge=0, le=10)
    """Frames shown for each clip."""


class Options(Section):
    seeds: int = Field(default=3, ge=1, le=100)
    """Trainings for each row of a table, from `training.seed` upwards."""
    report: Report = Report()
    corrections: dict[str, Literal["redo", "keep"]] = {}
    """`redo` or `keep` for each correction that a new release asks about."""
