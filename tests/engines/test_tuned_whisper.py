"""PEFT adapters and added tokens, against PEFT and Transformers on small random models."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("torch")
pytest.importorskip("transformers")
pytest.importorskip("peft")

import peft
import torch
from builders import EXAMPLE, samples_of
from hubs import commit_of, files_in, hub_stand_in
from safetensors.torch import load_file, save_file
from transformers import (
    AutoTokenizer,
    WhisperConfig,
    WhisperFeatureExtractor,
    WhisperForConditionalGeneration,
)

import plait
from plait import ModelError
from plait.engines import Hints
from plait.engines.whisper.backend import encoder
from plait.engines.whisper.backend.cuda import TorchRuntime
from plait.engines.whisper.backend.frames import WINDOW
from plait.engines.whisper.model import Request, WhisperModel
from plait.engines.whisper.names import converted_model
from plait.engines.whisper.processors.suppression import Suppression
from plait.engines.whisper.recognizer import WhisperRecognizer
from plait.models.lora import Embeddings, MergedWeights
from plait.models.peft import find_base, read_adapter

pytestmark = [pytest.mark.model, pytest.mark.filterwarnings("ignore::UserWarning")]

STOCK_TOKENS = 51865
WEIGHTS = "adapter_model.safetensors"


def save_whisper(folder, tokens=50, width=16, layers=2, frames=8):
    torch.manual_seed(0)
    sizes = {"layers": layers, "attention_heads": 2, "ffn_dim": 24}
    config = WhisperConfig(
        vocab_size=tokens,
        d_model=width,
        max_source_positions=frames,
        init_std=0.2,
        **{f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in sizes.items()},
        **{f"{name}_token_id": 0 for name in ("pad", "bos", "eos", "decoder_start")},
    )
    WhisperForConditionalGeneration(config).save_pretrained(folder)
    return folder


def lora(**settings):
    return peft.LoraConfig(**{"r": 4, "target_modules": ["q_proj", "v_proj"]} | settings)


def trained(base, config, tokens=None):
    """PEFT's model, with noise in place of training."""
    model = WhisperForConditionalGeneration.from_pretrained(base)
    if tokens:
        model.resize_token_embeddings(tokens, mean_resizing=False)
    model = peft.get_peft_model(model, config).eval()
    for layer, stride in (("conv1", 1), ("conv2", 2)):  # Whisper reads it, and LoRA hides it
        model.get_encoder().get_submodule(layer).stride = (stride,)
    for parameter in model.parameters():
        if parameter.requires_grad:
            parameter.data += 0.2 * torch.randn_like(parameter)
    return model


def convert(name, precision="float32"):
    return converted_model(str(name), precision, lambda done: None)


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    return save_whisper(tmp_path_factory.mktemp("toy"))


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """With Whisper's own tokenizer and window."""
    folder = save_whisper(tmp_path_factory.mktemp("base"), STOCK_TOKENS, layers=1, frames=WINDOW)
    AutoTokenizer.from_pretrained("openai/whisper-tiny").save_pretrained(folder)
    return folder


def assert_merges_as(model, base, folder):
    """Plain Whisper with plait's merged weights has the logits of PEFT's unmerged model."""
    model.save_pretrained(folder)
    embeddings = Embeddings("model.decoder.embed_tokens", "proj_out")
    weights = MergedWeights(base, folder, read_adapter(folder), embeddings, lambda done: None)
    config = WhisperConfig.from_dict(model.config.to_dict() | {"tie_word_embeddings": False})
    plain = WhisperForConditionalGeneration(config).eval()
    plain.load_state_dict({name: torch.tensor(weights[name]) for name in plain.state_dict()})
    weights.check_all_used()
    tokens = torch.arange(config.vocab_size)[None]
    inputs = {"input_features": torch.randn(1, 80, 16), "decoder_input_ids": tokens}
    with torch.no_grad():
        torch.testing.assert_close(
            plain(**inputs).logits, model(**inputs).logits, atol=2e-4, rtol=0
        )


