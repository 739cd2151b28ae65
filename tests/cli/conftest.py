import pytest
from builders import Loudness

from plait.pipeline.loading import last_model


@pytest.fixture
def use(monkeypatch):
    """Makes commands use a given recognizer, and until then a quick stand-in."""

    def use(recognizer):
        monkeypatch.setattr("plait.engines.loading.load_recognizer", lambda *arguments: recognizer)
        last_model.clear()
        return recognizer

    use(Loudness())
    yield use
    last_model.clear()
