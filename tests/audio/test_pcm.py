import numpy as np
import pytest
from builders import EXAMPLE, ffmpeg, samples_of
from hypothesis import given
from hypothesis import strategies as st

from plait import AudioError, UsageError
from plait.audio import PcmEncoding
from plait.audio.pcm import PcmDecoder


def decode(pieces, *settings):
    decoder = PcmDecoder(*settings)
    return np.concatenate([*map(decoder.push, pieces), decoder.finish()])


@pytest.mark.parametrize(
    ("rate", "encoding", "channels"),
    [(8000, "mulaw", 1), (8000, "alaw", 1), (44100, "s16le", 2), (48000, "f32le", 1)],
)
def test_agrees_with_ffmpeg(tmp_path, rate, encoding, channels):
    raw = ["-f", encoding, "-ar", rate, "-ac", channels]
    made = ffmpeg("-i", EXAMPLE, "-t", 2, *raw, tmp_path / "a.raw")
    expected = samples_of(ffmpeg(*raw, "-i", made, "-ar", 16000, tmp_path / "a.wav"))
    samples = decode([made.read_bytes()], rate, PcmEncoding(encoding), channels)
    assert samples == pytest.approx(expected, abs=2e-3)


@given(st.lists(st.integers(0, 4000)), st.sampled_from([8000, 16000, 44100]), st.integers(1, 2))
def test_pieces_may_be_cut_anywhere(cuts, rate, channels):
    data = np.random.default_rng(0).bytes(4000)
    cuts = [0, *sorted(cuts), len(data)]
    pieces = [data[cuts[i] : cuts[i + 1]] for i in range(len(cuts) - 1)]
    settings = rate, PcmEncoding.S16LE, channels
    assert decode(pieces, *settings) == pytest.approx(decode([data], *settings), abs=1e-6)


def test_arrays_are_scaled_and_mixed():
    stereo = np.tile(np.array([2**14, 0], np.int16), (100, 1))
    assert decode([stereo, np.full(100, 0.25), np.full((1, 100), 0.25)]).tolist() == [0.25] * 300


def test_wide_integers_in_opposite_phase_keep_their_level():
    tone = np.sin(np.arange(4000) / 9) / 2
    stereo = (np.stack([tone, -tone], axis=1) * 2**15).astype(np.int64)
    assert decode([stereo[:2000], stereo[2000:]]) == pytest.approx(tone, abs=1e-4)


@pytest.mark.parametrize(
    ("piece", "cause"),
    [(np.array([np.nan]), "NaN"), (np.zeros(4, np.uint8), "uint8"), (b"OggS\0\2", "audio file")],
)
def test_bad_piece(piece, cause):
    with pytest.raises(AudioError, match=cause):
        decode([piece])


def test_rate_in_kilohertz_is_refused():
    with pytest.raises(UsageError, match="not 16"):
        PcmDecoder(16)
