import numpy as np
import pytest
from builders import EXAMPLE, samples_of
from faster_whisper.feature_extractor import FeatureExtractor

from plait.audio.features import log_mel


@pytest.mark.parametrize("bands", [80, 128])
def test_matches_faster_whisper(bands):
    samples = samples_of(EXAMPLE)[:80_000]
    expected = FeatureExtractor(feature_size=bands)(samples, padding=0)
    np.testing.assert_allclose(log_mel(samples, bands), expected, atol=1e-3)
