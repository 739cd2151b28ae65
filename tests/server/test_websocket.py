import json
import threading
from contextlib import suppress

import pytest
from builders import EXAMPLE, RATE, Loudness, ffmpeg, pcm_of, samples_of
from servers import Gated, eventually, serving, watch_first_stream
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

import plait
from plait.pipeline.live.transcription import LiveTranscription
from plait.server import websocket

FLUSH, CLOSE = (json.dumps({"type": kind}) for kind in ("flush", "close"))


@pytest.fixture(scope="module")
def speech():
    return pcm_of(samples_of(EXAMPLE))


def stream(url, query="sample_rate=16000"):
    return connect(f"{url.replace('http', 'ws')}/v1/live?{query}")


def until(socket, kind=None):
    events = []
    with suppress(ConnectionClosed):
        while not events or events[-1]["type"] != kind:
            events.append(json.loads(socket.recv(60)))
    return events


def finals(events):
    return [event for event in events if event["type"] == "final"]


def test_partials_then_the_same_finals_as_in_python(speech):
    expected = plait.live(model=Loudness())
    expected.feed(speech)
    with serving(Loudness()) as url, stream(url) as socket:
        socket.send(speech[: 3 * RATE])
        assert until(socket, "partial")[-1]["words"]
        socket.send(speech[3 * RATE :])
        socket.send(CLOSE)
        events = until(socket)
    assert [final["text"] for final in finals(events)] == [
        s.text for s in expected.finish().segments
    ]
    assert events[-1] == {"type": "done", "duration": expected.transcript.duration}
    assert socket.close_code == 1000


def test_flush_is_answered_after_its_words_and_the_stream_goes_on(speech):
    with serving(Loudness()) as url, stream(url) as socket:
        for start in (0, 2):
            socket.send(speech[: 4 * RATE])
            socket.send(FLUSH)
            assert finals(until(socket, "flushed"))[0]["start"] == pytest.approx(start, abs=0.1)


@pytest.mark.model
def test_telephone_audio_with_languages_for_each_connection(small, tmp_path):
    mulaw = ffmpeg("-i", EXAMPLE, "-ar", 8000, "-f", "mulaw", tmp_path / "call").read_bytes()
    query = "sample_rate=8000&encoding=mulaw&languages="
    with (
        serving(small) as url,
        stream(url, query + "es,en") as one,
        stream(url, query + "en") as other,
    ):
        for socket in (one, other):
            socket.send(mulaw)
            socket.send(CLOSE)
        found = [
            {w["language"] for f in finals(until(s)) for w in f["words"]} for s in (one, other)
        ]
    assert found == [{"es", "en"}, {"en"}]


def test_translation(speech, google):
    with serving(Loudness()) as url, stream(url, "sample_rate=16000&translate_to=ms") as socket:
        socket.send(speech)
        socket.send(CLOSE)
        events = until(socket)
    translated = [(e["start"], e["text"]) for e in events if e["type"] == "translation"]
    assert translated == [(f["start"], f"(ms) {f['text']}") for f in finals(events)] != []


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("", "sample_rate: Field required"),
        ("sample_rate=0", "sample rate must be"),
        ("sample_rate=8000&encoding=opus", "'mulaw'"),
        ("sample_rate=8000&languages=elvish!", "unknown language"),
        ("sample_rate=8000&langs=es", "langs"),
        ("sample_rate=8000&speakers=2", "speakers cannot be used with live audio"),
        ("sample_rate=8000&translate_to=vi", "needs a model"),
    ],
)
def test_bad_settings(query, cause):
    with serving(Loudness()) as url, stream(url, query) as socket:
        [event] = until(socket)
    assert cause in event["error"]["message"]


@pytest.mark.parametrize(
    ("frames", "code"),
    [
        ([b"odd"], "malformed_frame"),
        (["{"], "malformed_frame"),
        (["[]"], "malformed_frame"),
        ([], "idle"),
    ],
)
def test_a_fault_ends_only_that_stream_and_loses_no_words(speech, frames, code):
    with serving(Loudness(), idle_seconds=60 if frames else 0.7) as url, stream(url) as socket:
        for frame in [speech[: 4 * RATE], *frames]:
            socket.send(frame)
        with stream(url) as other:
            other.send(speech[:RATE])
            other.send(CLOSE)
            assert until(other)[-1]["type"] == "done"
        events = until(socket)
    assert finals(events)
    assert (events[-1]["error"]["code"], socket.close_code) == (code, 1008)


def test_a_client_that_vanishes_gives_up_its_place_and_its_work(speech, monkeypatch):
    has_left = watch_first_stream(monkeypatch)
    with serving(model := Gated(), streams=1) as url:
        model.shut()
        with stream(url) as socket:
            socket.send(speech * 3)
            eventually(lambda: model.entered)
            with stream(url) as refused:
                assert until(refused)[0]["error"]["code"] == "too_many_streams"
        eventually(has_left)
        model.gate.set()

        def is_free():
            with stream(url) as socket:
                return json.loads(socket.recv())["type"] == "ready"

        eventually(is_free)
    assert model.entered == 1


def test_huge_frames_are_decoded_in_slices_and_not_after_their_client_has_left(monkeypatch):
    sizes, left = [], threading.Event()

    def feed(live, piece):
        sizes.append(len(piece))
        assert left.wait(60)
        threading.Event().wait(0.01)

    monkeypatch.setattr(LiveTranscription, "feed", feed)
    monkeypatch.setattr(websocket, "PROBE_SECONDS", 0.01)
    with serving(Loudness(), streams=1) as url:
        with stream(url, "sample_rate=4000&encoding=mulaw") as socket:
            socket.send(bytes(3_900_000))  # 16 minutes
            socket.send(bytes(1000))  # behind which the server cannot see the connection close
            eventually(lambda: sizes)
            socket.close_socket()
        left.set()

        def is_free():
            with stream(url) as socket:
                return json.loads(socket.recv())["type"] == "ready"

        eventually(is_free)
    assert max(sizes) == 40_000
    assert sum(sizes) < 2_000_000
