"""Servers on loopback: plait's own, and a stand-in for Google Cloud Translation."""

import html
import json
import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
from builders import Loudness

from plait import Transcriber
from plait.engines import Recognition
from plait.errors import ModelError
from plait.pipeline.translators import Translators
from plait.server.app import create_app
from plait.server.limits import Limits
from plait.server.service import Service
from plait.server.sockets import ServerSocket
from plait.server.turns import Client

GOOGLE_KEY = "stand-in-key"


def no_model(name):
    raise ModelError(f"{name} is not there")


@contextmanager
def serving(recognizer, *, key=None, port=0, settings=None, live=None, **limits):
    """Yields the server's URL. `live` is a second recognizer, for live audio."""
    transcriber = Transcriber("served", **settings or {})
    transcriber.recognizer = recognizer
    transcriber.translators = Translators(None, lambda: recognizer, no_model)
    quick = transcriber.with_settings(model="quick" if live else "served")
    quick.recognizer = live or recognizer
    service = Service(transcriber, Limits(**limits), quick)
    arguments = [create_app(service, key), service.limits.idle_seconds]
    with ServerSocket("127.0.0.1", port, None, has_key=bool(key)) as socket:
        thread = threading.Thread(target=socket.run, args=arguments, daemon=True)
        thread.start()
        try:
            httpx.get(f"{socket.url}/health", timeout=60).raise_for_status()
            yield socket.url
        finally:
            socket.stop()
            thread.join()


def watch_first_stream(monkeypatch):
    """Returns a function that says whether the server has seen that stream's client leave."""
    clients = []

    def client(*fields):
        clients.append(Client(*fields))
        return clients[-1]

    monkeypatch.setattr("plait.server.streams.Client", client)
    return lambda: clients[0].left.is_set()


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Gated(Loudness):
    """While its gate is shut, it stays in the middle of recognising."""

    def __init__(self):
        super().__init__()
        self.gate = threading.Event()
        self.gate.set()
        self.entered = self.free = 0

    def shut(self, after=0):
        """`after` calls still pass."""
        self.gate.clear()
        self.entered, self.free = 0, after

    def recognize_one(self, speech, hints):
        self.entered += 1
        self.hints = hints
        assert self.entered <= self.free or self.gate.wait(60)
        return super().recognize_one(speech, hints)


class Interpreting(Loudness):
    """Hears Spanish, and translates it to each of `answers` in turn, or raises that."""

    @property
    def capabilities(self):
        return replace(Loudness.capabilities, translate=self.interpret)

    def __init__(self, *answers):
        super().__init__()
        self.answers = iter(answers)

    def recognize_one(self, speech, hints):
        result = super().recognize_one(speech, hints)
        return Recognition.of([replace(w, language="es") for w in result.words], result.languages)

    def interpret(self, samples, language, prompt=""):
        if isinstance(answer := next(self.answers, "More."), Exception):
            raise answer
        return answer


class _Google(BaseHTTPRequestHandler):
    """The v2 `translate` method, as its reference describes it. It puts the target in front."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        key = self.headers["X-Goog-Api-Key"]
        if self.server.outage:
            return self._refuse(self.server.outage, "The service is currently unavailable.")
        if self.path != "/language/translate/v2":
            return self._refuse(404, "Not found.")
        if key != GOOGLE_KEY:
            return self._refuse(403, f"Consumer 'api_key:{key}' has been suspended.")
        if not 0 < len(request["q"]) <= 128 or request.get("source") == request["target"]:
            return self._refuse(400, "Bad language pair.")
        encode = str if request.get("format") == "text" else html.escape
        texts = [{"translatedText": f"({request['target']}) {encode(q)}"} for q in request["q"]]
        return self._answer(200, {"data": {"translations": texts}})

    def _refuse(self, status, message):
        self._answer(status, {"error": {"code": status, "message": message}})

    def _answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json; charset=UTF-8")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def google_stand_in():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Google) as server:
        server.requests, server.outage = [], None
        server.url = f"http://127.0.0.1:{server.server_port}/language/translate/v2"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()
