import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from builders import EXAMPLE, Loudness, samples_of, write_wav

from plait.formats import Format


@pytest.fixture
def long(tmp_path):
    return write_wav(tmp_path / "long.wav", np.tile(samples_of(EXAMPLE), 4))


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir())


@pytest.mark.model
def test_one_decode_writes_every_format_and_convert_agrees(cli):
    result = cli("transcribe", EXAMPLE, "-m", "tiny", "-l", "es,en", "-f", "all", "-d", "out")
    assert (result.status, result.out) == (0, "")
    assert names("out") == sorted(EXAMPLE.stem + kind.extension for kind in Format)
    assert "English (en)" in result.err
    for kind in ("txt", "srt", "vtt", "tsv", "ctm", "TextGrid", "html", "md", "rttm"):
        converted = cli("convert", f"out/{EXAMPLE.stem}.json", "--format", kind)
        assert converted.out == Path(f"out/{EXAMPLE.stem}.{kind}").read_text(encoding="utf-8")


def test_extension_picks_the_format(cli, use):
    assert cli("transcribe", EXAMPLE, "-o", "a.SRT", "-o", "b.json").status == 0
    assert "-->" in Path("a.SRT").read_text()
    assert json.loads(Path("b.json").read_text())["version"] == 1


@pytest.mark.parametrize(
    "arguments",
    ["-f doc", "-f srt,vtt", "-o a.mp3", "-o a.txt -d out", "-o .", "-l Elvish", "--device tpu"],
)
def test_wrong_usage(cli, use, arguments):
    result = cli("transcribe", EXAMPLE, *arguments.split())
    assert (result.status, result.out, names(".")) == (2, "", [])


def test_broken_file_does_not_end_the_batch(cli, use, long):
    Path("broken.mp3").write_text("not audio")
    Path("half.wav").write_bytes(long.read_bytes()[:640_044])
    result = cli("transcribe", "broken.mp3", "half.wav", EXAMPLE, "-f", "json", "-d", "out")
    assert (result.status, names("out")) == (1, ["half.json", f"{EXAMPLE.stem}.json"])
    assert result.err.count("plait: broken.mp3") == 1
    assert "half.wav: damaged or cut short; stopped at 20.0 s" in result.err
    assert json.loads(Path("out/half.json").read_text())["partial"]


def test_same_stems_do_not_collide(cli, use):
    inputs = ["a/talk.ogg", "b/talk.ogg", "b/Talk.opus", "other.ogg"]
    for name in inputs:
        Path(name).parent.mkdir(exist_ok=True)
        shutil.copy(EXAMPLE, name)
    assert cli("transcribe", *inputs, "./other.ogg", "-d", "out").status == 0
    assert names("out") == ["Talk.opus.txt", "a-talk.ogg.txt", "b-talk.ogg.txt", "other.txt"]


def test_existing_transcript_is_kept(cli, use):
    (path := Path("a.txt")).write_text("corrected")
    recognizer = use(Loudness())
    refused = cli("transcribe", EXAMPLE, "-o", path)
    assert (refused.status, "--overwrite" in refused.err) == (1, True)
    assert cli("transcribe", EXAMPLE, "-o", path, "--resume").status == 0
    assert (path.read_text(), recognizer.calls) == ("corrected", 0)
    assert cli("transcribe", EXAMPLE, "-o", path, "--overwrite").status == 0
    assert path.read_text() != "corrected"


def test_unwritable_output_is_found_before_decoding(cli, use):
    Path("file").touch()
    recognizer = use(Loudness())
    assert (cli("transcribe", EXAMPLE, "-d", "file").status, recognizer.calls) == (1, 0)


def test_interrupt_and_resume(cli, use, long):
    unbroken = use(Loudness())
    cli("transcribe", long, "-f", "json,srt", "-d", "whole")
    command = ["transcribe", long, "-f", "json,srt", "-d", "out"]
    use(Loudness(interrupt_at=3))
    stopped = cli(*command)
    assert (stopped.status, names("out")) == (130, ["long.partial.json", "long.partial.srt"])
    assert "--resume" in stopped.err
    assert json.loads(Path("out/long.partial.json").read_text())["partial"]

    Path("out/long.partial.srt").write_text("corrected meanwhile")
    resumed = use(Loudness())
    assert cli(*command, "--resume").status == 0
    assert resumed.calls == unbroken.calls - 2
    assert names("out") == ["long.json", "long.partial.srt", "long.srt"]
    assert Path("out/long.json").read_text() == Path("whole/long.json").read_text()


def test_resume_on_standard_output_and_with_other_options(cli, use, long):
    unbroken = use(Loudness())
    whole = cli("transcribe", long).out
    use(Loudness(interrupt_at=3))
    assert whole.startswith(cli("transcribe", long).out)
    other = use(Loudness())
    cli("transcribe", long, "--resume", "-l", "en")
    assert other.calls == unbroken.calls
    resumed = use(Loudness())
    assert (cli("transcribe", long, "--resume").out, resumed.calls) == (whole, unbroken.calls - 2)


@pytest.mark.model
def test_non_utf8_locale(tmp_path):
    shutil.copy(EXAMPLE, audio := tmp_path / "会议 录音.ogg")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "plait", "transcribe", audio, "-m", "tiny", "-l", "es,en"]
    for arguments in (["-f", "all", "-d", tmp_path], ["-f", "json"]):
        done = subprocess.run(
            [*command, *arguments], env=os.environ | ascii_only, capture_output=True
        )
        assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["audio"].endswith("会议 录音.ogg")
    assert (tmp_path / "会议 录音.srt").exists()
