"""Join two pieces of speech with loudness matching and an equal-power cross-fade."""

import numpy as np

from plait.audio import SAMPLE_RATE, Samples

FADE = SAMPLE_RATE // 50  # samples: 20 ms, centred on the switch
_LEVEL = 0.07  # -23 dB
_PEAK = 0.97
_ACTIVE = 0.01  # of the loudest frame's power; quieter frames are pauses


def active_level(samples: Samples) -> float:
    """The RMS of the speech, which does not depend on how much silence surrounds it."""
    powers = np.square(samples[: len(samples) // FADE * FADE]).reshape(-1, FADE).mean(axis=1)
    return float(np.sqrt(powers[powers >= _ACTIVE * powers.max()].mean()))


def join(head: Samples, tail: Samples) -> Samples:
    """Bring both to one loudness, and cross-fade them over `FADE` samples."""
    gains = [_LEVEL / max(active_level(piece), 1e-6) for piece in (head, tail)]
    angles = np.linspace(0, np.pi / 2, FADE)  # equal power, as the two are unrelated
    head, tail = head * gains[0], tail * gains[1]
    seam = head[-FADE:] * np.cos(angles) + tail[:FADE] * np.sin(angles)
    joined = np.concatenate([head[:-FADE], seam, tail[FADE:]], dtype=np.float32)
    scale = min(1.0, _PEAK / max(float(np.abs(joined).max()), 1e-6))
    return joined * scale