EVERY_KIND = ["k_proj", "out_proj", "fc1", "conv1", "conv2", "embed_tokens", "proj_out"]
LAYERS = {
    "plain": {"lora_alpha": 12},
    "patterns": {
        "rank_pattern": {"v_proj": 2},
        "alpha_pattern": {
            r"layers\.1\..*q_proj": 20,
            "^model.encoder.layers.0.self_attn.v_proj": 1,
        },
    },
    "rslora": {"use_rslora": True, "rank_pattern": {"q_proj": 9}},
    "every kind": {"target_modules": EVERY_KIND},
    "dora": {"target_modules": EVERY_KIND, "use_dora": True},
    "all biases": {"bias": "all"},
    "own biases": {"bias": "lora_only"},
    "lora biases": {"lora_bias": True},
    "whole layers": {"modules_to_save": ["conv1", "final_layer_norm", "fc2"]},
}
EMBEDDINGS = {
    "frozen": {},
    "input saved": {"modules_to_save": ["embed_tokens"]},
    "output saved": {"modules_to_save": ["proj_out"]},
    "saved and tied": {"modules_to_save": ["embed_tokens"], "ensure_weight_tying": True},
    "input adapted": {"target_modules": ["embed_tokens"]},
    "output adapted": {"target_modules": ["proj_out"], "use_dora": True},
    "rows": {"trainable_token_indices": [49, 3]},
    "rows by layer": {"trainable_token_indices": {"embed_tokens": [7]}},
}


@pytest.mark.parametrize("settings", LAYERS.values(), ids=LAYERS)
def test_merging_equals_peft(settings, toy, tmp_path):
    assert_merges_as(trained(toy, lora(**settings)), toy, tmp_path)


@pytest.mark.parametrize("tokens", [None, 53])
@pytest.mark.parametrize("settings", EMBEDDINGS.values(), ids=EMBEDDINGS)
def test_tied_embeddings_part_as_in_peft(settings, tokens, toy, tmp_path):
    assert_merges_as(trained(toy, lora(**settings), tokens), toy, tmp_path)


def test_pruned_adalora_equals_peft(toy, tmp_path):
    targets = ["q_proj", "fc1"]
    model = trained(toy, peft.AdaLoraConfig(init_r=3, target_modules=targets, total_step=9))
    kept = model.peft_config["default"].rank_pattern = {}
    for name, values in model.base_model.model.named_parameters():
        if "lora_E" in name:
            kept[name] = [False] * 3 if "layers.0.fc1" in name else [True, False, True]
            values.data *= torch.tensor(kept[name])[:, None]
    assert_merges_as(model, toy, tmp_path)
    assert {len(t) for n, t in load_file(tmp_path / WEIGHTS).items() if "lora_E" in n} == {0, 2}


def with_tensors(change):
    return lambda folder: save_file(change(load_file(folder / WEIGHTS)), folder / WEIGHTS)


def on_base(**sizes):
    def spoil(folder):
        other = save_whisper(folder / "other", **sizes)
        edit(folder / "adapter_config.json", base_model_name_or_path=str(other))

    return spoil


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (on_base(width=32), r"does not fit its base: .*q_proj is \[16, 16\] .* \[32, 32\]"),
        (on_base(layers=1), "tensor .*layers.1.* has no place in its base"),
        (with_tensors(lambda t: t | {"head.weight": torch.ones(2)}), "head.weight has no place"),
        (with_tensors(lambda t: {n: t[n] for n in t if "lora_B" not in n}), "lacks .*lora_B"),
        (with_tensors(lambda t: {n: t[n] / 0 for n in t}), "not finite"),
        (with_tensors(lambda t: {}), "holds no tensors"),
        (lambda f: (f / WEIGHTS).write_bytes(b"junk"), "weights are damaged"),
        (lambda f: edit(f / "adapter_config.json", alpha_pattern={"(": 1}), "alpha_pattern"),
    ],
)
def test_a_bad_adapter_gets_one_line(spoil, cause, toy, tmp_path):
    trained(toy, lora()).save_pretrained(tmp_path / "lora")
    spoil(tmp_path / "lora")
    with pytest.raises(ModelError, match=f"^.*lora: cannot convert: .*{cause}.*$"):
        plait.load_model(tmp_path / "lora")


