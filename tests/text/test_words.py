import pytest
from hypothesis import given
from hypothesis import strategies as st

from plait.text.words import ends_sentence, split_words
from plait.types.spacing import join_words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("我想book一个meeting。", ["我", "想", "book", "一个", "meeting。"]),
        ("一起play basketball，好吗？", ["一起", "play", "basketball，", "好", "吗？"]),
        ("他说《红楼梦》很好", ["他", "说", "《红楼梦》", "很", "好"]),
        ("¿Qué pasa? It's 4.2%.", ["¿Qué", "pasa?", "It's", "4.2%."]),
        ("यह meeting है।", ["यह", "meeting", "है।"]),
    ],
)
def test_splitting_and_joining(text, words):
    assert split_words(text) == words
    assert join_words(words) == text


@given(st.text("ab é1.,'(\"我想一个。，《》のコー नि"))
def test_splitting_loses_nothing(text):
    assert "".join(split_words(text)) == text.replace(" ", "")


@pytest.mark.parametrize(
    ("word", "ends"), [("end.", True), ('end?"', True), ("है।", True), ("Dr.", False), ("J.", False)]
)
def test_sentence_ends(word, ends):
    assert ends_sentence(word) is ends
