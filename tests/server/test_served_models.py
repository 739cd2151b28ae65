import json
import logging
from unittest.mock import Mock

import httpx
import openai
import pytest
from builders import EXAMPLE, RATE, Loudness, pcm_of, samples_of
from servers import serving
from websockets.sync.client import connect

import plait
from plait.engines.whisper.model import WhisperModel
from plait.errors import ModelError
from plait.pipeline.loading import last_model


def test_files_and_live_audio_each_get_their_model():
    accurate, quick = Loudness(), Loudness()

    def calls(work):
        accurate.calls = quick.calls = 0
        work()
        return bool(accurate.calls), bool(quick.calls)

    def stream():
        with connect(f"ws{url[4:]}/v1/live?sample_rate={RATE}") as socket:
            socket.send(pcm_of(samples_of(EXAMPLE)[: 2 * RATE]))
            socket.send('{"type": "close"}')
            assert next(map(json.loads, list(socket))) == {"type": "ready", "model": "quick"}

    with serving(accurate, live=quick) as url:
        client = openai.OpenAI(base_url=f"{url}/v1", api_key="unused")
        upload = client.audio.transcriptions.create
        dated = "gpt-4o-mini-transcribe-2025-12-15"
        assert calls(lambda: upload(file=EXAMPLE, model=dated)) == (True, False)
        page = {"url": f"{url}/page/transcribe", "files": {"file": EXAMPLE.read_bytes()}}
        assert calls(lambda: httpx.post(**page, timeout=60)) == (True, False)
        assert calls(lambda: upload(file=EXAMPLE, model="quick")) == (False, True)
        assert calls(stream) == (False, True)
        assert [model.id for model in client.models.list()] == ["served", "quick", "whisper-1"]


@pytest.fixture
def start(monkeypatch, caplog):
    """Starts the server as far as its first line, and gives the names of the networks it loaded."""

    def start(*, missing=(), **settings):
        loaded = []

        def load(name, *arguments):
            if name in missing:
                raise ModelError(f"{name}: cannot download it")
            loaded.append(name)
            return Mock(size=Mock(width=1280 if name == "turbo" else 768), languages=("en",))

        monkeypatch.setattr(WhisperModel, "load", load)
        plait.serve(port=0, **settings)
        return loaded

    monkeypatch.delenv("PLAIT_LISTENER", raising=False)
    monkeypatch.setattr("plait.server.service.warm_up", lambda transcriber: None)
    monkeypatch.setattr("plait.server.sockets.ServerSocket.run", lambda *arguments: None)
    caplog.set_level(logging.INFO, "plait")
    last_model.clear()
    yield start
    last_model.clear()


def test_the_default_pair_loads_small_only_once(start, caplog):
    assert start() == ["turbo", "small"]
    assert "Serving turbo for files and small for live audio at" in caplog.text


def test_a_model_that_is_named_serves_both(start, caplog):
    assert start(model="small") == ["small"]
    assert "Serving small at" in caplog.text


def test_without_the_default_model_files_get_the_live_one(start, caplog):
    assert start(missing=["turbo"]) == ["small"]
    assert "cannot download it; files get small in place of turbo" in caplog.text
    with pytest.raises(ModelError, match="turbo"):
        start(missing=["turbo"], model="turbo")
