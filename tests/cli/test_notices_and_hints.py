import json
from pathlib import Path

import numpy as np
import pytest
from builders import EXAMPLE, RATE, Loudness, pcm_of, samples_of, silence, write_wav
from servers import Gated

import plait
from plait.audio.sources import Pipe
from plait.cli import live
from plait.engines import Recognition

KEYWORDS = tuple(f"term {number}" for number in range(1000))


class Mute(Loudness):
    def recognize_one(self, speech, hints):
        return Recognition.of(())


@pytest.fixture
def sentence():
    return samples_of(EXAMPLE)[: 3 * RATE]


@pytest.fixture
def run(cli, sentence, monkeypatch):
    """Runs a command on some samples, in the form that the command takes them."""

    def run(command, *arguments, samples=sentence):
        write_wav(Path("a.wav"), samples)
        Path("a.tsv").write_text("id\tpath\ttext\na\ta.wav\tgood morning\n")
        Path("a.raw").write_bytes(pcm_of(samples))
        inputs = {"transcribe": ["a.wav"], "evaluate": ["a.tsv"], "live": []}[command]
        with Path("a.raw").open("rb") as raw:
            monkeypatch.setattr(live, "open_source", lambda _, *settings: Pipe(raw, *settings))
            return cli(command, *inputs, *arguments)

    return run


@pytest.mark.parametrize("command", ["transcribe", "evaluate", "live"])
def test_hints_reach_the_recognizer(run, use, command):
    recognizer = use(Gated())
    assert (run(command).status, recognizer.hints.verbatim) == (0, False)
    assert run(command, "--verbatim", "--prompt", "Um.", "-k", "\r\n".join(KEYWORDS)).status == 0
    hints = recognizer.hints
    assert (hints.verbatim, hints.prompt, hints.keywords) == (True, "Um.", KEYWORDS)


def test_verbatim_from_python(sentence):
    for_file, for_live = Gated(), Gated()
    plait.transcribe(sentence, model=for_file, verbatim=True)
    stream = plait.live(model=for_live, verbatim=True)
    stream.feed(sentence)
    stream.finish()
    assert (for_file.hints.verbatim, for_live.hints.verbatim) == (True, True)


def test_resuming_with_verbatim_transcribes_again(cli, use, sentence):
    recognizer, calls = use(Loudness()), []
    write_wav(Path("a.wav"), sentence)
    for options in ([], [], ["--verbatim"], ["--verbatim"]):
        cli("transcribe", "a.wav", "-d", "out", "--resume", *options)
        calls.append(recognizer.calls)
    assert calls == [1, 1, 2, 2]


@pytest.mark.parametrize("command", ["transcribe", "live"])
def test_the_terminal_shows_a_few_notices_and_the_json_all(run, use, sentence, command):
    use(Mute())
    result = run(command, "-f", "json", samples=np.tile(np.r_[sentence, silence(6)], 7))
    kinds = [notice["kind"] for notice in json.loads(result.out)["notices"]]
    assert len(kinds) >= 7
    assert set(kinds) == {"untranscribed_speech"}
    assert result.err.count("got no words") == 5
    assert f"and {len(kinds) - 5} more for untranscribed speech" in result.err
    assert "no speech found" not in result.err
