import json
import subprocess
import sys

import pytest

from kgcap.errors import KgcapError
from kgcap.store.clips import Clip, write_clips

STEPS = {
    "soup": ("validation", [([30, 40], "stir the soup very well"), ([0, 10], "chop two red onions")]),
    "cake": ("validation", [([5, 9], "whisk eggs with some sugar")]),
    "rice": ("training", [([1, 2], "rinse rice in cold water")]),
}
PERFECT = {f"{video}#{n}": text for video in ("soup", "cake") for n, (_, text) in enumerate(STEPS[video][1])}
RESULTS = {
    video: [{"sentence": text, "timestamp": span} for span, text in STEPS[video][1][::-1]]
    for video in ("soup", "cake")
}
SHAPES = {
    "mapping": PERFECT,
    "lists": {name: [text] for name, text in PERFECT.items()},
    "coco-caption": {name: [{"caption": text}] for name, text in PERFECT.items()},
    "extensions": {name.replace("#", ".MP4#"): text for name, text in PERFECT.items()},
    "coco": [{"image_id": name, "caption": text} for name, text in PERFECT.items()],
    "activitynet": {"version": "1.0", "results": RESULTS, "external_data": {}},
}


@pytest.fixture
def references(write):
    database = {
        video: {"subset": subset, "annotations": [{"segment": s, "sentence": text} for s, text in steps]}
        for video, (subset, steps) in STEPS.items()
    }
    return write("references.json", {"database": database})


def activitynet(**videos):
    return {
        video: {"duration": 20, "timestamps": list(spans), "sentences": list(spans.values())}
        for video, spans in videos.items()
    }


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("level", "total"), [("micro", 3), ("paragraph", 2)])
def test_each_shape_at_each_level(scores_of, write, references, shape, level, total):
    scores = scores_of(write("p.json", SHAPES[shape]), references, "--level", level)
    assert [scores[key] for key in ("bleu4", "rouge_l", "cider", "rep4")] == pytest.approx(
        [100, 100, 1000, 0]
    )
    assert (scores["level"], scores["split"]) == (level, "val")
    assert scores["coverage"] == {"scored": total, "total": total, "missing": []}


def test_missing_clips_are_left_out_and_missing_videos_are_empty(scores_of, write, references):
    predictions = write("p.json", {name: PERFECT[name] for name in ("soup#0", "soup#1")})
    micro, paragraph = (
        scores_of(predictions, references, "--level", name) for name in ("micro", "paragraph")
    )
    assert (micro["rouge_l"], paragraph["rouge_l"]) == pytest.approx((100, 50))
    assert micro["coverage"] == {"scored": 2, "total": 3, "missing": ["cake#0"]}
    assert paragraph["coverage"] == {"scored": 1, "total": 2, "missing": ["cake"]}
    assert "empty text" in paragraph["notes"][0]


@pytest.mark.parametrize("level", ["micro", "paragraph"])
@pytest.mark.parametrize("name", ["stew#0", "soup#7"])
def test_unknown_ids_are_an_error_or_a_note(scores_of, write, references, level, name):
    arguments = write("p.json", PERFECT | {name: "boil"}), references, "--level", level
    with pytest.raises(KgcapError, match=f"p.json: 1 of 4 .*{name}.*--ignore-unknown"):
        scores_of(*arguments)
    assert name in scores_of(*arguments, "--ignore-unknown")["notes"][0]


def test_nothing_known_is_an_error_even_when_ignoring(scores_of, write, references):
    with pytest.raises(KgcapError, match="ids such as 'soup#0'"):
        scores_of(write("p.json", {"x": "boil"}), references, "--ignore-unknown")


def test_split_limits_the_scoring_and_says_so(scores_of, write, references):
    predictions = write("p.json", PERFECT | {"rice#0": "boil"})
    assert scores_of(predictions, references)["split"] == "train, val"
    scores = scores_of(predictions, references, "--split", "val")
    assert scores["rouge_l"] == pytest.approx(100)
    assert "rice#0" in scores["notes"][0]
    with pytest.raises(KgcapError, match=r"split test.*train, val"):
        scores_of(predictions, references, "--split", "test")


def test_spans_of_a_models_own_choosing_need_the_paragraph_level(scores_of, write, references):
    results = RESULTS | {"cake": [{"sentence": PERFECT["cake#0"], "timestamp": [3, 12]}]}
    predictions = write("p.json", {"results": results})
    with pytest.raises(KgcapError, match=r"cake at 3\.0-12\.0 s.*--level paragraph or --level dense"):
        scores_of(predictions, references)
    assert scores_of(predictions, references, "--level", "paragraph")["rouge_l"] == pytest.approx(100)


