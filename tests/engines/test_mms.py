"""MMS's adapter for each language: choosing one, and its output against Transformers'."""

import json
import shutil

import numpy as np
import pytest
from builders import EXAMPLE, samples_of
from hubs import files_in, hub_stand_in

import plait
from plait import ModelError
from plait.engines.ctc.acoustic import features
from plait.engines.loading import name_for_languages
from plait.models.mms import AdapterRecord, choose_adapter

# Some of those of facebook/mms-1b-all.
NAMES = """
    ara azb azj-script_cyrillic azj-script_latin cak-dialect_central cak-dialect_western
    cmn-script_simplified eng hin ind nno nob npi quy quz qvo srp-script_cyrillic srp-script_latin
    swh tgl urd-script_arabic urd-script_latin yue-script_traditional zlm
"""
LETTERS = {"eng": "abcdefg", "hin": "abकखग", "mar": "abcdकमळाे"}


@pytest.fixture
def listing(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "wav2vec2"}')
    (tmp_path / "vocab.json").write_text(json.dumps({name: {} for name in NAMES.split()}))
    return str(tmp_path)


@pytest.mark.parametrize(
    ("suffix", "adapter", "languages"),
    [
        *((name, "hin", ("hi", "en")) for name in ("hin", "hi", "HIN", "Hindi")),
        ("zh", "cmn-script_simplified", ("zh", "en")),
        ("yue", "yue-script_traditional", ("yue", "en")),
        ("ne", "npi", ("ne", "en")),
        ("ar", "ara", ("ar", "en")),
        ("ur", "urd-script_arabic", ("ur", "en")),
        ("urd-script_latin", "urd-script_latin", ("ur",)),
        ("srp", "srp-script_cyrillic", ("sr",)),
        ("az", "azj-script_latin", ("az",)),
        ("sw", "swh", ("sw",)),
        ("ms", "zlm", ("ms",)),
        ("no", "nob", ("no",)),
        ("tl", "tgl", ("tl",)),
        ("qvo", "qvo", ("qvo",)),
    ],
)
def test_a_code_or_a_name_finds_its_adapter(listing, suffix, adapter, languages):
    assert choose_adapter(f"{listing}#{suffix}") == (listing, adapter)
    assert AdapterRecord(chosen=adapter).languages == languages


@pytest.mark.parametrize(
    ("suffix", "advice"),
    [
        ("", "each of 24 languages; choose one with --languages, or as in .*#hin"),
        ("#qu", "no adapter for 'qu'.* quy, quz, qvo"),
        ("#cak", "several adapters for 'cak'.* cak-dialect_central, cak-dialect_western"),
        ("#urd-script_greek", "no adapter.* urd-script_arabic, urd-script_latin"),
        ("#hinn", "no adapter for 'hinn'.* hin"),
        ("#../x", "no adapter for '../x'.* ara, azb, .*"),
    ],
)
def test_an_unclear_language_gets_the_choices(listing, suffix, advice):
    with pytest.raises(ModelError, match=f"^{listing}: .*{advice}$"):
        plait.load_model(listing + suffix)


def test_the_declared_languages_choose_only_where_nothing_else_has(listing, tmp_path):
    assert name_for_languages(listing, ("en", "hi", "ne")) == f"{listing}#hi"
    assert name_for_languages(listing, ("en",)) == f"{listing}#en"
    (tmp_path / "run#2").mkdir()
    for name in (f"{listing}#npi", "small", "https://host/v1", str(tmp_path / "run#2")):
        assert name_for_languages(name, ("hi",)) == name
    with pytest.raises(ModelError, match=r"^small: it has no adapter.*leave out #hi$"):
        plait.load_model("small#hi")


