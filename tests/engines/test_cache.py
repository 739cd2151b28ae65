"""The cache and the downloads, with a toy converter and a stand-in for Hugging Face."""

import json
import shutil
from dataclasses import replace

import pytest
from hubs import hub_stand_in

import plait
from plait import ModelError
from plait.files import fingerprint
from plait.models.cache import Converter, architecture, converted
from plait.pipeline.loading import files_of

NAME = "owner/toy"
FILES = {"config.json": b'{"model_type": "toy"}', "model.safetensors": b"the weights"}


def join(checkpoint, output, precision, on_progress):
    on_progress(1)
    (output / "model.bin").write_bytes(b"".join((checkpoint / n).read_bytes() for n in FILES))


TOY = Converter("toy", join)


def load(name=NAME, kind=TOY):
    """The converted folder, and whether it had to be made."""
    progress = []
    return converted(str(name), kind, "int8", progress.append), bool(progress)


@pytest.fixture(autouse=True)
def hub(tmp_path):
    with hub_stand_in(tmp_path) as server:
        server.repositories[NAME] = FILES
        yield server


def folder_of(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def flip(path):
    content = bytearray(path.read_bytes())
    content[-5] ^= 1
    path.write_bytes(content)


DAMAGE = [flip, lambda path: path.write_bytes(b""), lambda path: path.unlink()]


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("name", ["model.bin", "plait-model.json", "conversion.json"])
def test_a_damaged_conversion_is_made_again(name, damage):
    folder, _ = load()
    whole = (folder / name).read_bytes()
    damage(folder / name)
    assert architecture(NAME, ()) == "toy"
    assert [load(), load()] == [(folder, True), (folder, False)]
    assert (folder / name).read_bytes() == whole


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("pattern", ["snapshots/*/*", "blobs/*", "trees/*", "refs/*"])
def test_a_damaged_download_is_fetched_again(pattern, damage, tmp_path):
    shutil.rmtree(load()[0])
    paths = list(tmp_path.glob(f"hub/models--*/{pattern}"))
    assert paths
    for path in paths:
        damage(path)
    assert architecture(NAME, ()) == "toy"
    assert (load()[0] / "model.bin").read_bytes() == b"".join(FILES.values())


@pytest.mark.parametrize("name", [*FILES, "generation_config.json", "merges.txt"])
def test_a_change_to_any_file_of_a_checkpoint_renews_its_conversion(name, tmp_path):
    checkpoint = folder_of(tmp_path / "tuned", FILES)
    load(checkpoint)
    (checkpoint / "README.md").touch()
    assert not load(checkpoint)[1]
    (checkpoint / name).write_text("{}")
    assert load(checkpoint)[1]


def test_a_corrected_converter_renews_what_it_made():
    load()
    assert load(kind=replace(TOY, revision=2))[1]


def test_an_earlier_plaits_conversion_is_renewed_or_else_used(hub, tmp_path, caplog):
    folder, _ = load()
    (folder / "conversion.json").unlink()
    shutil.rmtree(tmp_path / "hub")
    hub.refusal = (404, "RepoNotFound")
    assert load() == (folder, False)
    assert "using an earlier conversion" in caplog.text
    hub.refusal = None
    assert load() == (folder, True)


def test_a_damaged_conversion_is_never_used(hub, tmp_path):
    flip(load()[0] / "model.bin")
    shutil.rmtree(tmp_path / "hub")
    hub.refusal = (404, "RepoNotFound")
    with pytest.raises(ModelError, match="no such public model"):
        load()


@pytest.mark.parametrize(
    ("refusal", "advice"),
    [
        ((401, "GatedRepo"), "is gated; accept its terms.*HF_TOKEN"),
        ((403, "GatedRepo"), "is gated; accept its terms"),
        ((401, ""), "check the name, or if the model is private"),
        ((404, "RepoNotFound"), "check the name"),
        ((500, ""), "download from Hugging Face failed .*500.*try again"),
    ],
)
def test_a_refusal_of_the_hub_says_what_to_do(refusal, advice, hub, capfd):
    hub.refusal = refusal
    with pytest.raises(ModelError, match=f"^{NAME}: .*{advice}.*$"):
        plait.load_model(NAME)
    assert not capfd.readouterr().err


def adapter(**changes):
    config = {"peft_type": "LORA", "base_model_name_or_path": NAME} | changes
    return {"adapter_config.json": json.dumps(config).encode(), "adapter_model.safetensors": b"1"}


def test_a_change_to_an_adapter_or_to_its_base_renews_its_conversion(tmp_path):
    base = folder_of(tmp_path / "base", FILES)
    first, second = (
        folder_of(tmp_path / run / "lora", adapter(base_model_name_or_path=str(base)))
        for run in "ab"
    )
    kind = Converter("toy", lambda _, *arguments: join(base, *arguments))
    assert load(first, kind)[0] != load(second, kind)[0]
    for path in (first / "adapter_model.safetensors", base / "model.safetensors"):
        assert not load(first, kind)[1]
        stamp = fingerprint(files_of(str(first)))  # by which loaded models and outputs are reused
        path.write_bytes(b"trained again")
        assert load(first, kind)[1]
        assert fingerprint(files_of(str(first))) != stamp


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({}, f"its base {NAME}: it is a toy model, not Whisper"),
        ({"revision": "v9"}, f"its base {NAME}: Hugging Face has no such revision"),
        ({"base_model_name_or_path": "owner/gone"}, "its base owner/gone: no such folder"),
        ({"base_model_name_or_path": "/content/w"}, "its base /content/w is missing; set base_"),
        ({"base_model_name_or_path": None}, "names no base"),
        ({"peft_type": "IA3"}, "peft_type is 'IA3'.*merge_and_unload"),
        ({"init_lora_weights": "pissa"}, "init_lora_weights is 'pissa'.*merge_and_unload"),
        ({"use_qalora": True}, "use_qalora is set"),
        ({"lora_alpha": "much"}, "adapter_config.json: lora_alpha"),
    ],
)
def test_an_adapter_that_cannot_be_merged_says_why(changes, advice, hub):
    hub.repositories["owner/lora"] = adapter(**changes)
    with pytest.raises(ModelError, match=f"^owner/lora: .*{advice}.*$"):
        plait.load_model("owner/lora")
    assert f"{NAME}/model.safetensors" not in hub.downloads


