import torch
from made_data import add_words, small_recipe

from kgcap.config.schema import Regions
from kgcap.data.alignment import clip_labels
from kgcap.knowledge.spoken_objects import spoken_nouns, write_spoken_objects
from kgcap.store.arrays import Shards
from kgcap.store.clips import Clip, write_clips
from kgcap.store.sources import Sources
from kgcap.store.status import Status, write_status
from kgcap.store.transcripts import Segment, write_transcripts
from kgcap.training.examples import Examples

SPEECH = [
    Segment(0, 4, "Add the Onions, please."),
    Segment(4, 5, "..."),
    Segment(8, 12, "we 're adding garlic"),
]


def test_nouns_keep_the_time_of_their_word():
    assert list(spoken_nouns(SPEECH)) == [(2.5, "onions"), (11.5, "garlic")]


def test_a_clip_has_only_the_nouns_spoken_in_it(tmp_path, monkeypatch):
    speech, status, objects = tmp_path / "s.parquet", tmp_path / "s.json", tmp_path / "objects.h5"
    write_transcripts(speech, {}, {"talk": SPEECH})
    write_status(status, {}, Status({"talk": 12, "mute": 3}))
    write_spoken_objects(speech, status, Regions(backend="spoken"), objects)
    spans = [("talk", 0, 4), ("talk", 3, 11), ("talk", 2, 30), ("mute", None, None), ("lost", None, None)]
    shards = Shards([objects], "regions")
    labels = [clip_labels(shards[video], start, end) for video, start, end in spans[:4]]
    assert labels == [["onions"], [], ["garlic", "onions"], []]

    write_clips(tmp_path / "c.parquet", {}, [Clip(str(span), *span, "train", ("fry",)) for span in spans])
    examples = Examples(
        add_words(Sources(tmp_path / "c.parquet", regions=[objects]), monkeypatch), small_recipe()
    )
    clips = examples.clips("train")
    assert examples.context(clips).has_region.sum(dim=1).tolist() == [1, 0, 2, 0]
    model = examples.captioner.network()
    for batch in clips, clips[3:]:
        assert torch.isfinite(
            model.loss(examples.context(batch), examples.captioner.next_words([["fry"]] * len(batch)))
        )
