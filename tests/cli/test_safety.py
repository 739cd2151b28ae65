"""No command loses work, or passes a part off as the whole."""

import io
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from pipes import piped

import docx
import numpy as np
import pytest
from builders import EXAMPLE, RATE, Loudness, ffmpeg, samples_of, segment, transcript, write_wav

import plait
from plait.corpus.manifest import read_manifest, write_manifest
from plait.pipeline.checkpoint import KEPT_DAYS
from plait.types.utterance import Utterance

pytestmark = pytest.mark.usefixtures("use")


@pytest.fixture(scope="module")
def speech():
    return samples_of(EXAMPLE)


@pytest.fixture
def days(cli, speech):
    """Two recordings of the same name and length."""
    for start, day in ((0, "mon"), (4, "tue")):
        write_wav(Path(day, "ZOOM.wav"), speech[start * RATE :][: 2 * RATE])
    return [cli("transcribe", f"{day}/ZOOM.wav").out for day in ("mon", "tue")]


def texts(folder):
    return {path.name: path.read_text("utf-8") for path in Path(folder).iterdir()}


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


class Signalled(Loudness):
    """The process gets a signal twice, as it does from `timeout`, during one call."""

    def __init__(self, number, call):
        super().__init__()
        self.number, self.call = number, call

    def recognize_one(self, speech, hints):
        if self.calls + 1 == self.call:
            try:
                signal.raise_signal(self.number)
            finally:
                signal.raise_signal(self.number)
        return super().recognize_one(speech, hints)


@pytest.mark.parametrize("options", ["", "--resume", "--overwrite", "--resume --overwrite"])
def test_another_recording_of_the_same_name_gets_its_own_transcript(cli, use, days, options):
    for day in ("mon", "tue"):
        assert cli("transcribe", day, "-d", "text", *options.split()).status == 0
    assert texts("text") == {"ZOOM.txt": days[0], "tue-ZOOM.txt": days[1]}
    recognizer = use(Loudness())
    for day in ("tue", "mon"):
        assert cli("transcribe", day, "-d", "text", "--resume").status == 0
    assert recognizer.calls == 0


def test_convert_keeps_the_transcript_of_another_recording(cli, days):
    for day in ("mon", "tue"):
        cli("transcribe", day, "-d", day, "-f", "json")
        assert cli("convert", f"{day}/ZOOM.json", "-d", "text", "--overwrite").status == 0
    assert texts("text") == {"ZOOM.txt": days[0], "tue-ZOOM.txt": days[1]}


def test_a_new_recording_at_the_same_path_does_not_cost_the_old_transcript(cli, days):
    cli("transcribe", "mon", "-d", "text", "--resume")
    Path("tue/ZOOM.wav").replace("mon/ZOOM.wav")
    cli("transcribe", "mon", "-d", "text", "--resume")
    assert texts("text") == {"ZOOM.earlier.txt": days[0], "ZOOM.txt": days[1]}


def test_a_recording_that_has_moved_is_not_another(cli, days):
    cli("transcribe", "mon", "-d", "text")
    assert cli("transcribe", Path("mon").rename("monday"), "-d", "text", "--resume").status == 0
    assert texts("text") == {"ZOOM.txt": days[0]}


def test_an_emptied_output_is_made_again(cli, days):
    cli("transcribe", "mon", "-d", "text")
    Path("text/ZOOM.txt").write_text("")
    assert cli("transcribe", "mon", "-d", "text", "--resume").status == 0
    assert texts("text") == {"ZOOM.txt": days[0]}


@pytest.mark.parametrize(
    "command",
    [
        "evaluate ref.tsv -o ref.tsv",
        "evaluate ref.tsv -o talk.wav",
        "evaluate ref.tsv --lm text.lm -o text.lm",
        "align talk.wav talk.txt -l en -f all -d .",
        "tag ref.tsv --train -o link.tsv",
        "convert talk.json --audio copy.wav -f txt -o copy.wav",
        "convert talk.json -f txt -o talk.wav",
        "convert talk.json -f json -d .",
        "transcribe ref.tsv -f txt -o talk.wav",
        "transcribe talk.wav --lm text.lm -f txt -o text.lm",
        "lm train ref.tsv -o link.tsv",
        "lm train talk.txt --tagger tagger.json -o tagger.json",
        "lexicon build talk.txt -l es,en --tagger tagger.json -o tagger.json",
        "corpus import ref.tsv -o link.tsv",
    ],
)
def test_no_command_replaces_an_input(cli, speech, command):
    for name in ("talk.wav", "copy.wav"):
        write_wav(Path(name), speech[:RATE])
    Path("talk.txt").write_text("good morning")
    Path("ref.tsv").write_text("id\tpath\ttext\ttags\n1\ttalk.wav\tgood mañana\ten es\n", "utf-8")
    Path("link.tsv").symlink_to("ref.tsv")
    plait.save(transcript(segment("good morning"), audio=Path("talk.wav")), "talk.json")
    cli("lm", "train", "talk.txt", "-o", "text.lm")
    cli("tag", "ref.tsv", "--train", "-o", "tagger.json")
    before = snapshot()
    result = cli(*command.split(), "--overwrite")
    assert (result.status, "would replace the input" in result.err) == (2, True)
    assert snapshot() == before


