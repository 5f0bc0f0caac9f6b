from hypothesis import given
from hypothesis import strategies as st

from kgcap.data.controls import answers, strangers
from kgcap.store.clips import Clip


@given(st.lists(st.integers(1, 3), min_size=4, max_size=20))
def test_each_clip_gets_one_of_another_video(sizes):
    clips = [
        Clip(f"{v}#{n}", str(v), n, n + 1, "test", ()) for v, size in enumerate(sizes) for n in range(size)
    ]
    places = strangers(clips)
    assert sorted(places) == list(range(len(clips)))
    assert all(clip.video != clips[place].video for clip, place in zip(clips, places, strict=True))


def test_an_oracle_deals_out_the_commonest_content_words():
    clip = Clip("a", "a", None, None, "test", ("a red bus is on the road", "the bus stops", "a red bus"))
    found = {label: [fact.far_end for fact, _ in own] for label, own in answers(["x", "y"], clip, 1).items()}
    assert found == {"x": ["bus"], "y": ["red"]}
