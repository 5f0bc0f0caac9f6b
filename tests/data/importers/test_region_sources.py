import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_imports import write_hdf5_features, write_hdf5_regions

from kgcap.config.schema import Regions
from kgcap.data.alignment import clip_labels
from kgcap.data.importers import regions
from kgcap.data.importers.region_arrays import read_timeline
from kgcap.errors import KgcapError
from kgcap.store.arrays import Shards

FLAT = {
    "features": np.arange(10).reshape(5, 2),
    "labels": ["cat", "crème pot", "cat", "dog", "dog"],
    "scores": [0.5, 0.75, 0.625, 0.25, 1],
    "frame": [0, 0, 0, 0, 2],
    "times": [0, 1, 2.5],
}


@pytest.fixture(params=["hdf5", "npz"])
def load(request, tmp_path, run_import):
    def load(videos, timed=True, **settings):
        source = tmp_path / "source"
        if request.param == "npz":
            source.mkdir(exist_ok=True)
            for video, arrays in videos.items():
                np.savez(source / video, **arrays)
        else:
            with h5py.File(source, "w") as file:
                for video, arrays in videos.items():
                    file.create_group(video).update(arrays)
        settings = Regions(backend="files", source=str(source), **settings)
        output, status, _ = run_import(regions, "regions", settings, list(videos), timed)
        return Shards([output], "regions"), status

    return load


def without(*names):
    return {name: array for name, array in FLAT.items() if name not in names}


def test_the_best_region_of_each_top_label_is_kept(load):
    boxes = {"boxes": [[0, 10, 50, 25]] * 5, "width": 100, "height": 50, "duration": 3}
    shard, status = load({"a": FLAT | boxes}, per_frame=2)
    group = shard["a"]
    assert group["labels"].asstr()[:].tolist() == ["crème pot", "cat", "dog"]
    assert group["features"][:].tolist() == [[2, 3], [4, 5], [8, 9]]
    assert group["scores"][:].tolist() == [0.75, 0.625, 1]
    assert group["boxes"][0] == pytest.approx([0, 0.2, 0.5, 0.5])
    assert [clip_labels(group, start, start + 1) for start in range(3)] == [["cat", "crème pot"], [], ["dog"]]
    assert group.attrs["duration"] == status.seconds["a"] == 3


def test_every_layout_gives_the_same_regions(tmp_path, load):
    (tmp_path / "labels.txt").write_bytes("\ufeffdog \r\ncat\r\ncrème pot\r\n\r\n".encode())
    padded = {
        "features": np.array([[[8, 9], [0, 0], [0, 0]], [[2, 3], [4, 5], [6, 7]]]),
        "labels": [[0, -1, -1], [2, 1, 0]],
        "times": [2.5, 0],
    }
    videos = {"each": without("frame") | {"times": [0, 0, 0, 0, 2.5]}, "padded": padded}
    shard, status = load(videos, labels=str(tmp_path / "labels.txt"))
    for video in videos:
        group = shard[video]
        assert group["labels"].asstr()[:].tolist() == ["crème pot", "cat", "dog", "dog"]
        assert group["features"][:, 0].tolist() == [2, 4, 6, 8]
        assert (group["frame"][:].tolist(), group["times"][:].tolist()) == ([0, 0, 0, 1], [0, 2.5])
        assert group.attrs["duration"] > status.seconds[video] > 3600  # no clip counts as past the end
    with pytest.raises(KgcapError, match=r"Set regions\.labels"):
        load({"padded": padded})


def test_a_video_may_have_no_regions(load):
    nothing = {"features": [], "labels": []}
    videos = {"a": FLAT, "b": nothing, "c": nothing | {"times": [], "boxes": []}}
    shard, _ = load(videos | {"d": nothing | {"frame": [], "times": [0, 1]}})
    for video in "bcd":
        assert shard[video]["features"].shape == (0, 2)
        assert clip_labels(shard[video], 4, 5) == []


def test_regions_without_times_need_whole_video_clips(load):
    shard, _ = load({"a": without("times"), "b": without("times", "frame")}, timed=False)
    assert [shard[video]["times"][:].tolist() for video in "ab"] == [[0, 1], [0]]
    assert dict(shard["a"].attrs) == {"duration": np.inf, "timed": False}
    with pytest.raises(KgcapError, match="Add `times`"):
        load({"a": without("times")})


