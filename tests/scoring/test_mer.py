import jiwer
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plait.corpus.manifest import Utterance
from plait.scoring.counts import Counts
from plait.scoring.mer import score

TOKENS = ["我", "想", "水", "book", "a", "42"]
texts = st.lists(st.sampled_from(TOKENS), max_size=12).map(" ".join)


def one(reference, hypothesis, languages=("zh", "en"), tags=""):
    said = Utterance("u", reference, tags=tuple(tags.split()))
    return score([said], {"u": Utterance("u", hypothesis)}, languages)


def test_worked_examples():
    assert one("我想喝水", "我想喝茶").total.mer == 0.25
    result = one("我想 book 一个 meeting", "我想订一个会议")
    assert result.languages == {"zh": Counts(4, insertions=1), "en": Counts(2, substitutions=2)}


def test_empty_reference_has_no_rate_but_its_insertions_count():
    assert one("", "a b").total.mer is None
    assert (one("", "a b") + one("x y", "x y")).total.mer == 1


def test_missing_hypothesis_is_deleted():
    result = score([Utterance("u", "a b")], {}, ("en",))
    assert (result.total, result.missing) == (Counts(2, deletions=2), ("u",))


def test_tags_overrule_spelling_but_not_script():
    assert one("the house", "", ("es", "en"), "es en").languages["es"].tokens == 1
    assert one("我想book ok", "", tags="zh en").languages["en"].tokens == 2


@given(texts, texts)
def test_counts_add_up_and_agree_with_jiwer(reference, hypothesis):
    total = one(reference, hypothesis).total
    assert total.tokens == len(reference.split())
    assert total.tokens - total.deletions + total.insertions == len(hypothesis.split())
    if reference:
        assert total.mer == pytest.approx(jiwer.wer(reference, hypothesis))


@pytest.mark.parametrize(("hypothesis", "errors"), [("दिन।", 0), ("दान", 1)])
def test_vowel_signs_count(hypothesis, errors):
    assert one("दिन", hypothesis, ("hi",)).total.errors == errors
