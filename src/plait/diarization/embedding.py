"""Speaker embeddings, from a network that takes Kaldi's filter banks."""

from pathlib import Path

import kaldi_native_fbank
import numpy as np
from numpy.typing import NDArray

from plait.audio import SAMPLE_RATE, Samples
from plait.diarization.networks import HubFile, Network
from plait.errors import ModelError

# 3D-Speaker's CAM++, trained on 200,000 speakers of Mandarin and English.
MODEL = HubFile(
    "csukuangfj/speaker-embedding-models",
    "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
)

FRAME_RATE = 100
_BANDS = 80

Features = NDArray[np.float32]  # [frames, bands]
Embedding = NDArray[np.float32]


def filter_banks(samples: Samples) -> Features:
    """Log-Mel energies. Frame n is centred on the nth hundredth of a second."""
    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither = 0
    options.frame_opts.snip_edges = False
    options.mel_opts.num_bins = _BANDS
    extractor = kaldi_native_fbank.OnlineFbank(options)
    extractor.accept_waveform(SAMPLE_RATE, samples * 32768)
    extractor.input_finished()
    frames = [extractor.get_frame(index) for index in range(extractor.num_frames_ready)]
    return np.array(frames, np.float32).reshape(-1, _BANDS)


class Embedder:
    def __init__(self, file: Path | None, threads: int) -> None:
        """`file` takes the place of the default model."""
        self._network = Network(file or MODEL.fetch(), threads)
        try:
            self(np.eye(FRAME_RATE, _BANDS, dtype=np.float32))
        except ModelError as error:
            raise ModelError(
                f"{self._network.path}: not a speaker-embedding model that takes {_BANDS} "
                "filter banks, as those of WeSpeaker and 3D-Speaker do"
            ) from error

    def __call__(self, features: Features) -> Embedding:
        """A vector of length one."""
        vector = self._network(features - features.mean(axis=0)).squeeze()
        if vector.ndim != 1 or not 0 < (length := np.linalg.norm(vector)) < np.inf:
            raise ModelError(f"{self._network.path}: gives no usable embedding")
        return np.asarray(vector / length)