def test_a_name_that_is_too_long_fails_alone(cli, speech):
    for name in ("会" * 83, "short"):
        write_wav(Path("in", f"{name}.wav"), speech[: 2 * RATE])
    result = cli("transcribe", "in", "会" * 99, "-f", "textgrid", "-d", "out", "--overwrite")
    assert (result.status, list(texts("out/in"))) == (1, ["short.TextGrid"])
    assert "TextGrid: cannot write: File name too long" in result.err


@pytest.mark.parametrize(
    ("number", "inherited", "status", "output"),
    [
        (signal.SIGTERM, signal.SIG_DFL, 143, "long.partial.txt"),
        (signal.SIGHUP, signal.SIG_DFL, 129, "long.partial.txt"),
        (signal.SIGHUP, signal.SIG_IGN, 0, "long.txt"),  # as under nohup
    ],
)
def test_a_stop_signal_saves_what_is_finished(cli, use, speech, number, inherited, status, output):
    command = ["transcribe", write_wav(Path("long.wav"), np.tile(speech, 2)), "-d", "out"]
    use(Signalled(number, call=2))
    previous = signal.signal(number, inherited)
    result = cli(*command)
    signal.signal(number, previous)
    assert (result.status, list(texts("out"))) == (status, [output])


def test_an_interrupted_evaluation_goes_on(cli, use, speech):
    for n in range(3):
        write_wav(Path(f"{n}.wav"), speech[n * RATE :][: 2 * RATE])
    Path("ref.tsv").write_text("id,path,text\n" + "".join(f"{n},{n}.wav,a\n" for n in range(3)))
    whole = cli("evaluate", "ref.tsv", "--json", "-o", "whole.tsv")
    command = ["evaluate", "ref.tsv", "--json", "-o", "out/hyp.tsv"]
    use(Signalled(signal.SIGTERM, call=3))
    stopped, rows = cli(*command), Path("whole.tsv").read_text().splitlines(keepends=True)
    assert (stopped.status, stopped.out, "2 of 3" in stopped.err) == (143, "", True)
    assert texts("out") == {"hyp.partial.tsv": "".join(rows[:3])}
    recognizer = use(Loudness())
    assert (cli(*command, "--resume").out, recognizer.calls) == (whole.out, 1)
    assert texts("out") == {"hyp.tsv": "".join(rows)}


@pytest.mark.model
def test_an_interrupted_neural_model_keeps_its_best_epoch(cli, monkeypatch):
    def interrupt(stage, fraction):
        if fraction > 0.1:
            raise KeyboardInterrupt

    pytest.importorskip("torch")
    monkeypatch.setattr("plait.cli.lm.stage_bars", lambda: nullcontext(interrupt))
    Path("text.txt").write_text("good morning\n" * 9)
    result = cli("lm", "train", "text.txt", "--kind", "neural", "--width", 8, "-o", "out/a.lm")
    assert (result.status, [path.name for path in Path("out").iterdir()]) == (130, ["a.partial.lm"])
    assert cli("lm", "perplexity", "out/a.partial.lm", "text.txt").status == 0


def test_what_was_said_does_not_stay_in_the_cache(cli, use, speech, monkeypatch):
    monkeypatch.setenv("PLAIT_CACHE", "cache")
    use(Loudness(interrupt_at=2))
    cli("transcribe", write_wav(Path("long.wav"), np.tile(speech, 2)))
    [checkpoint] = Path("cache/unfinished").iterdir()
    use(Loudness())
    for days, is_kept in ((KEPT_DAYS - 1, True), (KEPT_DAYS + 1, False)):
        os.utime(checkpoint, (then := time.time() - days * 24 * 3600, then))
        cli("transcribe", write_wav(Path("other.wav"), speech[:RATE]))
        assert checkpoint.exists() == is_kept


def test_the_partial_mark_survives_conversion(cli):
    partial = replace(transcript(segment("good morning")), partial=True)
    assert plait.save(partial, "saved.srt") == Path("saved.partial.srt")
    assert (
        cli("convert", plait.save(partial, "talk.json"), "-f", "srt,json", "-d", "out").status == 0
    )
    assert sorted(texts("out")) == ["talk.json", "talk.partial.srt"]
    assert plait.load("out/talk.json").partial
    printed = cli("convert", "talk.json", "-f", "srt")
    assert (printed.status, "talk.json: the transcript is partial" in printed.err) == (1, True)


