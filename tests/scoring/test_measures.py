import re
from collections import Counter
from itertools import pairwise

import jiwer
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import plait
from plait.scoring import bootstrap
from plait.scoring.alignment import GAP
from plait.scoring.comparison import Comparison
from plait.scoring.counts import Confusion, Counts, Rate
from plait.scoring.measures import measure, score
from plait.types.utterance import Utterance

TOKENS = ["我", "想", "水", "book", "a", "42"]
texts = st.lists(st.sampled_from(TOKENS), max_size=12).map(" ".join)
corpora = st.lists(st.tuples(texts, texts), max_size=5)


def one(reference, hypothesis, languages=("zh", "en"), tags="", hypothesis_tags=""):
    tagged = Utterance("u", reference, tags=tuple(tags.split()))
    return score(
        [tagged], {"u": Utterance("u", hypothesis, tags=tuple(hypothesis_tags.split()))}, languages
    )


def compare(pairs):
    references = [Utterance(str(index), reference) for index, (reference, _) in enumerate(pairs)]
    hypotheses = {
        str(index): Utterance("", hypothesis) for index, (_, hypothesis) in enumerate(pairs)
    }
    return Comparison.of(references, hypotheses, ("zh", "en"))


def test_worked_examples():
    assert one("我想喝水", "我想喝茶").mer == 0.25
    result = one("我想 book 一个 meeting", "我想订一个会议")
    assert result.languages == {"zh": Counts(4, insertions=1), "en": Counts(2, substitutions=2)}
    assert (result.pier, result.embedded, result.wer) == (Rate(3, 2), ("en",), None)
    assert result.after_switch.word_correct == result.after_switch.language_correct == Rate(1, 3)
    assert result.after_switch_to["en"].word_correct == Rate(0, 2)
    assert result.language_accuracy == Rate(4, 6)


def test_a_wrong_word_may_be_in_the_right_language():
    switch = one("我想 book it", "我想 look it").after_switch
    assert (switch.word_correct, switch.language_correct) == (Rate(0, 1), Rate(1, 1))


def test_the_right_word_is_in_the_wrong_language_only_if_it_is_tagged_so():
    arguments = "yo no sé", "yo no sé", ("es", "en"), "es en es"
    assert one(*arguments).language_accuracy == Rate(3, 3)
    assert one(*arguments, hypothesis_tags="es es es").language_accuracy == Rate(2, 3)


def test_neutral_words_make_no_switch():
    assert not one("sí ok vale", "", ("es", "en"), "es - es").after_switch_to
    assert one("我 -4.2 我 3:30 a", "").after_switch.word_correct.total == 1
    assert one("我 42 a", "").after_switch.word_correct.total == 1


def test_distance_from_a_switch():
    rates = one("一二三四五 a b", "一二三四 x b").by_distance
    assert {place: rate for place, rate in rates.items() if rate.total} == {
        "≤−4": Rate(0, 2),
        "−3": Rate(0, 1),
        "−2": Rate(0, 1),
        "−1": Rate(1, 1),
        "+1": Rate(1, 1),
        "+2": Rate(0, 1),
    }
    assert one("a b", "a").by_distance["none"] == Rate(1, 2)


def test_confusions():
    confusions = plait.score(["a b c", "b d"], ["a x c z", "x"]).confusions
    assert Counter((c.reference, c.hypothesis) for c in confusions)["", "z"] == 1
    assert plait.score(["a b", "b"], ["a x", "x"]).confusions == (Confusion("b", "x", 2),)


def test_empty_reference_has_no_rate_but_its_insertions_count():
    assert one("", "a b").mer is None
    assert plait.score(["", "x y"], ["a b", "x y"]).mer == 1


def test_missing_hypothesis_is_deleted():
    result = score([Utterance("u", "a b")], {}, ("en",))
    assert (result.total, result.missing) == (Counts(2, deletions=2), ("u",))


def test_tags_overrule_spelling_but_not_script():
    assert one("the house", "", ("es", "en"), "es en").languages["es"].tokens == 1
    assert one("我想book ok", "", tags="zh en").languages["en"].tokens == 2
    assert one("[long pause] the", "", ("es", "en"), "- - es").languages == {
        "es": Counts(1, deletions=1)
    }


@given(corpora)
def test_everything_adds_up(pairs):
    result = measure(compare(pairs))
    alone = [measure(compare([pair])) for pair in pairs]
    for code, counts in result.languages.items():
        assert counts == sum((one.languages.get(code, Counts()) for one in alone), Counts())
    total = result.total
    assert total.errors == compare(pairs).errors.sum()
    assert total.tokens == sum(rate.total for rate in result.by_distance.values())
    assert total.tokens == sum(len(reference.split()) for reference, _ in pairs)
    assert total.tokens - total.deletions + total.insertions == sum(
        len(h.split()) for _, h in pairs
    )


