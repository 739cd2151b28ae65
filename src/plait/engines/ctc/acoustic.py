"""The CTC acoustic model: from audio to log posteriors for each frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from plait.audio import SAMPLE_RATE, Samples
from plait.audio.features import HOP, log_mel
from plait.engines.ctc.alphabet import Alphabet
from plait.engines.ctc.folder import NETWORK, CtcCard, FrontEnd
from plait.engines.whisper.backend.encoder import Encoder
from plait.errors import ModelError
from plait.types.threads import thread_count

Scores = NDArray[np.float32]
FRAME_RATE = 50
FRAME = SAMPLE_RATE // FRAME_RATE
_PADDING = 4 * FRAME  # at least, so that the last letter has frames to end in
_BLOCK = 4 * HOP  # a network may halve the rate twice
_PEAK = 0.5


@dataclass(frozen=True)
class CtcFrames:
    """Log probabilities."""

    units: Scores  # [frames, alphabet]
    languages: Scores  # [frames, languages + 1]: the last is silence and other sounds


def padded_length(samples: int) -> int:
    return -(-(samples + _PADDING) // _BLOCK) * _BLOCK


def features(samples: Samples, card: CtcCard, length: int = 0) -> Samples:
    """The network's input, for training and for use: [bands, time], or [time]."""
    if card.front_end == FrontEnd.MEL:
        samples = samples * np.float32(_PEAK / np.abs(samples).max(initial=1e-6))
    elif card.front_end == FrontEnd.WAVEFORM and len(samples):
        samples = (samples - samples.mean()) / np.sqrt(samples.var() + np.float32(1e-7))
    padded = np.pad(samples, (0, padded_length(max(length, len(samples))) - len(samples)))
    return log_mel(padded, card.bands) if card.front_end == FrontEnd.MEL else padded


def encoder_features(samples: Samples, encoder: Encoder, depths: Sequence[int]) -> Samples:
    """A frozen encoder's normalised frames, as [depths * width, time]."""
    length = padded_length(len(samples))
    encodings = encoder.hidden_states(np.pad(samples, (0, length - len(samples))), depths)
    states = np.stack([encoding.states[: length // FRAME] for encoding in encodings], axis=1)
    states = (states - states.mean(axis=2, keepdims=True)) / states.std(axis=2, keepdims=True)
    return np.asarray(states).reshape(len(states), -1).T


class CtcAcousticModel:
    def __init__(
        self, folder: Path, card: CtcCard, threads: int, encoder: Encoder | None = None
    ) -> None:
        """`encoder` is that of the card's base model, if it has one."""
        import onnxruntime

        self.card, self._encoder = card, encoder
        self.alphabet = Alphabet(card.characters)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = thread_count(threads)
        options.log_severity_level = 4
        # Idle threads would take the cores from the search.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            # As bytes, so that it can name no other file for its weights.
            network = (folder / NETWORK).read_bytes()
            self._session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
            probe = self(np.zeros(SAMPLE_RATE // 4, np.float32))
        except Exception as error:  # ONNX Runtime's errors share no other base
            cause = getattr(error, "strerror", None) or "it is damaged"
            raise ModelError(f"{folder / NETWORK}: cannot load: {cause}") from error
        widths = probe.units.shape[1], probe.languages.shape[1]
        if widths != (len(self.alphabet), len(card.languages) + 1):
            raise ModelError(f"{folder / NETWORK}: does not fit the folder's manifest")

    def __call__(self, samples: Samples) -> CtcFrames:
        if self._encoder:
            return self.scores(encoder_features(samples, self._encoder, self.card.depths))
        return self.scores(features(samples, self.card))

    def scores(self, inputs: Samples) -> CtcFrames:
        units, languages = self._session.run(None, {"features": inputs[None]})
        return CtcFrames(units[0], languages[0])
