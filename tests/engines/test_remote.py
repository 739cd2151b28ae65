"""The remote engine on loopback: against plait's server, and a stand-in that misbehaves."""

import json
import socket
import threading
import time
from email import message_from_bytes
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BufferedReader, BytesIO
from itertools import cycle, islice

import httpx
import numpy as np
import pytest
from builders import EXAMPLE, RATE, error_rate, pcm_of, samples_of, write_wav
from servers import serving

import plait
from plait.audio.sources import Pipe
from plait.engines import Hints, Speech
from plait.engines.remote.endpoint import KEY_VARIABLE
from plait.errors import ClusterError, RemoteError, UsageError
from plait.types.transcript import NoticeKind

KEY = "sk-stand-in-0123456789"
SPEECH = Speech(np.zeros(3 * RATE, np.float32), ((0.0, 3.0),))
ES_EN = Hints(("es", "en"))


def verbose(text, listed=None, language="spanish"):
    """As OpenAI's: the listed words have no punctuation. Each takes half a second."""
    words = (listed or text.replace(",", "").replace(".", "")).split()
    timed = [{"word": w, "start": n / 2, "end": (n + 1) / 2} for n, w in enumerate(words)]
    return {"text": text, "language": language, "words": timed}


def refusal(status, message="no", code=None, **headers):
    return status, {"error": {"message": message, "code": code}}, headers


class StandIn(BaseHTTPRequestHandler):
    """Gives each of `script` in turn, and then `usual(form)`: a body, or status, body, headers."""

    def do_POST(self):
        head = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
        parts = message_from_bytes(head + self.rfile.read(int(self.headers["Content-Length"])))
        form = {}
        for part in parts.get_payload():
            name = part.get_param("name", header="Content-Disposition")
            form.setdefault(name, []).append(part.get_payload(decode=True))
        self.server.forms.append(form)
        self.server.keys.append(self.headers["Authorization"])
        answer = self.server.script.pop(0) if self.server.script else self.server.usual(form)
        if answer is None:  # hang up
            return
        status, body, headers = answer if isinstance(answer, tuple) else (200, answer, {})
        self.send_response(status)
        kind = "text/plain" if isinstance(body, str) else "application/json"
        for name, value in ({"Content_Type": kind} | headers).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr("plait.engines.remote.client.sleep", taken.append)
    monkeypatch.delenv(KEY_VARIABLE, raising=False)
    monkeypatch.setenv("PLAIT_LISTENER", "no-local-model")
    return taken


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.forms, server.keys, server.script = [], [], []
        server.usual = lambda form: verbose("Quiero the red one, gracias.")
        server.model = f"http://127.0.0.1:{server.server_port}/v1#some/model"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def recognize(server, hints=ES_EN, speech=SPEECH):
    return plait.load_model(server.model).recognize([(speech, hints)])[0]


def test_words_keep_their_punctuation_and_get_times_and_languages(server):
    assert [(w.text, w.start, w.end, w.language) for w in recognize(server).words] == [
        ("Quiero", 0, 0.5, "es"),
        ("the", 0.5, 1, "en"),
        ("red", 1, 1.5, "en"),
        ("one,", 1.5, 2, "en"),
        ("gracias.", 2, 2.5, "es"),
    ]


def test_chinese_is_cut_into_words_and_an_unnamed_script_gets_its_language(server):
    reply = verbose("<|zh|>我们有 meeting。 [music]", "我 们 有 meet ing", language="english")
    server.script = [{"segments": [{"words": reply.pop("words")}], **reply}]
    result = recognize(server, Hints())
    assert [(w.text, w.start, w.end, w.language) for w in result.words] == [
        ("我们", 0, 1, "zh"),
        ("有", 1, 1.5, "zh"),
        ("meeting。", 1.5, 2.5, "en"),
    ]
    assert set(result.languages) == {"zh", "en"}


def test_without_declared_languages_it_takes_those_that_the_server_names(server):
    server.script = [verbose("language Spanish<asr_text>quiero the", "quiero the", "unknown")]
    words = recognize(server, Hints()).words
    assert [(word.text, word.language) for word in words] == [("quiero", "es"), ("the", "en")]


def test_lone_punctuation_joins_a_word_but_a_spoken_sign_is_one(server):
    server.script = [verbose("¿ R & D ?", "R & D")]
    assert [word.text for word in recognize(server).words] == ["¿R", "&", "D?"]


def test_what_it_sends(server):
    recognize(server, Hints(("es", "en"), keywords=("Ana", "plait"), prompt="Hola."))
    recognize(server, Hints(("es",)))
    both, one = server.forms
    assert both.pop("file")[0].startswith(b"RIFF")
    assert both == {
        "model": [b"some/model"],
        "prompt": [b"Hola. Ana, plait"],
        "response_format": [b"verbose_json"],
        "timestamp_granularities[]": [b"word"],
        "languages[]": [b"es", b"en"],
    }
    assert one["language"] == [b"es"]


