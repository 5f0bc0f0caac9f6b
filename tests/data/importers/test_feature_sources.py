import h5py
import numpy as np
import pytest
from made_imports import write_hdf5_features, write_mart

from kgcap.config.schema import Appearance, Motion
from kgcap.data.importers import hdf5, mart
from kgcap.data.importers.durations import read_durations
from kgcap.errors import KgcapError
from kgcap.store.arrays import Shards


def mart_settings(folder, table="yc2_duration_frame.csv", section=Appearance):
    return section(backend="mart", source=str(folder), durations=str(folder / table))


@pytest.mark.parametrize(
    ("stage", "section", "name"), [("appearance", Appearance, "resnet"), ("motion", Motion, "bn")]
)
def test_marts_rows_get_their_true_times(tmp_path, run_import, stage, section, name):
    folder = write_mart(tmp_path / "mart", ["a"], seconds=6, fps=25)
    output, status, reasons = run_import(mart, stage, mart_settings(folder, section=section), ["v_a", "gone"])
    group = Shards([output], stage)["v_a"]
    assert group["times"][:] == pytest.approx(np.arange(12) * 13 / 25)
    assert np.array_equal(group["features"], np.load(folder / f"a_{name}.npy").astype(np.float32))
    assert group.attrs["duration"] == status.seconds["v_a"] == 6
    assert f"no _{name}.npy file" in reasons["gone"]


@pytest.mark.parametrize(
    ("table", "rows", "stride"),
    [
        ("anet_duration_frame.csv", 39, 12),
        ("yc2_duration_frame.csv", 43, 13),
        ("my.csv", 43, 12),
        ("my.csv", 39, 13),
    ],
)
def test_activitynets_stride_is_rounded_down(tmp_path, run_import, table, rows, stride):
    np.save(tmp_path / "a_resnet.npy", np.zeros((rows, 2048)))
    (tmp_path / table).write_text("a, 20.4, 510\n")
    output, *_ = run_import(mart, "appearance", mart_settings(tmp_path, table), ["a"])
    assert Shards([output], "appearance")["a"]["times"][1] == pytest.approx(stride / 25)


def test_only_the_video_that_mart_excepts_needs_no_row(tmp_path, run_import):
    folder = write_mart(tmp_path / "mart", ["_0CqozZun3U", "b"])
    (folder / "anet.csv").write_text("a,6,150\n")
    settings = mart_settings(folder, "anet.csv")
    output, _, reasons = run_import(mart, "appearance", settings, ["v__0CqozZun3U", "v_b"])
    assert Shards([output], "appearance")["v__0CqozZun3U"]["times"][1] == 0.5
    assert "anet.csv has no row" in reasons["v_b"]


def test_a_bad_npy_costs_one_video(tmp_path, run_import):
    messages = {"cut": "Cannot read", "void": "Cannot read", "nan": "NaN", "huge": "infinite"}
    messages |= {"narrow": "(3, 1024)", "none": "(0, 2048)", "pickle": "pickle"}
    folder = write_mart(tmp_path / "mart", ["good", *messages])
    (folder / "cut_resnet.npy").write_bytes((folder / "cut_resnet.npy").read_bytes()[:5000])
    (folder / "void_resnet.npy").write_bytes(b"")
    np.save(folder / "nan_resnet.npy", np.full((3, 2048), np.nan))
    np.save(folder / "huge_resnet.npy", np.full((3, 2048), 1e300))
    np.save(folder / "narrow_resnet.npy", np.zeros((3, 1024)))
    np.save(folder / "none_resnet.npy", np.zeros((0, 2048)))
    np.save(folder / "pickle_resnet.npy", np.array([{}]))
    output, status, _ = run_import(mart, "appearance", mart_settings(folder), [*messages, "good"])
    assert list(Shards([output], "appearance")) == ["good"]
    for video, message in messages.items():
        assert f"{video}_resnet.npy" in status.problems[video]
        assert message in status.problems[video].replace(f"{video}_resnet.npy", "")


@pytest.mark.parametrize(
    "text",
    [
        "a,1106.5,33150\n",
        "\ufeffa, 1106.5, 33150.0\r\n\r\na,1106.5,33150",
        "a;1.106,5;33150\n",
        "a\t18:26.5\t33150\n",
        "Frame count,id,duration\n33150,a,1106.5\n",
        "name,seconds,n\na,1106.5,33150\n",
    ],
)
def test_durations_as_people_save_them(tmp_path, text):
    (tmp_path / "d.csv").write_text(text)
    assert read_durations(tmp_path / "d.csv", ["a"]) == ({"a": (1106.5, 33150)}, {})


