"""The hub's real client against a stand-in hub, with no variable set but the hub's address."""

import json
import os
import random
import shutil
import socket
import subprocess
import sys

import pytest
from made_hub import Hub, plain_environment, serving, sha256

from kgcap.config.pins import PINS
from kgcap.extract.weights.revisions import of_receipts

MODEL, WEIGHTS = "owner/model", "model.safetensors"
FILES = {"config.json": b'{"width": 1}', WEIGHTS: random.Random(0).randbytes(100_000)}
NEWER = FILES | {WEIGHTS: random.Random(1).randbytes(100_000)}
LAYOUTS = {
    "shared store": {},
    "links": {"HF_HUB_DISABLE_XET": "1"},
    "no links": {"HF_HUB_DISABLE_SYMLINKS": "1"},
}
# Fetches each model given, as the rule does, or loads it as a job does. Prints an error or a folder for each.
SCRIPT = """
import sys
from pathlib import Path
from types import SimpleNamespace
from kgcap import KgcapError
from kgcap.extract.weights import downloads, revisions
from kgcap.extract.weights.hub import hub_files

fetch = lambda model: hub_files(model, ["config.json", "model.safetensors"])
downloads.backend_module = lambda *_: SimpleNamespace(fetch=fetch)
receipt = Path("receipt.json")
for model in sys.argv[2:]:
    try:
        if sys.argv[1] == "fetch":
            downloads.fetch_model("words", "sbert", model, receipt)
        revisions.use(revisions.of_receipts([receipt]))
        print(fetch(model)[0].parent)
    except KgcapError as error:
        print("error:", error)
"""


@pytest.fixture
def hub():
    with serving(Hub()) as running:
        running.first = running.publish(MODEL, FILES)
        yield running


@pytest.fixture
def closed():
    """A port of our own, at which nothing listens."""
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{port.getsockname()[1]}"


class User:
    def __init__(self, home, hub):
        self.home, self.cache, self.variables = (
            home,
            home / ".cache/huggingface/hub",
            {"HF_ENDPOINT": hub.url},
        )
        self.snapshot = self.cache / "models--owner--model/snapshots" / hub.first

    def __call__(self, action, *models, before=(), **variables):
        command = [*before, sys.executable, "-c", SCRIPT, action, *(models or [MODEL])]
        environment = plain_environment(self.home, **self.variables | variables)
        done = subprocess.run(command, cwd=self.home, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def held(self):
        return {path.name: path.read_bytes() for path in self.snapshot.iterdir()}

    def damage(self, name, change=lambda content: content[::-1]):
        (path := (self.snapshot / name).resolve()).chmod(0o644)
        path.write_bytes(change(path.read_bytes()))


@pytest.fixture
def user(tmp_path, hub):
    return User(tmp_path, hub)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_intact_model_is_accepted_and_a_damaged_one_fetched_again(user, hub, layout):
    user.variables |= LAYOUTS[layout]
    assert user("fetch") == str(user.snapshot)
    weights = user.snapshot / WEIGHTS
    assert weights.is_symlink() == (layout != "no links")
    assert weights.resolve().is_relative_to(user.cache / "blobs") == (layout == "shared store")
    receipt = json.loads((user.home / "receipt.json").read_text())
    assert (receipt["sha256"][str(weights)], receipt["revisions"]) == (
        sha256(FILES[WEIGHTS]),
        {MODEL: hub.first},
    )

    for name in FILES:
        user.damage(name)
    assert user("fetch") == str(user.snapshot)
    assert user.held() == FILES
    assert not [path for path in hub.requests if "telemetry" in path or "agent" in path]
    assert not [agent for agent in hub.agents if "torch" in agent or "agent" in agent]


def test_a_cached_model_needs_no_request_until_it_is_cut_short(user, hub):
    user("fetch")
    hub.requests.clear()
    assert user("fetch") == str(user.snapshot)
    assert hub.requests == []
    user.damage(WEIGHTS, lambda content: content[:9])
    assert user("load") == str(user.snapshot)
    assert user.held() == FILES


def test_a_damaged_file_is_never_accepted_and_the_advice_works(user, hub):
    hub.garbled = True
    assert "sends a model.safetensors of owner/model that does not have its published" in user("fetch")
    said = user("fetch", HF_HUB_OFFLINE="1")
    assert "HF_HUB_OFFLINE is set" in said and "Run again online" in said
    assert not (user.home / "receipt.json").exists()
    hub.garbled = False
    assert user("fetch") == str(user.snapshot)
    assert user.held() == FILES


def test_the_cache_of_an_older_client_is_checked_offline_by_its_links(user, closed):
    user("fetch")
    shutil.rmtree(user.cache / "models--owner--model/trees")
    assert user("fetch", HF_ENDPOINT=closed) == str(user.snapshot)
    user.damage(WEIGHTS)
    assert "does not have its published checksum" in user("fetch", HF_HUB_OFFLINE="1")
    assert "cannot be reached" in user("load", HF_ENDPOINT=closed)


def test_a_read_only_cache_is_read_and_the_advice_for_one_works(user, hub, tmp_path):
    # Root obeys permissions once it has given up the right not to.
    plain = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.geteuid() == 0)
    user("fetch")
    hub.publish("owner/other", NEWER)
    subprocess.run(["chmod", "-R", "a-w", user.cache.parent], check=True)
    try:
        assert user("fetch", before=plain) == str(user.snapshot)
        user.damage(WEIGHTS)
        damaged, absent = user("fetch", MODEL, "owner/other", before=plain).splitlines()
        assert "does not have its published checksum" in damaged
        assert all("set HF_HOME to a folder of your own" in said for said in (damaged, absent))
        assert "error" not in user("fetch", MODEL, "owner/other", before=plain, HF_HOME=str(tmp_path / "own"))
    finally:
        subprocess.run(["chmod", "-R", "u+w", user.cache.parent], check=True)