WHISPER = {"config.json": b'{"model_type": "whisper"}'}
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"
SHARDS = {
    "model.safetensors.index.json": b'{"weight_map": {"a": "model-2-of-2.safetensors"}}',
    "model-1-of-2.safetensors": b"",
}


@pytest.mark.parametrize(
    ("files", "advice"),
    [
        ({"adapter_config.json": b'{"peft_type": "LORA"}', "adapter_model.bin": b""}, "pickle"),
        (adapter() | {"adapter_model.safetensors": POINTER}, "git lfs pull"),
        ({"checkpoint-9/adapter_config.json": b"{}"}, "no config.json; try .*checkpoint-9"),
        ({"checkpoint-500/config.json": b"{}"}, "no config.json; try .*checkpoint-500"),
        ({"ggml-small.bin": b""}, "no config.json; give a folder in Transformers' format"),
        ({"config.json": b'{"lang_ids": []}'}, "CTranslate2's format.*model.bin"),
        ({"config.json": b"[1,"}, "config.json: Invalid JSON"),
        ({"config.json": b'{"model_type": "t5"}'}, "a t5 model, not a Whisper"),
        ({"config.json": b'{"model_type": "wav2vec2"}', "pytorch_model.bin": b""}, "pickle"),
        ({"config.json": b'{"model_type": "whisper", "quantization_config": 1}'}, "quantized"),
        (WHISPER | {"model.safetensors": POINTER}, "git lfs pull"),
        (WHISPER | {"model.safetensors": b"junk"}, "weights are damaged"),
        (WHISPER | SHARDS, "lacks model-2-of-2.safetensors"),
        ({"model.bin": POINTER}, "git lfs pull"),
        ({"model.bin": b"junk"}, "model.bin is not a Whisper model"),
    ],
)
def test_a_folder_that_is_no_usable_model_says_what_to_do(files, advice, tmp_path):
    with pytest.raises(ModelError, match=f"^.*tuned.*{advice}.*$"):
        plait.load_model(folder_of(tmp_path / "tuned", files))


def test_a_file_is_not_taken_for_a_name(tmp_path):
    with pytest.raises(ModelError, match="a file, not a model; give a folder"):
        plait.load_model(folder_of(tmp_path, FILES) / "model.safetensors")
