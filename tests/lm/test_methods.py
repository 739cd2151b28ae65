"""What is particular to the dual model, the classes, mixtures, networks and perplexity."""

import math
import random

import numpy as np
import pytest
from texts import FOUR, ZH_EN, mixed_lines, text_of, tokens, training_text

from plait.errors import UsageError
from plait.lm.clustering import Clustering, cluster
from plait.lm.dual import train_dual
from plait.lm.evaluation import perplexities
from plait.lm.mixture import Mixture
from plait.lm.neural import RnnSettings
from plait.lm.reading import as_text, read_text
from plait.lm.sampling import sample
from plait.lm.smoothing import NgramSettings, estimate
from plait.lm.units import as_utterances, usable_words
from plait.lm.vocabulary import END, SWITCH, Scheme, Units
from plait.types.utterance import Utterance

LINES = mixed_lines(300)
ES_EN = Scheme(("es", "en"))


def ngram(lines, scheme=ZH_EN, order=3):
    return estimate(training_text(lines, scheme), NgramSettings(order))


def last_score(model, *words):
    state = model.start()
    for word in words:
        score, state = model.score(state, word)
    return score


def tagged(*rows, like=ES_EN):
    return as_text([Utterance("", text, tags=tuple(tags.split())) for text, tags in rows], like)


def test_in_one_script_a_token_is_a_word_and_its_language():
    text = tagged(
        ("no no Miami quiero", "en es - es"),
        ("Miami 15 is far", "- - en en"),
        ("parkeando hablando", "mixed es"),
        ("so obrigado", "en pt"),
    )
    assert tokens(text) == [
        ["no|en", "no|es", "miami|es", "quiero|es"],
        ["miami|en", "15|en", "is|en", "far|en"],
        ["parkeando|es", "hablando|es"],
        ["so|en", "<unk>|en"],
    ]
    # Untagged text takes the language that the model knows a word in.
    assert tokens(text_of(["the far parkeando"], text.vocabulary)) == [
        ["the|en", "far|en", "parkeando|es"]
    ]


def test_where_scripts_differ_they_give_the_language():
    assert tokens(text_of(["<s> 我有 3 Apples, 15 <sw> привет </s>", "2 个"])) == [
        ["我", "有", "3|zh", "apples", "15|en", "<unk>|en"],
        ["2|zh", "个"],
    ]
    ending = text_of(["standardsാണ് നമ്മൾ"], Scheme(("ml", "en")))
    assert ending.labels[1:3].tolist() == [0, 0]


@pytest.mark.parametrize("units", Units)
def test_units_turn_back_into_the_text(units):
    text = text_of(FOUR, Scheme(("zh", "en"), units))
    assert [utterance.text for utterance in as_utterances(text)] == FOUR
    assert ("开会" in tokens(text)[3]) == (units == Units.WORDS)


def test_subwords_spell_words_never_seen():
    model = ngram(LINES, Scheme(("zh", "en"), Units.SUBWORDS))
    [result] = perplexities([model], text_of(["stingray 们我 bloodbat"], model.vocabulary))
    assert (result.oov, result.tokens > 4) == (0, True)


def test_many_characters_leave_room_for_longer_pieces():
    lines = [*map(chr, range(0x4E00, 0x4E00 + 1200)), *["meeting"] * 50]
    assert tokens(text_of(lines, Scheme(("zh", "en"), Units.SUBWORDS)))[-1] == ["▁meeting"]


def test_a_switch_costs_what_the_halves_say_and_forgets_the_history():
    model = train_dual(training_text(LINES, split_unknown=True), NgramSettings(3))
    chinese, english = model.halves
    entry = math.exp(last_score(english, SWITCH, "bat"))
    entry /= 1 - sum(math.exp(last_score(english, SWITCH, word)) for word in (SWITCH, END))
    expected = last_score(chinese, "我", "们", SWITCH) + math.log(entry)
    assert last_score(model, "我", "们", "bat") == pytest.approx(expected, abs=1e-5)
    after = {last_score(model, *before, "bat", "bing") for before in (["我"], ["bood", "们", "想"])}
    assert len(after) == 1
    assert last_score(model, END) == -math.inf
    assert last_score(model, "bat", "zebra") != last_score(model, "bat", "斑")


def test_monolingual_text_teaches_a_half():
    lines = ["tray day pling"] * 5
    text = training_text(LINES, split_unknown=True)
    more, dev = (text_of(part).over(text.vocabulary) for part in (lines, [*LINES[:20], *lines]))
    plain, taught = train_dual(text, NgramSettings()), train_dual(text, NgramSettings(), more, dev)
    assert last_score(taught, "tray", "day") > last_score(plain, "tray", "day") + 1
    assert last_score(taught, "我", "们") == last_score(plain, "我", "们")