def test_bad_arrays_cost_one_video(tmp_path, load):
    (tmp_path / "labels.txt").write_text("cat\ndog\n")
    faults = {
        "where (5, 2) is expected": {"features": np.zeros((5, 3))},
        "NaN": {"features": np.full((5, 2), np.nan)},
        "where (5,) is expected": {"labels": ["cat"]},
        "holds 2": {"labels": [0, 0, 0, 1, 2]},
        "holds 3": {"frame": [1, 1, 1, 1, 3]},
        "holds 0.5": {"frame": [0.5] * 5},
        "negative time": {"times": [-1, 0, 1]},
        "pixels with": {"boxes": [[0, 0, 50, 50]] * 5},
        "left, top, right": {"boxes": [[0.5, 0.5, 0.1, 0.1]] * 5},
        "Rename it 'boxes'": {"Boxes": [[0, 0, 1, 1]] * 5},
    }
    videos = {str(number): FLAT | fault for number, fault in enumerate(faults.values())}
    shard, status = load(
        videos | {"good": FLAT, "bare": without("labels")}, labels=str(tmp_path / "labels.txt")
    )
    assert list(shard) == ["good"]
    for video, message in [*zip(videos, faults, strict=True), ("bare", "has no 'labels'")]:
        assert message in status.problems[video]


def test_damaged_and_pickled_npz_files_are_skipped(tmp_path, run_import):
    for video in "good", "cut":
        np.savez_compressed(tmp_path / video, **FLAT, info=np.array({}))
    np.savez(tmp_path / "objects", **FLAT | {"labels": np.array(FLAT["labels"], object)})
    (tmp_path / "cut.npz").write_bytes((tmp_path / "cut.npz").read_bytes()[:-50])
    settings = Regions(backend="files", source=str(tmp_path))
    _, status, _ = run_import(regions, "regions", settings, ["good", "cut", "objects"])
    assert list(status.seconds) == ["good"]
    assert "copy it again" in status.problems["cut"]
    assert "pickles are never loaded" in status.problems["objects"]


def test_frames_per_video_and_a_duration_attribute(tmp_path, run_import):
    source = write_hdf5_regions(tmp_path / "r.h5", ["v_a"])
    with h5py.File(source, "a") as file:
        file["v_a"].attrs.update(duration=6.0, frame_rate=25)
    settings = Regions(backend="files", source=str(source), frames_per_video=2)
    output, status, _ = run_import(regions, "regions", settings, ["a"])
    assert Shards([output], "regions")["a"]["times"][:].tolist() == [1.5, 4.5]
    assert status.seconds == {"a": 6}


@pytest.mark.parametrize("text", ["", "cat\n\ndog", '[\n"cat"\n]', "0 cat\n1 dog", "cat,0", "# classes\ncat"])
def test_a_label_list_that_would_shift_or_spoil_names_is_refused(tmp_path, text):
    (tmp_path / "labels.txt").write_text(text)
    settings = Regions(backend="files", source=str(tmp_path), labels=str(tmp_path / "labels.txt"))
    with pytest.raises(KgcapError, match="not a bare label"):
        regions.find("regions", settings, ["a"])


def test_visual_genomes_labels(real_data):
    classes = regions._read_classes(real_data / "visual-genome" / "objects_vocab.txt")
    assert (len(classes), classes[0], classes[-1]) == (1600, "yolk", "buoy")


def test_plain_features_are_the_wrong_source(tmp_path):
    settings = Regions(backend="files", source=str(write_hdf5_features(tmp_path / "f.h5", "ab")))
    with pytest.raises(KgcapError, match="a group for each video"):
        regions.find("regions", settings, ["a"])


@given(
    st.lists(st.tuples(st.integers(0, 3), st.sampled_from("abcd")), min_size=1), st.integers(1, 4), st.data()
)
def test_selection_matches_a_search_of_each_frame(found, limit, data):
    scores = np.array(data.draw(st.permutations(range(len(found)))))
    times, labels = map(np.array, zip(*found, strict=True))
    arrays = {"features": scores[:, None], "labels": labels, "scores": scores, "times": times}
    timeline = read_timeline("a", arrays, 1, None, limit)
    assert timeline.times.tolist() == sorted(set(times))
    for time, frame in zip(timeline.times, timeline.frames, strict=True):
        here = times == time
        best = sorted(
            ((scores[here & (labels == name)].max(), name) for name in set(labels[here])), reverse=True
        )
        assert list(zip(frame.features[:, 0], frame.labels, strict=True)) == best[:limit]
