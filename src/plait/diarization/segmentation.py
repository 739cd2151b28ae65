"""Local speaker segmentation: who speaks when inside one window, by pyannote's powerset model."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from plait.audio import SAMPLE_RATE, Samples
from plait.diarization.networks import HubFile, Network

MODEL = HubFile("onnx-community/pyannote-segmentation-3.0", "onnx/model.onnx")

# In samples.
WINDOW = 10 * SAMPLE_RATE  # as in the model's training
STEP = WINDOW // 2
_HOP, _FIELD = 270, 991  # between the model's frames, and the width of each

# The speakers of each class that the model tells apart: nobody, one of three, or two at once.
_POWERSET = np.array(
    [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], dtype=bool
)


def windows(blocks: Iterable[Samples]) -> Iterator[tuple[float, Samples]]:
    """Overlapping windows of a stream, with the time of each. The last may be short."""
    held, offset = np.zeros(0, np.float32), 0
    for block in blocks:
        held = np.concatenate([held, block])
        while len(held) > WINDOW:
            yield offset / SAMPLE_RATE, held[:WINDOW]
            held, offset = held[STEP:], offset + STEP
    if len(held):
        yield offset / SAMPLE_RATE, held


class Segmenter:
    def __init__(self, threads: int) -> None:
        self._network = Network(MODEL.fetch(), threads)

    def __call__(self, window: Samples, times: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Who speaks at those seconds, as [times, 3]. The order holds only in this window."""
        classes = self._network(np.pad(window, (0, WINDOW - len(window)))[None]).argmax(axis=1)
        frames = np.rint((times * SAMPLE_RATE - _FIELD / 2) / _HOP).astype(int)
        return np.asarray(_POWERSET[classes.take(frames, mode="clip")])
