import pytest

from plait.engines.hybrid.kaldi import Kaldi, KaldiError, require_kaldi


@pytest.fixture(scope="session")
def with_kaldi():
    try:
        require_kaldi()
    except KaldiError as error:
        pytest.skip(str(error))


@pytest.fixture
def kaldi(with_kaldi, tmp_path):
    return Kaldi(tmp_path, "stage x", tmp_path / "x.log")
