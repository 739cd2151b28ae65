"""What holds for every kind of model."""

import math
from collections import Counter, defaultdict
from functools import cache

import kaldifst
import numpy as np
import pytest
from texts import FOUR, mixed_lines, text_of, tokens, training_text

from plait.lm import store
from plait.lm.classes import train_classes
from plait.lm.clustering import Clustering
from plait.lm.dual import train_dual
from plait.lm.fst import symbols_path, to_fst, write_fst
from plait.lm.mixture import Mixture
from plait.lm.neural import RnnSettings
from plait.lm.sampling import sample
from plait.lm.smoothing import NgramSettings, Smoothing, estimate
from plait.lm.vocabulary import END, END_ID, START_ID, Scheme, Units

LINES = mixed_lines(300)
UNSEEN = [*mixed_lines(25, seed=1), "zebra我们 斑马 bat", "他 said 15"]
TURING = Smoothing.GOOD_TURING


def ngram(lines=LINES, scheme=Scheme(("zh", "en")), **settings):  # noqa: B008
    return estimate(training_text(lines, scheme), NgramSettings(**settings))


def dual(lines=LINES, **settings):
    return train_dual(training_text(lines, split_unknown=True), NgramSettings(**settings))


def classes(lines=LINES):
    return train_classes(training_text(lines), NgramSettings(), Clustering(rare=12, classes=2))


def english():
    return ngram(["the zebra said no", "bat and ball"], Scheme(("en",)), order=2)


def with_monolingual():
    text = training_text(LINES, split_unknown=True)
    more = text_of(["bat bing bat", "stood bat"]).over(text.vocabulary)
    return train_dual(text, NgramSettings(), more)


def neural(*, is_dual):
    pytest.importorskip("torch")
    from plait.training.recurrent import train_recurrent

    text = training_text(FOUR, split_unknown=is_dual)
    return train_recurrent(text, RnnSettings(width=8, is_dual=is_dual), text if is_dual else None)


FINITE = {
    **{f"kneser-ney-{n}": lambda n=n: ngram(order=n) for n in range(1, 6)},
    **{f"good-turing-{n}": lambda n=n: ngram(order=n, smoothing=TURING) for n in (1, 2, 4)},
    **{f"dual-{n}": lambda n=n: dual(order=n) for n in (1, 2, 4)},
    "dual-good-turing": lambda: dual(smoothing=TURING),
    "dual-pruned": lambda: dual(prune=3e-4),
    "dual-monolingual": with_monolingual,
    "pruned": lambda: ngram(order=4, prune=3e-4),
    "pruned-away": lambda: ngram(prune=1),
    "four-sentences": lambda: ngram(FOUR, order=5),
    "four-sentences-good-turing": lambda: ngram(FOUR, smoothing=TURING),
    "four-sentences-dual": lambda: dual(FOUR),
    "four-sentences-class": lambda: classes(FOUR),
    "one-word": lambda: ngram(["hi"], order=5),
    "every-follower-seen": lambda: ngram(["a a", "a я", "a"], order=2, smoothing=TURING),
    "words": lambda: ngram(scheme=Scheme(("zh", "en"), Units.WORDS)),
    "subwords": lambda: ngram(scheme=Scheme(("zh", "en"), Units.SUBWORDS)),
    "class": classes,
    "merged": lambda: Mixture([ngram(), english(), ngram(FOUR, order=4)], [5, 3, 2]).merged(),
}
OTHERS = {
    "mixture": lambda: Mixture([ngram(FOUR), dual(), classes(), english()], [1, 2, 3, 4]),
    "nested": lambda: Mixture([Mixture([dual(FOUR), english()]), ngram()]),
    "lstm": lambda: neural(is_dual=False),
    "dual-rnn": lambda: neural(is_dual=True),
    "neural-mixture": lambda: Mixture([built("lstm"), dual()]),
}
NEURAL = {"lstm", "dual-rnn", "neural-mixture"}


@cache
def built(name):
    return (FINITE | OTHERS)[name]()


@pytest.fixture(
    params=[
        pytest.param(name, marks=[pytest.mark.model] * (name in NEURAL)) for name in FINITE | OTHERS
    ]
)
def model(request):
    return built(request.param)


