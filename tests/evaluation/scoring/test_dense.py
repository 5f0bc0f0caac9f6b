"""The dense level against its definitions, spelt out on pycocoevalcap's metrics."""

from itertools import combinations
from statistics import fmean

import numpy as np
import pytest

import kgcap
from kgcap.errors import KgcapError
from kgcap.metrics import events

WORDS = ["a", "man", "men", "guy", "is", "runs", "running", "cuts", "slices", "bread"]
STORY = {(0, 10): "a man cuts some bread", (10, 20): "then he runs away quickly"}


def annotations(**videos):
    return {name: {"timestamps": [*own], "sentences": [*own.values()]} for name, own in videos.items()}


def results(**videos):
    listed = {
        name: [{"timestamp": span, "sentence": text} for span, text in own.items()]
        for name, own in videos.items()
    }
    return {"results": listed}


def dense(predictions, references, **options):
    return kgcap.score(predictions, references, level="dense", **{"meteor": False} | options)


def tiou(first, second):
    """Of spans of whole seconds."""
    return len({*range(*first)} & {*range(*second)}) / (len({*range(*first), *range(*second)}) + 1e-8)


def best_in_order(gains):
    rows, columns = (range(size) for size in np.shape(gains))
    return max(
        sum(gains[row][column] for row, column in zip(some, others, strict=True))
        for count in range(min(np.shape(gains)) + 1)
        for some in combinations(rows, count)
        for others in combinations(columns, count)
    )


@pytest.fixture
def made():
    """Predictions and two files of references. The last video has no prediction."""
    random = np.random.default_rng(0)

    def story():
        spans = [(int(random.integers(5)), int(random.integers(6, 12))) for _ in range(random.integers(1, 5))]
        return {span: " ".join(random.choice(WORDS, random.integers(1, 9))) for span in spans}

    return [{video: story() for video in videos} for videos in ("abcde", "abcdef", "bcdef")]


def test_the_challenges_scores(made, shared_jar, jar, oracle_metrics):
    predicted, *files = made
    scores = dense(results(**predicted), [annotations(**file) for file in files], meteor=True)
    for threshold in events.THRESHOLDS:
        videos = []
        for video, story in predicted.items():
            annotated = [file[video] for file in files if video in file]
            pairs = [
                (text, other)
                for span, text in story.items()
                for other in [own[at] for own in annotated for at in own if tiou(span, at) >= threshold]
                or ["nonsense"]
            ]
            own = oracle_metrics([text for text, _ in pairs], [[other] for _, other in pairs])
            rows = jar.statistics(
                [text.split() for text, _ in pairs], [[other.split()] for _, other in pairs]
            )
            found = [
                np.array([[tiou(span, at) > threshold for at in file] for span in story])
                for file in annotated
            ]
            own["meteor"] = jar.aggregate(rows)
            own["precision"], own["recall"] = (
                100 * max(hit.any(axis).mean() for hit in found) for axis in (1, 0)
            )
            videos.append(own)
        expected = {name: sum(own[name] for own in videos) / 6 for name in videos[0]}
        assert scores["tiou"][str(threshold)] == pytest.approx(expected)
    for name in expected:
        assert scores[name] == pytest.approx(fmean(own[name] for own in scores["tiou"].values()))
    assert scores["f1"] == pytest.approx(2 / (1 / scores["precision"] + 1 / scores["recall"]))


def test_soda(made, shared_jar, jar):
    predicted, *files = made

    def soda(*files):
        values = []
        for video in predicted.keys() & {video for file in files for video in file}:
            annotated = [event for file in files for event in file.get(video, {}).items()]
            ours, theirs = (
                sorted(own, key=lambda event: event[0][0]) for own in (predicted[video].items(), annotated)
            )
            gains = [
                [
                    tiou(span, at) * jar.aggregate(jar.statistics([other.split()], [[text.split()]]))
                    for at, other in theirs
                ]
                for span, text in ours
            ]
            precision, recall = (best_in_order(gains) / len(own) for own in (ours, theirs))
            values.append(precision and 2 * precision * recall / (precision + recall))
        return fmean(values)

    scores = dense(results(**predicted), [annotations(**file) for file in files], meteor=True)
    assert (scores["soda_c"], scores["soda_c_by_file"]) == pytest.approx(
        (soda(*files), fmean(map(soda, files)))
    )


