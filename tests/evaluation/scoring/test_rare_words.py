from kgcap.evaluation.scoring.rare_words import training_counts, word_record, word_sums
from kgcap.store.clips import Clip

TRAINING = {"the": 1001, "add": 1000, "oil": 101, "salt": 100, "egg": 21, "sesame": 20, "miso": 2, "yuzu": 1}
CLIPS = [
    *(Clip(word, word, None, None, "train", (word,) * count) for word, count in TRAINING.items()),
    Clip("unread", "unread", None, None, "val", ("sumac",) * 50),
    Clip("a#0", "a", 0, 1, "test", ("Add the sesame oil.", "add the oil and sumac")),
    Clip("a#1", "a", 1, 2, "test", ("miso egg yuzu",)),
]
CAPTIONS = {"a#0": "add the the sesame salt", "a#1": "the egg sesame"}


def rates(min_count, reports=()):
    counts = training_counts(CLIPS, reports, min_count)
    return {
        band: tuple(own.values()) for band, own in word_record(word_sums(CLIPS, CAPTIONS, counts)).items()
    }


def test_recall_precision_and_counts_of_each_band():
    assert rates(2) == {
        "outside": (0, None, 3, 0),  # and, sumac, yuzu
        "1-20": (50, 50, 2, 2),
        "21-100": (100, 50, 1, 2),
        "101-1000": (50, 100, 2, 1),
        "over 1000": (100, 50, 1, 2),
    }


def test_the_vocabulary_decides_what_is_outside():
    assert [rates(count)["outside"][2] for count in (1, 2, 3)] == [2, 3, 4]


def test_only_clips_that_were_trained_on_count():
    frames = {"stage": "frames", "videos": {"the": "missing"}, "clips": {"add": "starts too late"}}
    speech = {"stage": "transcripts", "videos": {"oil": "missing"}, "clips": {}}
    assert TRAINING.keys() - training_counts(CLIPS, [frames, speech]) == {"the", "add"}
    assert TRAINING.keys() - training_counts(CLIPS, [speech]) == {"oil"}
    assert rates(1, [frames])["outside"] == (50, 100 * 2 / 3, 4, 3)
