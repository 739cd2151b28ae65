"""Whisper tiny is adapted to Nepali-English, from transcripts without case or punctuation."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from builders import EXAMPLE, samples_of, without_pytorch

import plait
from plait.corpus.manifest import read_manifest, write_manifest
from plait.engines.whisper.adapter import ADAPTER, read_updates
from plait.engines.whisper.backend.weights import ModelFile
from plait.engines.whisper.names import converted_model
from plait.text.tokens import Tokenizer
from plait.training import frames

pytestmark = [pytest.mark.model, pytest.mark.usefixtures("train_extra", "against_tiny")]


@pytest.fixture(scope="module")
def against_tiny(train_extra):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("plait.training.whisper.run.STOCK_MODEL", "tiny")
        patch.setattr(frames, "_MAX_COPIES", 2)
        patch.setattr("plait.training.trainer._CURVE_POINTS", 1)
        yield


@pytest.fixture(scope="module")
def nepali(data, tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("ne"), read_manifest(data / "ne-en/train.tsv")
    bare = [replace(row, text=" ".join(Tokenizer().tokens(row.text))) for row in rows]
    dev = read_manifest(data / "ne-en/dev.tsv")
    for name, part in {
        "train": bare[:90],
        "few": bare[:6],
        "dev": dev[:12],
        "three": dev[:3],
        "one": dev[:1],
    }.items():
        write_manifest(folder / f"{name}.tsv", part)
    return folder


@pytest.fixture(scope="module")
def folder(against_tiny, nepali):
    settings = {"engine": "whisper", "base": "tiny", "epochs": 3, "augment": "specaugment"}
    given = {"languages": "ne,en", "dev": nepali / "dev.tsv", "output": nepali / "model"}
    plait.train(nepali / "train.tsv", batch_seconds=12, **given, **settings)
    return Path(shutil.move(nepali / "model", nepali / "moved"))


@pytest.fixture(scope="module")
def model(folder):
    return plait.load_model(folder)


@pytest.fixture
def train(cli, nepali, monkeypatch):
    monkeypatch.setattr("plait.training.trainer.SAVE_INTERVAL", 0)

    def run(*options, base="tiny", output="m", languages="ne,en"):
        given = [nepali / "few.tsv", "--dev", nepali / "one.tsv", "-l", languages, "--base", base]
        quick = ["--engine=whisper", "--epochs=1", "--batch-seconds=6"]
        return cli("train", *given, *quick, "-o", output, *options)

    return run


def test_it_learns_and_runs_without_pytorch(folder, nepali):
    report = json.loads((folder / "report.json").read_bytes())
    before, after = (
        sum(counts["substitutions"] + counts["deletions"] + counts["insertions"] for counts in side)
        for side in (report["comparison"][side].values() for side in ("before", "after"))
    )
    assert after < 0.75 * before
    result = json.loads(without_pytorch("evaluate", nepali / "dev.tsv", "-m", folder, "--json"))
    assert (result["engine"], result["cer"] < 0.45) == ("whisper", True)


def test_its_folder_is_small_and_names_its_base(folder):
    base = json.loads((folder / "plait-model.json").read_bytes())["base_model"]
    assert (base["name"], len(base["revision"])) == ("openai/whisper-tiny", 40)
    assert base["revision"] in (folder / "README.md").read_text("utf-8")
    assert sum(path.stat().st_size for path in folder.iterdir()) < 3e6


def test_it_keeps_case_and_punctuation(model, nepali):
    rows = read_manifest(nepali / "dev.tsv")[:6]
    texts = [plait.transcribe(row.path, model=model, languages="ne,en").text for row in rows]
    assert sum(text.endswith(tuple("।.?!")) for text in texts) >= len(texts) - 1
    assert not any(text[0].islower() for text in texts)


def test_other_languages_are_unchanged(model, tiny, data):
    adapted, stock = [], []
    for language in ("hi", "zh", "es", "en"):
        [row, *_] = read_manifest(data / f"{language}-read/test.tsv")
        adapted += plait.transcribe(row.path, model=model, languages=language).words
        stock += plait.transcribe(row.path, model=tiny, languages=language).words
    assert adapted == stock != []


def test_undeclared_speech_goes_to_the_model_that_knows_it(model, tiny, nepali):
    """Tiny takes Nepali for other languages, and the example is in Spanish and English."""
    rows = [row for row in read_manifest(nepali / "train.tsv")[:5] if not row.text.isascii()]
    adapted, stock = (
        sum("ne" in plait.transcribe(row.path, model=m).languages for row in rows)
        for m in (model, tiny)
    )
    assert stock < len(rows) / 2 < adapted
    assert "ne" not in plait.transcribe(EXAMPLE, model=model).languages


def test_a_killed_run_resumes_in_encoding_and_in_training(train, monkeypatch):
    from plait.training.trainer import Trainer
    from plait.training.whisper.task import LowerLayers

    def counted(owner, name, stop):
        original, calls = getattr(owner, name), []

        def call(*arguments):
            calls.append(None)
            if len(calls) == stop:
                raise KeyboardInterrupt
            return original(*arguments)

        monkeypatch.setattr(owner, name, call)
        return calls

    encoded = counted(LowerLayers, "__call__", 0)
    assert train(output="whole").status == 0
    examples, _ = len(encoded), encoded.clear()
    counted(LowerLayers, "__call__", 4), counted(Trainer, "_step", 3)
    assert [train().status, train().status] == [130, 130]
    assert "Going on from" in train().err
    assert len(encoded) == examples
    assert Path("m", ADAPTER).read_bytes() == Path("whole", ADAPTER).read_bytes()
    assert not Path("m.training").exists()


def test_training_goes_on_from_an_adapter_and_leaves_it_alone(train, folder, tiny):
    """This also adapts the encoder, as a run on a GPU does."""
    earlier = {path: path.read_bytes() for path in folder.iterdir()}
    assert "holds the --base model" in train("--overwrite", base=folder, output=folder).err
    assert train("--freeze=2", "--learning-rate=1e-5", base=folder).status == 0
    assert {path: path.read_bytes() for path in folder.iterdir()} == earlier
    old, new = (read_updates(path, tiny.model.weights) for path in (folder, Path("m")))
    for name, (up, _) in old.items():
        assert 0 < np.abs(new[name][0] - up).max() < 0.05 * np.abs(up).max()
    added = {name.split("/")[1] for name in new.keys() - old.keys() if new[name][0].any()}
    assert added == {"layer_2", "layer_3"}


def test_the_engine_runs_the_network_that_was_trained(tiny, tmp_path):
    import torch

    from plait.training.whisper.network import AdaptedWhisper

    torch.manual_seed(0)
    base, samples = tiny.model, samples_of(EXAMPLE)[:48000]
    network = AdaptedWhisper(base, 2, {}, 0.0, "cpu").requires_grad_(False)
    for name, factor in network.factors.items():
        factor += 0.06 * torch.randn_like(factor) * name.endswith("up")
    network.save(tmp_path)
    tokens = [*base.vocabulary.prompt("en"), *base.vocabulary.encode("The red one, please.")]
    [lower] = base.encode.hidden_states(samples, [network.depth])
    inputs = [(torch.tensor(lower.states), torch.tensor(lower.bias))]
    trained = network(inputs, torch.tensor([tokens]), torch.arange(len(tokens))).numpy()
    merged, stock = (
        np.abs(m.decoder.force(m.encode(samples), tokens).log_probabilities - trained).mean()
        for m in (base.adapted(read_updates(tmp_path, base.weights)), base)
    )
    assert merged < stock / 3


def test_a_language_that_whisper_lacks_borrows_a_token(train, cli):
    assert train("--epochs=0.1", languages="bho,en").status == 0
    transcript = json.loads(cli("transcribe", EXAMPLE, "-m", "m", "-f", "json").out)
    assert transcript["text"]
    assert set(transcript["languages"]) <= {"bho", "en"}


def test_a_run_that_does_not_beat_the_stock_model_says_so(train, folder, nepali, monkeypatch):
    monkeypatch.setattr("plait.training.whisper.run.STOCK_MODEL", str(folder))
    assert "does not beat moved" in train("--epochs=0.1", "--dev", nepali / "three.tsv").err


def test_text_in_another_script_is_refused(train):
    assert "is in no script of en" in " ".join(train(languages="en").err.split())


def test_a_lack_of_disk_is_said_before_any_work(train, monkeypatch):
    monkeypatch.setattr(frames, "_free_bytes", lambda _: 100e6)
    monkeypatch.setattr("plait.training.network_run.prepare", None)
    assert "needs 0.5 GB of disk, and 0.1 GB are free" in train().err
    assert not list(Path().iterdir())


def test_a_missing_or_different_base_gives_one_line(cli, folder):
    def message(base):
        card = json.loads((folder / "plait-model.json").read_bytes())
        card["base_model"]["name"] = str(Path(base).absolute())
        Path("m/plait-model.json").write_text(json.dumps(card))
        outcome = cli("transcribe", EXAMPLE, "-m", "m")
        assert (outcome.status != 0, outcome.out) == (True, "")
        return " ".join(outcome.err.split())

    shutil.copytree(folder, "m")
    assert "its base model is missing" in message("gone")
    shutil.copytree(converted_model("tiny", "int8", print), "tuned")
    scales = ModelFile(Path("tuned/model.bin"))["decoder/layer_1/ffn/linear_0/weight_scale"]
    content = Path("tuned/model.bin").read_bytes()
    Path("new.bin").write_bytes(content.replace(scales.tobytes(), (scales * 1.01).tobytes()))
    Path("new.bin").replace("tuned/model.bin")
    assert "is not revision" in message("tuned")


def test_a_damaged_adapter_is_named(folder, tmp_path):
    damaged = shutil.copytree(folder, tmp_path / "m")
    (damaged / ADAPTER).write_bytes((folder / ADAPTER).read_bytes()[:5000])
    with pytest.raises(plait.ModelError, match=f"{ADAPTER}: is damaged"):
        plait.load_model(damaged)