@given(corpora)
def test_insertions_fall_on_the_next_word_or_the_last(pairs):
    comparison = compare(pairs)
    expected = (~comparison.is_correct).astype(int)
    for index in range(len(pairs)):
        positions = [at for at, _ in comparison.steps(index)]
        words = [at for at in positions if at != GAP]
        for place in (place for place, at in enumerate(positions) if at == GAP and words):
            expected[next((at for at in positions[place:] if at != GAP), words[-1])] += 1
    assert comparison.edits.tolist() == expected.tolist()
    for side, tokens in enumerate((comparison.reference, comparison.hypothesis)):
        walked = [s[side] for i in range(len(pairs)) for s in comparison.steps(i) if s[side] != GAP]
        assert walked == list(range(len(tokens.ids)))


@given(st.lists(st.tuples(texts.filter(bool), texts), min_size=1, max_size=4))
def test_cer_agrees_with_jiwer(pairs):
    references, hypotheses = map(list, zip(*pairs, strict=True))
    written = (
        [re.sub(" ?([我想水]) ?", r"\1", text) for text in side]
        for side in (references, hypotheses)
    )
    assert plait.score(references, hypotheses).cer.value == pytest.approx(jiwer.cer(*written))


def test_cer_has_no_spaces_in_scripts_without_them():
    assert one("我想喝水", "我想喝茶").cer == Rate(1, 4)
    thai = one("ฉันชอบกิน ข้าว", "ฉัน ชอบกินข้าง", ("th", "en"))
    assert (thai.cer, thai.total, thai.wer) == (Rate(1, 13), Counts(10, substitutions=1), None)


@pytest.mark.parametrize(
    ("reference", "hypothesis", "errors"),
    [
        ("4.2", "42", 1),
        ("-5", "5", 1),
        ("3:30", "330", 1),
        ("−5", "-5", 0),
        ("a < b and c > d", "a d", 3),
    ],
)
def test_numbers_and_signs_of_comparison(reference, hypothesis, errors):
    assert plait.score([reference], [hypothesis]).total.errors == errors


def test_written_out_numbers_keep_their_differences():
    pairs = {("1,000", "1000"): 0, ("-4.2", "minus four point two"): 0, ("-5", "5"): 1}
    for (reference, hypothesis), errors in pairs.items():
        result = plait.score([reference], [hypothesis], languages="en", normalize=True)
        assert result.total.errors == errors


def test_one_tag_does_not_speak_for_thai_and_english():
    counts = one("ไปmeeting ok", "", ("th", "en"), "th en").languages
    assert (counts["th"].tokens, counts["en"].tokens) == (2, 2)


def test_an_enormous_word_is_refused():
    with pytest.raises(plait.PlaitError, match="has 1000001 characters"):
        plait.score(["a"], ["a" * 1_000_001])


@pytest.mark.parametrize(
    ("reference", "hypothesis", "errors"),
    [("दिन", "दिन।", 0), ("दिन", "दान", 1), ("Café, 我們", "ＣＡＦＥ\u0301 我们[noise]", 0)],
)
def test_what_counts_as_an_error(reference, hypothesis, errors):
    assert plait.score([reference], [hypothesis]).total.errors == errors


def test_other_script_is_forgiven_only_beside_the_strict_score():
    report = plait.score(["आज meeting में लैपटॉप लाओ"], ["कल तो मीटिंग में laptop लाओ"], any_script=True)
    assert (report.total.errors, report.any_script.errors) == (4, 2)


@pytest.mark.parametrize(
    ("text", "tags", "expected"),
    [("मेरो नयाँ file", "ne ne en", {"ne", "en"}), ("mi nuevo file", "es es en", {"und"})],
)
def test_a_script_stands_for_the_language_that_was_heard_in_it(tmp_path, text, tags, expected):
    (tmp_path / "ref.tsv").write_text(f"id\ttext\na\t{text}\n", "utf-8")
    (tmp_path / "hyp.tsv").write_text(f"id\ttext\ttags\na\t{text}\t{tags}\n", "utf-8")
    assert set(plait.score(tmp_path / "ref.tsv", tmp_path / "hyp.tsv").languages) == expected


@pytest.mark.parametrize(("size", "outlier"), [(200, 0), (4000, 0), (4000, 3000)])
def test_bootstrap_agrees_with_drawing_utterances_one_by_one(size, outlier):
    random = np.random.default_rng(1)
    totals = random.integers(1, 30, size)
    counts = random.binomial(totals, random.beta(1, 4, size))
    counts[0] += outlier
    rates = [
        counts[d].sum() / totals[d].sum() for d in (random.choice(size, size) for _ in range(5000))
    ]
    low, high = np.percentile(rates, [2.5, 97.5])
    assert bootstrap.interval(counts, totals) == pytest.approx((low, high), abs=0.04 * (high - low))


def test_pairing_finds_a_gain_that_the_two_intervals_hide():
    totals = np.full(200, 20)
    worse = np.random.default_rng(1).integers(1, 20, 200)
    better = worse - (np.arange(200) < 20)
    assert bootstrap.interval(better, totals)[1] > bootstrap.interval(worse, totals)[0]
    gap = bootstrap.difference(better, worse, totals)
    assert gap.value == -0.005
    assert all(a < b for a, b in pairwise([*gap.interval, 0, gap.p_value, 0.01]))
    assert bootstrap.difference(worse, worse, totals).p_value == 1
