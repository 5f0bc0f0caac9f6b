import pytest

from kgcap.data.datasets.collection import AnnotationFile, collect
from kgcap.data.words import join_words, split_words
from kgcap.metrics.ptb import tokenize
from kgcap.models.tokenizer import WordTokenizer
from kgcap.store.vocabulary import MARKS

CHINESE = {"a": "一个男人正在厨房里切洋葱。", "b": "一只狗在海滩上奔跑。", "c": "一群孩子在公园里踢足球。"}
WRITTEN = {"a": "一个男人在切洋葱", "b": "一只 狗 在 草地 上 奔跑", "c": "孩子在公园里踢球\uff01"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("他用iPhone拍了2只“猫”。", "他 用 iphone 拍 了 2 只 猫"),
        ("猫がボールで遊ぶ、𠮷", "猫 が ボ ー ル で 遊 ぶ 𠮷"),
        ("แมวกินข้าว", "แ ม ว กิ น ข้ า ว"),
        ("고양이가 잔다.", "고양이가 잔다"),
    ],
)
def test_training_and_scoring_split_alike(text, words):
    assert tokenize(text) == split_words(text) == split_words(join_words(words.split())) == words.split()


def test_a_model_writes_chinese_without_spaces():
    assert join_words(split_words(CHINESE["b"])) == "一只狗在海滩上奔跑"


@pytest.mark.parametrize(("words", "written"), [(["男人", "跑"], "男人 跑"), (["男", "人", "跑"], "男人跑")])
def test_a_model_cuts_text_as_its_word_list_was_cut(words, written):
    tokenizer = WordTokenizer([*MARKS, *words])
    assert tokenizer.decode(tokenizer.encode("男人 跑")) == written


@pytest.mark.parametrize("level", ["micro", "paragraph"])
def test_chinese_scores_as_in_the_oracle_by_characters(scores_of, write, oracle_metrics, level):
    def characters(texts):
        return [" ".join(filter(str.isalpha, text)) for text in texts.values()]

    expected = oracle_metrics(characters(WRITTEN), [[text] for text in characters(CHINESE)])
    scores = scores_of(write("p.json", WRITTEN), write("r.json", CHINESE), "--level", level)
    assert {key: scores[key] for key in expected} == pytest.approx(expected)
    assert "+char|" in scores["signature"]
    assert "without word breaks" in scores["notes"][0]


@pytest.mark.parametrize("level", ["micro", "paragraph"])
@pytest.mark.parametrize(
    ("written", "wanted", "flags"),
    [
        ("кошка спит", "Кошка ест.", []),
        ("बिल्ली सोई", "बिल्ली भागी", []),
        ("男人 跑步", "男人 跑", ["--segmented"]),
    ],
)
def test_one_word_of_two_in_another_script(scores_of, write, level, written, wanted, flags):
    scores = scores_of(
        write("p.json", {"a": written}), write("r.json", {"a": wanted}), "--level", level, *flags
    )
    assert scores["rouge_l"] == pytest.approx(50)


def test_segmented_text_without_spaces_is_named_as_the_cause(scores_of, write):
    scores = scores_of(write("p.json", {"a": "男人跑步"}), write("r.json", {"a": "男人 跑步"}), "--segmented")
    assert [note.split(",")[0] for note in scores["notes"] if "--segmented" in note] == [
        "Most predictions have no spaces"
    ]


def test_repetition_counts_characters(scores_of, write):
    assert scores_of(write("p.json", {"a": "切洋葱片切洋葱片"}), write("r.json", CHINESE))[
        "rep4"
    ] == pytest.approx(20)


def test_vatex_is_read_in_the_language_of_the_predictions(scores_of, write):
    videos = [{"videoID": name, "enCap": [f"clip {name}"], "chCap": [text]} for name, text in CHINESE.items()]
    vatex, chinese = write("vatex_validation.json", videos), write("p.json", CHINESE)
    assert scores_of(chinese, vatex)["rouge_l"] == pytest.approx(100)
    assert scores_of(write("en.json", {"a": "clip a"}), vatex)["rouge_l"] == pytest.approx(100)
    assert "the scores say nothing" in str(scores_of(chinese, vatex, "--format", "vatex")["notes"])
    clip = collect("vatex_zh", [AnnotationFile(vatex)]).clips[0]
    assert (clip.captions, clip.split) == ((CHINESE["a"],), "val")


def test_references_without_words_are_noted(scores_of, write):
    scores = scores_of(write("p.json", {"a": "1"}), write("r.json", {"a": "2"}), "--level", "paragraph")
    assert "References with no words once tokenized: 1" in str(scores["notes"])
