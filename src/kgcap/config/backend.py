"""The record of a back end, and of the files that it needs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from kgcap.config import checkpoints
from kgcap.config.pins import PINS


class Download(NamedTuple):
    """A line of `kgcap check`."""

    what: str
    host: str
    size: int | None = None  # in bytes

    @classmethod
    def at(cls, what: str, url: str, size: int | None = None) -> "Download":
        return cls(what, urlsplit(url).netloc, size)

    @staticmethod
    def in_words(size: int) -> str:
        unit, name = (
            (10**9, "GB") if size >= 999_500_000 else (10**6, "MB") if size >= 999_500 else (1000, "kB")
        )
        return f"{size / unit:.3g} {name}"

    def __str__(self) -> str:
        size = "size not known" if self.size is None else self.in_words(self.size)
        return f"{self.what}, from {self.host}: {size}"


@dataclass(frozen=True)
class File:
    """With a `url` the workflow downloads it, and a `bundled` one comes with kgcap. Users bring the rest."""

    what: str
    where: str = ""
    url: str = ""
    checksum: str = ""  # algorithm:digits, which may be only the first digits
    bundled: str = ""  # under resources/
    size: int | None = None  # in bytes, where it is known

    def describe(self) -> str:
        return (
            f"{self.what}. Get it from {self.where or self.url}"
            if self.where or self.url
            else f"{self.what}."
        )


class Extra(NamedTuple):
    """One of kgcap's extras, with the package that it installs and that package's module."""

    name: str
    package: str
    module: str


class Cost(NamedTuple):
    """What a job first asks of a cluster: enough for the papers' datasets, at 16 shards."""

    mem_mb: int
    minutes: int
    device: Literal["core", "cpu", "gpu"] = "gpu"  # one core, several, or several and a GPU if there is one


@dataclass(frozen=True)
class Backend:
    module: str
    model: str = ""  # the default, which is fetched from the hub unless `weights` is given
    files: Mapping[str, File] = field(default_factory=dict)  # the paths that it needs, by key
    options: tuple[str, ...] = ()  # the other keys that it reads, beyond those that all of its kind read
    folders: tuple[str, ...] = ()  # the keys that name a folder, not a file
    data: str = ""  # a second name to fetch. `weights` then replaces this, and not the model
    extra: Extra | None = None
    rule: str = "extract"  # the group of rules that runs it
    checkpoint: Callable[[str], checkpoints.Checkpoint | None] | None = None  # a model's files on the hub
    cost: Cost | None = None  # where its stage's, in `kgcap.workflow.cluster.sizing`, does not fit
    licence: str = ""  # of the default weights; empty if there are none, or it is not known

    @property
    def revision(self) -> str:
        """The default model's commit. Pins go by repository, since any back end may be given that model."""
        checkpoint = self.checkpoint(self.model) if self.checkpoint and self.model else None
        pin = PINS.get(checkpoint.repository) if checkpoint else None
        return pin.commit if pin else ""