def walk(model):
    """Each state on the way through seen and unseen text, with the next token and its score."""
    for sentence in tokens(text_of([*LINES[:10], *FOUR, *UNSEEN], model.vocabulary)):
        state = model.start()
        for token in [*sentence, END]:
            score, following = model.score(state, token)
            yield state, token, score
            state = following


def test_sums_to_one_in_every_state(model):
    for state, token, score in walk(model):
        distribution = model.distribution(state)
        assert distribution.sum() == pytest.approx(1, abs=1e-5)
        assert math.log(distribution[model.vocabulary.index(token)]) == pytest.approx(
            score, abs=1e-5
        )
        assert score > -40


def test_sums_to_one_after_any_tokens(model):
    """Also in the states that no text reaches, and by `step` alone."""
    rng, words = np.random.default_rng(0), range(END_ID, len(model.vocabulary))
    state = model.start()
    for word in rng.integers(END_ID + 1, len(model.vocabulary), 25).tolist():
        assert sum(math.exp(model.step(state, w)[0]) for w in words) == pytest.approx(1, abs=1e-5)
        state = model.step(state, word)[1]


def test_whole_texts_score_as_single_tokens_do(model):
    text = text_of([*LINES[:10], *FOUR, *UNSEEN], model.vocabulary)
    expected = [score for _, _, score in walk(model)]
    scores = model.score_ids(text.ids_in(model.vocabulary))
    assert scores[text.ids != START_ID] == pytest.approx(expected, abs=1e-4)


def test_survives_saving_and_loading(model, tmp_path):
    store.save(model, tmp_path / "model.lm")
    loaded = store.load(tmp_path / "model.lm")
    assert loaded.vocabulary.scheme == model.vocabulary.scheme
    assert [step[1:] for step in walk(loaded)] == [step[1:] for step in walk(model)]


@pytest.mark.parametrize(
    "name", ["kneser-ney-3", "dual-2", "class", pytest.param("lstm", marks=pytest.mark.model)]
)
def test_samples_follow_the_model(name):
    model = built(name)
    drawn = sample(model, 1500, seed=3)
    firsts = Counter(ids[0] for ids in drawn.utterances())
    odds = model.distribution(model.start()) * ~model.vocabulary.is_unknown
    odds[END_ID] = 0
    shares = np.array([firsts[word] for word in range(len(odds))]) / 1500
    assert shares == pytest.approx(odds / odds.sum(), abs=0.04)
    assert sample(model, 20, only_mixed=True).is_mixed.tolist() == [True] * 20


@pytest.mark.parametrize("name", FINITE)
def test_the_exported_fst_agrees(name, tmp_path):
    """Read back by OpenFst, and followed with `#0` as a failure arc."""
    model, path = built(name), tmp_path / "G.fst"
    write_fst(to_fst(model), path)
    fst = kaldifst.StdVectorFst.read(str(path))
    symbols = [line.split()[0] for line in symbols_path(path).read_text("utf-8").splitlines()]
    arcs = defaultdict(dict)
    for source in kaldifst.StateIterator(fst):
        for arc in kaldifst.ArcIterator(fst, source):
            assert symbols[arc.ilabel] not in arcs[source], "it must be deterministic"
            assert arc.olabel == (0 if symbols[arc.ilabel][0] == "#" else arc.ilabel)
            arcs[source][symbols[arc.ilabel]] = arc.nextstate, -arc.weight.value

    def read(state, symbol):
        if symbol in arcs[state]:
            return arcs[state][symbol]
        if "#0" in arcs[state] and (arc := read(arcs[state]["#0"][0], symbol)):
            return arc[0], arc[1] + arcs[state]["#0"][1]
        return None

    state = fst.start
    for _, token, expected in walk(model):
        symbol = model.vocabulary.tokens[model.vocabulary.index(token)]
        if symbol == END:
            state, score = fst.start, -fst.final(state).value
        elif arc := read(state, symbol):
            state, score = arc
        else:
            entry, cost = read(state, "#sw")
            assert not {"#0", "#sw"} & arcs[entry].keys()
            assert fst.final(entry).value == math.inf
            state, score = arcs[entry][symbol][0], cost + arcs[entry][symbol][1]
        assert score == pytest.approx(expected, abs=1e-4)
