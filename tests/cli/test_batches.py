import errno
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from builders import EXAMPLE, RATE, Loudness, samples_of, silence, write_wav

import plait
from plait.engines import Recognition
from plait.pipeline import outputs


@pytest.fixture
def archive(cli, use):
    samples = samples_of(EXAMPLE)
    for n, name in enumerate(["a.wav", "2019/b.WAV", "2019/may/a.wav"]):
        write_wav(Path("archive", name), samples[n * RATE :][: 3 * RATE])
    for name in ("notes.txt", "2019/cover.jpg", "2019/._b.WAV", ".trash/c.wav"):
        Path("archive", name).parent.mkdir(exist_ok=True)
        Path("archive", name).write_text("not audio")
    return Path("archive")


def files(folder):
    return sorted(p.relative_to(folder).as_posix() for p in Path(folder).rglob("*") if p.is_file())


def test_folders_keep_their_structure(cli, archive):
    result = cli("transcribe", archive, "-d", "out")
    assert (result.status, files("out")) == (0, ["2019/b.txt", "2019/may/a.txt", "a.txt"])
    assert "3 transcribed (0:09 of audio)\nPassed over, as not audio: 1 .txt, 1 .jpg" in result.err
    cli("transcribe", archive / "2019/may", EXAMPLE, archive / "2019/may/a.wav", "-d", "two")
    assert files("two") == ["may/a.txt", f"{EXAMPLE.stem}.txt"]


def test_links_are_followed_once(cli, archive):
    write_wav(Path("elsewhere/c.wav"), samples_of(EXAMPLE))
    (archive / "2019/may/linked").symlink_to(Path("elsewhere").resolve())
    (archive / "2019/may/loop").symlink_to((archive / "2019/may").resolve())
    cli("transcribe", archive / "2019/may", "-d", "out")
    assert files("out") == ["a.txt", "linked/c.txt"]


def test_folder_without_audio_is_a_failure(cli, use):
    Path("empty").mkdir()
    result = cli("transcribe", "empty", "-d", "out")
    assert (result.status, "empty: holds no audio" in result.err) == (1, True)


def test_manifest_with_stretches_and_a_missing_file(cli, archive):
    write_wav(archive / "2019/long.wav", samples_of(EXAMPLE))
    Path("lists").mkdir()
    Path("lists/all.csv").write_text(
        "ID,Path,Start,End\n"
        "x,../archive/2019/may/a.wav,,\n"
        "gone,../archive/2019/gone.wav,,\n"
        "../../up,../archive/2019/long.wav,5,8\n"
    )
    result = cli("transcribe", "lists/all.csv", "-d", "out", "-f", "json")
    assert (result.status, files("out")) == (1, ["_._.._up.json", "may/a.json"])
    assert "gone.wav: No such file" in result.err
    stretch = plait.load("out/_._.._up.json")
    assert 5 <= stretch.words[0].start < stretch.words[-1].end <= 8.05
    assert stretch.audio.samefile(archive / "2019/long.wav")


def test_output_never_replaces_the_manifest(cli, archive):
    (manifest := archive / "a.tsv").write_text("id\tpath\nx\ta.wav\n")
    assert cli("transcribe", manifest, "-d", archive, "-f", "tsv", "--overwrite").status == 2
    assert manifest.read_text().startswith("id\tpath")


def test_resume_redoes_only_what_changed(cli, use, archive):
    def calls(*options):
        recognizer = use(Loudness())
        result = cli("transcribe", archive, "-d", "out", "--resume", *options)
        assert result.status == 0, result.err
        return recognizer.calls

    assert [calls(), calls(), calls("--threads", 1)] == [3, 0, 0]
    before = Path("out/a.txt").read_text()
    write_wav(archive / "a.wav", samples_of(EXAMPLE)[4 * RATE :][: 2 * RATE])
    assert (calls(), Path("out/a.txt").read_text() != before) == (1, True)
    Path("out/2019/b.txt").unlink()
    assert [calls(), calls("-l", "es"), calls("-l", "es"), calls("-m", "small")] == [1, 3, 0, 3]