def test_a_base_is_found_where_its_author_had_it(toy, tmp_path):
    def located(name):
        edit(adapter / "adapter_config.json", base_model_name_or_path=name)
        return find_base(adapter, read_adapter(adapter), ["whisper"], "Whisper")

    trained(toy, lora()).save_pretrained(adapter := tmp_path / "lora")
    beside = shutil.copytree(toy, tmp_path / "beside")
    assert located("beside") == beside
    with hub_stand_in(tmp_path) as hub:
        hub.repositories = {"owner/base": {}, "owner/base@old": files_in(toy)}
        commit = commit_of("owner/base@old")
        assert located(f"/home/a/hub/models--owner--base/snapshots/{commit}").name == commit


@pytest.fixture(scope="module")
def speech():
    sentence = samples_of(EXAMPLE)[:32000]
    return sentence * (0.5 / np.abs(sentence).max())  # the level that the encoder brings it to


@pytest.fixture
def exactly(monkeypatch):
    """Loads a model in float32, with all of Whisper's padding."""
    monkeypatch.setattr(encoder, "_TAIL", WINDOW)

    def load(name):
        return WhisperModel(convert(name), lambda file: TorchRuntime(file, "cpu", torch.float32))

    return load


def expected_scores(oracle, speech, tokens):
    features = WhisperFeatureExtractor()(speech, sampling_rate=16000, return_tensors="pt")
    with torch.no_grad():
        output = oracle(**features, decoder_input_ids=torch.tensor([tokens]))
    return output.logits[0].log_softmax(-1).numpy()


def assert_scores_as(oracle, model, speech, tokens):
    scores = model.decoder.force(model.encode(speech), tokens).log_probabilities
    np.testing.assert_allclose(scores, expected_scores(oracle, speech, tokens), atol=2e-3)


def test_an_adapter_by_name_on_a_revision_of_its_base(base, speech, exactly, tmp_path):
    oracle = trained(base, lora(target_modules=EVERY_KIND[:5], use_dora=True))
    oracle.save_pretrained(tmp_path / "lora")
    edit(tmp_path / "lora/adapter_config.json", base_model_name_or_path="owner/base", revision="v1")
    with hub_stand_in(tmp_path) as hub:
        hub.repositories = {"owner/base": {}, "owner/base@v1": files_in(base)}
        hub.repositories["owner/lora"] = files_in(tmp_path / "lora")
        model = exactly("owner/lora")
        hub.refusal = (404, "RepoNotFound")
        shutil.rmtree(tmp_path / "hub")
        assert convert("owner/lora").is_dir()
    tokens = [*model.vocabulary.prompt("es"), *model.vocabulary.encode("buenos días")]
    assert_scores_as(oracle, model, speech, tokens)


@pytest.fixture(scope="module")
def kichwa_adapter(base, tmp_path_factory):
    """In bfloat16, with a tokenizer that has gained a language and a word."""
    folder, tokenizer = tmp_path_factory.mktemp("lora"), AutoTokenizer.from_pretrained(base)
    tokenizer.add_tokens(["<|qu|>"], special_tokens=True)
    tokenizer.add_tokens(["ñuka"])
    tokenizer.save_pretrained(folder)
    oracle = trained(base, lora(modules_to_save=["embed_tokens", "proj_out"]), len(tokenizer))
    for name, parameter in oracle.named_parameters():
        if ".default" in name:
            parameter.data = parameter.data.bfloat16().float()
    oracle.save_pretrained(folder)
    with_tensors(lambda tensors: {n: t.bfloat16() for n, t in tensors.items()})(folder)
    return folder, oracle, tokenizer


