"""CTC on a frozen encoder, and training further from a folder of either kind of CTC model."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from builders import ROOT, samples_of, without_pytorch

import plait
from plait.corpus.manifest import read_manifest, write_manifest
from plait.scoring.tuning import Tuner
from plait.training import frames

pytestmark = [pytest.mark.model, pytest.mark.usefixtures("train_extra")]


@pytest.fixture(scope="module", autouse=True)
def quickly(train_extra):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Tuner, "line_search", lambda *_: None)
        patch.setattr(frames, "_MAX_COPIES", 1)
        patch.setattr("plait.training.trainer._CURVE_POINTS", 1)
        yield


@pytest.fixture(scope="module")
def folder(quickly, kichwa, tmp_path_factory):
    output = tmp_path_factory.mktemp("frozen") / "model"
    given = {"languages": "qu,es", "dev": kichwa / "dev.tsv", "output": output}
    plait.train(kichwa / "train.tsv", base="tiny", freeze=4, epochs=6, batch_seconds=8, **given)
    return output


def test_it_learns_and_runs_without_pytorch(folder, kichwa):
    card = json.loads((folder / "plait-model.json").read_bytes())
    assert (card["version"], card["base_model"]["name"]) == (2, "openai/whisper-tiny")
    result = json.loads(without_pytorch("evaluate", kichwa / "dev.tsv", "-m", folder, "--json"))
    assert (result["engine"], result["cer"] < 0.35) == ("ctc", True)
    assert not folder.with_name("model.training").exists()


def test_speech_that_was_not_encoded_in_time_is_not_counted(cli, kichwa, monkeypatch):
    monkeypatch.setattr(frames, "_ENCODING_SHARE", 1e-9)  # which leaves time for one row
    monkeypatch.setattr(frames, "_JOIN_CHANCE", 0)
    given = ["--base=tiny", "--freeze=4", "--epochs=1", "--max-minutes=5", "-l", "qu,es", "-o", "m"]
    result = cli("train", kichwa / "few.tsv", "--dev", kichwa / "dev.tsv", *given)
    assert "There is no time to encode" in result.err
    assert "1.0 epochs" in result.err
    assert "| Training | 1 |" in Path("m/README.md").read_text("utf-8")


@pytest.mark.parametrize("is_frozen", [True, False])
def test_training_further_keeps_what_was_learned(is_frozen, cli, folder, kichwa, toy_base):
    """The new text has a new letter, and few of the old words."""
    given = ["--dev", kichwa / "dev.tsv", "-l", "qu,es", "--epochs=1"]
    if not is_frozen:
        folder = Path("old")
        assert (
            cli("train", kichwa / "few.tsv", *given, "--base", toy_base, "-o", folder).status == 0
        )
    rows = read_manifest(kichwa / "pool.tsv")
    write_manifest(Path("t.tsv"), [replace(r, text=f"{r.text} øa", tags=()) for r in rows])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys.modules["torch"].optim.AdamW, "step", lambda _: None)
        assert cli("train", "t.tsv", *given, "--base", folder, "-o", "new").status == 0

    old, new = plait.load_model(folder), plait.load_model("new")
    assert set(new.alphabet.characters) >= {*old.alphabet.characters, "ø"}
    assert set(new.lm.vocabulary.words) >= set(old.lm.vocabulary.words)
    assert new.card.base == old.card.base
    samples, letters = samples_of(rows[0].path), old.alphabet.characters
    before, after = (m.acoustic(samples).units[:, m.alphabet.encode(letters)] for m in (old, new))
    assert np.abs((before - before[:, :1]) - (after - after[:, :1])).mean() < 0.05


def test_a_folder_that_cannot_be_trained_further_says_why(cli, folder, kichwa):
    given = ["train", kichwa / "few.tsv", "-l", "qu,es", "-o", "m", "--base"]
    assert (
        "has no trained.safetensors" in cli(*given, ROOT / "tests/released/version-1/ctc-mel").err
    )
    assert "was trained with --engine ctc" in cli(*given, folder, "--engine=whisper").err
    assert "--freeze cannot change" in cli(*given, folder, "--freeze=1").err
    assert not list(Path().iterdir())
