"""Measure `plait serve`, in a process of its own: a crowd of uploads, and one long stream."""

import json
import subprocess
import sys
import tempfile
import threading
import time
import wave
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np
import psutil
import typer
from websockets.sync.client import ClientConnection, connect

from plait.audio import SAMPLE_RATE
from plait.corpus.manifest import read_manifest

PLAIT = [sys.executable, "-m", "plait"]
app = typer.Typer()


@contextmanager
def server(model: str) -> Iterator[tuple[str, psutil.Process]]:
    command = [*PLAIT, "serve", "--port", "0", "--model", model]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = next(line for line in process.stderr if line.startswith("Serving"))
            yield line.partition(" at ")[2].partition(";")[0], process
        finally:
            process.terminate()


def command_line(files: list[Path], languages: str, model: str) -> tuple[list[str], float]:
    """The texts, and the seconds less those that starting and loading the model take."""

    def run(*paths: Path) -> tuple[list[str], float]:
        started = time.perf_counter()
        command = [*PLAIT, "transcribe", *paths, "-l", languages, "-m", model, "-f", "json"]
        output = subprocess.run(command, capture_output=True, check=True).stdout
        return output.splitlines(), time.perf_counter() - started

    with tempfile.TemporaryDirectory() as folder:
        with wave.open(str(silent := Path(folder, "silent.wav")), "wb") as file:
            file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
            file.writeframes(bytes(SAMPLE_RATE))
        _, starting = run(silent)
    lines, seconds = run(*files)
    return [json.loads(line)["text"] for line in lines], seconds - starting


@app.command()
def uploads(manifest: Path, model: str = "small", count: int = 20) -> None:
    """Send clips all at once, and compare the answers and the time with the command line's."""
    clips = read_manifest(manifest, with_audio=True)[:count]
    languages = ",".join(clips[0].languages)
    expected, alone = command_line([clip.path for clip in clips], languages, model)
    with server(model) as (url, _), httpx.Client(base_url=url, timeout=None) as client:

        def upload(path: Path) -> str:
            files, data = {"file": path.read_bytes()}, {"languages": languages}
            return client.post("/v1/audio/transcriptions", files=files, data=data).json()["text"]

        client.get("/health")
        started, waits = time.perf_counter(), []
        with ThreadPoolExecutor(len(clips)) as pool:
            answers = [pool.submit(upload, clip.path) for clip in clips]
            while not all(answer.done() for answer in answers):
                waits.append(client.get("/health").elapsed.total_seconds())
                time.sleep(0.1)
        seconds = time.perf_counter() - started
    same = sum(answer.result() == text for answer, text in zip(answers, expected, strict=True))
    print(f"{same} of {len(clips)} answers equal the command line's")
    print(f"{seconds:.1f} s against {alone:.1f} s: {alone / seconds:.2f} of its throughput")
    print(f"the slowest of {len(waits)} health checks took {max(waits):.2f} s")


@app.command()
def stream(manifest: Path, model: str = "small", period: float = 5) -> None:
    """Play a manifest's one recording at real speed. Prints a row for each PERIOD of minutes."""
    [recording] = read_manifest(manifest, with_audio=True)
    query = f"sample_rate={SAMPLE_RATE}&languages={','.join(recording.languages)}"
    rows: dict[int, list[tuple[float, int]]] = {}
    with (
        server(model) as (url, process),
        connect(f"{url.replace('http', 'ws')}/v1/live?{query}") as socket,
    ):
        socket.recv()
        started = time.monotonic()
        threading.Thread(target=speak, args=(socket, recording.path, started)).start()
        for event in map(json.loads, socket):
            if event["type"] == "final":
                sample = time.monotonic() - started - event["end"], process.memory_info().rss
                rows.setdefault(int(event["end"] / 60 / period), []).append(sample)
    print("| Minutes | Segments | Delay, median | Longest | Memory, MB |\n" + "| --- " * 5 + "|")
    for index, samples in rows.items():
        delays, memory = np.array(samples).T
        cells = [f"{index * period:g}-{(index + 1) * period:g}", len(samples)]
        cells += [f"{np.median(delays):.2f}", f"{delays.max():.2f}", f"{memory.max() / 1e6:.0f}"]
        print(f"| {' | '.join(map(str, cells))} |")


def speak(socket: ClientConnection, path: Path, started: float) -> None:
    with wave.open(str(path)) as file:
        while piece := file.readframes(SAMPLE_RATE // 10):
            time.sleep(max(0, started + file.tell() / SAMPLE_RATE - time.monotonic()))
            socket.send(piece)
    socket.send(json.dumps({"type": "close"}))


if __name__ == "__main__":
    app()