def test_audio_on_standard_input(cli, monkeypatch, speech):
    path = ffmpeg("-i", write_wav(Path("a.wav"), speech[: 3 * RATE]), Path("a.mp3"))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    assert cli("transcribe", "-", "-f", "txt,json,html", "-d", "out").status == 0
    assert texts("out")["stdin.txt"] == cli("transcribe", path).out
    assert plait.load("out/stdin.json").audio is None
    assert "data:audio/mpeg;base64," in texts("out")["stdin.html"]


def test_a_manifest_of_recordings_through_a_pipe(cli, days):
    manifest = piped(Path("pipe"), b"id\tpath\n1\ttue/ZOOM.wav\n")
    assert cli("transcribe", manifest, "-d", "out").status == 0
    assert texts("out/tue") == {"ZOOM.txt": days[1]}


@pytest.mark.parametrize("is_table", [False, True])
@pytest.mark.parametrize(
    "command",
    [
        "tag {} -l es,en --json",
        "lm normalize {} -l es,en",
        "lm perplexity model.lm {} --json",
        "lm train {} -o new.lm --overwrite",
        "corpus stats {} -l es,en --json",
        "lexicon build {} -l es,en -o lexicon.tsv --overwrite --json",
    ],
)
def test_text_through_a_pipe_gives_what_the_file_does(cli, command, is_table):
    lines = [f"{'vamos ' * 30}word{'abc'[n % 3] * (n // 3 + 1)}" for n in range(99)]
    rows = ["id\ttext", *(f"{n}\t{line}" for n, line in enumerate(lines))] if is_table else lines
    Path("input").write_text("\n".join(rows))
    cli("lm", "train", "input", "-o", "model.lm")
    expected, content = cli(*command.format("input").split()), Path("input").read_bytes()
    Path("input").unlink()
    assert (expected.status, cli(*command.format(piped(Path("input"), content)).split())) == (
        0,
        expected,
    )


def test_a_second_track_is_noticed_and_can_be_chosen(cli, days):
    tracks = ["-i", "mon/ZOOM.wav", "-i", "tue/ZOOM.wav", "-map", 0, "-map", 1, "-c:a", "flac"]
    ffmpeg(*tracks, "-disposition:a:0", 0, "-disposition:a:1", "default", "both.mkv")
    default, first = cli("transcribe", "both.mkv"), cli("transcribe", "both.mkv", "--track", 1)
    assert [first.out, default.out] == days
    assert ("track 2 of 2" in default.err, "track" in first.err) == (True, False)
    cli("transcribe", "both.mkv", "--track", 1, "-o", "a.json", "-o", "a.html")
    assert cli("convert", "a.json", "-f", "html").out == Path("a.html").read_text("utf-8")
    write_manifest(Path("ref.tsv"), [Utterance("1", days[0], Path("both.mkv"))])
    assert json.loads(cli("evaluate", "ref.tsv", "--track", 1, "--json").out)["errors"] == 0


def test_a_name_that_is_not_utf8_gives_files_that_open(cli, speech):
    audio = write_wav(Path(os.fsdecode(b"caf\xe9.wav")), speech[: 2 * RATE])
    assert cli("transcribe", audio, "-f", "all", "-d", "out").status == 0
    [document] = Path("out").glob("*.docx")
    assert docx.Document(io.BytesIO(document.read_bytes())).paragraphs[0].text.startswith("caf")
    document.unlink()
    assert len(texts("out")) == len(plait.formats.Format) - 1
    assert plait.load(Path("out", audio.with_suffix(".json"))).audio.samefile(audio)
    write_manifest(Path("list.tsv"), [Utterance("1", "text", audio)])
    assert read_manifest(Path("list.tsv"))[0].path == audio


@pytest.mark.parametrize("escape", ["\x1b]0;title\x07", "\x9b2J"])
def test_terminal_escapes_are_shown_and_not_obeyed(cli, escape):
    Path("a.tsv").write_text(f"id\ttext\n{escape}\tsay{escape}\n", "utf-8")
    Path("b.tsv").write_text("id\ttext\nother\tsay\n")
    plait.save(transcript(segment(f"say{escape}")), "a.json")
    commands = [["score", "a.tsv", "b.tsv"], ["convert", "a.json"], ["transcribe", escape]]
    for command in [
        *commands,
        ["tag", "a.tsv", "-l", "en"],
        ["lm", "normalize", "a.tsv", "-l", "en"],
    ]:
        result = cli(*command)
        assert f"\\u{ord(escape[0]):04x}" in result.out + result.err
        assert escape[0] not in result.out + result.err
    [word] = json.loads(cli("tag", "a.tsv", "-l", "en", "--json").out)["words"]
    assert word["text"] == f"say{escape}"


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_standard_output_on_a_full_disk(cli, options):
    Path("a.tsv").write_text("id\ttext\n1\thello\n")
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "plait", "score", "a.tsv", "a.tsv", *options]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (
        1,
        "plait: standard output: No space left on device\n",
    )


def test_ctrl_c_during_start_up():
    program = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(lambda event, a: event == "import" and a[0] == "typer" and signal.raise_signal(2))
from plait.cli import main
main(["--help"])
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")
