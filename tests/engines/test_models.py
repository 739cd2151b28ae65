import json
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import ctranslate2
import huggingface_hub
import ml_dtypes
import numpy as np
import pytest
from builders import EXAMPLE
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer
from tokenizers.models import BPE

import plait
from plait import ModelError
from plait.engines.whisper.names import converted_model
from plait.models.hub import CHECKPOINT_FILES

pytestmark = pytest.mark.model

HEADS = b"decoder/num_heads\0\0\2\2\0\0\0"  # in model.bin: a scalar of int16, in two bytes


def convert(name, on_progress=lambda fraction: None, precision="int8"):
    return converted_model(str(name), precision, on_progress)


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


def overwrite(folder, old, new):
    path = folder / "model.bin"
    path.write_bytes(path.read_bytes().replace(old, new, 1))


def add_tokens(path):
    tokenizer = Tokenizer.from_file(str(path))
    tokenizer.add_tokens(["<|yue|>"])
    tokenizer.save(str(path))


@pytest.fixture
def checkpoint(tmp_path):
    source = huggingface_hub.snapshot_download(
        "openai/whisper-tiny", allow_patterns=CHECKPOINT_FILES
    )
    return Path(shutil.copytree(source, tmp_path / "tuned"))


@pytest.mark.parametrize("precision", ["int8", "float16"])
def test_equals_the_stock_converter(checkpoint, tmp_path, precision, stock_converter):
    stock = tmp_path / "stock"
    options = ["--model", checkpoint, "--output_dir", stock, "--quantization", precision]
    subprocess.run([stock_converter, *options], check=True)
    ours = convert(checkpoint, precision=precision)
    identical = (ours / "model.bin").read_bytes() == (stock / "model.bin").read_bytes()
    assert identical
    configs = [json.loads((folder / "config.json").read_bytes()) for folder in (ours, stock)]
    assert all(configs[1][key] == value for key, value in configs[0].items())
    assert (ours / "vocabulary.json").read_bytes() == (stock / "vocabulary.json").read_bytes()


def test_fine_tuned_layout(checkpoint):
    """Shards of bfloat16, the older tokenizer files, and no alignment heads."""
    tensors = [
        (k, v.astype(ml_dtypes.bfloat16))
        for k, v in load_file(checkpoint / "model.safetensors").items()
    ]
    for name in ("model.safetensors", "tokenizer.json", "generation_config.json"):
        (checkpoint / name).unlink()
    for shard in (0, 1):
        save_file(
            dict(tensors[shard::2]), checkpoint / f"model-0000{shard + 1}-of-00002.safetensors"
        )
    assert "morning" in plait.transcribe(EXAMPLE, model=checkpoint, languages="es,en").text


def test_works_offline_once_converted(monkeypatch):
    folder = convert("tiny")
    monkeypatch.setattr(huggingface_hub, "snapshot_download", None)
    assert convert("openai/whisper-tiny") == folder


def test_a_distilled_model_with_its_teachers_alignment_heads(checkpoint, tmp_path):
    edit(checkpoint / "config.json", decoder_layers=2)
    kept = Path(shutil.copytree(convert(checkpoint), tmp_path / "kept"))
    heads = json.loads((kept / "config.json").read_bytes())["alignment_heads"]
    assert heads == [[1, head] for head in range(6)]
    edit(kept / "config.json", alignment_heads=[[2, 2], [3, 0]])  # as other converters leave it
    ours, theirs = (plait.load_model(folder, threads=1).model for folder in (checkpoint, kept))
    encoding = ours.encode(np.ones(16000, np.float32))
    tokens = ours.vocabulary.prompt("en")
    expected, attention = (m.decoder.force(encoding, tokens).attention for m in (ours, theirs))
    assert attention.shape[1] == 6
    np.testing.assert_array_equal(attention, expected)


