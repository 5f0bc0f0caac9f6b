import hashlib
import json
import os
import random
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
import whisper
from huggingface_hub import constants
from made_data import DEMO, ROOT
from made_hub import Hub, plain_environment, serving
from made_project import Project

from kgcap.config.backends import BACKENDS
from kgcap.errors import KgcapError
from kgcap.extract.weights import downloads
from kgcap.extract.weights.revisions import of_receipts
from kgcap.store.graphs import read_graph
from kgcap.workflow.preflight import pending

BODY = random.Random(0).randbytes(5000)
DIGITS = hashlib.sha256(BODY).hexdigest()


@pytest.fixture
def server(monkeypatch):
    state = SimpleNamespace(body=BODY, cut=None, ranges=True, kind="application/octet-stream", starts=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked = self.headers.get("Range") if state.ranges else None
            start = int(asked[6:-1]) if asked else 0
            state.starts.append(start)
            if start >= len(state.body):
                return self.send_error(416)
            self.send_response(206 if asked else 200)
            self.send_header("Content-Length", len(state.body) - start)
            self.send_header("Content-Type", state.kind)
            self.end_headers()
            self.wfile.write(state.body[start : state.cut])

        def log_message(self, *arguments):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        state.url = f"http://127.0.0.1:{running.server_port}/file"
        yield state
        running.shutdown()


@pytest.mark.parametrize(("ranges", "starts"), [(True, [0, 2000]), (False, [0, 0])])
def test_a_broken_download_is_resumed_if_the_server_can(server, tmp_path, ranges, starts):
    server.cut, server.ranges = 2000, ranges
    with pytest.raises(KgcapError, match=r"3000 bytes early.*resume"):
        downloads.download(server.url, "", tmp_path / "file")
    assert not (tmp_path / "file").exists()
    server.cut = None
    downloads.download(server.url, f"sha256:{DIGITS[:8]}", tmp_path / "file")
    assert ((tmp_path / "file").read_bytes(), server.starts) == (BODY, starts)


def test_a_kill_after_the_last_byte_is_survived(server, tmp_path):
    (tmp_path / ".file.partial").write_bytes(BODY)
    downloads.download(server.url, f"sha256:{DIGITS}", tmp_path / "file")
    assert (tmp_path / "file").read_bytes() == BODY


def test_a_wrong_checksum_keeps_nothing(server, tmp_path):
    with pytest.raises(KgcapError, match="published checksum"):
        downloads.download(server.url, "md5:0123", tmp_path / "file")
    assert not list(tmp_path.iterdir())


def test_a_login_page_is_not_the_file(server, tmp_path):
    server.kind, server.ranges = "text/html", False
    (tmp_path / ".file.partial").write_bytes(BODY[:9])
    with pytest.raises(KgcapError, match="web page"):
        downloads.download(server.url, "", tmp_path / "file")
    assert (tmp_path / ".file.partial").read_bytes() == BODY[:9]


def test_a_file_saved_by_hand_is_checked_and_kept(server, tmp_path):
    (tmp_path / "file").write_bytes(BODY[:9])
    with pytest.raises(KgcapError, match="does not have the checksum"):
        downloads.fetch_file(
            server.url, f"sha256:{DIGITS}", tmp_path / "file", "t", tmp_path / "receipt.json"
        )
    assert ((tmp_path / "file").exists(), server.starts) == (True, [])


def test_a_download_can_be_moved_or_deleted_without_redoing_its_readers(server, tmp_path):
    server.body = b"IsA\tcat\tpet\n"
    (tmp_path / "c.csv").write_text("video,caption,split\na,a cat,train\nb,b,val\nc,c,test")
    (tmp_path / "s.csv").write_text("video,text\na,hello\nb,\nc,")
    dataset = {"name": "d", "format": "table", "annotations": "c.csv", "shards": 1}
    config = {
        "dataset": dataset,
        "speech": {"backend": "files", "source": "s.csv"},
        "regions": {"backend": "spoken"},
    }
    project = Project(tmp_path, config | {"use": {"video": False, "specific_graph": False}}).install()
    project.append("src/kgcap/config/published.py", f"CONCEPTNET = File('triples', url={server.url!r})")
    project.snakemake("graphs")
    assert read_graph(next(tmp_path.glob("results/data/d/general_graph/*")))["tail"].to_pylist() == ["pet"]
    assert project.planned("graphs") == {}

    (tmp_path / "resources/downloads").rename(tmp_path / "shared")
    project.append("config.yaml", "downloads: shared")
    assert project.planned("graphs") == {}
    (tmp_path / "shared/file").unlink()
    assert project.planned("graphs") == {"download_file": 1}

    # A download that is redone hides no other reason for a job, and is redone once.
    (graph,) = tmp_path.glob("results/data/d/general_graph/*")
    graph.unlink()
    project.snakemake("graphs")
    assert graph.exists() and project.planned("graphs") == {}


@pytest.fixture
def hub_project(tmp_path, monkeypatch):
    """A project whose WordPieces come from a stand-in hub, for a user with no hub variable of their own."""
    (tmp_path / "c.csv").write_text(
        "video,caption,split\ncat_pan,a cat,train\ncat_zoom,b,val\ncat_silent,c,test"
    )
    dataset = {"name": "d", "format": "table", "annotations": "c.csv", "videos": str(DEMO / "videos")}
    config = {
        "dataset": dataset,
        "captioner": {"backend": "cat"},
        "backbone": {"backend": "swin", "weights": "c.csv"},
        "concepts": {"model": "owner/bert"},
    }
    with serving(Hub()) as hub:
        environment = plain_environment(tmp_path / "home", HF_ENDPOINT=hub.url)
        environment.pop("SNAKEMAKE_CONDA_PREFIX", None)
        for name in os.environ.keys() - environment.keys():
            monkeypatch.delenv(name)
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        yield Project(tmp_path, config).install(), hub


def test_a_project_keeps_its_revision_whatever_becomes_of_cache_and_receipt(hub_project):
    project, hub = hub_project
    first, cache = (
        hub.publish("owner/bert", {"vocab.txt": b"first"}),
        project.folder / "home/.cache/huggingface",
    )
    project.kgcap("run", "downloads")
    (receipt,) = project.folder.glob("results/downloads/models/*.json")
    assert "will download" not in project.kgcap("check")

    # What the first release left: no stamps, and the commit only in the paths.
    held = json.loads(receipt.read_text())
    receipt.write_text(json.dumps({key: held[key] for key in ("sha256", "token", "kgcap")}))
    shutil.rmtree(receipt.parent / "revisions")
    assert project.planned("downloads") == {}

    hub.publish("owner/bert", {"vocab.txt": b"second"})
    shutil.rmtree(cache)
    assert f"vocab.txt of owner/bert at {first[:7]}, from 127.0.0.1" in project.kgcap("check")
    hub.refusals = {"owner": (503, "")}
    assert "Run again later" in project.kgcap("run", "downloads", fails=True)
    hub.refusals = {}
    receipt.write_text("{")
    project.kgcap("run", "downloads")
    assert of_receipts([receipt]) == {"owner/bert": first}

    (file,) = cache.glob("hub/*/snapshots/*/vocab.txt")
    assert project.planned("downloads") == {}
    file.write_bytes(b"wrong")
    assert project.planned("downloads") == {"fetch_model": 1}


def test_check_lists_hosts_and_sizes_and_asks_no_host(hub_project):
    project, hub = hub_project
    project.config = {"dataset": project.config["dataset"], "preset": "paper"}
    project.configure(specific_graph={"backend": "textblob"}, speech={"model": "tiny@v1"})
    said, host = project.kgcap("check", fails=True), hub.url.removeprefix("http://")
    for line in (
        "The workflow will download more than 1.68 GB:",
        f"timm/inception_resnet_v2.tf_in1k at 836b07d, from {host}: 224 MB",
        f"sentence-transformers/all-MiniLM-L6-v2 at 1110a24, from {host}: 91.6 MB",
        f"glove.6B.zip of stanfordnlp/glove at 1db2080, from {host}: 862 MB",
        f"openai/whisper-tiny at v1, from {host}: size not known",
        "conceptnet-assertions-5.7.0.csv.gz, from s3.amazonaws.com: 498 MB",
        "1,600 labels as objects_vocab.txt, from raw.githubusercontent.com: size not known",
        "the conda packages of Detectron2's environment",
    ):
        assert line in said
    assert hub.requests == []


def test_a_finished_environment_of_the_same_file_is_not_listed(tmp_path, monkeypatch):
    monkeypatch.setenv("SNAKEMAKE_CONDA_PREFIX", str(tmp_path))
    wanted = ROOT / "envs/detectron2.yaml"
    shutil.copy(wanted, tmp_path / "a_.yaml")
    (tmp_path / "a_/conda-meta").mkdir(parents=True)
    assert pending.conda_packages(wanted)
    (tmp_path / "a_/conda-meta/detectron2-0.6.json").touch()
    assert not pending.conda_packages(wanted)
    (tmp_path / "a_.yaml").write_text("dependencies: [detectron2=0.5]")
    assert pending.conda_packages(wanted)


def test_every_default_model_but_resnet200_is_pinned_with_its_size(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    models = [
        (kind, name, own.model) for kind in BACKENDS for name, own in BACKENDS[kind].items() if own.checkpoint
    ]
    models.remove(("memory", "clip", BACKENDS["memory"]["clip"].model))  # it follows the appearance model
    assert pending.of_model("memory", "clip", "vit_base_patch32_clip_224.openai")[0].size > 600e6
    models += [("speech", "whisper", size) for size in whisper.available_models()]
    unknown = [name for kind, name, model in models if pending.of_model(kind, name, model)[0].size is None]
    assert unknown == ["resnet200"]
    assert {name for kind, name, _ in models if len(BACKENDS[kind][name].revision) != 40} == {"resnet200"}
