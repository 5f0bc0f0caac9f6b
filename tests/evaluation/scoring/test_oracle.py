"""Whole scores against pycocoevalcap and published figures. Each METEOR jar is started once."""

import csv
import json
import os
import random
import re
from functools import cache
from itertools import islice
from pathlib import Path

import pytest
from marks import long
from pycocoevalcap.meteor.meteor import Meteor

from kgcap.evaluation.scoring.levels import LEVELS
from kgcap.evaluation.scoring.matching import match_predictions
from kgcap.evaluation.scoring.predictions import Prediction
from kgcap.evaluation.scoring.references import ReferenceSet, read_references
from kgcap.evaluation.scoring.scores import score_levels
from kgcap.metrics import repetition
from kgcap.metrics.ptb import tokenize_all
from kgcap.store.clips import Clip

CAPTION_FILES = [
    "msrvtt/annotations/train_val_annotation.zip",
    "msrvtt/annotations/test_videodatainfo.json.zip",
    "msvd/sents_train_lc_nopunc.txt",
    "msvd/sents_val_lc_nopunc.txt",
    "msvd/sents_test_lc_nopunc.txt",
    "msvd/corpus-val.csv",
    "youcook2/youcookii_annotations_trainval.json",
    "youcook2/yc2_val_anet_format_para.json",
    "activitynet/train.json",
    *(f"activitynet/anet_entities_{split}_{number}.json" for split in ("val", "test") for number in (1, 2)),
]
# One file of each format is scored in the usual tests.
USUAL_FILES = [CAPTION_FILES[place] for place in (1, 3, 5, 6, 7, 9)]
SAMPLED_VIDEOS = None if os.environ.get("KGCAP_WHOLE_SETS") else 30


@cache
def read_once(path):
    (references,) = read_references(path, "micro")
    return references


@pytest.fixture(scope="module")
def oracle_meteor(java):
    return Meteor()


@pytest.fixture
def largest_difference(shared_jar, oracle_tokenize, oracle_metrics, oracle_meteor):
    """Score one caption for each clip at both levels, by kgcap and by pycocoevalcap."""

    def oracle(candidates, references):
        pair = dict(enumerate(references)), {item: [text] for item, text in enumerate(candidates)}
        return oracle_metrics(candidates, references) | {
            "meteor": 100 * oracle_meteor.compute_score(*pair)[0]
        }

    def paragraph(sentences):
        return " ".join(re.sub("[^a-zA-Z]", " ", " ".join(sentences)).lower().split())

    def compare(clips, captions):
        predictions = [Prediction(captions[clip.id], clip.id) for clip in clips]
        sets = [ReferenceSet(Path("references"), clips)]
        levels = [
            build(match_predictions(Path("run"), predictions, sets, name)) for name, build in LEVELS.items()
        ]
        ours = [scored.record for scored in score_levels(levels)]

        tokenized = iter(oracle_tokenize([caption for clip in clips for caption in clip.captions]))
        references = [list(islice(tokenized, len(clip.captions))) for clip in clips]
        micro = oracle(oracle_tokenize([captions[clip.id] for clip in clips]), references)
        videos = {}
        for clip in sorted(clips, key=lambda clip: clip.start or 0):
            videos.setdefault(clip.video, []).append(clip)
        whole = oracle(
            [paragraph(captions[clip.id] for clip in own) for own in videos.values()],
            [
                [paragraph(texts) for texts in zip(*(clip.captions for clip in own), strict=True)]
                for own in videos.values()
            ],
        )
        pairs = zip(ours, (micro, whole), strict=True)
        return max(abs(mine[key] - value) for mine, theirs in pairs for key, value in theirs.items())

    return compare


def test_written_captions(largest_difference):
    rows = [
        ("soup", 9, "Pour 1 1/2 cups of stock.", "She adds 1 1/2 cups of broth.", "Stock is poured in."),
        ("soup", 0, "A cook chops an onion", "The chef's slicing onions (finely).", "Onions get chopped!"),
        ("park", 0, "Two dogs can't catch the ball", "Dogs cannot fetch a ball.", "Two puppies\rrun"),
        ("park", 5, "", "A child laughs at plan B.", "The kid is laughing"),
        ("shop", 0, "a jalape\xf1o ||| on sale", "Jalape\xf1os are sold for $2", "..."),
    ]
    clips = [Clip(f"{video}#{at}", video, at, at + 4, "test", tuple(texts)) for video, at, _, *texts in rows]
    assert largest_difference(clips, {clip.id: row[2] for clip, row in zip(clips, rows, strict=True)}) < 1e-6