def test_resume_sees_a_model_that_was_trained_again(cli, use, archive):
    Path("model").mkdir()
    for content, expected in (("first", 3), (None, 0), ("trained again", 3)):
        if content:
            Path("model/weights").write_text(content)
        recognizer = use(Loudness())
        cli("transcribe", archive, "-d", "out", "-m", "model", "--resume")
        assert recognizer.calls == expected


def test_resume_never_replaces_corrections_unasked(cli, archive):
    command = ["transcribe", archive, "-d", "out", "--resume"]
    cli(*command)
    (corrected := Path("out/a.txt")).write_text("corrected")
    assert "3 already finished" in cli(*command, "--overwrite").err
    refused = cli(*command, "-l", "es")
    assert (refused.status, corrected.read_text()) == (1, "corrected")
    assert "out/a.txt: was edited" in refused.err
    assert "1 transcribed" in cli(*command, "-l", "es", "--overwrite").err
    assert corrected.read_text() != "corrected"


def test_damaged_file_never_looks_finished(cli, use):
    whole = write_wav(Path("whole.wav"), samples_of(EXAMPLE)).read_bytes()
    Path("talk.wav").write_bytes(whole[:200_044])
    command = ["transcribe", "talk.wav", "-d", "out", "-f", "json,srt", "--resume"]
    for _ in range(2):
        assert (cli(*command).status, files("out")) == (1, ["talk.json", "talk.partial.srt"])
        assert json.loads(Path("out/talk.json").read_text())["partial"]
    Path("talk.wav").write_bytes(whole)
    assert (cli(*command).status, plait.load("out/talk.json").partial) == (0, False)
    assert Path("out/talk.srt").exists()


def test_full_disk_ends_the_batch(cli, use, archive, monkeypatch):
    def replace_file(self, target):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    recognizer = use(Loudness())
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_file)
        result = cli("transcribe", archive, "-d", "out")
    assert (result.status, recognizer.calls, files("out")) == (1, 1, [])
    assert "the disk is full" in result.err
    assert "3 transcribed" in cli("transcribe", archive, "-d", "out", "--resume").err


def test_kill_between_two_outputs(cli, archive, tiny):
    program = f"""
import os, {outputs.__name__} as outputs
from plait.cli import main
write = outputs.write_bytes
outputs.write_bytes = lambda path, data: os._exit(9) if path.name == "b.srt" else write(path, data)
main()
"""
    command = ["transcribe", str(archive), "-m", "tiny", "-l", "en", "-f", "json,srt", "-d", "out"]
    assert subprocess.run([sys.executable, "-c", program, *command]).returncode == 9
    assert files("out") == ["2019/b.json", "a.json", "a.srt"]
    resumed = cli(*command, "--resume")
    assert (resumed.err.count("Wrote"), "1 already finished" in resumed.err) == (3, True)


def test_summary_lists_failures_and_the_least_confident(cli, use, archive):
    class Doubting(Loudness):
        def recognize_one(self, speech, hints):
            found = super().recognize_one(speech, hints)
            confidence = [0.9, 0.2, 0.5][self.calls - 1]
            return Recognition.of(replace(w, confidence=confidence) for w in found.words)

    use(Doubting())
    shutil.copy(archive / "notes.txt", archive / "broken.mp3")
    write_wav(archive / "quiet.wav", silence(1))
    summary = cli("transcribe", archive, "-d", "out").err.partition("\n\n")[2].splitlines()
    assert summary[0] == "4 transcribed (0:10 of audio), 1 of them without speech, 1 failed"
    assert summary[3].startswith("  archive/broken.mp3: cannot be read as audio")
    assert summary[5:] == [
        "  0.20  archive/2019/b.WAV",
        "  0.50  archive/2019/may/a.wav",
        "  0.90  archive/a.wav",
    ]
