"""n-gram models against KenLM, IRSTLM, and the definitions written out with dictionaries."""

import math
import subprocess
from collections import Counter

import numpy as np
import pytest
from builders import program
from texts import FOUR, ZH_EN, mixed_lines, text_of, tokens, training_text, write

from plait.lm import counting, store
from plait.lm.evaluation import perplexities
from plait.lm.mixture import Mixture
from plait.lm.pruning import pruned
from plait.lm.reading import read_text
from plait.lm.smoothing import NgramSettings, Smoothing, estimate
from plait.lm.units import usable_words
from plait.lm.vocabulary import END, START, START_ID

LINES = mixed_lines(400)


def counted(sentences, order):
    padded = [[START, *sentence, END] for sentence in sentences]
    return Counter(tuple(s[i : i + order]) for s in padded for i in range(len(s) - order + 1))


def probability(model, ngram):
    return math.exp(model.score_rows(np.array([[model.vocabulary.index(w) for w in ngram]]))[0])


def test_kneser_ney_is_chen_and_goodmans():
    text = training_text(LINES)
    trigrams, model = counted(tokens(text), 3), estimate(text, NgramSettings(3))
    bigrams = Counter(ngram[1:] for ngram in trigrams)
    bigrams.update({b: n for b, n in counted(tokens(text), 2).items() if b[0] == START})

    def expected(counts, ngram):
        n = Counter(counts.values())
        y = n[1] / (n[1] + 2 * n[2])
        taken = {r: r - (r + 1) * y * n[r + 1] / n[r] for r in (1, 2, 3)} | {0: 0}
        siblings = [count for other, count in counts.items() if other[:-1] == ngram[:-1]]
        lower = probability(model, ngram[1:]) * sum(taken[min(count, 3)] for count in siblings)
        return (counts[ngram] - taken[min(counts[ngram], 3)] + lower) / sum(siblings)

    for counts in (trigrams, bigrams):
        for seen in list(counts)[:40]:
            for ngram in (seen, (*seen[:-1], "tray")):
                assert probability(model, ngram) == pytest.approx(expected(counts, ngram), rel=1e-5)


@pytest.mark.parametrize("smoothing", Smoothing)
def test_a_large_text_is_estimated_in_parts_with_the_same_result(monkeypatch, smoothing):
    text, settings = training_text(LINES), NgramSettings(4, smoothing)
    whole = estimate(text, settings)
    monkeypatch.setattr(counting, "_RANGE_ITEMS", 50)
    for level, expected in zip(estimate(text, settings).levels, whole.levels, strict=True):
        np.testing.assert_equal(vars(level), vars(expected))


def test_good_turing_frees_the_share_of_the_singletons():
    """Katz's discounts are defined by that."""
    text = training_text(LINES)
    model = estimate(text, NgramSettings(3, Smoothing.GOOD_TURING))
    trigrams, totals = counted(tokens(text), 3), Counter()
    for ngram, count in trigrams.items():
        totals[ngram[:2]] += count
    with_singletons = {ngram[:2] for ngram, count in trigrams.items() if count == 1}
    ratios = {
        count: probability(model, ngram) * totals[ngram[:2]] / count
        for ngram, count in trigrams.items()
        if ngram[:2] in with_singletons
    }
    n = Counter(trigrams.values())
    freed = sum(n[count] * count * (1 - ratio) for count, ratio in ratios.items())
    assert freed == pytest.approx(n[1], rel=1e-4)
    assert ratios[max(ratios)] == pytest.approx(1)


def test_pruning_drops_the_least_useful_first():
    model = estimate(training_text(LINES), NgramSettings(3, Smoothing.GOOD_TURING))
    models = [pruned(model, threshold) for threshold in (1e-5, 3e-4, 3e-3)]
    sizes = [sum(len(level.keys) for level in lm.levels) for lm in [model, *models]]
    values = [result.perplexity for result in perplexities([model, *models], text_of(LINES))]
    assert sizes == sorted(set(sizes), reverse=True)
    assert values[1:] == sorted(values[1:])
    # Each n-gram that went was to cost less than the threshold.
    assert math.log(values[2] / values[0]) < 3e-4 * (sizes[0] - sizes[2])


@pytest.mark.parametrize("name", ["a.arpa", "a.arpa.gz"])
@pytest.mark.parametrize(
    "build",
    [
        lambda: estimate(training_text(LINES), NgramSettings(5)),
        lambda: estimate(training_text(LINES), NgramSettings(3, Smoothing.GOOD_TURING)),
        lambda: estimate(training_text(LINES), NgramSettings(4, prune=2e-4)),
        lambda: estimate(training_text(FOUR), NgramSettings(2)),
        lambda: Mixture(
            [estimate(training_text(t), NgramSettings()) for t in (LINES, FOUR)]
        ).merged(),
    ],
)
def test_kenlm_reads_our_arpa_and_scores_alike(build, name, tmp_path):
    kenlm = pytest.importorskip("kenlm")
    model, text = build(), text_of([*mixed_lines(40, seed=1), *FOUR, "zebra 我 斑"])
    store.save(model, tmp_path / name)
    oracle = kenlm.Model(str(tmp_path / name))
    theirs = [row[0] for words in tokens(text) for row in oracle.full_scores(" ".join(words))]
    for lm in (model, store.load(tmp_path / name)):
        ours = lm.score_ids(text.ids_in(lm.vocabulary))[text.ids != START_ID] / math.log(10)
        assert ours == pytest.approx(theirs, abs=1e-5)


@pytest.mark.parametrize("order", [2, 3, 4])
def test_perplexity_is_no_worse_than_irstlms(order, data, tmp_path):
    kenlm = pytest.importorskip("kenlm")
    train, test = (read_text([data / f"text/zh-en/{n}.txt"], ZH_EN) for n in ("train", "dev"))
    marked = write(tmp_path / "t.txt", (" ".join([START, *line, END]) for line in tokens(train)))
    options = [f"-tr={marked}", f"-n={order}", "-lm=ImprovedKneserNey", "-ps=no", "-oarpa=i.arpa"]
    subprocess.run([program("irstlm"), "tlm", *options], cwd=tmp_path, check=True)
    ours = estimate(train.closed(usable_words([train], 1)), NgramSettings(order))
    our, their = perplexities([ours, store.load(tmp_path / "i.arpa")], test)
    assert our.perplexity <= 1.01 * their.perplexity

    oracle = kenlm.Model(str(tmp_path / "i.arpa"))
    scores = [row for words in tokens(test) for row in oracle.full_scores(" ".join(words))]
    known = [score for score, _, is_oov in scores if not is_oov]
    assert their.perplexity == pytest.approx(10 ** -np.mean(known), rel=1e-4)
    assert their.oov == len(scores) - len(known)