def test_two_sentences_for_one_span_are_not_merged(scores_of, write, references):
    with pytest.raises(KgcapError, match="1 of 2 predictions"):
        scores_of(write("p.json", {"results": {"cake": RESULTS["cake"] * 2}}), references)


def test_each_file_is_one_reference_set_of_paragraphs(scores_of, write):
    first = write("1.json", activitynet(v_a={(0, 5): "A man sits."}, v_b={(0, 5): "A dog barks."}))
    second = write("2.json", activitynet(v_a={(8, 9): " He waves.", (0, 7): "Someone's here."}))
    predictions = write("p.json", {"v_a": "someone s here, he waves 2", "v_b": "a dog barks"})
    assert scores_of(predictions, first, second, "--level", "paragraph")["rouge_l"] == pytest.approx(100)
    assert scores_of(predictions, first, "--level", "paragraph")["rouge_l"] < 70
    with pytest.raises(KgcapError, match="different spans to the clip v_a#0"):
        scores_of(predictions, first, second)


def test_files_pool_captions_and_an_untouched_file_is_no_part_of_coverage(scores_of, write):
    files = [
        write(f"{n}.json", {"annotations": [{"image_id": name, "caption": text}]})
        for n, (name, text) in enumerate([(7, "a man sits"), (7, "someone rests"), (8, "a dog")])
    ]
    scores = scores_of(write("p.json", [{"image_id": 7, "caption": "Someone rests."}]), *files)
    assert (scores["rouge_l"], scores["coverage"]["total"], scores["cider"]) == (pytest.approx(100), 1, 0)
    assert "CIDEr is 0 for a single item" in scores["notes"][0]


def test_kth_captions_make_the_kth_paragraph(scores_of, write, tmp_path):
    clips = [Clip("late", "v", 5, 9, "test", ("c", "d")), Clip("early", "v", 0, 5, "test", ("a", "b"))]
    write_clips(tmp_path / "clips.parquet", {}, clips)
    for early, late, expected in [("b", "d", 100), ("a", "c", 100), ("a", "d", 50)]:
        predictions = write("p.json", {"late": late, "early": early})
        scores = scores_of(predictions, tmp_path / "clips.parquet", "--level", "paragraph")
        assert scores["rouge_l"] == pytest.approx(expected)


def test_numbered_clips_join_against_whole_paragraphs(scores_of, write):
    references = write("paragraphs.json", {"soup": "first second tenth"})
    predictions = write("p.json", {"soup#10": "tenth", "soup#2": "second", "soup#0": "first"})
    assert scores_of(predictions, references, "--level", "paragraph")["rouge_l"] == pytest.approx(100)


@pytest.mark.parametrize("caption", ["mix it all up", "mix\xa0it all up"])
def test_repetition_pools_a_videos_clips(scores_of, write, references, caption):
    predictions = write("p.json", dict.fromkeys(PERFECT, caption))
    assert scores_of(predictions, references)["rep4"] == 25


def test_wordless_predictions_are_scored_and_noted(scores_of, write, references):
    scores = scores_of(write("p.json", PERFECT | {"cake#0": "..."}), references)
    assert scores["rouge_l"] == pytest.approx(200 / 3)
    assert "no words" in scores["notes"][0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ([], "holds no predictions"),
        ({"results": {}}, "holds no predictions"),
        (SHAPES["coco"] * 2, "2 predictions for 'soup#0'"),
        ([{"image_id": 1, "caption": "a"}, {"image_id": "1", "caption": "b"}], "2 predictions for '1'"),
        ([{"image_id": "soup#0"}], "at 0/caption"),
        ([{"image_id": "soup#0", "caption": None}], "at 0/caption"),
        (["a man"], "at 0: Input should be an object"),
        ({"soup#0": ["a", "b"]}, "2 predictions for 'soup#0'"),
        ({"soup#0": [1]}, "at soup#0/0"),
        ({"database": {}}, "Predictions come before the references"),
        ({"results": {"soup": [{"sentence": "a", "timestamp": [1]}]}}, "results/soup/0/timestamp"),
        (3, "the top level"),
        ([{"clip": "soup#0", "format_version": 2}], "format version 2.*Upgrade"),
        ({"results": RESULTS, "kgcap": {"format_version": 2}}, "format version 2.*Upgrade"),
    ],
)
def test_bad_predictions_name_the_file_and_the_fault(scores_of, write, references, content, message):
    with pytest.raises(KgcapError, match=f"p.json .*{message}"):
        scores_of(write("p.json", content), references)


