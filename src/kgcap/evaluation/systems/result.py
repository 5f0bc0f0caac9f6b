"""What a comparison of systems found, as records and as tables."""

from dataclasses import dataclass, field
from typing import Any

from kgcap.evaluation.experiments.tables import Table, csv_text, latex, markdown, plain
from kgcap.evaluation.scoring.display import DENSE_LABELS, format_p
from kgcap.evaluation.scoring.rare_words import EDGES
from kgcap.evaluation.scoring.resampling import ALPHA, RESAMPLES
from kgcap.store.files import FORMAT_VERSION

RARE = "rare_recall"
LABELS = DENSE_LABELS | {RARE: "Rare-word recall"}
FEW_VIDEOS = 30  # below it, the bootstrap's intervals are too narrow


@dataclass(frozen=True)
class SystemComparison:
    level: str
    metrics: list[str]  # those that the tables show and test
    systems: list[dict[str, Any]] = field(repr=False)  # each one's `name`, scores and `intervals`
    tests: list[dict[str, Any]] = field(repr=False)  # of each later system against the first, by metric
    clips: list[dict[str, Any]] = field(repr=False)  # `system`, `id`, `video`, `caption`, and its scores
    references: dict[str, list[str]] = field(repr=False)  # by the `id` of a clip
    words_counted_in: str  # the captions in which a rare word is rare
    notes: list[str] = field(repr=False)

    def __str__(self) -> str:
        return plain(self.tables())

    def markdown(self) -> str:
        return markdown(self.tables())

    def latex(self) -> str:
        return latex(self.tables())

    def csv(self) -> str:
        """A line for each system and metric."""
        tests = {(test["system"], test["metric"]): test for test in self.tests}
        records = []
        for system in self.systems:
            for metric in self.metrics:
                low, high = system["intervals"].get(metric, (None, None))
                test = tests.get((system["name"], metric), {})
                records.append(
                    {"system": system["name"], "metric": metric, "score": system.get(metric)}
                    | {"low": low, "high": high}
                    | {key: test.get(key) for key in ("against", "difference")}
                    | {f"difference_{end}": test.get(end) for end in ("low", "high")}
                    | {key: test.get(key) for key in ("p", "p_holm", "verdict")}
                    | {"signature": system["signature"]}
                )
        return csv_text(records)

    def to_dict(self) -> dict[str, Any]:
        """What `kgcap compare --json` prints."""
        keys = "systems", "tests", "level", "metrics", "words_counted_in", "notes"
        return {key: getattr(self, key) for key in keys} | {"format_version": FORMAT_VERSION}

    def tables(self) -> list[Table]:
        return [self._scores(), *([self._tests()] if self.tests else [])]

    def _scores(self) -> Table:
        lines = [
            [own["name"], *(_cell(own.get(name), *own["intervals"].get(name, ())) for name in self.metrics)]
            for own in self.systems
        ]
        printed = [f"In brackets, 95% intervals from {RESAMPLES:,} draws of the videos."]
        if len({clip["video"] for clip in self.clips}) < FEW_VIDEOS:
            printed.append(f"With under {FEW_VIDEOS} videos, the intervals are too narrow. Go by the p.")
        if RARE in self.metrics:
            printed.append(f"Rare words occur 1 to {EDGES[1]} times in {self.words_counted_in}.")
        signatures: dict[str, list[str]] = {}
        for own in self.systems:
            signatures.setdefault(own["signature"], []).append(own["name"])
        notes = [*printed, *self.notes]
        for signature, names in signatures.items():
            notes.append(f"Signature{' of {}'.format(', '.join(names)) * (len(signatures) > 1)}: {signature}")
        count, unit = len(self.references), "clip" if self.level == "micro" else "video"
        title = f"Scores at the {self.level} level, on {count:,} {unit}{'s' * (count > 1)}"
        header = ["System", *(LABELS[name] for name in self.metrics)]
        return Table(title, header, [[line] for line in lines], 1, notes=notes, printed=printed)

    def _tests(self) -> Table:
        groups: dict[str, list[list[str]]] = {}
        for test in self.tests:
            group = groups.setdefault(test["system"], [])
            group.append(
                [
                    "" if group else test["system"],
                    LABELS[test["metric"]],
                    test["verdict"],
                    _cell(test["difference"], test["low"], test["high"], sign="+"),
                    format_p(test["p"]),
                    format_p(test["p_holm"]),
                ]
            )
        note = (
            f"Paired permutation tests over videos. A system is higher or lower if p is under {ALPHA} after "
            "Holm's correction for the number of tests in this table. The intervals are not corrected."
        )
        header = ["System", "Metric", "Verdict", "Difference", "p", "p, Holm"]
        title = f"Differences from {self.systems[0]['name']}"
        return Table(title, header, list(groups.values()), 3, notes=[note])


def _cell(value: float | None, low: float | None = None, high: float | None = None, sign: str = "") -> str:
    if value is None:
        return "absent"
    return f"{value:{sign}z.2f}" + ("" if low is None else f" [{low:z.2f}, {high:z.2f}]")
