"""Which of a fine-tuned tokenizer's tokens are languages, and which are text."""

import json

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers

from plait.engines.whisper.vocabulary import Vocabulary

BYTES = sorted(pre_tokenizers.ByteLevel.alphabet())
BUILT_IN = "endoftext startoftranscript en zh es su translate transcribe notimestamps 0.00"
IDS = {f"<|{name}|>": token for token, name in enumerate(BUILT_IN.split(), len(BYTES))}
FIRST = len(BYTES) + len(IDS)  # of the added tokens


@pytest.fixture
def vocabulary_with(tmp_path):
    def make(special=(), text=(), lang_to_id=None):
        tokenizer = Tokenizer(models.BPE({name: token for token, name in enumerate(BYTES)}, []))
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.add_special_tokens([*IDS, *special])
        tokenizer.add_tokens(list(text))
        tokenizer.save(str(tmp_path / "tokenizer.json"))
        (tmp_path / "generation_config.json").write_text(json.dumps({"lang_to_id": lang_to_id}))
        return Vocabulary(tmp_path / "tokenizer.json", FIRST + 8)

    return make


@pytest.mark.parametrize(
    ("special", "lang_to_id", "added", "tokens"),
    [
        (["<|qu|>", "<|zul|>"], None, ("qu", "zu"), {"qu": FIRST, "zu": FIRST + 1}),
        (["<|zh-en|>"], None, (), {"zh": FIRST}),
        (["<|qu_es|>"], None, ("qu",), {"qu": FIRST, "es": FIRST}),
        (["<|qu-en|>", "<|qu|>"], None, ("qu",), {"qu": FIRST + 1}),
        (["<|spa|>"], None, (), {"es": FIRST}),
        (["<|pad|>", "<|laughter|>", "<|zzz|>", "[qu]"], None, (), {}),
        (["<|kichwa|>"], {"<|kichwa|>": FIRST}, ("qu",), {"qu": FIRST}),
        ([], {"<|qu|>": IDS["<|su|>"]}, ("qu",), {"qu": IDS["<|su|>"]}),
        ([], {"<|yue|>": IDS["<|translate|>"], "<|qu|>": FIRST + 8, "<|es|>": FIRST}, (), {}),
    ],
)
def test_the_token_that_each_language_is_decoded_under(
    vocabulary_with, special, lang_to_id, added, tokens
):
    vocabulary = vocabulary_with(special, lang_to_id=lang_to_id)
    built_in = {code: IDS[f"<|{code}|>"] for code in ("en", "zh", "es", "su")}
    assert vocabulary.added_languages == added
    assert vocabulary.language_tokens == built_in | {code: tokens[code] for code in added}
    prompts = {code: vocabulary.prompt(code)[1] for code in vocabulary.language_tokens}
    assert prompts == built_in | tokens
    assert vocabulary.prompt("zh", task="translate")[1] == built_in["zh"]


def test_added_words_are_written_in_their_scripts_and_markers_never(vocabulary_with):
    vocabulary = vocabulary_with(["[noise]"], ["<|qu|>", "ñuka", "नमस्ते"])
    tokens = vocabulary.encode("ñuka नमस्ते")
    assert tokens[1::2] == [FIRST + 2, FIRST + 3]
    assert vocabulary.decode(tokens)[0] == " ñuka नमस्ते"
    for languages, writable in ((("qu",), [FIRST + 2]), (("hi", "en"), [FIRST + 2, FIRST + 3])):
        [allowed] = vocabulary.writable(languages).nonzero()
        assert allowed[allowed >= vocabulary.end].tolist() == writable
