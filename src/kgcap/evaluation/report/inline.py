"""Pictures inside the page."""

from base64 import b64encode
from io import BytesIO

from PIL import Image

LONG_SIDE, QUALITY = 224, 45  # of a frame


def data_address(content: bytes, format: str) -> str:
    return f"data:image/{format};base64,{b64encode(content).decode()}"


def inline_picture(picture: Image.Image) -> str:
    picture.thumbnail((LONG_SIDE, LONG_SIDE))
    encoded = BytesIO()
    picture.save(encoded, "WEBP", quality=QUALITY, method=2)
    return data_address(encoded.getvalue(), "webp")