@pytest.fixture(scope="module")
def mms(tmp_path_factory):
    """Laid out as MMS is, with random weights. The whole weights hold the English adapter."""
    transformers, torch = map(pytest.importorskip, ("transformers", "torch"))
    from safetensors.torch import save_file

    folder = tmp_path_factory.mktemp("mms")
    # The blank comes last, as in the usual recipe for fine-tuning, so its number varies.
    units = {name: ["|", *letters, "[UNK]", "[PAD]"] for name, letters in LETTERS.items()}
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    sizes |= {"intermediate_size": 16, "num_conv_pos_embeddings": 4, "initializer_range": 0.3}
    sizes |= {"conv_dim": [8, 8], "conv_kernel": [20, 16], "conv_stride": [20, 16]}
    layout = {"adapter_attn_dim": 4, "do_stable_layer_norm": True, "feat_extract_norm": "layer"}
    torch.manual_seed(0)
    for name in reversed(units):
        tokens = {"vocab_size": len(units[name]), "pad_token_id": len(units[name]) - 1}
        model = transformers.Wav2Vec2ForCTC(
            transformers.Wav2Vec2Config(**sizes, **layout, **tokens)
        )
        save_file(model._get_adapters(), folder / f"adapter.{name}.safetensors")
    model.save_pretrained(folder)
    vocabulary = {name: {unit: i for i, unit in enumerate(units[name])} for name in units}
    (folder / "vocab.json").write_text(json.dumps(vocabulary))
    transformers.Wav2Vec2CTCTokenizer(
        folder / "vocab.json", target_lang="eng", unk_token="[UNK]", pad_token="[PAD]"
    ).save_pretrained(folder)
    return folder


def assert_equals_transformers(recognizer, folder, adapter):
    import torch
    from transformers import Wav2Vec2ForCTC

    oracle = Wav2Vec2ForCTC.from_pretrained(
        folder, target_lang=adapter, ignore_mismatched_sizes=True
    )
    samples = samples_of(EXAMPLE)[:48000]
    with torch.no_grad():
        logits = oracle(torch.tensor(features(samples, recognizer.card))[None]).logits[0]
    probabilities = logits.softmax(-1).numpy()
    expected = np.column_stack([probabilities[:, -2:].sum(axis=1), probabilities[:, :-2]])
    assert recognizer.alphabet.characters == f" {LETTERS[adapter]}"
    assert np.abs(np.exp(recognizer.acoustic(samples).units) - expected).mean() < 0.005  # in int8


@pytest.mark.model
def test_by_name_only_one_adapter_is_downloaded_and_only_once(mms, tmp_path):
    with hub_stand_in(tmp_path) as hub:
        hub.repositories["owner/mms"] = files_in(mms)
        recognizer = plait.load_model("owner/mms#mar", threads=1)
        adapters = {name for name in hub.downloads if "adapter" in name}
        assert adapters == {"owner/mms/adapter.mar.safetensors"}
        hub.refusal = (404, "RepoNotFound")
        shutil.rmtree(tmp_path / "hub")
        by_languages = plait.transcribe(EXAMPLE, model="owner/mms", languages="en,mr", threads=1)
    assert_equals_transformers(recognizer, mms, "mar")
    assert recognizer.capabilities.languages == ("mr", "en")
    assert by_languages.text == plait.transcribe(EXAMPLE, model=recognizer).text != ""


@pytest.mark.model
def test_in_a_folder_each_adapter_has_a_conversion_that_follows_its_file(mms, tmp_path, cli):
    folder = shutil.copytree(mms, tmp_path / "mms")
    result = cli("transcribe", EXAMPLE, "-m", f"{folder}#hi", "--format", "json", "--threads", 1)
    assert result.status == 0
    assert '"mms#hi"' in result.out
    assert_equals_transformers(plait.load_model(f"{folder}#hin"), mms, "hin")

    (folder / "adapter.hin.safetensors").write_bytes(b"junk")
    (folder / "adapter.mar.safetensors").rename(folder / "adapter.mar.bin")
    for name, cause in (("hin", "is damaged"), ("mar", "pickle")):
        with pytest.raises(ModelError, match=f"^.*adapter.{name}.safetensors.*{cause}.*$"):
            plait.load_model(f"{folder}#{name}")


@pytest.mark.model
def test_a_model_tuned_for_one_language_needs_no_suffix_or_adapter_file(mms, tmp_path):
    folder = shutil.copytree(mms, tmp_path / "tuned", ignore=shutil.ignore_patterns("adapter.*"))
    vocabulary = json.loads((folder / "vocab.json").read_bytes())
    (folder / "vocab.json").write_text(json.dumps({"eng": vocabulary["eng"]}))
    assert_equals_transformers(plait.load_model(folder), mms, "eng")
