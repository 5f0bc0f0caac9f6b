import pytest

from kgcap.data.media.skipped import report_skipped
from kgcap.errors import KgcapError
from kgcap.store.clips import Clip, write_clips
from kgcap.store.files import read_json
from kgcap.store.status import Status, write_status
from kgcap.store.transcripts import Segment, write_transcripts


def test_clips_with_speech_are_counted_and_milliseconds_are_caught(tmp_path):
    def report(end):
        write_transcripts(tmp_path / "s.parquet", {}, {"v": [Segment(end / 2, end, "hello")]})
        files = tmp_path / "c.parquet", [tmp_path / "s.json"], [tmp_path / "s.parquet"]
        report_skipped("transcripts", *files, {}, False, tmp_path / "r.json")
        return read_json(tmp_path / "r.json", "skipped")

    write_clips(
        tmp_path / "c.parquet", {}, [Clip(f"v#{n}", "v", n, n + 1, "train", ("x",)) for n in range(6)]
    )
    write_status(tmp_path / "s.json", {}, Status({"v": 6}))
    assert [report(2)[key] for key in ("clips_with_speech", "clips_read")] == [1, 6]
    with pytest.raises(KgcapError, match="count seconds"):
        report(2000)
