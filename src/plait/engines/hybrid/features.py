"""MFCCs, pitch and i-vectors, for training and for decoding. An utterance is its own speaker."""

from collections.abc import Mapping

import numpy as np

from plait.audio import SAMPLE_RATE, Samples
from plait.engines.hybrid.archives import (
    Matrices,
    Matrix,
    read_matrices,
    write_matrices,
    write_waves,
)
from plait.engines.hybrid.kaldi import Kaldi

FRAME_RATE = 100
SUBSAMPLING = 3  # a network scores one frame in so many
FINE_SIZE = 43  # MFCCs and pitch
DELTAS = "add-deltas ark:- ark:-"
SPLICE = "splice-feats --left-context=3 --right-context=3 ark:- ark:-"
# What an i-vector is made from.
VOICE = ("select-feats 0-19 ark:- ark:-", "add-deltas --delta-order=1 ark:- ark:-")

# Kaldi's own noise would depend on the utterances that came before, so `_waves` adds it.
_MFCC = "compute-mfcc-feats --use-energy=false --snip-edges=false --dither=0"
_PITCH = "compute-and-process-kaldi-pitch-feats --snip-edges=false --delta-pitch-noise-stddev=0"
_PEAK, _DITHER = 0.5, 1.5 / 2**15
_LOUD = np.log(10) * 3.5  # 35 dB under the loudest frames


def mfccs(kaldi: Kaldi, waveforms: Mapping[int, Samples]) -> Matrices:
    """For Gaussians: 13 of them, centred."""
    cepstra = read_matrices(kaldi.run(f"{_MFCC} ark:- ark:-", stdin=_waves(waveforms)))
    return {number: centred(rows, 23) for number, rows in cepstra.items()}


def fine_features(kaldi: Kaldi, waveforms: Mapping[int, Samples]) -> Matrices:
    """For networks: 40 MFCCs, and three features of the pitch. They are not yet centred."""
    waves = _waves(waveforms)
    spectrum = f"{_MFCC} --num-mel-bins=40 --num-ceps=40 --high-freq=-400 ark:- ark:-"
    spectra = read_matrices(kaldi.run(spectrum, stdin=waves))
    pitches = read_matrices(kaldi.run(f"{_PITCH} --delta-pitch=0.01 ark:- ark:-", stdin=waves))
    return {n: np.hstack([rows, fitted(pitches[n], len(rows))]) for n, rows in spectra.items()}


def centred(features: Matrix, bands: int = 40) -> Matrix:
    """On the mean of the louder frames, so that the length of the pauses makes no difference."""
    loudness = features[:, 0] / np.sqrt(bands)  # the mean log energy of a band
    is_loud = loudness >= np.percentile(loudness, 95) - _LOUD
    return np.asarray(features - features[is_loud].mean(axis=0), np.float32)


def stacked(features: Matrix) -> Matrix:
    """Three frames in each row. Kaldi's own subsampling garbles the weights of frame labels."""
    rows = -(-len(features) // SUBSAMPLING)
    return fitted(features, rows * SUBSAMPLING).reshape(rows, -1)


def fitted(rows: Matrix, length: int) -> Matrix:
    """Cut short, or with its last row repeated."""
    return rows.take(np.arange(length), axis=0, mode="clip")


def ivectors(kaldi: Kaldi, fine: Matrices, background: str, extractor: str) -> bytes:
    with kaldi.scratch() as scratch:
        posteriors = voice_posteriors(kaldi, fine, background, scratch)
        return kaldi.run(f"ivector-extract --max-count=75 {extractor} {posteriors} ark:-")


def voice_posteriors(kaldi: Kaldi, fine: Matrices, background: str, folder: str) -> str:
    """Returns the two arguments that Kaldi's i-vector programs take."""
    kaldi.run(*VOICE, f"copy-feats ark:- ark:{folder}/voice", stdin=write_matrices(fine))
    kaldi.run(
        f"gmm-global-get-post --n=5 --min-post=0.025 {background} ark:{folder}/voice ark:-",
        f"scale-post ark:- 0.1 ark:{folder}/posteriors",  # frames are far from independent
    )
    return f"ark:{folder}/voice ark,s,cs:{folder}/posteriors"


def _waves(waveforms: Mapping[int, Samples]) -> bytes:
    return write_waves({number: _prepared(samples) for number, samples in waveforms.items()})


def _prepared(samples: Samples) -> Samples:
    """At one level, long enough to have a pitch, and with no frame of pure silence."""
    scaled = samples * (_PEAK / np.abs(samples).max(initial=1e-6))
    padded = np.pad(scaled, (0, max(0, SAMPLE_RATE // 10 - len(scaled))))
    noise = np.random.default_rng(0).standard_normal(len(padded), np.float32)
    return np.asarray(padded + _DITHER * noise, np.float32)