def test_decomposed_accents_are_noted(scores_of, write, references):
    assert "NFC" in scores_of(write("p.json", PERFECT | {"cake#0": "cre\u0300me"}), references)["notes"][0]
    assert "NFC" not in str(scores_of(write("p.json", PERFECT | {"cake#0": "cr\xe8me"}), references))


def test_a_key_given_twice_is_refused(scores_of, references, tmp_path):
    (tmp_path / "p.json").write_text('{"soup#0": "a", "soup#0": "b"}')
    with pytest.raises(KgcapError, match="soup#0"):
        scores_of(tmp_path / "p.json", references)


def test_readable_output(command, write, references):
    lines = command(write("p.json", PERFECT), references, "--no-meteor").splitlines()
    assert lines[0] == "Micro level, split val: 3 of 3 clips have a prediction"
    assert dict(map(str.split, lines[4:8])) == {
        "BLEU-4": "100.00",
        "METEOR": "absent",
        "ROUGE-L": "100.00",
        "CIDEr-D": "1000.00",
    }


def test_the_program_prints_json_and_never_imports_torch(write, references):
    arguments = ["score", write("p.json", PERFECT), references, "--json", "--no-meteor"]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "kgcap", *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-500:]
    assert json.loads(done.stdout)["cider"] == pytest.approx(1000)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported and "torch" not in imported


def test_a_whole_number_is_one_id_with_or_without_a_point(scores_of, write):
    references = write("r.json", {"annotations": [{"image_id": n, "caption": f"a {n}"} for n in (7, 7.0)]})
    scores = scores_of(write("p.json", [{"image_id": 7.0, "caption": "a 7"}]), references)
    assert (scores["rouge_l"], scores["coverage"]["total"]) == (pytest.approx(100), 1)


def test_a_huge_prediction_is_refused(scores_of, write, references):
    with pytest.raises(KgcapError, match=r"p.json: a caption of soup#0 has 1,000,000 characters"):
        scores_of(write("p.json", {"soup#0": "a," * 500_000}), references)


@pytest.mark.parametrize("level", ["micro", "paragraph"])
@pytest.mark.parametrize(("predicted", "annotated"), [("", ".mp4"), (".webm", ""), (".avi", ".mp4")])
def test_ids_match_with_or_without_an_extension(scores_of, write, level, predicted, annotated):
    first = write("1.json", {f"a{annotated}": ["a cat", "a kitten"], f"b.1{annotated}": ["a dog"]})
    second = write("2.json", {"b.1": [{"caption": "the puppy"}]})
    predictions = write("p.json", {f"a{predicted}": "a kitten", f"b.1{predicted}": "the puppy"})
    scores = scores_of(predictions, first, second, "--level", level)
    assert (scores["rouge_l"], scores["coverage"]["total"]) == (pytest.approx(100), 2)


@pytest.mark.parametrize(
    ("predicted", "annotated"), [(["a"], ["a.mp4", "a.avi"]), (["a", "a.mp4"], ["a"]), (["a.1"], ["a"])]
)
def test_an_id_that_could_be_another_video_is_unknown(scores_of, write, predicted, annotated):
    with pytest.raises(KgcapError, match="are not in the references"):
        scores_of(
            write("p.json", dict.fromkeys(predicted, "x")), write("r.json", dict.fromkeys(annotated, "x"))
        )


def test_a_second_system_is_not_taken_for_references(scores_of, write, references):
    first, second = write("first.json", PERFECT), write("second.json", PERFECT)
    with pytest.raises(KgcapError, match=r"second.json looks like a second system.*kgcap compare"):
        scores_of(first, second, references)
    for shape in "coco", "activitynet":
        with pytest.raises(KgcapError, match=r"shaped.json holds predictions.*kgcap compare"):
            scores_of(first, references, write("shaped.json", SHAPES[shape]))
    other = write("other.json", {"stew": "boil"})
    assert f"No prediction is scored against {other}." in scores_of(first, references, other)["notes"]
    third = write("third.json", PERFECT)
    assert f"All of these count as references: {second}, {third}." in scores_of(first, second, third)["notes"]
