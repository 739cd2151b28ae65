import pytest
from builders import Loudness

from plait.cli import models


@pytest.fixture
def use(monkeypatch):
    """Makes commands use a given recognizer, and until then a quick stand-in."""

    def use(recognizer):
        monkeypatch.setattr(models, "load_model", lambda *arguments, **settings: recognizer)
        return recognizer

    use(Loudness())
    return use