@pytest.mark.parametrize("row", ["b,150,6", "b,0,0", "b,n/a,150", "b,6,10.908", "b,6", "b,6,150\nb,7,150"])
def test_a_bad_duration_costs_one_video(tmp_path, row):
    (tmp_path / "d.csv").write_text(f"a,6,150\n{row}\n")
    lengths, reasons = read_durations(tmp_path / "d.csv", ["a", "b"])
    assert list(lengths) == ["a"]
    assert "d.csv, line" in reasons["b"]


def test_wrong_sources_for_mart(tmp_path):
    table = tmp_path / "d.csv"
    table.write_text("a,150,6\n")
    with pytest.raises(KgcapError, match="in that order"):
        mart.find("appearance", mart_settings(tmp_path, "d.csv"), ["a"])
    with pytest.raises(KgcapError, match="not a folder"):
        mart.find("motion", Motion(backend="mart", source=str(table), durations=str(table)), ["a"])


def test_youcook2s_steps(real_data):
    table = real_data / "youcook2" / "yc2_duration_frame.csv"
    lengths, reasons = read_durations(table, [line.split(",")[0] for line in table.read_text().split()])
    steps = [mart._step(table, length, 0) for length in lengths.values()]
    assert (len(steps), reasons, round(min(steps), 3), round(max(steps), 3)) == (2000, {}, 0.5, 0.557)


def test_hdf5_with_a_step(tmp_path, run_import):
    source = write_hdf5_features(tmp_path / "f.h5", ["v_a", "b.avi", "c"])
    settings = Motion(backend="hdf5", source=str(source), step=0.25)
    output, status, reasons = run_import(hdf5, "motion", settings, ["a", "b", "c.mp4", "gone"])
    assert status.seconds == {"a": 3, "b": 3, "c.mp4": 3}
    assert "no dataset for 'gone'" in reasons["gone"]
    group = Shards([output], "motion")["b"]
    with h5py.File(source) as file:
        assert np.array_equal(group["features"], file["b.avi"])
    assert np.array_equal(group["times"], np.arange(12) / 4)
    assert dict(group.attrs) == {"duration": 3}


def test_hdf5_without_times_needs_whole_video_clips(tmp_path, run_import):
    with h5py.File(tmp_path / "f.h5", "w") as file:
        file["rows"], file["vector"] = np.arange(12, dtype=np.float16).reshape(6, 2), [7, 8]
    settings = Appearance(backend="hdf5", source=str(tmp_path / "f.h5"), frames_per_video=2)
    output, status, _ = run_import(hdf5, "appearance", settings, ["rows", "vector"], timed=False)
    shard = Shards([output], "appearance")
    assert shard["rows"]["features"][:].tolist() == [[2, 3], [8, 9]]
    assert shard["rows"]["times"][:].tolist() == [0, 1]
    assert shard["vector"]["features"][:].tolist() == [[7, 8]]
    assert dict(shard["rows"].attrs) == {"duration": np.inf, "timed": False}
    assert np.isfinite(list(status.seconds.values())).all()
    with pytest.raises(KgcapError, match=r"Set appearance\.step"):
        run_import(hdf5, "appearance", settings, ["rows"])
    with pytest.raises(KgcapError, match="one vector"):
        run_import(hdf5, "appearance", settings.model_copy(update={"step": 1}), ["vector"])


def test_a_bad_dataset_costs_one_video_even_alone_in_its_shard(tmp_path, run_import):
    source = write_hdf5_features(tmp_path / "f.h5", "wxyz")
    with h5py.File(source, "a") as file:
        file["a"], file["b"], file["c"] = np.zeros((3, 5)), np.full((3, 16), np.nan), np.zeros((3, 2, 16))
        file["d"], file["e/inner"], file["f"] = ["text"] * 16, 1, h5py.SoftLink("/nowhere")
        file.create_dataset("g", (1 << 30, 16), np.float32, chunks=True)
    messages = ["(3, 5)", "NaN", "(3, 2, 16)", "Save numbers", "not a dataset", "Cannot read", "Save fewer"]
    settings = Appearance(backend="hdf5", source=str(source), step=1)
    for video, message in zip("abcdefg", messages, strict=True):
        output, status, _ = run_import(hdf5, "appearance", settings, [video])
        assert message in status.problems[video]
        assert not len(Shards([output], "appearance"))


def test_wrong_sources_for_hdf5(tmp_path):
    cut = write_hdf5_features(tmp_path / "cut.h5", "ab")
    cut.write_bytes(cut.read_bytes()[:-100])
    with h5py.File(tmp_path / "groups.h5", "w") as file:
        file["a/features"] = np.zeros((2, 2))
    for source, message in (
        (tmp_path, "is a folder"),
        (cut, "cut short"),
        (tmp_path / "groups.h5", "top level"),
    ):
        with pytest.raises(KgcapError, match=message):
            hdf5.find("appearance", Appearance(backend="hdf5", source=str(source)), ["a"])
