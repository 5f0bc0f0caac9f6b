"""A small list of WordPieces, and NLTK data that knows a few words, in their published layouts."""

import json
import string
import zipfile

WORDS = (
    "a the is are man dog cat ball guitar cafe play run chase cook cooking have be piano zebra ##s ##ing ##ed"
)
TAGS = {"a": "DT", "dogs": "NNS", "are": "VBP", "chasing": "VBG", "geese": "NNS"}


def write_pieces(folder, words=WORDS):
    folder.mkdir(parents=True, exist_ok=True)
    marks = ["[PAD]", "[unused0]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    letters = [*string.ascii_lowercase, *(f"##{letter}" for letter in string.ascii_lowercase)]
    pieces = dict.fromkeys([*marks, *".,'", *letters, *words.split()])
    (folder / "vocab.txt").write_text("".join(f"{piece}\n" for piece in pieces))
    return folder


def write_nltk_data(folder):
    """As NLTK's downloader leaves them: the tagger unpacked, and WordNet in its archive."""
    name = "averaged_perceptron_tagger_eng"
    (tagger := folder / "taggers" / name).mkdir(parents=True)
    model = {"weights": {"bias": {"NN": 1.0}}, "tagdict": TAGS, "classes": sorted({"NN", *TAGS.values()})}
    for part, content in model.items():
        (tagger / f"{name}.{part}.json").write_text(json.dumps(content))

    parts = "noun", "verb", "adj", "adv"
    files = {name: "" for part in parts for name in (f"index.{part}", f"data.{part}", f"{part}.exc")}
    files |= {
        "lexnames": "00 adj.all 3\n",
        "index.sense": "",
        "data.adj": "  1 WordNet 3.0 Copyright\n",
        "index.noun": "dog n 1 0 1 0 00000001\ngoose n 1 0 1 0 00000002\n",
        "index.verb": "be v 1 0 1 0 00000001\nchase v 1 0 1 0 00000002\n",
        "noun.exc": "geese goose\n",
        "verb.exc": "are be\n",
    }
    (folder / "corpora").mkdir()
    with zipfile.ZipFile(folder / "corpora/wordnet.zip", "w") as archive:
        archive.writestr("wordnet/", "")
        for file, text in files.items():
            archive.writestr(f"wordnet/{file}", text)
    return folder
