"""Whisper's log-Mel spectrogram."""

from functools import cache

import numpy as np

from plait.audio import SAMPLE_RATE, Samples

HOP = 160
_FFT_SIZE = 400


def log_mel(samples: Samples, bands: int) -> Samples:
    """Return [bands, len(samples) // HOP], over a range of 80 dB, scaled to about -1..1."""
    padded = np.pad(samples, _FFT_SIZE // 2, mode="reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, _FFT_SIZE)[::HOP][:-1]
    window = np.hanning(_FFT_SIZE + 1)[:-1].astype(np.float32)
    power = np.abs(np.fft.rfft(frames * window)) ** 2
    # Not `@`: BLAS threads would spin on afterwards, and take cores from the model.
    mel = np.log10(np.maximum(np.einsum("bf,tf->bt", mel_filters(bands), power), 1e-10))
    features: Samples = (np.maximum(mel, mel.max() - 8) + 4) / 4
    return features


@cache
def mel_filters(bands: int) -> Samples:
    """Triangles of equal area on Slaney's scale: linear up to 1 kHz (15 mels), then logarithmic."""
    log_step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2 / 1000) / log_step, bands + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(log_step * (mels - 15)))
    hertz = np.fft.rfftfreq(_FFT_SIZE, 1 / SAMPLE_RATE)
    triangles = [
        np.interp(hertz, edges[band : band + 3], [0, 2 / (edges[band + 2] - edges[band]), 0])
        for band in range(bands)
    ]
    return np.array(triangles, dtype=np.float32)