@pytest.mark.parametrize(
    ("spoil", "advice"),
    [
        (lambda f: (f / "tokenizer.json").unlink(), "no tokenizer.json; copy that file"),
        (lambda f: Tokenizer(BPE()).save(str(f / "tokenizer.json")), "not Whisper's tokenizer"),
        (lambda f: (f / "config.json").unlink(), "no config.json"),
        (lambda f: (f / "config.json").write_text("{"), "config.json: Invalid JSON"),
        (lambda f: edit(f / "config.json", alignment_heads=[2, 3]), "json: alignment_heads"),
        (lambda f: edit(f / "config.json", suppress_ids="all"), "json: suppress_ids"),
        (lambda f: add_tokens(f / "tokenizer.json"), "51866 tokens and the model only 51865"),
        (lambda f: os.truncate(f / "model.bin", 0), "cut short"),
        (lambda f: os.truncate(f / "model.bin", (f / "model.bin").stat().st_size - 1), "cut short"),
        (lambda f: overwrite(f, b"WhisperSpec", b"Wav2VecSpec"), "not a Whisper model"),
        (lambda f: overwrite(f, b"layer_3/ffn", b"layer_3/xxx"), "lacks.*layer_3/ffn"),
        (lambda f: overwrite(f, b"gamma\0\1", b"gamma\0\2"), "damaged"),
        (lambda f: overwrite(f, HEADS + b"\6", HEADS + b"\0"), "0 attention heads"),
        (lambda f: os.truncate(f / "model.bin", 10**7), "cut short"),
        (lambda f: edit(f / "plait-model.json", engine="translation"), "a translation model"),
    ],
)
def test_a_bad_ctranslate2_folder_is_named(spoil, advice, tmp_path):
    spoil(Path(shutil.copytree(convert("tiny"), tmp_path / "moved")))
    with pytest.raises(ModelError, match=f"moved.*{advice}") as refusal:
        plait.load_model(tmp_path / "moved")
    assert "\n" not in str(refusal.value)


def test_a_config_needs_no_alignment_heads_or_suppressed_tokens(tmp_path):
    folder = Path(shutil.copytree(convert("tiny"), tmp_path / "old"))
    (folder / "config.json").write_text('{"suppress_ids": null}')
    words = plait.transcribe(EXAMPLE, model=folder, languages="es,en").words
    assert [word.text for word in words[:2]] == ["Good", "morning"]
    assert words[0].start < words[1].start < 1


def test_a_damaged_measurement_of_padding_is_made_again(checkpoint, tmp_path, monkeypatch):
    monkeypatch.setenv("PLAIT_CACHE", str(tmp_path / "cache"))

    def transcribe():
        return plait.transcribe(EXAMPLE, model=plait.load_model(checkpoint), languages="es,en")

    first = transcribe()
    [path] = (tmp_path / "cache/padding").iterdir()
    whole = path.read_bytes()
    path.write_bytes(whole[:1000].ljust(len(whole), b"\0"))
    assert transcribe() == first
    assert path.read_bytes() == whole


def test_new_weights_are_converted_again(checkpoint):
    first = convert(checkpoint)
    os.utime(checkpoint / "model.safetensors", (0, 0))
    assert convert(checkpoint) != first


def test_killed_and_concurrent_conversions(checkpoint, tmp_path, monkeypatch):
    monkeypatch.setenv("PLAIT_CACHE", str(tmp_path / "cache"))

    def start(callback):
        code = f"import os, sys, plait; plait.load_model(sys.argv[1], on_progress={callback})"
        return subprocess.Popen([sys.executable, "-c", code, checkpoint], stdout=subprocess.PIPE)

    assert start("lambda stage, done: done > 0.5 and os._exit(9)").wait() == 9
    racers = [start("print"), start("print")]
    converted = [bool(racer.communicate()[0]) for racer in racers]
    assert [racer.returncode for racer in racers] == [0, 0]
    assert sorted(converted) == [False, True]
    assert len([path for path in (tmp_path / "cache/models").iterdir() if path.is_dir()]) == 1


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda f: (f / "model.safetensors").rename(f / "pytorch_model.bin"), "pickle"),
        (lambda f: (f / "model.safetensors").write_bytes(b"junk" * 9), "cannot convert"),
        (lambda f: (f / "config.json").write_text('{"model_type": "bert"}'), "not a Whisper"),
        (lambda f: (f / "tokenizer.json").write_text("{"), "tokenizer.json"),
        (lambda f: (f / "model.bin").write_text("junk"), "cannot load"),
        (shutil.rmtree, "no such model"),
    ],
)
def test_bad_model_is_named(checkpoint, spoil, cause):
    spoil(checkpoint)
    with pytest.raises(ModelError, match=f"tuned: .*{cause}"):
        plait.load_model(checkpoint)


