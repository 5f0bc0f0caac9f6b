import cv2
import numpy as np
import pytest
from PIL import Image

from kgcap.config.backends import load_backend
from kgcap.config.schema import Motion
from kgcap.errors import KgcapError
from kgcap.extract.motion.flow import flow_stack, quantise

LEVELS_IN_PIXEL = 255 / 40


def views(corners, zoom=1):
    """A texture seen through a frame of 340 x 256, with the texture moved right and down by each corner."""
    noise = np.random.default_rng(0).integers(0, 256, (50, 60, 3), np.uint8)
    texture = Image.fromarray(noise).resize((420 * zoom, 350 * zoom), Image.Resampling.BICUBIC)
    return [texture.crop((40 - x, 40 - y, 40 - x + 340 * zoom, 40 - y + 256 * zoom)) for x, y in corners]


def test_the_network_reads_x_then_y_of_each_shift_about_zero(weights):
    extractor = load_backend("motion", Motion(backend="bn-inception", weights=str(weights("bn-inception"))))
    corners = [(0, 0), (3, 0), (3, -2), (3, -2), (2, -1), (2, -1)]
    stack = extractor.prepare(views(corners)).numpy()
    assert stack.shape == (10, 224, 224)
    expected = np.diff(corners, axis=0).reshape(10, 1, 1) * LEVELS_IN_PIXEL - 0.5
    assert np.abs(stack - expected).mean(axis=(1, 2)).max() < 0.7


def test_flow_is_in_pixels_of_the_scaled_frame():
    stack = flow_stack(views([(0, 0), (-4, 2)], zoom=2))
    assert stack.shape == (2, 256, 340)
    assert np.median(stack, axis=(1, 2)).tolist() == [115, 134]  # 127.5 + 6.375 * (-2, 1)


def test_flow_is_rounded_and_bounded_as_in_dense_flow():
    flow = np.array([-300, -20, -1, 0, 0.1, 10, 20, 20.5], np.float32)
    assert quantise(flow).tolist() == [0, 0, 121, 128, 128, 191, 255, 255]


def test_an_opencv_without_its_extra_modules_is_named(monkeypatch, weights):
    monkeypatch.delattr(cv2, "optflow")
    with pytest.raises(KgcapError, match="opencv-contrib-python-headless"):
        load_backend("motion", Motion(backend="bn-inception", weights=str(weights("bn-inception"))))