def test_separators_in_tokens_do_not_reach_the_jar(jar):
    clean = jar.statistics([["a", "man", "runs"], ["dog"]], [[["a", "man", "walks"]], [["a", "dog"]]])
    odd = jar.statistics(
        [["a|||", "man\rruns"], ["dog\n"]], [[["a", "|||", "man", "walks"]], [["a\u2028dog"]]]
    )
    assert odd == clean
    assert 0 < jar.aggregate(odd) < 100


@pytest.mark.parametrize(
    "files", [USUAL_FILES, pytest.param(CAPTION_FILES, marks=long)], ids=["usual", "all"]
)
def test_tokens_of_every_real_caption_and_transcript(real_data, oracle_tokenize, files):
    sets = [read_once(real_data / name) for name in files]
    texts = [caption for references in sets for clip in references.clips for caption in clip.captions]
    with (real_data / "youcook2/transcripts-timed.csv").open(encoding="utf-8", newline="") as file:
        texts += [row["text"] for row in csv.DictReader(file)]
    triples = zip(texts, tokenize_all(texts), oracle_tokenize(texts), strict=True)
    assert [(text, ours, theirs) for text, ours, theirs in triples if " ".join(ours) != theirs] == []


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=() if name in USUAL_FILES or not SAMPLED_VIDEOS else long)
        for name in CAPTION_FILES
    ],
)
def test_real_caption_sets(real_data, largest_difference, name):
    """A clip's prediction is its first caption if it has more, and otherwise the previous clip's."""
    clips = read_once(real_data / name).clips
    if SAMPLED_VIDEOS:
        videos = set(random.Random(0).sample(sorted({clip.video for clip in clips}), SAMPLED_VIDEOS))
        clips = [clip for clip in clips if clip.video in videos]
    captions = {
        clip.id: (clip if clip.captions[1:] else clips[place - 1]).captions[0]
        for place, clip in enumerate(clips)
    }
    rest = [Clip(**vars(clip) | {"captions": clip.captions[1:] or clip.captions}) for clip in clips]
    difference = largest_difference(rest, captions)
    print(f"{name}: {len(clips)} clips, largest difference {difference:.1e}")
    assert difference < 1e-6


def test_scn_scores_as_published(real_data, scores_of):
    scores = scores_of(real_data / "msvd/scn-test-predictions.json", real_data / CAPTION_FILES[4])
    assert [round(scores[key], 1) for key in ("bleu4", "rouge_l", "cider")] == [51.1, 70.6, 77.7]
    assert scores["coverage"] == {"scored": 670, "total": 670, "missing": []}


def test_scn_meteor_as_published(real_data, shared_jar, command):
    printed = command(real_data / "msvd/scn-test-predictions.json", real_data / CAPTION_FILES[4], "--json")
    assert round(json.loads(printed)["meteor"], 1) == 33.5


@pytest.mark.parametrize(("name", "expected"), [("val_1", 0.909), ("val_2", 0.699), ("test_1", 0.978)])
def test_repetition_of_activitynet_references(real_data, scores_of, write, name, expected):
    path = real_data / f"activitynet/anet_entities_{name}.json"
    results = {
        video: [
            {"sentence": sentence, "timestamp": span}
            for sentence, span in zip(entry["sentences"], entry["timestamps"], strict=True)
        ]
        for video, entry in json.loads(path.read_bytes()).items()
    }
    scores = scores_of(write("results.json", {"results": results}), path)
    assert round(scores["rep4"], 3) == expected
    assert scores["rouge_l"] == pytest.approx(100)  # each timestamp found its own clip


@pytest.mark.parametrize(("subset", "expected"), [("validation", 1.272), ("training", 1.108)])
def test_repetition_of_youcook2_references(real_data, subset, expected):
    videos = json.loads((real_data / CAPTION_FILES[6]).read_bytes())["database"].values()
    sentences = [[step["sentence"] for step in v["annotations"]] for v in videos if v["subset"] == subset]
    assert round(repetition.aggregate(repetition.statistics(sentences)), 3) == expected


def test_youcook2_clips_join_into_marts_paragraphs(real_data, scores_of, write):
    clips = read_once(real_data / CAPTION_FILES[6]).clips
    predictions = write("own.json", {clip.id: clip.captions[0] for clip in clips if clip.split == "val"})
    scores = scores_of(predictions, real_data / CAPTION_FILES[7], "--level", "paragraph")
    assert (scores["rouge_l"], scores["coverage"]["scored"]) == (pytest.approx(100), 457)