def test_a_hub_that_answers_is_not_said_to_be_out_of_reach(user, hub):
    for name in "gated", "forbidden", "holed", "busy":
        hub.publish(f"owner/{name}", FILES)
    hub.refusals = {
        "gated/resolve": (403, "GatedRepo"),
        "forbidden": (403, ""),
        "holed/resolve": (404, ""),
        "busy": (503, ""),
    }
    expected = {
        "owner/unknown": "401 for the model owner/unknown: there is no such model",
        f"{MODEL}@v9": "it has no revision v9",
        "owner/gated": "it is gated",
        "owner/forbidden": "you may not read it",
        "owner/holed": "not all of its files",
        "owner/busy": "Run again later",
    }
    for said, words in zip(user("fetch", *expected).splitlines(), expected.values(), strict=True):
        assert words in said and "reached" not in said


def test_the_advice_for_blocked_storage_works(user, hub):
    hub.refusals = {"reconstructions": (403, "")}
    assert "set HF_HUB_DISABLE_XET=1" in user("fetch")
    assert user("fetch", HF_HUB_DISABLE_XET="1") == str(user.snapshot)


def test_a_pin_gives_way_to_a_chosen_revision_and_to_a_receipt(user, hub):
    name, receipt = "facebook/dinov2-small", user.home / "receipt.json"
    pinned, tagged = hub.publish(name, FILES, commit=PINS[name].commit), hub.publish(name, NEWER, "v/2")
    newest = hub.publish(name, NEWER | {"README.md": b"new"})
    folders = user("fetch", name, f"{name}@main", f"{name}@v/2").splitlines()
    assert [folder[-40:] for folder in folders] == [pinned, newest, tagged]
    assert of_receipts([receipt]) == {f"{name}@v/2": tagged}

    # As the first release wrote it, from the main branch.
    header = {"kind": "receipt", "format_version": 1, "settings": {"backend": "dinov2", "model": name}}
    receipt.write_text(json.dumps({"sha256": {f"{folders[1]}/{WEIGHTS}": "0"}, "kgcap": header}))
    hub.requests.clear()
    assert user("load", name) == folders[1]
    assert hub.requests == []


def test_receipts_of_files_and_damaged_ones_name_no_revision(tmp_path):
    texts = [
        '{"stamp": "1-2", "kgcap": {"settings": {"url": "u"}}}',
        "",
        "[]",
        '{"revisions": {"a/b": "../c"}}',
    ]
    for index, text in enumerate(texts):
        (tmp_path / f"{index}.json").write_text(text)
    assert of_receipts([*tmp_path.iterdir(), tmp_path / "lost.json"]) == {}
