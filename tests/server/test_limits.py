import json
import socket
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import psutil
import pytest
from builders import EXAMPLE, Loudness, ffmpeg, samples_of, write_wav
from servers import Gated, eventually, serving

PATH = "/v1/audio/transcriptions"


def post(url, file=EXAMPLE):
    return httpx.post(url + PATH, files={"file": (file.name, file.read_bytes())}, timeout=60)


def begin(url, file, share=1.0):
    """Send this share of a request, and leave the connection open."""
    request = httpx.Request("POST", url + PATH, files={"file": file.read_bytes()})
    body = request.read()
    headers = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    connection = socket.create_connection((request.url.host, request.url.port), timeout=60)
    connection.sendall(f"POST {PATH} HTTP/1.1\r\n{headers}\r\n".encode())
    connection.sendall(body[: round(share * len(body))])
    return connection


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    return write_wav(tmp_path_factory.mktemp("long") / "long.wav", np.tile(samples_of(EXAMPLE), 8))


@pytest.fixture(autouse=True)
def _no_temporary_file_is_left(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("spool")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield
    assert not list(folder.iterdir())
    assert not [f for f in psutil.Process().open_files() if Path(f.path).is_relative_to(folder)]


def test_too_large_whether_or_not_the_size_is_declared(long):
    with serving(Loudness(), megabytes=2) as url:
        request = httpx.Request("POST", url, files={"file": long.read_bytes()})
        kind = {"Content-Type": request.headers["Content-Type"]}
        undeclared = httpx.post(url + PATH, content=iter([request.read()]), headers=kind)
        for answer in (post(url, long), undeclared):
            assert answer.status_code == 413
            assert "limit of 2 MB" in answer.json()["error"]["message"]
        assert post(url).is_success


def test_too_long_is_refused_before_any_work_even_with_no_length_in_the_header(long, tmp_path):
    headless = ffmpeg("-i", long, "-c:a", "libopus", "-live", 1, tmp_path / "long.webm")
    with serving(model := Gated(), minutes=1) as url:
        model.entered = 0
        for file in (long, headless):
            assert post(url, file).json()["error"]["code"] == "too_long"
        assert not model.entered


def test_only_a_full_queue_is_refused_and_health_still_answers():
    with serving(model := Gated(), queue=3) as url, ThreadPoolExecutor() as pool:
        model.shut()
        answers = [pool.submit(post, url) for _ in range(4)]
        eventually(lambda: any(answer.done() for answer in answers))
        assert httpx.get(f"{url}/health").json() == {"status": "ok"}
        model.gate.set()
        *served, refused = sorted((a.result() for a in answers), key=lambda a: a.status_code)
        assert [answer.status_code for answer in served] == [200] * 3
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "10")
        assert post(url).is_success


def test_work_stops_when_its_client_leaves(long):
    with serving(model := Gated(), queue=2) as url:
        model.shut()
        with begin(url, long):
            eventually(lambda: model.entered)
            with begin(url, long):
                eventually(lambda: httpx.post(url + PATH).status_code == 429)
            eventually(lambda: httpx.post(url + PATH).status_code == 400)  # it has left the queue
        httpx.get(f"{url}/health")
        model.gate.set()
    assert model.entered == 1


def test_an_idle_upload_is_told_so_and_a_vanished_one_is_forgotten(long):
    with serving(Loudness(), idle_seconds=0.5, queue=1) as url:
        with begin(url, long, share=0.7) as idle:
            head, _, body = idle.makefile("rb").read().partition(b"\r\n\r\n")
        assert b" 408 " in head
        assert json.loads(body)["error"]["code"] == "idle"
        begin(url, long, share=0.7).close()
        eventually(lambda: post(url).is_success)


def test_a_fault_in_the_server_is_not_shown_to_the_client():
    with serving(model := Loudness()) as url:
        model.recognize = lambda *arguments: {}["a secret"]
        answer = post(url)
    assert (answer.status_code, answer.json()["error"]["type"]) == (500, "server_error")
    assert "secret" not in answer.text
