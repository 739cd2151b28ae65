import pytest

from plait.engines.hybrid.kaldi import Kaldi


@pytest.fixture
def kaldi(with_kaldi, tmp_path):
    return Kaldi(tmp_path, "stage x", tmp_path / "x.log")
