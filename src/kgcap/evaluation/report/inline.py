"""Pictures inside the page."""

from base64 import b64encode


def data_address(content: bytes, format: str) -> str:
    return f"data:image/{format};base64,{b64encode(content).decode()}"
