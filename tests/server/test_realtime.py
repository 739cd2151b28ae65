"""Transcription sessions, through OpenAI's client. Its types are the oracle for every event."""

import base64
import json
import math
from contextlib import contextmanager

import numpy as np
import openai
import pytest
from builders import EXAMPLE, RATE, Loudness, ffmpeg, pcm_of, samples_of, silence
from openai.types.beta.realtime import RealtimeServerEvent as BetaEvent
from openai.types.realtime import RealtimeServerEvent
from pydantic import TypeAdapter
from servers import Gated, eventually, serving, watch_first_stream
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

import plait
from plait.errors import RemoteError
from plait.server.realtime import route, transcription

CURRENT, BETA = TypeAdapter(RealtimeServerEvent), TypeAdapter(BetaEvent)
LOGPROBS = "item.input_audio_transcription.logprobs"
SPEECH = samples_of(EXAMPLE)[: round(1.5 * RATE)]


class Session:
    def __init__(self, connection, types=CURRENT):
        self.connection, self.types = connection, types

    def update(self, **audio):
        self.connection.session.update(session={"type": "transcription", "audio": {"input": audio}})
        return self.until("updated")[-1]["session"]["audio"]["input"]

    def append(self, *parts, size=2400):
        """Samples go at 24 kHz, and bytes as they are."""
        is_bytes = isinstance(parts[0], bytes)
        audio = parts[0] if is_bytes else at_24_khz(np.concatenate(parts))
        for start in range(0, len(audio), size):
            piece = base64.b64encode(audio[start : start + size]).decode()
            self.connection.input_audio_buffer.append(audio=piece)

    def commit(self):
        self.connection.input_audio_buffer.commit()
        return self.until("completed")

    def next(self):
        event = json.loads(self.connection._connection.recv(60))
        if event["type"] != "transcription_session.created":  # the client has no type for it
            self.types.validate_python(event)
        return event

    def until(self, kind):
        events = [self.next()]
        while kinds(events)[-1] != kind:
            assert events[-1]["type"] != "error", events[-1]
            events.append(self.next())
        return events