def test_a_refused_field_is_dropped_once_and_for_all(server):
    server.usual = lambda form: refusal(400) if "languages[]" in form else verbose("hola")
    results = plait.load_model(server.model).recognize([(SPEECH, ES_EN)] * 2)
    assert [result.words[0].text for result in results] == ["hola", "hola"]
    assert len(server.forms) == 3


@pytest.mark.parametrize("only", [b"json", b"text"])
def test_without_word_times_it_aligns_and_finds_the_languages_locally(
    server, tiny, monkeypatch, only
):
    monkeypatch.setenv("PLAIT_LISTENER", "tiny")
    speech = Speech(samples_of(EXAMPLE)[: 3 * RATE], ((0.0, 3.0),))
    expected = tiny.recognize([(speech, ES_EN)])[0].words
    text = " ".join(word.text for word in expected)
    reply = {"text": text} if only == b"json" else text
    server.usual = lambda form: reply if form["response_format"] == [only] else refusal(400)
    words = recognize(server, Hints(), speech).words
    assert [(w.text, w.language) for w in words] == [(w.text, w.language) for w in expected]
    assert [w.start for w in words] == pytest.approx([w.start for w in expected], abs=0.2)


@pytest.mark.parametrize(
    "words",
    [
        None,
        "nonsense",
        [{"word": "hola"}],
        [{"word": "hola", "start": 0, "end": 0}],
        [{"word": "hola", "start": 200, "end": 900}],
        [{"word": "hola", "start": float("nan"), "end": 1}],
        [{"word": "other", "start": 0, "end": 1}],
    ],
)
def test_unusable_word_times_call_for_the_local_model(server, words):
    server.script = [{"text": "hola", "words": words}]
    with pytest.raises(plait.PlaitError, match="no-local-model"):
        recognize(server)


def test_it_backs_off_and_heeds_retry_after(server, pauses, caplog):
    later = formatdate(time.time() + 90, usegmt=True)
    server.script = [
        refusal(503),
        None,
        refusal(429, Retry_After="30"),
        refusal(429, Retry_After=later),
    ]
    assert recognize(server).words
    assert 1 <= pauses[0] < 2 <= pauses[1] < 4
    assert pauses[2:] == pytest.approx([30, 90], abs=5)
    assert "answered 503: no; trying again in 1 s" in caplog.text


@pytest.mark.parametrize(
    ("answer", "requests", "cause"),
    [
        (refusal(500, "down"), 7, "answered 500: down$"),
        (refusal(429, Retry_After="3600"), 1, "a wait of 3600 s"),
        (refusal(429, "pay up", "insufficient_quota"), 1, "pay up"),
        (refusal(401), 1, f"set {KEY_VARIABLE}"),
        ((404, {"detail": "Not Found"}, {}), 1, "Not Found; check the model's name"),
        (refusal(400, "bad\x1b[2J\naudio"), 6, r"400: bad \[2J audio$"),
        (refusal(307, Location="/elsewhere"), 1, "follows no redirect"),
        ((200, "<html>", {"Content_Type": "text/html"}), 1, "not a transcript"),
        ({"text": 5}, 1, "not a transcript"),
        ('{"text": "cut sho', 1, "not a transcript"),
        ({"text": "a" * 1_000_001}, 1, "far too long"),
    ],
)
def test_failures_say_what_is_wrong(server, answer, requests, cause):
    server.usual = lambda form: answer
    with pytest.raises(RemoteError, match=cause):
        recognize(server)
    assert len(server.forms) == requests


def test_a_server_that_is_not_there():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        model = plait.load_model(f"http://127.0.0.1:{reserved.getsockname()[1]}/v1#m")
        with pytest.raises(RemoteError, match=r"no answer from 127\.0\.0\.1"):
            model.recognize([(SPEECH, ES_EN)])


def test_a_looping_model_costs_only_its_chunk(server):
    server.script = [{"text": "la " * 5000}]
    result = recognize(server)
    assert (result.words, result.notices[0].kind) == ((), NoticeKind.UNTRANSCRIBED_SPEECH)


def test_a_partial_sends_nothing(server):
    assert recognize(server, Hints(is_partial=True)).words == ()
    assert not server.forms


def test_no_finished_chunk_is_lost_or_sent_twice(server, cli, tmp_path):
    audio = write_wav(tmp_path / "talk.wav", np.tile(samples_of(EXAMPLE), 3))
    command = ["transcribe", audio, "-l", "es,en", "--model", server.model]
    whole = cli(*command)
    chunks = [form["file"] for form in server.forms]
    assert whole.status == 0
    assert len(chunks) > 2

    server.forms.clear()
    server.script = [server.usual({}), server.usual({}), refusal(402, "out of credit")]
    failed = cli(*command)
    assert failed.status == 1
    assert "out of credit" in failed.err
    assert cli(*command, "--resume").out == whole.out
    assert [form["file"] for form in server.forms] == chunks[:3] + chunks[2:]


