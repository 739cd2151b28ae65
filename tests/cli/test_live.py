import ctypes.util
import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from builders import EXAMPLE, RATE, ffmpeg, pcm_of, samples_of, silence

import plait

PIPE = subprocess.PIPE


def sentence_and_pause():
    return pcm_of(np.concatenate([samples_of(EXAMPLE)[: round(3.2 * RATE)], silence(2)]))


@pytest.fixture
def start(tmp_path, tiny):
    processes = []

    def run(*arguments, stdin=PIPE, **environment):
        command = [sys.executable, "-m", "plait", "live", "-m", "tiny", "-l", "en,es", *arguments]
        pipes = {"stdin": stdin, "stdout": PIPE, "stderr": PIPE}
        processes.append(
            subprocess.Popen(command, cwd=tmp_path, env=os.environ | environment, **pipes)
        )
        return processes[-1]

    yield run
    for process in processes:
        with process:
            process.kill()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_saves_the_transcript(start, tmp_path, stop):
    with start() as process:
        process.stdin.write(sentence_and_pause() + pcm_of(samples_of(EXAMPLE)[3 * RATE : 5 * RATE]))
        process.stdin.flush()
        first = process.stdout.readline()
        process.send_signal(stop)  # with standard input still open
        assert process.wait(60) == 0
        shown = (first + process.stdout.read()).decode()
    [saved] = tmp_path.glob("live-*.json")
    transcript = plait.load(saved)
    assert "morning" in shown
    assert plait.render(transcript, "txt") == shown
    assert not transcript.partial


@pytest.mark.parametrize(
    ("made", "declared"),
    [
        (["-f", "mulaw", "-ar", 8000], ["--encoding", "mulaw", "--rate", "8000"]),
        (["-f", "wav", "-ar", 44100, "-ac", 2], []),
    ],
)
def test_other_encodings(start, tmp_path, made, declared):
    audio = ffmpeg("-i", EXAMPLE, "-t", 4, *made, tmp_path / "in")
    out, _ = start(*declared, "--format", "json").communicate(audio.read_bytes())
    assert "morning" in json.loads(out)["text"]
    assert json.loads(out)["duration"] == pytest.approx(4, abs=0.01)


@pytest.mark.parametrize("outage", [None, 503])
def test_each_translation_is_printed_under_its_own_line(start, tmp_path, google, outage):
    google.outage = outage
    process = start("-t", "vi", "-o", "a.txt")
    out, _ = process.communicate(pcm_of(samples_of(EXAMPLE)))
    assert out == (tmp_path / "a.txt").read_bytes()
    assert (b"morning" in out, b"(vi)" in out, process.returncode) == (
        True,
        not outage,
        bool(outage),
    )


def test_compressed_audio_is_refused(start, tmp_path):
    process = start()
    assert b"raw samples" in process.communicate(EXAMPLE.read_bytes())[1]
    assert process.returncode == 1
    assert not list(tmp_path.iterdir())


def test_an_existing_output_is_refused_before_anything_is_said(cli, tmp_path):
    (tmp_path / "talk.srt").write_text("corrected")
    outcome = cli("live", "-o", "talk.srt")
    assert (outcome.status, (tmp_path / "talk.srt").read_text()) == (1, "corrected")


def test_microphone(start, tmp_path):
    """Through sounddevice and PortAudio, from an ALSA device that records from a pipe."""
    if sys.platform != "linux" or not ctypes.util.find_library("portaudio"):
        pytest.skip("needs PortAudio on ALSA")
    os.mkfifo(air := tmp_path / "air")
    (tmp_path / ".asoundrc").write_text(
        f'pcm.raw {{ type file; slave.pcm {{ type null }}; file "/dev/null"; infile "{air}" }}\n'
        "pcm.studio { type plug; slave { pcm raw; rate 16000; channels 1; format S16_LE } }\n"
    )
    settings = {"stdin": subprocess.DEVNULL, "HOME": str(tmp_path)}
    with air.open("r+b", buffering=0) as mouth:
        assert b"studio" in start("--list-microphones", **settings).communicate()[0]
        process = start("--microphone", "studio", "-o", "a.json", **settings)
        mouth.write(sentence_and_pause())
        assert b"morning" in process.stdout.readline()
        process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0
    assert "morning" in plait.load(tmp_path / "a.json").text
