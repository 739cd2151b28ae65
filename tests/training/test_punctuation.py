"""Case and punctuation are restored to bare transcripts, and their words never change."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plait.text.tokens import Tokenizer
from plait.training.whisper.punctuation import is_bare, restored


@pytest.mark.parametrize(
    ("texts", "hypothesis", "expected"),
    [
        (["yes i met ana in lima"], "Yes, I met Anna in Lima!", ["Yes, I met ana in Lima!"]),
        (["WE SAW ROME", "DID YOU"], "We saw Rome. Did you?", ["We saw Rome.", "Did you?"]),
        (["well the bus left"], "The bus left.", ["Well the bus left."]),
        (["Keep THIS, as it is"], "keep this as, It is.", ["Keep THIS, as it is"]),
        (["oh, ask ana"], "Oh! Ask Ana.", ["Oh, ask Ana"]),
        (["我想book一个room好吗"], "我想Book一个room，好吗？", ["我想Book一个room，好吗？"]),
        (["मेरो PC छ"], "मेरो पीसी, छ?", ["मेरो PC, छ?"]),
        (["it costs 3.50 now"], "", ["It costs 3.50 now."]),
        (["shuk ishkay kimsa"], "Sure, each guy, Kim saw.", ["Shuk ishkay kimsa."]),
    ],
)
def test_what_is_lacking_comes_from_the_hypothesis(texts, hypothesis, expected):
    assert restored(texts, hypothesis, ".") == expected


def test_styled_text_needs_no_decoding():
    assert not any(map(is_bare, ["Fine.", "मेरो phone छ।", "我想book。"]))
    assert all(map(is_bare, ["fine.", "Fine", "FINE.", "मेरो phone छ"]))


WORDS = st.sampled_from(["a", "A", "b,", "ab.", "Ab?", "我", "好。", "छ", "3.5", "-", "l'eau"])
SENTENCES = st.lists(WORDS, min_size=1, max_size=6).map(" ".join)


@given(st.lists(SENTENCES, min_size=1, max_size=3), SENTENCES)
def test_the_words_stay_the_same(texts, hypothesis):
    tokens = Tokenizer().tokens
    assert [*map(tokens, restored(texts, hypothesis, "."))] == [*map(tokens, texts)]
