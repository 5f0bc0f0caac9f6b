import pyarrow as pa
import pytest

from kgcap.errors import KgcapError
from kgcap.store import files
from kgcap.store.arrays import create_arrays, open_arrays
from kgcap.store.bundle import bundle_files
from kgcap.store.tables import read_table, write_table


def write_arrays(path):
    with create_arrays(path, "sample", {}) as file:
        file["a"] = [1]


FORMATS = {
    "json": (lambda path: files.write_json(path, "sample", {}, {"a": 1}), files.read_json),
    "parquet": (lambda path: write_table(path, "sample", {}, pa.table({"a": [1]})), read_table),
    "h5": (write_arrays, open_arrays),
}


@pytest.mark.parametrize("suffix", FORMATS)
def test_another_kind_a_later_version_and_damage_are_refused_by_name(tmp_path, suffix, monkeypatch):
    (write, read), path = FORMATS[suffix], tmp_path / f"file.{suffix}"
    write(path)
    assert len(read(path, "sample")) == 1
    with pytest.raises(KgcapError, match=f"{path.name} is not a kgcap graph"):
        read(path, "graph")
    with monkeypatch.context() as later:
        later.setattr(files, "FORMAT_VERSION", files.FORMAT_VERSION + 1)
        write(path)
    with pytest.raises(KgcapError, match=f"{path.name}.*Upgrade"):
        read(path, "sample")
    path.with_stem("cut").write_bytes(path.read_bytes()[:30])
    with pytest.raises(KgcapError, match=f"Cannot read .*cut.{suffix}"):
        read(path.with_stem("cut"), "sample")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "file"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), files.replacing(path) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("file", "old")]


def test_a_folder_is_replaced_whole_or_not_at_all(tmp_path):
    def write(name, fails=False):
        with files.replacing_folder(tmp_path / "model") as partial:
            (partial / name).touch()
            if fails:
                raise KeyboardInterrupt

    def held():
        return sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*"))

    write("old")
    (tmp_path / "model").rename(tmp_path / ".model.earlier")  # as a kill between the two renames leaves it
    with pytest.raises(KeyboardInterrupt):
        write("half", fails=True)
    assert held() == ["model", "model/old"]
    write("new")
    assert held() == ["model", "model/new"]


def test_damage_to_one_models_file_does_not_reach_the_next(tmp_path):
    (tmp_path / "vectors.txt").write_text("good")
    for model in "first", "second":
        (place,) = bundle_files(
            {}, {"words": tmp_path / "vectors.txt"}, tmp_path / "copies", tmp_path / model
        ).values()
        assert (tmp_path / model / place).read_text() == "good"
        (tmp_path / model / place).write_text("evil")
