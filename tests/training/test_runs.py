"""Resuming, faults and bad input, with a toy network."""

import errno
import json
import logging
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from builders import ROOT, samples_of, silence, write_wav

import plait
from plait.corpus.manifest import read_manifest, write_manifest
from plait.engines.letters import letters_of
from plait.scoring.counts import Counts
from plait.scoring.tuning import Tuner
from plait.training import api
from plait.training.ctc.data import AudioInputs
from plait.training.network_report import BeforeAndAfter
from plait.types.utterance import Utterance

pytestmark = [pytest.mark.model, pytest.mark.usefixtures("train_extra")]

CHECKPOINT = Path("m.training/checkpoint.safetensors")


@pytest.fixture
def loop(monkeypatch):
    from plait.training import trainer
    from plait.training.ctc import data

    monkeypatch.setattr(trainer, "SAVE_INTERVAL", 0)
    monkeypatch.setattr(data, "PLAIN_STEPS", 4)
    monkeypatch.setattr(Tuner, "line_search", lambda *_: None)
    return trainer


@pytest.fixture
def train(cli, kichwa, toy_base, loop):
    def run(*options, manifest=kichwa / "few.tsv", dev=("--dev", kichwa / "dev.tsv"), output="m"):
        given = [*dev, "-l", "qu,es", "--base", toy_base, "--epochs=3", "--batch-seconds=6"]
        return cli("train", manifest, *given, "-o", output, *options)

    return run


def at_step(monkeypatch, loop, action):
    original = loop.Trainer._step

    def step(self, rows):
        action(self, rows)
        original(self, rows)

    monkeypatch.setattr(loop.Trainer, "_step", step)


def interrupt_at(monkeypatch, loop, number):
    def action(trainer, _):
        if trainer.state.step == number:
            raise KeyboardInterrupt

    at_step(monkeypatch, loop, action)


def test_a_resumed_run_equals_an_unbroken_one(train, loop, kichwa):
    options = ["--dropout=0.1", "--pool", f"{kichwa / 'pool.tsv'}:1.5"]
    assert train(*options, output="whole").status == 0
    with pytest.MonkeyPatch.context() as patch:
        interrupt_at(patch, loop, 9)
        assert train(*options).status == 130
    assert not Path("m").exists()
    assert "other data or settings" in train().err
    assert "Going on from" in train(*options).err
    assert Path("m/model.onnx").read_bytes() == Path("whole/model.onnx").read_bytes()
    assert not Path("m.training").exists()

    assert "--overwrite replaces it" in train(*options).err
    assert Path("m/model.onnx").read_bytes() == Path("whole/model.onnx").read_bytes()


def test_pooled_speech_is_weighted_and_then_left_out(train, loop, kichwa, monkeypatch):
    pooled, drawn = {row.id for row in read_manifest(kichwa / "pool.tsv")}, []

    def note(trainer, rows):
        at = trainer.state
        drawn.extend(
            (at.epoch, at.done, clip.utterance.id in pooled) for row in rows for clip in row
        )

    at_step(monkeypatch, loop, note)
    Path("more.txt").write_text("shuk ishkay kimsa\n")
    assert train("--pool", f"{kichwa / 'pool.tsv'}:3", "--text", "more.txt").status == 0
    assert sum(is_pooled for epoch, _, is_pooled in drawn if not epoch) == 3 * len(pooled)
    assert {is_pooled for _, done, is_pooled in drawn if done >= 0.75} == {False}


