"""A figure as a column of blocks: text, strips of frames and charts."""

import textwrap
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from kgcap.evaluation.experiments.evidence import Shot
from kgcap.store.files import FORMAT_VERSION, replacing

WIDTH, MARGIN, LABEL_WIDTH = 10.0, 0.3, 2.0  # inches
LETTER, LEADING = 0.58, 1.4  # a letter's mean width and a line's height, in font sizes
LEAST_SCORE = 0.3  # of a box that is drawn
GREY, WARNING = "#555555", "#a33a00"


def style() -> AbstractContextManager[Any]:
    """A dollar sign in a caption is no formula."""
    settings: Any = {"text.parse_math": False, "font.size": 9, "pdf.fonttype": 42}
    return matplotlib.rc_context(settings | {f"axes.spines.{side}": False for side in ("top", "right")})


class Page:
    """Blocks are measured as they are added, and drawn once the height is known."""

    def __init__(self) -> None:
        self._height = MARGIN
        self._blocks: list[tuple[float, Callable[[Figure, float], None]]] = []

    def gap(self, inches: float = 0.15) -> None:
        self._height += inches

    def text(self, text: str, size: float = 9, **font: Any) -> None:
        self.cells([(text, WIDTH - 2 * MARGIN)], size, [font])

    def entry(self, label: str, *texts: str) -> None:
        share = (WIDTH - 2 * MARGIN - LABEL_WIDTH) / len(texts)
        self.cells([(label, LABEL_WIDTH), *((text, share) for text in texts)], 9, [{"color": GREY}])

    def cells(self, cells: Sequence[tuple[str, float]], size: float, fonts: Sequence[dict[str, Any]]) -> None:
        """Texts side by side, each with its width."""
        left, tallest = MARGIN, 1
        for index, (text, width) in enumerate(cells):
            font = fonts[index] if index < len(fonts) else {}
            letters = int(72 * width / (size * LETTER * (1.12 if "weight" in font else 1))) - 1
            lines = [
                line for part in text.splitlines() for line in textwrap.wrap(part, letters, max_lines=40)
            ]
            for at, line in enumerate(lines):
                self._write(line, left, (at + 0.8) * size * LEADING / 72, size=size, **font)
            left, tallest = left + width, max(tallest, len(lines))
        self._height += tallest * size * LEADING / 72 + 0.04

    def strip(self, shots: Sequence[Shot], places: int, left: float = MARGIN) -> None:
        """Frames with their boxes, in a row that has room for `places`."""
        if not shots:
            return
        width = (WIDTH - MARGIN - left) / places
        height = min(2.2, (width - 0.06) * max(shot.picture.height / shot.picture.width for shot in shots))
        for index, shot in enumerate(shots):
            self._axes(left + index * width, width - 0.06, height, lambda axes, shot=shot: _draw(axes, shot))  # type: ignore[misc]
        self.gap(height + 0.1)

    def chart(
        self, height: float, draw: Callable[[Axes], None], below: float = 0.55, left: float = 0.9
    ) -> None:
        """`below` and `left` are the room for its labels."""
        self.gap(0.1)
        self._axes(left, WIDTH - MARGIN - left, height, draw)
        self.gap(height + below)

    def save(self, *paths: Path) -> None:
        height = self._height + MARGIN
        figure = Figure(figsize=(WIDTH, height))
        for top, draw in self._blocks:
            draw(figure, height - top)
        for path in paths:
            with replacing(path) as partial:
                about = {"Creator": f"kgcap figure, format version {FORMAT_VERSION}"}
                figure.savefig(partial, format=path.suffix[1:], dpi=130, metadata=about)

    def _write(self, line: str, left: float, down: float, **font: Any) -> None:
        def draw(figure: Figure, top: float) -> None:
            figure.text(left / WIDTH, (top - down) / figure.get_figheight(), line, **font)

        self._blocks.append((self._height, draw))

    def _axes(self, left: float, width: float, height: float, fill: Callable[[Axes], None]) -> None:
        def draw(figure: Figure, top: float) -> None:
            whole = figure.get_figheight()
            fill(figure.add_axes((left / WIDTH, (top - height) / whole, width / WIDTH, height / whole)))

        self._blocks.append((self._height, draw))


def _draw(axes: Axes, shot: Shot) -> None:
    axes.imshow(shot.picture)
    axes.set_anchor("NW")
    axes.set_axis_off()
    width, height = shot.picture.size
    for index, (label, score, (left, top, right, bottom)) in enumerate(shot.boxes):
        if score >= LEAST_SCORE or not index:
            corner, colour = (left * width, top * height), f"C{index}"
            size = (right - left) * width, (bottom - top) * height
            axes.add_patch(Rectangle(corner, *size, fill=False, color=colour))
            backing = {"facecolor": colour, "pad": 1, "linewidth": 0}
            axes.text(*corner, label, size=7, color="white", va="top", bbox=backing, clip_on=True)
