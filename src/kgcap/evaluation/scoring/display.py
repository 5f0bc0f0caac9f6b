"""Scores as text for a terminal or a log."""

from collections.abc import Mapping
from typing import Any

LABELS = {
    "bleu1": "BLEU-1",
    "bleu2": "BLEU-2",
    "bleu3": "BLEU-3",
    "bleu4": "BLEU-4",
    "meteor": "METEOR",
    "rouge_l": "ROUGE-L",
    "cider": "CIDEr-D",
    "rep4": "Rep@4",
}
DENSE_LABELS = LABELS | {
    "precision": "Event precision",
    "recall": "Event recall",
    "f1": "Event F1",
    "soda_c": "SODA_c",
    "soda_c_by_file": "SODA_c by file",
}


def format_scores(scores: Mapping[str, Any]) -> str:
    """Lay out one level's record: what was scored, a line for each metric, and the notes."""
    coverage = scores["coverage"]
    split = f", split {scores['split']}" if scores["split"] else ""
    unit = "clips" if scores["level"] == "micro" else "videos"
    lines = [f"{scores['level'].capitalize()} level{split}: "]
    lines[0] += f"{coverage['scored']} of {coverage['total']} {unit} have a prediction"
    labels = {key: label for key, label in DENSE_LABELS.items() if key in scores}
    width, thresholds = 1 + max(map(len, labels.values())), scores.get("tiou", {})
    if thresholds:
        lines.append(f"  {'At tIoU':<{width}}" + "".join(f"{name:>8}" for name in ["all", *thresholds]))
    for key, label in labels.items():
        values = [own[key] for own in (scores, *thresholds.values()) if key in own]
        cells = ("absent" if value is None else f"{value:.2f}" for value in values)
        lines.append(f"  {label:<{width}}" + "".join(f"{cell:>8}" for cell in cells))
    if "distinct" in scores:
        rare = scores["words"]["1-20"]["recall"]
        recall = "" if rare is None else f"; recall of words seen 1 to 20 times in training: {rare:.1f}%"
        lines.append(f"Distinct captions: {scores['distinct']:.1f}%{recall}")
    if concepts := scores.get("concepts"):
        lines.append(
            "Precision of the top {top} concepts: {precision:.1f}; "
            "of the {top} most frequent in training: {frequent:.1f}".format_map(concepts)
        )
    lines.append(f"Signature: {scores['signature']}")
    return "\n".join([*lines, *(f"Note: {note}" for note in scores["notes"])])


def format_p(value: float | None) -> str:
    return "" if value is None else "<0.001" if value < 0.001 else f"{value:.3f}"
