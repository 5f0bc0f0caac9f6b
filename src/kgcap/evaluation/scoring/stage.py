"""The workflow's score stage."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from kgcap.evaluation.scoring.concepts import concept_precision
from kgcap.evaluation.scoring.display import format_scores
from kgcap.evaluation.scoring.levels import micro_items, paragraph_items
from kgcap.evaluation.scoring.matching import covered, match_predictions
from kgcap.evaluation.scoring.predictions import read_predictions
from kgcap.evaluation.scoring.rare_words import training_counts, word_record, word_sums
from kgcap.evaluation.scoring.references import read_references
from kgcap.evaluation.scoring.scores import score_levels
from kgcap.store.clips import checkpoint_split
from kgcap.store.files import read_json, write_json
from kgcap.store.sums import write_sums

ADDED_OBJECTS = {
    "spoken": "the nouns spoken in the clip",
    "concepts": "the concepts that CAT's parser predicts",
}

log = logging.getLogger(__name__)


def score_run(
    predictions: Path,
    clips: Path,
    split: str,
    reports: Sequence[Path],
    output: Path,
    regions: str | None = None,
    keep: str = "best",
    statistics: Sequence[Path] = (),
    min_count: int = 1,
    trained: Mapping[str, Any] | None = None,
) -> None:
    """Score a run against one split: the micro level at the top, the other under "paragraph".

    `regions` is the run's back end for them, and `statistics` those of its concept labels, if it has any.
    `trained` is the model's description. Each video's part of the scores goes to `videos.h5` beside `output`.
    """
    predicted, references = read_predictions(predictions), read_references(clips, "paragraph")
    by_clip = match_predictions(predictions, predicted, references[:1], "micro", split)
    by_video = match_predictions(predictions, predicted, references, "paragraph", split)
    levels = {"micro": micro_items(by_clip), "paragraph": paragraph_items(by_video)}
    if levels["paragraph"].missing:  # which MART's way counts as empty text
        levels["paragraph_covered"] = paragraph_items(covered([replace(by_video, notes=[])])[0])
    scored = dict(zip(levels, score_levels(list(levels.values())), strict=True))
    scores = {level: own.record for level, own in scored.items()}
    captions = {match.clip.id: match.caption for match in by_clip.matches if match.clip}
    skipped = [read_json(report, "skipped") for report in reports]
    words = word_sums(references[0].clips, captions, training_counts(references[0].clips, skipped, min_count))
    scores["micro"]["words"] = word_record(words)
    scores["micro"]["distinct"] = 100 * len(set(captions.values())) / len(captions)
    sums = {level: own.sums for level, own in scored.items()} | {"words": words}
    write_sums(output.with_name("videos.h5"), {"split": split, "min_count": min_count}, sums)

    videos = {
        report["stage"]: {"read": report["read"], "skipped": len(report["videos"])} for report in skipped
    }
    notes = [
        f"The {stage} stage has nothing for {counts['skipped']} of all {sum(counts.values())} videos."
        for stage, counts in videos.items()
        if counts["skipped"]
    ]
    notes += [
        f"Most clips have no speech: {report['clips_with_speech']} of {report['clips_read']} have some."
        for report in skipped
        if 2 * report.get("clips_with_speech", 0) < report.get("clips_read", 0)
    ]
    notes += (trained or {}).get("notes", [])
    if (
        keep == "best"
        and (not trained or trained["history"])
        and split == checkpoint_split(references[0].clips)
    ):
        notes.append(
            f"The checkpoint was chosen on {split}, the split that is scored, which flatters the scores."
        )
    if objects := ADDED_OBJECTS.get(regions or ""):
        notes.append(f"Objects are {objects}, which is kgcap's addition and not the paper's method.")
    if statistics and (precision := concept_precision(predictions, statistics[0])):
        scores["micro"]["concepts"] = precision
    for record in scores.values():
        record["notes"] = notes + record["notes"]
        log.info("%s", format_scores(record))
    micro = scores.pop("micro")
    write_json(output, "scores", {"split": split}, {**micro, **scores, "videos": videos})
    if micro["meteor"] is None:
        log.info("once Java works, the next run adds METEOR")
