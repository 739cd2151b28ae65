"""The cache and the downloads, with a toy converter and a stand-in for Hugging Face."""

import hashlib
import json
import shutil
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

import plait
from plait import ModelError
from plait.models.cache import Converter, architecture, converted

NAME, COMMIT = "owner/toy", "c" * 40
FILES = {"config.json": b'{"model_type": "toy"}', "model.safetensors": b"the weights"}


def join(checkpoint, output, precision, on_progress):
    on_progress(1)
    (output / "model.bin").write_bytes(b"".join((checkpoint / n).read_bytes() for n in FILES))


TOY = Converter("toy", join)


def load(name=NAME, kind=TOY):
    """The converted folder, and whether it had to be made."""
    progress = []
    return converted(str(name), kind, "int8", progress.append), bool(progress)


def blob_id(content):
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        status, code = self.server.refusal or (200, "")
        headers = {"X-Repo-Commit": COMMIT}
        if "/tree/" in self.path:
            listed = self.server.files.items()
            tree = [
                {"type": "file", "path": n, "size": len(c), "oid": blob_id(c)} for n, c in listed
            ]
            body = json.dumps(tree).encode()
        elif self.path.startswith("/api/"):
            body = json.dumps({"id": NAME, "sha": COMMIT}).encode()
        else:
            body = self.server.files[self.path.rpartition("/")[2]]
            headers["ETag"] = blob_id(body)
        if code == "GatedRepo" and self.path.startswith("/api/"):  # its listing is public
            status = 200
        if status != 200:
            headers, body = {"X-Error-Code": code}, b""
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    def do_HEAD(self):
        self.do_GET()

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.refusal = FILES, None
        url = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setenv("PLAIT_CACHE", str(tmp_path / "cache"))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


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


def test_an_adapter_on_the_hub_is_named_as_one(hub):
    hub.files = {"adapter_config.json": b"{}", "adapter_model.safetensors": b"weights"}
    with pytest.raises(ModelError, match=f"{NAME}: .*LoRA"):
        plait.load_model(NAME)


WHISPER = {"config.json": b'{"model_type": "whisper"}'}
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"
SHARDS = {
    "model.safetensors.index.json": b'{"weight_map": {"a": "model-2-of-2.safetensors"}}',
    "model-1-of-2.safetensors": b"",
}


@pytest.mark.parametrize(
    ("files", "advice"),
    [
        ({"adapter_config.json": b"{}"}, "LoRA adapter.*merge_and_unload"),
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
