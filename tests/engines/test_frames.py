import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from plait.engines.whisper.backend.frames import WINDOW, sampled_window, unusualness

seeds = st.integers(0, 1000).map(np.random.default_rng)


@given(seeds, st.integers(1, WINDOW))
def test_a_sampled_window_keeps_the_sound_the_sinks_and_the_end(random, frames):
    unusual = random.random(WINDOW, np.float32)
    positions, weights = sampled_window(frames, unusual)
    assert positions[:frames].tolist() == list(range(frames))
    assert (np.diff(positions) > 0).all()
    assert {*range(frames), unusual.argmax(), WINDOW - 1} <= set(positions[weights == 1])
    assert len(positions) < frames + 70
    assert np.diff(positions).max() < 120  # all of the padding is represented
    assert frames + (WINDOW - frames) / 3 <= weights.sum() <= WINDOW


def test_a_sink_stands_out_from_padding_that_drifts():
    states = np.linspace(0, 100, WINDOW, dtype=np.float32)[:, None].repeat(4, axis=1)
    states[[200, 777]] += 10
    assert set(np.argsort(-unusualness(states))[:2]) == {200, 777}
