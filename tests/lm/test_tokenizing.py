"""A model reads text by the tokenizer that it was trained with."""

import json
from pathlib import Path

import pytest

import plait
from plait.lm import store
from plait.lm.reading import read_text
from plait.lm.smoothing import NgramSettings, estimate
from plait.lm.vocabulary import Scheme
from plait.text.tokens import VERSION_1_TOKENIZER


def perplexity(cli, model, text):
    Path("test.txt").write_text(text, "utf-8")
    return json.loads(cli("lm", "perplexity", model, "test.txt", "--json").out)


@pytest.mark.parametrize("name", ["m.lm", "m.arpa"])
def test_letters_are_reported_or_kept(cli, name):
    Path("a.txt").write_text("ta: ka' ta\nta ka'\n", "utf-8")
    assert "' (as in ka'), : (as in ta:)" in cli("lm", "train", "a.txt", "-o", "plain.lm").err
    assert "dropped" not in cli("lm", "train", "a.txt", "--letters", "':", "-o", name).err
    assert set(plait.load_lm(name).vocabulary.words) == {"ta:", "ka'", "ta"}
    assert perplexity(cli, name, "ta: ka' ka")["oov"] == 1


def test_thai_is_modelled_by_word(cli):
    Path("a.txt").write_text("ฉันชอบกินน้ำ\nเขากินข้าว\n", "utf-8")
    cli("lm", "train", "a.txt", "-l", "th,en", "-o", "m.lm")
    result = perplexity(cli, "m.lm", "เขาชอบน้ำ")
    assert (result["tokens"], result["oov"]) == (3, 0)


def test_a_version_1_model_keeps_its_tokens_in_a_mixture(cli):
    Path("a.txt").write_text("it is 4.2\n", "utf-8")
    text = read_text([Path("a.txt")], Scheme(("en",), tokenizer=VERSION_1_TOKENIZER))
    store.save(estimate(text, NgramSettings()), Path("old.lm"))
    cli("lm", "train", "a.txt", "-l", "en", "-o", "new.lm")
    cli("lm", "mix", "new.lm", "old.lm", "--weights", "1,1", "-o", "both.lm")
    unknown = [
        perplexity(cli, f"{name}.lm", "it is 42 -42")["oov"] for name in ("old", "new", "both")
    ]
    assert unknown == [0, 2, 0]