def test_it_decodes_under_an_added_language_token(kichwa_adapter, speech, exactly):
    folder, oracle, tokenizer = kichwa_adapter
    model = exactly(folder)
    vocabulary, prompt = model.vocabulary, model.vocabulary.prompt("qu")
    assert vocabulary.added_languages == ("qu",)
    assert tokenizer.decode(prompt) == "<|startoftranscript|><|qu|><|transcribe|><|notimestamps|>"
    WhisperRecognizer(model, model).check(Hints(("qu", "es")))
    assert json.loads((convert(folder) / "config.json").read_bytes())["lang_ids"][-1] == prompt[1]

    tokens = vocabulary.encode("ñuka wasi")
    assert tokens == tokenizer.encode(" ñuka wasi", add_special_tokens=False)
    assert (max(tokens), vocabulary.text(tokens)) == (STOCK_TOKENS + 1, " ñuka wasi")
    assert_scores_as(oracle, model, speech, [*prompt, *tokens])

    writable = vocabulary.writable(("qu", "es"))
    request = Request(model.encode(speech), prompt, [Suppression(writable, vocabulary.end)], 3, 1)
    [[best, *_]] = model.search([request])
    expected = expected_scores(oracle, speech, [*prompt, *best.tokens])[len(prompt) - 1 : -1]
    assert best.tokens == tuple(np.where(writable, expected, -np.inf).argmax(axis=1))


@pytest.mark.parametrize(("languages", "width"), [("es,qu", 768), ("qu,es", 0), ((), 0), ("es", 0)])
def test_transcribing_takes_the_added_token_unless_told_otherwise(
    languages, width, kichwa_adapter, speech, monkeypatch
):
    """With a width of 0 the model counts as large, and another, without the token, finds spans."""
    monkeypatch.setattr("plait.engines.whisper.recognizer._MAX_LANGUAGE_ID_WIDTH", width)
    monkeypatch.setenv("PLAIT_LISTENER", "tiny")
    search, tokens = WhisperModel.search, set()

    def spy(model, requests):
        tokens.update(token for request in requests for token in request.prompt)
        return search(model, [replace(request, max_tokens=2) for request in requests])

    monkeypatch.setattr(WhisperModel, "search", spy)
    plait.transcribe(speech, model=plait.load_model(kichwa_adapter[0]), languages=languages)
    assert tokens
    assert (STOCK_TOKENS in tokens) == (languages != "es")


def test_merging_and_loading_need_no_pytorch(kichwa_adapter):
    program = (
        "import sys; sys.modules.update(torch=None, transformers=None, peft=None); import plait; "
        "print(plait.load_model(sys.argv[1], device='cpu', threads=1).capabilities.languages[-1])"
    )
    assert subprocess.check_output([sys.executable, "-c", program, kichwa_adapter[0]]) == b"qu\n"


def test_a_whole_checkpoint_whose_generation_config_alone_names_the_token(
    base, speech, exactly, tmp_path
):
    folder = shutil.copytree(base, tmp_path / "tuned")
    oracle = WhisperForConditionalGeneration.from_pretrained(base).eval()
    oracle.resize_token_embeddings(STOCK_TOKENS + 1, mean_resizing=False)
    oracle.save_pretrained(folder)
    edit(folder / "generation_config.json", lang_to_id={"<|en|>": 50259, "<|zul|>": STOCK_TOKENS})
    model = exactly(folder)
    assert (model.vocabulary.added_languages, model.languages[-1]) == (("zu",), "zu")
    assert model.vocabulary.prompt("zu")[1] == STOCK_TOKENS
    assert_scores_as(oracle, model, speech, model.vocabulary.prompt("zu"))


def test_a_tokenizer_that_outgrew_the_embeddings_is_refused(base, kichwa_adapter, tmp_path):
    folder = shutil.copytree(base, tmp_path / "tuned")
    shutil.copy(kichwa_adapter[0] / "tokenizer.json", folder)
    with pytest.raises(ModelError, match="51867 tokens and its embeddings only 51865"):
        convert(folder)