def test_converted_folder_is_movable_and_versioned(tmp_path):
    moved = Path(shutil.copytree(convert("tiny"), tmp_path / "moved"))
    assert plait.load_model(moved).capabilities.engine == "whisper"
    assert json.loads((moved / "plait-model.json").read_bytes())["version"] == 1
    edit(moved / "plait-model.json", version=2)
    assert convert(moved) == moved
    edit(moved / "plait-model.json", version=3)
    with pytest.raises(ModelError, match="newer plait"):
        plait.load_model(moved)


@pytest.fixture
def gpu(monkeypatch):
    """A GPU is reported, and the processor stands in for it."""
    torch = pytest.importorskip("torch")
    from plait.engines.whisper.backend import cuda

    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 1)
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
    monkeypatch.setattr(torch, "ones", lambda size, device: torch.zeros(size))
    monkeypatch.setattr(
        cuda, "TorchRuntime", partial(cuda.TorchRuntime, device="cpu:0", dtype=torch.float32)
    )


def warnings_in(caplog):
    return [record.getMessage() for record in caplog.records if record.name.startswith("plait")]


def test_a_gpu_is_used_with_the_float16_conversion(gpu, caplog, tmp_path, monkeypatch):
    monkeypatch.setenv("PLAIT_CACHE", str(tmp_path))
    recognizer = plait.load_model("tiny")
    assert "morning" in plait.transcribe(EXAMPLE, model=recognizer, languages="es,en").text
    assert (recognizer.model.device, warnings_in(caplog)) == ("cpu:0", [])
    assert {path.name.split("-")[2] for path in (tmp_path / "models").iterdir()} == {"float16"}
    assert plait.load_model("tiny", device="cpu").model.device == "cpu"


def out_of_memory(*arguments):
    raise sys.modules["torch"].OutOfMemoryError("CUDA out of memory.\nSee the documentation.")


@pytest.mark.parametrize("device", ["auto", "cuda"])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda patch: patch.setitem(sys.modules, "torch", None), "needs plait[cuda]"),
        (lambda patch: patch.setattr("torch.backends.cuda.is_built", bool), "has no CUDA"),
        (lambda patch: patch.setattr("torch.nn.functional.linear", out_of_memory), "out of memory"),
        (
            lambda patch: patch.setattr("torch.nn.functional.gelu", lambda x: x * np.inf),
            "overflows",
        ),
    ],
)
def test_a_gpu_that_cannot_be_used_falls_back(
    gpu, spoil, cause, device, monkeypatch, caplog, tmp_path
):
    folder = convert("tiny")
    monkeypatch.setenv("PLAIT_CACHE", str(tmp_path))
    spoil(monkeypatch)
    assert plait.load_model(folder, device=device, threads=1).model.device == "cpu"
    [line] = warnings_in(caplog)
    assert cause in line
    assert "\n" not in line


def test_without_a_gpu_only_asking_for_one_warns(monkeypatch, caplog):
    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 0)
    for device in ("auto", "cuda"):
        assert plait.load_model("tiny", device=device).model.device == "cpu"
    assert warnings_in(caplog) == ["cannot use the GPU (no CUDA device was found); using the CPU"]
