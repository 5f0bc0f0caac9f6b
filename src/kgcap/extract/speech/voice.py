"""Finding the stretches of sound that hold a voice. Whisper invents text for silence and music."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch

from kgcap.data.media.audio import SAMPLE_RATE, Samples

BUFFER = 300 * SAMPLE_RATE  # sound held in memory at once
WINDOW = 30 * SAMPLE_RATE  # what Whisper hears at once
LONGEST_PAUSE = 2 * SAMPLE_RATE  # inside one window
MARGIN_MS = 200
VAD_STEP = 512 / SAMPLE_RATE  # seconds


class VoiceFinder:
    """Silero VAD, from the ONNX file in its makers' package."""

    def __init__(self, threshold: float) -> None:
        threads = torch.get_num_threads()
        import silero_vad  # sets torch to one thread

        torch.set_num_threads(threads)
        self._model = silero_vad.load_silero_vad(sequence=True)
        self._timestamps = silero_vad.get_speech_timestamps_sequence
        self._threshold = threshold

    def windows(self, sound: Iterable[Samples]) -> Iterator[tuple[float, Samples]]:
        """Stretches of speech of at most 30 s, each with the time at which it starts."""
        held: list[Samples] = []
        offset = length = 0
        for piece in sound:
            held.append(piece)
            length += len(piece)
            if length >= BUFFER:
                buffer = np.concatenate(held)
                spans = self._spans(buffer)
                # Speech at the end may go on, so it waits for the next buffer.
                cut = spans.pop()[0] if spans and spans[-1][1] > length - LONGEST_PAUSE else length
                yield from _cut_out(buffer, spans, offset)
                held, offset, length = [buffer[cut:]], offset + cut, length - cut
        if length:
            buffer = np.concatenate(held)
            yield from _cut_out(buffer, self._spans(buffer), offset)

    def _spans(self, sound: Samples) -> list[tuple[int, int]]:
        spans: list[tuple[int, int]] = []
        for found in self._timestamps(
            sound, self._model, threshold=self._threshold, max_speech_duration_s=29, speech_pad_ms=MARGIN_MS
        ):
            start, end = found["start"], found["end"]
            if spans and start - spans[-1][1] <= LONGEST_PAUSE and end - spans[-1][0] <= WINDOW:
                start = spans.pop()[0]
            spans.append((start, end))
        return spans


def _cut_out(buffer: Samples, spans: list[tuple[int, int]], offset: int) -> Iterator[tuple[float, Samples]]:
    return (((offset + start) / SAMPLE_RATE, buffer[start:end]) for start, end in spans)