def test_faults_leave_the_last_good_checkpoint(train, loop):
    with pytest.MonkeyPatch.context() as patch:
        interrupt_at(patch, loop, 2)
        train()
    good = CHECKPOINT.read_bytes()

    def full_disk(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.MonkeyPatch.context() as patch:
        replace_file = Path.replace
        patch.setattr(
            Path,
            "replace",
            lambda a, b: (full_disk if b.name == CHECKPOINT.name else replace_file)(a, b),
        )
        assert "No space left" in train().err
    assert CHECKPOINT.read_bytes() == good

    with pytest.MonkeyPatch.context() as patch:
        collate = AudioInputs.collate

        def spoiled(*arguments):
            return collate(*arguments) * np.nan

        patch.setattr(AudioInputs, "collate", spoiled)
        assert "not finite" in train().err
    assert CHECKPOINT.read_bytes() == good

    CHECKPOINT.with_name(".plait-0.tmp").write_bytes(good[:100])  # as a kill during a save leaves
    assert train().status == 0


def test_one_report_lists_what_is_left_out(train, kichwa, monkeypatch):
    def offline(name, **_):
        raise plait.ModelError(f"{name}: cannot be downloaded")

    monkeypatch.setattr(
        "plait.training.cutting.load_model", offline
    )  # so the long clip stays whole
    rows, [held_out, *_] = (read_manifest(kichwa / name) for name in ("few.tsv", "dev.tsv"))
    Path("broken.wav").write_text("not audio")
    write_wav(Path("long.wav"), np.tile(samples_of(rows[0].path), 20))
    write_wav(Path("short.wav"), silence(0.2))
    shutil.copy(held_out.path, "copy.opus")
    bad = {
        "cannot be read": [
            Utterance("a", "shuk", Path("broken.wav")),
            Utterance("b", "shuk", Path("gone.wav")),
        ],
        "empty transcript": [Utterance("c", "[noise]", rows[0].path)],
        "more text": [Utterance("d", "shuk ishkay kimsa", Path("short.wav"))],
        "seconds of audio": [Utterance("e", "shuk", Path("long.wav"))],
        "also in the development": [Utterance("f", "shuk", Path("copy.opus"))],
    }
    write_manifest(Path("t.tsv"), [*rows, *(row for group in bad.values() for row in group)])
    outcome = train(manifest="t.tsv")
    listed = json.loads(Path("m/report.json").read_bytes())["left_out"]
    for fault, group in bad.items():
        assert outcome.err.index(fault) < outcome.err.index("Training")
        [ids] = [ids for name, ids in listed.items() if fault in name]
        assert [name[0] for name in ids] == [row.id for row in group]

    write_manifest(Path("t.tsv"), bad["cannot be read"])
    assert "no utterance is left" in train(manifest="t.tsv", output="n").err
    assert not list(Path().glob("n*"))


def test_the_function_logs_and_reports_but_prints_nothing(
    kichwa, toy_base, loop, tmp_path, capsys, caplog, monkeypatch
):
    monkeypatch.setattr(logging.getLogger("plait"), "handlers", [])  # earlier commands leave one
    stages, output = [], tmp_path / "m"
    with caplog.at_level("INFO", "plait.training"):
        report = api.train(
            str(kichwa / "few.tsv"),
            languages=["qu", "Spanish", "ml"],
            output=str(output),
            dev=kichwa / "dev.tsv",
            pool=kichwa / "pool.tsv",
            base=toy_base,
            epochs=1,
            augment=["speed"],
            on_progress=lambda stage, fraction: stages.append(stage),
        )
    assert report.to_dict() == json.loads((output / "report.json").read_bytes())
    assert plait.load_model(output).card.languages == ("qu", "es", "ml")
    assert (
        " ".join(dict.fromkeys(stages)) == "Reading Training Exporting Tuning the search Comparing"
    )
    assert re.findall("has no (.*) words to learn from", caplog.text) == ["Malayalam"]
    assert "development CER" in caplog.text
    printed = capsys.readouterr()
    assert (printed.out, printed.err) == ("", "")


def test_the_example_in_the_docs(cli, kichwa, toy_base, loop, monkeypatch, capsys):
    for name, source in (("train", "few"), ("dev", "dev")):
        write_manifest(Path(f"{name}.tsv"), read_manifest(kichwa / f"{source}.tsv"))
    monkeypatch.setitem(vars(plait), "train", partial(api.train, base=toy_base, epochs=0.5))
    [example] = re.findall(r"(?s)```py\n(.*?)```", (ROOT / "docs/training.md").read_text("utf-8"))
    exec(example, {})
    saved = json.loads(Path("kichwa/report.json").read_bytes())
    assert float(capsys.readouterr().out) == saved["decoding"]["cer"]


def test_without_tags_or_a_development_set(train, kichwa):
    assert "Holding out" in train(manifest=kichwa / "untagged.tsv", dev=()).err
    assert json.loads(Path("m/plait-model.json").read_bytes())["has_tagger"] is False


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--text", "gone.txt"], "gone.txt: No such file"),
        (["--augment", "echo"], "--augment takes"),
        (["--pool", "a.tsv:-1"], "a weight lies above 0"),
        (["--base", "."], "must be a Whisper or wav2vec"),
        (["--output", ".", "--overwrite"], "holds other files"),
    ],
)
def test_mistakes_show_before_training(train, options, message):
    Path("notes.txt").touch()
    assert message in train(*options).err
    assert [path.name for path in Path().iterdir()] == ["notes.txt"]


def test_a_language_that_got_worse_is_named():
    before, after = (
        {"ml": Counts(9, 9), "en": Counts(9, 1)},
        {"ml": Counts(9, 4), "en": Counts(9, 2)},
    )
    assert BeforeAndAfter(utterances=1, before=before, after=after).worse == ["en"]


def test_two_processes(kichwa, toy_base, tmp_path):
    """By the launcher that `accelerate launch` calls for several GPUs."""
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
    ]
    given = [kichwa / "few.tsv", "--dev", kichwa / "dev.tsv", "-l", "qu,es", "--base", toy_base]
    command = [*launch, "--nproc-per-node=2", "-m", "plait", "train", *given, "--epochs=4"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    done = subprocess.run(
        [*command, "--max-minutes=1", "--output=m"],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.count("Wrote m")) == (0, 1), done.stderr
    curve = json.loads((tmp_path / "m/report.json").read_bytes())["curve"]
    assert curve[-1]["loss"] < curve[0]["loss"]


def test_marks_are_reported_or_kept_as_letters(train, kichwa):
    rows = read_manifest(kichwa / "few.tsv")
    write_manifest(
        Path("t.tsv"), [replace(r, text=r.text.replace("a", "a:"), tags=()) for r in rows]
    )
    assert "t.tsv: dropped as punctuation: : (as in" in train("--epochs=0.1", manifest="t.tsv").err
    assert ":" not in plait.load_model("m").alphabet.characters

    outcome = train("--epochs=0.1", "--letters", ":", manifest="t.tsv", output="kept")
    assert "dropped" not in outcome.err
    model = plait.load_model("kept")
    assert (letters_of("kept"), model.alphabet.can_write("a:")) == (":", True)
    assert any(":" in word for word in model.lm.vocabulary.words)