def test_only_its_own_key_is_sent_and_that_is_never_shown(server, monkeypatch, caplog):
    monkeypatch.setenv("OPENAI_API_KEY", "another")
    monkeypatch.setenv("PLAIT_API_KEY", "another")
    recognize(server)
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    server.script = [refusal(503, KEY), verbose(f"hola {KEY}", "hola"), refusal(401, f"bad {KEY}")]
    assert [word.text for word in recognize(server).words] == ["hola..."]
    with pytest.raises(RemoteError, match=f"check {KEY_VARIABLE}") as caught:
        recognize(server)
    assert server.keys == [None, *[f"Bearer {KEY}"] * 3]
    assert KEY not in f"{caught.value} {caplog.text}"


def test_loopback_passes_by_a_proxy(server, monkeypatch):
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        assert recognize(server).words


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("https://asr.invalid/v1", "name is missing; .* as in https://asr.invalid/v1#whisper-1"),
        (f"https://me:{KEY}@asr.invalid/v1#m", "no user, password or query"),
        (f"https://asr.invalid/v1?key={KEY}#m", "no user, password or query"),
        ("http://asr.invalid/v1#m", "plain http would expose your key"),
        ("http://127.0.0.1.invalid/v1#m", "plain http would expose your key"),
        ("https:///v1#m", "not valid"),
        ("https://asr.invalid:port/v1#m", "not valid"),
        ("https://asr..invalid/v1#m", "not valid"),
    ],
)
def test_bad_addresses_are_refused_before_anything_is_sent(monkeypatch, name, cause):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    with pytest.raises(UsageError, match=cause) as caught:
        plait.load_model(name)
    assert KEY not in str(caught.value)


def test_it_says_once_that_audio_leaves_the_machine(server, caplog):
    recognize(server)
    assert not caplog.messages
    plait.load_model("https://asr.invalid/v1#m")  # loading alone connects to nothing
    assert caplog.messages == ["the audio leaves this machine: its speech is sent to asr.invalid"]


def test_through_plait_serve_it_matches_the_local_model(tiny, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    local = plait.transcribe(EXAMPLE, model=tiny, languages="es,en")
    with serving(tiny, key=KEY) as url:
        remote = plait.transcribe(EXAMPLE, model=f"{url}/v1#whisper-1", languages="es,en")
    assert error_rate(local.text, remote.text) < 0.25
    assert set(remote.languages) == {"es", "en"}
    assert remote.words[-1].end == pytest.approx(local.words[-1].end, abs=0.3)


def a_word_each_half_second(form):
    count = max(1, (len(form["file"][0]) - 44) // RATE)  # of 16-bit samples, after the header
    return verbose(" ".join(islice(cycle(["uno", "dos", "tres", "cuatro"]), count)))


def test_live_sends_only_the_windows_for_final_words(server):
    server.usual = a_word_each_half_second
    live = plait.live(model=server.model, languages="es,en")
    for piece in np.split(samples_of(EXAMPLE)[: 3 * RATE], 12):
        live.feed(piece)
        list(live.poll())
    assert live.finish().text.startswith("uno dos tres")
    assert 0 < len(server.forms) <= 4  # one for each second, and the end


def test_live_keeps_its_final_words_when_the_server_refuses(server, cli, monkeypatch, tmp_path):
    refused = refusal(402, "out of credit")
    server.usual = lambda form: refused if len(server.forms) > 2 else a_word_each_half_second(form)
    raw = BufferedReader(BytesIO(pcm_of(samples_of(EXAMPLE))))
    monkeypatch.setattr("plait.cli.live.open_source", lambda _, *form: Pipe(raw, *form))
    result = cli("live", "-l", "es,en", "-m", server.model, "-o", tmp_path / "talk.json")
    saved = plait.load(tmp_path / "talk.json")
    assert (result.status, "out of credit" in result.err) == (1, True)
    assert (saved.partial, saved.words[0].text) == (True, "uno")


def test_when_it_is_served_the_page_offers_languages_and_a_failure_is_not_the_clients(
    server, google
):
    server.script = [refusal(402, "out of credit")]
    form = {"files": {"file": EXAMPLE.read_bytes()}, "data": {"languages": "es,en"}}
    with serving(plait.load_model(server.model)) as url:
        settings = httpx.get(f"{url}/page/settings", timeout=60).json()
        failed, answered = (httpx.post(f"{url}/v1/audio/transcriptions", **form) for _ in range(2))
    assert {"en", "zh", "yue", "zu"} <= settings["languages"].keys()
    assert {"code": "es", "google": True} in settings["targets"]
    assert (failed.status_code, failed.json()["error"]["type"]) == (502, "server_error")
    assert answered.json()["text"].startswith("Quiero the")


def test_on_ray_the_user_is_told_that_audio_leaves_before_any_worker_starts(monkeypatch, caplog):
    def unreachable(address):
        raise ClusterError("no cluster")

    monkeypatch.setattr("plait.batch.cluster.connected", unreachable)
    with pytest.raises(ClusterError, match="no cluster"):  # so nothing is sent anywhere
        list(plait.transcribe_many([EXAMPLE], model="https://asr.invalid/v1#m", ray="local"))
    assert caplog.messages == ["the audio leaves this machine: its speech is sent to asr.invalid"]
