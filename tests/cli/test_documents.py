import sys
from pathlib import Path

import docx
import pysubs2
import pytest
from builders import EXAMPLE, Loudness

import plait
from plait.cli import main

pytestmark = pytest.mark.usefixtures("use")


def longest_line(text):
    cues = pysubs2.SSAFile.from_string(text)
    return max(len(line) for cue in cues for line in cue.plaintext.splitlines())


def test_a_document_goes_to_a_pipe(tmp_path, capsysbinary):
    with pytest.raises(SystemExit):
        main(["transcribe", str(EXAMPLE), "-f", "docx"])
    (path := tmp_path / "piped.docx").write_bytes(capsysbinary.readouterr().out)
    assert docx.Document(path).paragraphs[0].text == EXAMPLE.name


@pytest.mark.parametrize("output", [(), ("-o", "-")])
def test_a_document_does_not_go_to_a_terminal(cli, use, monkeypatch, output):
    recognizer = use(Loudness())
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    outcome = cli("transcribe", EXAMPLE, "-f", "docx", *output)
    assert (outcome.status, outcome.out, recognizer.calls) == (2, "", 0)
    assert "docx cannot be shown in a terminal" in outcome.err


def test_limits_reach_printed_subtitles(cli):
    assert longest_line(cli("transcribe", EXAMPLE, "-f", "srt", "--line-length", 5).out) == 5


@pytest.mark.parametrize("arguments", [(), ("-f", "txt,json", "-d", "out"), ("-o", "a.docx")])
def test_limits_without_subtitles_are_refused(cli, arguments):
    outcome = cli("transcribe", EXAMPLE, "--max-lines", 1, *arguments)
    assert (outcome.status, "srt or vtt" in outcome.err) == (2, True)


def test_other_limits_outdate_only_the_subtitles(cli):
    def written(**limits):
        run = plait.transcribe_many(
            [EXAMPLE], output_dir="out", formats="srt,json", resume=True, **limits
        )
        return [path.suffix for result in run for path in result.written]

    assert written() == [".srt", ".json"]
    assert written(line_length=5) == [".srt"]
    assert longest_line(Path("out", f"{EXAMPLE.stem}.srt").read_text("utf-8")) == 5
    assert written(line_length=5) == []
    assert written() == [".srt"]
