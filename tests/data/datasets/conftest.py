import json

import pytest


@pytest.fixture
def write(tmp_path):
    """Save text, bytes or JSON content under a name, and return the path."""

    def save(content, name="captions.csv"):
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
