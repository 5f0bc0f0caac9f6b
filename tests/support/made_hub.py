"""A model hub on this machine's loopback, which the real client and its Xet library download from."""

import hashlib
import json
import os
import re
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from kgcap.utils.telemetry import SWITCHES

CHUNK = 60_000


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def git_sha1(content):
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def xet_hash(content):
    """Another hash of 64 digits, as the real one is."""
    return hashlib.sha3_256(content).hexdigest()


def plain_environment(home, **variables):
    """That of a user who has set nothing for the hub, for proxies or against telemetry."""
    tuned = re.compile(
        r"HF_.*|HUGGINGFACE.*|TRANSFORMERS_.*|XDG_.*|DO_NOT_TRACK|DISABLE_TELEMETRY|(?i:.*_proxy)"
    )
    kept = {
        name: value for name, value in os.environ.items() if not (tuned.fullmatch(name) or name in SWITCHES)
    }
    return kept | {"HOME": str(home)} | variables


class Hub:
    def __init__(self):
        self.commits, self.refs = {}, {}  # by repository and commit, and by repository and branch or tag
        self.requests, self.agents = [], set()
        self.refusals = {}  # a status and an error code, by a part of the path
        self.garbled = False  # whether large files arrive with other bytes

    def publish(self, repository, files, ref="main", commit=None):
        commit = commit or hashlib.sha1(repr(files).encode()).hexdigest()
        self.commits[repository, commit], self.refs[repository, ref] = files, commit
        return commit

    def answer(self, path):
        """The status, headers and body."""
        for part, (status, code) in self.refusals.items():
            if part in path:
                return status, {"X-Error-Code": code} if code else {}, b""
        if found := re.fullmatch(r"/(v1/reconstructions|xorb)/(\w+)", path):
            return self._stored(*found.groups())
        found = re.fullmatch(r"/api/models/([^/]+/[^/]+)(?:/(revision|tree|xet-read-token)/([^/]+))?()", path)
        if not (found := found or re.fullmatch(r"/([^/]+/[^/]+)/(resolve)/([^/]+)/(.+)", path)):
            return 404, {}, b""
        repository, kind, revision, name = found.groups()
        if not any(repository == known for known, _ in self.commits):
            return 401, {"X-Error-Code": "RepoNotFound"}, b""
        commit = self.refs.get((repository, unquote(revision or "main")), revision)
        if (files := self.commits.get((repository, commit))) is None:
            return 404, {"X-Error-Code": "RevisionNotFound"}, b""
        if kind == "tree":
            return 200, {}, [_entry(*file) for file in files.items()]
        if kind == "xet-read-token":
            until = int(time.time()) + 3600
            headers = {"X-Xet-Cas-Url": self.url, "X-Xet-Access-Token": "t", "X-Xet-Token-Expiration": until}
            return 200, headers, {"casUrl": self.url, "accessToken": "t", "exp": until}
        if kind != "resolve":
            return (
                200,
                {},
                {"id": repository, "sha": commit, "siblings": [{"rfilename": own} for own in files]},
            )
        if name not in files:
            return 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit}, b""
        content = files[name]
        etag = sha256(content) if _is_large(name) else git_sha1(content)
        return 200, {"X-Repo-Commit": commit, "ETag": f'"{etag}"'}, content

    def _stored(self, kind, name):
        """Xet's storage, with each file in one block of uncompressed chunks."""
        content = next(
            own for files in self.commits.values() for own in files.values() if xet_hash(own) == name
        )
        content = content[::-1] if self.garbled else content
        chunks = [content[at : at + CHUNK] for at in range(0, len(content), CHUNK)]
        block = b"".join((b"\0" + len(chunk).to_bytes(3, "little")) * 2 + chunk for chunk in chunks)
        if kind == "xorb":
            return 206, {"Content-Range": f"bytes 0-{len(block) - 1}/{len(block)}"}, block
        span = {"start": 0, "end": len(chunks)}
        place = {
            "range": span,
            "url": f"{self.url}/xorb/{name}",
            "url_range": {"start": 0, "end": len(block) - 1},
        }
        terms = [{"hash": name, "unpacked_length": len(content), "range": span}]
        return 200, {}, {"offset_into_first_range": 0, "terms": terms, "fetch_info": {name: [place]}}


def _is_large(name):
    return name.endswith((".safetensors", ".zip"))


def _entry(name, content):
    entry = {"type": "file", "path": name, "size": len(content), "oid": git_sha1(content)}
    if _is_large(name):
        large = {"oid": sha256(content), "size": len(content), "pointerSize": 134}
        entry |= {"oid": git_sha1(b"pointer"), "lfs": large, "xetHash": xet_hash(content)}
    return entry


@contextmanager
def serving(hub):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = urlsplit(self.path).path
            hub.requests.append(path)
            hub.agents.add(self.headers["User-Agent"])
            status, headers, body = hub.answer(path)
            if "reconstructions" in path and not self.headers.get("Range", "bytes=0").startswith("bytes=0"):
                status, body = 416, b""
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body)

        do_HEAD = do_POST = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        hub.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield hub
        finally:
            server.shutdown()
