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


def format_scores(scores: Mapping[str, Any]) -> str:
    """Lay out one level's record: what was scored, a line for each metric, and the notes."""
    coverage = scores["coverage"]
    split = f", split {scores['split']}" if scores["split"] else ""
    unit = "clips" if scores["level"] == "micro" else "videos"
    lines = [f"{scores['level'].capitalize()} level{split}: "]
    lines[0] += f"{coverage['scored']} of {coverage['total']} {unit} have a prediction"
    for key, label in LABELS.items():
        value = "absent" if scores[key] is None else f"{scores[key]:.2f}"
        lines.append(f"  {label:<8}{value:>8}")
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