def test_soda_counts_a_video_listed_as_empty_and_leaves_out_one_that_is_absent(shared_jar):
    references = annotations(a=STORY, b=STORY)
    absent, empty = (
        dense(own, references, meteor=True) for own in (results(a=STORY), results(a=STORY, b={}))
    )
    assert [absent["soda_c"], empty["soda_c"], absent["meteor"], empty["meteor"]] == pytest.approx(
        [100, 50, 50, 50]
    )
    assert dense(results(a=STORY), references, covered=True)["rouge_l"] == pytest.approx(100)


def test_saying_everything_twice_costs_soda_and_not_the_challenges_score(shared_jar):
    twice = {"results": {"a": results(a=STORY)["results"]["a"] * 2}}
    scores = dense(twice, annotations(a=STORY), meteor=True)
    assert (scores["meteor"], scores["soda_c"]) == pytest.approx((100, 200 / 3))


def test_an_overlap_of_exactly_a_threshold_falls_short():
    scores = dense(results(a={(0, 5): STORY[0, 10]}), annotations(a=STORY))
    assert [own["rouge_l"] for own in scores["tiou"].values()] == pytest.approx([100, 0, 0, 0])
    assert (scores["soda_c"], scores["notes"][-1]) == (None, "SODA is absent because it needs METEOR.")


def test_only_the_first_thousand_sentences_count():
    scores = dense(results(a={(30, 40 + n): "no" for n in range(1000)} | STORY), annotations(a=STORY))
    assert (scores["recall"], "first 1,000 sentences" in scores["notes"][0]) == (0, True)


def test_a_clips_id_stands_for_its_times_and_other_scripts_keep_their_letters():
    scores = dense({"a#0": "一个人切面包"}, annotations(a={(0, 9): "一个人切蛋糕", (9, 20): "他跑了"}))
    assert (scores["precision"], scores["recall"], scores["bleu1"]) == pytest.approx((100, 50, 400 / 6))


def test_latin_text_loses_what_is_not_ascii_whatever_the_other_captions_are():
    references = annotations(a={(0, 9): "at the caf"}, b={(0, 9): "кошка спит"})
    scores = dense(results(a={(0, 9): "at the café"}, b={(0, 9): "кошка спит"}), references)
    assert scores["rouge_l"] == pytest.approx(100)


@pytest.mark.parametrize(
    ("predictions", "references", "message"),
    [
        ({"a": "words"}, annotations(a=STORY), "a sentence of 'a' has no start and end"),
        (results(a={(0, None): "words"}), annotations(a=STORY), "a sentence of 'a' has no start and end"),
        (results(a=STORY), {"a": ["words"]}, "references gives no start and end for 'a'"),
    ],
)
def test_times_are_needed(predictions, references, message):
    with pytest.raises(KgcapError, match=message):
        dense(predictions, references)


def test_systems_are_compared_and_printed(shared_jar, command, write):
    references = annotations(**dict.fromkeys("abcdefgh", STORY))
    late = {(start + 4, end + 4): text for (start, end), text in STORY.items()}
    systems = {
        "late": results(**dict.fromkeys(references, late)),
        "right": results(**dict.fromkeys(references, STORY)),
    }
    comparison = kgcap.compare(systems, references, level="dense")
    tests = {test["metric"]: test for test in comparison.tests}
    assert list(tests) == ["bleu4", "meteor", "cider", "soda_c", "f1"]
    assert (tests["soda_c"]["difference"], tests["soda_c"]["p"]) == pytest.approx((100 - 600 / 14, 2 / 2**8))
    assert (tests["f1"]["difference"], comparison.clips[0]["recall"]) == pytest.approx((75, 25))
    printed = command(write("p.json", systems["late"]), write("r.json", references), "--level", "dense")
    assert "Event recall 25.00 100.00 0.00 0.00 0.00" in " ".join(printed.split())