def at_24_khz(samples):
    places = np.arange(len(samples))
    return pcm_of(np.interp(np.arange(len(samples) * 3 // 2) * 2 / 3, places, samples))


def kinds(events):
    return [event["type"].rpartition(".")[2] for event in events]


def of_kind(events, kind):
    return [event for event in events if event["type"].endswith(kind)]


def client(url):
    """Without the second address, the beta client insists on TLS."""
    return openai.OpenAI(
        base_url=f"{url}/v1", websocket_base_url=f"ws{url[4:]}/v1", api_key="unused"
    )


@contextmanager
def opened(url, **audio):
    with client(url).realtime.connect(extra_query={"intent": "transcription"}) as connection:
        session = Session(connection)
        assert session.next()["type"] == "session.created"
        if audio:
            session.update(**audio)
        yield session


def raw(url, query="", **options):
    return connect(f"ws{url[4:]}/v1/realtime{query}", **options)


def test_server_turn_detection_makes_an_item_of_each_turn(url):
    with opened(url) as session:
        session.append(silence(3), SPEECH, silence(2), SPEECH / 2, silence(1))
        events = session.until("completed") + session.until("completed")
    first, second = (event["item_id"] for event in of_kind(events, "speech_started"))
    assert [e["previous_item_id"] for e in of_kind(events, "committed")] == [None, first]
    assert len({event["event_id"] for event in events}) == len(events)
    for item, start in ((first, 3), (second, 6.5)):
        about = [e for e in events if item == e.get("item", {}).get("id", e.get("item_id"))]
        started, stopped, *_, completed = steps = [e for e in about if "delta" not in e]
        order = ["speech_started", "speech_stopped", "committed", "added", "done", "completed"]
        assert kinds(steps) == order
        assert (about[0], about[-1]) == (started, completed)
        assert started["audio_start_ms"] / 1000 == pytest.approx(start - 0.3, abs=0.15)
        assert stopped["audio_end_ms"] / 1000 == pytest.approx(start + 1.5 + 0.5, abs=0.2)
        seconds = (stopped["audio_end_ms"] - started["audio_start_ms"]) / 1000
        assert completed["usage"] == {"type": "duration", "seconds": seconds}
        assert "".join(e.get("delta", "") for e in about) == completed["transcript"] != ""
        assert completed["words"][0]["start"] == pytest.approx(start, abs=0.15)


@pytest.mark.parametrize(
    ("detection", "turns"),
    [
        ({"type": "server_vad", "silence_duration_ms": 350, "prefix_padding_ms": 600}, 2),
        ({"type": "server_vad", "silence_duration_ms": 1500}, 1),
        ({"type": "semantic_vad", "eagerness": "low"}, 1),
    ],
)
def test_the_pause_that_ends_a_turn(url, detection, turns):
    with opened(url, turn_detection=detection) as session:
        session.append(SPEECH, silence(1), SPEECH, silence(2.5), size=10**6)
        session.connection.input_audio_buffer.clear()
        assert kinds(session.until("cleared")).count("committed") == turns


def test_a_commit_gives_the_words_of_the_live_pipeline_however_the_audio_is_cut(url):
    audio = pcm_of(samples_of(EXAMPLE)[: 6 * RATE])
    live = plait.live(model=Loudness())
    live.feed(audio)
    expected = live.finish().text
    with opened(url) as session:
        session.types = TypeAdapter(dict)  # OpenAI has no rate but 24,000
        session.update(turn_detection=None, format={"type": "audio/pcm", "rate": RATE})
        for size in (3001, len(audio)):
            session.append(audio, size=size)
            events = session.commit()
            assert kinds(events)[:4] == ["committed", "added", "done", "delta"]
            assert events[-1]["transcript"] == expected


@pytest.mark.parametrize("model", ["gpt-live-transcribe", "gpt-realtime-whisper"])
def test_a_streaming_model_turns_detection_off_and_writes_before_the_commit(url, model):
    with opened(url) as session:
        assert session.update(transcription={"model": model})["turn_detection"] is None
        session.append(SPEECH, silence(1.5))
        [delta] = session.until("delta")
        assert session.commit()[-1]["item_id"] == delta["item_id"]


def test_cleared_audio_is_not_transcribed_and_silence_is_an_empty_transcript(url):
    with opened(url, turn_detection=None) as session:
        session.append(SPEECH, silence(1.5))
        session.connection.input_audio_buffer.clear()
        assert kinds(session.until("cleared")) == ["cleared"]
        session.connection.input_audio_buffer.commit(event_id="mine")
        error = session.next()["error"]
        assert (error["code"], error["event_id"]) == ("input_audio_buffer_commit_empty", "mine")
        session.append(silence(0.5))
        events = session.commit()
    assert (events[-1]["transcript"], of_kind(events, "delta")) == ("", [])


def test_a_commit_in_mid_speech_ends_the_turn_that_was_detected(url):
    with opened(url) as session:
        session.append(SPEECH)
        [started] = session.until("speech_started")
        events = session.commit()
    assert "speech_stopped" not in kinds(events)
    assert events[-1]["item_id"] == started["item_id"]
    assert events[-1]["transcript"]


@pytest.mark.parametrize(("kind", "codec"), [("audio/pcmu", "mulaw"), ("audio/pcma", "alaw")])
def test_g711(url, tmp_path, kind, codec):
    call = ffmpeg("-i", EXAMPLE, "-t", 1.5, "-ar", 8000, "-f", codec, tmp_path / "call")
    with opened(url, turn_detection=None) as session:
        assert session.update(format={"type": kind})["format"] == {"type": kind}
        session.append(call.read_bytes(), size=160)
        completed = session.commit()[-1]
    assert completed["usage"]["seconds"] == pytest.approx(1.5, abs=0.01)
    loudness = float(completed["words"][0]["word"].strip("w."))
    assert loudness == pytest.approx(np.abs(SPEECH).mean(), rel=0.25)


def test_updates_add_up_and_reach_the_recognizer_even_after_audio_has_begun():
    with serving(model := Gated()) as url, opened(url, turn_detection=None) as session:
        session.append(silence(0.2))
        session.update(transcription={"language": "es", "prompt": "Hola", "keywords": ["plait"]})
        audio = session.update(transcription={"model": "whisper-1", "keywords": None})
        assert (audio["transcription"]["prompt"], audio["turn_detection"]) == ("Hola", None)
        session.append(SPEECH)
        session.commit()
        assert (model.hints.prompt, model.hints.keywords, model.hints.heard[0]) == (
            "Hola",
            (),
            "es",
        )
        assert not model.hints.is_partial

        session.update(transcription={"language": None})
        session.append(SPEECH[: RATE // 2])
        session.commit()
        assert model.hints.heard == ("en",)  # as the recognizer said of the turn before

        session.update(transcription={"languages": ["zh", "en"]})
        session.append(SPEECH)
        session.commit()
        assert model.hints.languages == ("zh", "en")


@pytest.mark.model
def test_mixed_speech_with_logprobs(tiny):
    with serving(tiny) as url, opened(url, transcription={"languages": ["es", "en"]}) as session:
        session.connection.session.update(session={"type": "transcription", "include": [LOGPROBS]})
        session.update(turn_detection=None)
        session.append(samples_of(EXAMPLE)[: 6 * RATE])
        events = session.commit()
    completed = events[-1]
    assert {language["code"] for language in completed["languages"]} == {"es", "en"}
    logprobs = [entry for delta in of_kind(events, "delta") for entry in delta["logprobs"]]
    assert logprobs == completed["logprobs"]
    assert "".join(entry["token"] for entry in logprobs) == completed["transcript"]
    confidences = [word["confidence"] for word in completed["words"]]
    assert [math.exp(e["logprob"]) for e in logprobs] == pytest.approx(confidences, abs=0.002)


def test_the_beta_shape(url):
    with client(url).beta.realtime.connect(model="gpt-4o-realtime-preview") as connection:
        session = Session(connection, BETA)
        assert session.next()["type"] == "transcription_session.created"
        settings = {
            "input_audio_format": "pcm16",
            "input_audio_transcription": {"model": "gpt-4o-transcribe", "language": "es"},
            "turn_detection": None,
        }
        connection.transcription_session.update(session=settings)
        updated = session.next()
        assert updated["type"] == "transcription_session.updated"
        assert settings.items() <= updated["session"].items()
        session.append(SPEECH)
        assert kinds(session.commit()) == ["committed", "created", "delta", "completed"]


def updating(**audio):
    return {"type": "session.update", "session": {"audio": {"input": audio}}}


def test_each_mistake_gets_an_error_and_changes_nothing(url):
    wav = base64.b64encode(b"RIFF" + bytes(100)).decode()
    mistakes = [
        ({"type": "response.create"}, "only transcribes"),
        ({"type": ["x"]}, "only transcribes"),
        ({"type": "session.update", "session": {"type": "realtime"}}, "session.type: "),
        ({"type": "session.update"}, "session: Field required"),
        ({"type": "session.update", "session": {"include": ["x"]}}, "session.include: "),
        ({"type": "input_audio_buffer.append", "audio": "é!"}, "audio: should be base64"),
        ({"type": "input_audio_buffer.append", "audio": wav}, "must be raw samples"),
        (updating(format={"type": "audio/opus"}), "session.audio.input.format.type: "),
        (updating(turn_detection={"silence_duration_ms": -1}), "silence_duration_ms: "),
        (updating(turn_detection=None, transcription={"model": "large"}), "has only 'served'"),
        (updating(transcription={"language": "elvish!"}), "unknown language"),
        (updating(transcription={"prompt": "x" * 300_000}), "up to 256 kB"),
        (updating(transcription={"speakers": "auto"}), "cannot be used with live audio"),
        (updating(transcription={"translate_to": "en"}), "no translations"),
    ]
    with opened(url) as session:
        before = session.update()
        for number, (event, cause) in enumerate(mistakes):
            session.connection._connection.send(json.dumps(event | {"event_id": str(number)}))
            error = session.next()["error"]
            assert cause in error["message"]
            assert error["event_id"] == str(number)
        for frame in ["{", "[]", "[" * 100_000, b"\xff\x00", '{"event_id": "\\ud800"}']:
            session.connection._connection.send(frame)
            assert session.next()["error"]["code"] == "invalid_json"
        assert session.update() == before
        session.append(SPEECH, silence(1))
        assert session.until("completed")[-1]["transcript"]


def test_an_item_that_fails_does_not_end_the_session():
    def fail(speech, hints):
        raise RemoteError("the other server is down")

    with serving(model := Loudness()) as url, opened(url, turn_detection=None) as session:
        model.recognize_one = fail
        session.append(SPEECH)
        session.connection.input_audio_buffer.commit()
        assert session.until("failed")[-1]["error"]["code"] == "upstream_failed"
        del model.recognize_one
        session.append(SPEECH)
        assert session.commit()[-1]["transcript"]


def test_the_key_in_a_header_or_a_subprotocol_and_the_origin_rule():
    def browser(key):
        return ["realtime", f"openai-insecure-api-key.{key}", "openai-beta.realtime-v1"]

    with serving(Loudness(), key="unused") as url:
        with opened(url), raw(url, subprotocols=browser("unused"), origin=url) as socket:
            assert socket.subprotocol == "realtime"
            assert json.loads(socket.recv(60))["type"] == "transcription_session.created"
        for status, options in [
            (401, {}),
            (401, {"subprotocols": browser("wrong")}),
            (403, {"subprotocols": browser("unused"), "origin": "https://example.com"}),
        ]:
            with pytest.raises(InvalidStatus, match=str(status)), raw(url, **options):
                pass


def test_an_event_may_hold_more_than_a_frame_of_plaits_own_websocket(url):
    with opened(url, turn_detection=None) as session:
        session.append(bytes(3_100_000), size=10**7)
        session.connection.input_audio_buffer.clear()
        assert kinds(session.until("cleared")) == ["cleared"]
    with connect(f"ws{url[4:]}/v1/live?sample_rate=8000") as live:
        live.send(bytes(4_000_002))
        live.recv(60)
        assert json.loads(live.recv(60))["error"]["code"] == "too_large"


def test_sessions_count_as_live_streams():
    with (
        serving(Loudness(), streams=1) as url,
        connect(f"ws{url[4:]}/v1/live?sample_rate=8000") as live,
    ):
        live.recv(60)
        with raw(url) as socket:
            event = CURRENT.validate_json(socket.recv(60))
    assert event.error.code == "too_many_streams"


def test_an_idle_session_gets_its_last_turn_and_is_closed_without_an_error():
    with serving(Loudness(), idle_seconds=1.5) as url, opened(url) as session:
        session.append(SPEECH)
        assert session.until("completed")[-1]["transcript"]
        with pytest.raises(ConnectionClosed, match="idle"):
            session.next()


def test_a_backlog_stops_the_reading_and_a_client_that_vanishes_gives_up_its_place(monkeypatch):
    monkeypatch.setattr(transcription, "MAX_BACKLOG", 2)
    monkeypatch.setattr(route, "PROBE_SECONDS", 0.01)
    has_left = watch_first_stream(monkeypatch)
    with serving(model := Gated(), streams=1) as url:
        model.shut()
        with opened(url, turn_detection=None) as session:
            session.append(*[SPEECH] * 10, size=48_000)
            session.connection.input_audio_buffer.commit()
            eventually(lambda: model.entered)
            assert {session.next()["type"] for _ in range(20)} == {"rate_limits.updated"}
            session.connection._connection.close_socket()
        eventually(has_left)
        model.gate.set()

        def is_free():
            with raw(url) as socket:
                return json.loads(socket.recv(60))["type"] == "session.created"

        eventually(is_free)
    assert model.entered == 1