def test_clustering_finds_planted_classes_and_leaves_frequent_words_alone():
    rng = random.Random(0)
    kinds = {"eat": [f"food{n}" for n in range(12)], "visit": [f"town{n}" for n in range(12)]}
    lines = [f"we {verb} {noun} {verb}ing" for verb, nouns in kinds.items() for noun in nouns * 2]
    rng.shuffle(lines)
    text = training_text(lines, Scheme(("en",)))
    classes = dict(zip(text.vocabulary.tokens, cluster(text, Clustering(3, 2)), strict=True))
    food, towns = ({classes[noun] for noun in nouns} for nouns in kinds.values())
    assert (len(food), len(towns), len(food | towns)) == (1, 1, 2)
    assert len(set(classes.values())) == len(classes) - 24 + 2


def test_fitted_weights_beat_all_others():
    parts, dev = [ngram(LINES), ngram(FOUR)], text_of([*mixed_lines(30, seed=1), *FOUR])
    mixtures = [Mixture(parts).fitted(dev), *(Mixture(parts, [n, 50 - n]) for n in range(1, 50))]
    best, *others = (fit.perplexity for fit in perplexities(mixtures, dev))
    assert best <= min(others)


def test_a_monolingual_model_lends_its_words_to_its_own_language():
    text = tagged(("no quiero", "es es"), ("no way", "en en"))
    mixed = estimate(text.closed(usable_words([text], 1)), NgramSettings())
    mixture = Mixture([mixed, ngram(["no thanks"] * 3, Scheme(("en",)))])
    assert sorted(mixture.vocabulary.words) == [
        "no|en",
        "no|es",
        "quiero|es",
        "thanks|en",
        "way|en",
    ]
    assert last_score(mixture, "no|en") > last_score(mixture, "no|es") + 0.5


def test_models_of_different_units_do_not_mix():
    by_word = ngram(FOUR, Scheme(("zh", "en"), Units.WORDS))
    with pytest.raises(UsageError, match="different units"):
        Mixture([ngram(FOUR), by_word])
    assert Mixture([ngram(["hi"], Scheme(("en",))), by_word]).vocabulary.scheme.units == Units.WORDS


def test_perplexity_is_split_at_the_switches():
    model, words = ngram(FOUR), ["我", "想", "book", "zebra", "一", "meeting"]
    [result] = perplexities([model], text_of([" ".join(words)]))
    scores = [last_score(model, *[*words, END][: n + 1]) for n in range(7)]

    def over(*positions):
        return pytest.approx(math.exp(-np.mean([scores[n] for n in positions])))

    assert (result.tokens, result.oov, result.perplexity) == (6, 1, over(0, 1, 2, 4, 5, 6))
    assert result.switches.perplexity == over(2, 4, 5)
    assert result.directions["zh>en"].perplexity == over(2, 5)
    assert result.directions["en>zh"].perplexity == over(4)
    assert result.monolingual.perplexity == result.languages["zh"].perplexity == over(0, 1)
    assert result.languages["en"].perplexity is None


def test_compared_models_are_scored_on_the_same_tokens():
    results = perplexities([ngram(FOUR), ngram(["我想 zebra"])], text_of(["我想 zebra today"]))
    assert [result.oov for result in results] == [2, 2]


@pytest.mark.model
@pytest.mark.parametrize("is_dual", [False, True])
def test_a_network_learns_what_no_trigram_can(is_dual):
    """The first word decides the last, across a switch."""
    torch = pytest.importorskip("torch")
    from plait.training import recurrent

    lines = ["bat 我 们 ten", "cat 我 们 den"] * 8
    text = training_text(lines, split_unknown=is_dual)
    model = recurrent.train_recurrent(text, RnnSettings(32, 900, is_dual=is_dual), text)
    assert len(model.network.weights) == 1 + is_dual
    assert math.exp(last_score(model, *lines[0].split())) > 0.8
    assert {" ".join(words) for words in tokens(sample(model, 50))} >= set(lines)

    # What NumPy computes is what PyTorch trained.
    network = recurrent._TorchLstm(text, 8, model.network.cells)
    torch.nn.init.normal_(network.deviations)
    ids = text.ids[:6]
    logits = network(torch.tensor(ids[:-1]).long(), [1] * 5, 0.0).detach().numpy()
    exported, states = network.export(), network.export().zeros(1)
    for word, row in zip(ids, logits, strict=False):
        states = exported.advance(states, np.array([word]))
        assert np.diff(exported.predict(states)[0, 1:]) == pytest.approx(np.diff(row[1:]), abs=1e-4)


def test_the_dual_bigram_beats_the_mixed_one_on_real_text(data):
    train, dev = (read_text([data / f"text/zh-en/{name}.txt"], ZH_EN) for name in ("train", "dev"))
    words, bigram = usable_words([train], 1), NgramSettings(2)
    models = (
        estimate(train.closed(words), bigram),
        train_dual(train.closed(words, split_unknown=True), bigram),
    )
    mixed, dual = perplexities(models, dev)
    assert dual.perplexity < 0.96 * mixed.perplexity
