"""Sentences to train a tagger on."""

import math
from collections.abc import Sequence

from plait.corpus.manifest import NEUTRAL, Utterance
from plait.text.crf import TrainedTagger
from plait.text.spelling import has_full_word_list
from plait.text.tagger import MIXED, spelling_odds

Sentence = tuple[Sequence[str], Sequence[str]]  # words, and their tags
_CLEAR_ODDS = 4.0  # nats


def tagged_sentences(
    utterances: Sequence[Utterance], languages: tuple[str, ...] = ()
) -> tuple[list[Sentence], list[str]]:
    """Without neutral words and those outside `languages`. Also the ids that look mislabelled."""
    used = {tag for utterance in utterances for tag in utterance.tags} - {NEUTRAL, MIXED}
    languages = languages or tuple(sorted(used))
    listed = tuple(filter(has_full_word_list, languages))
    sentences: list[Sentence] = []
    doubtful = []
    for utterance in utterances:
        tagged = zip(utterance.text.split(), utterance.tags, strict=bool(utterance.tags))
        pairs = [(word, tag) for word, tag in tagged if tag in (*languages, MIXED)]
        if not pairs:
            continue
        if 2 * sum(_is_contradicted(*pair, listed) for pair in pairs) >= len(pairs):
            doubtful.append(utterance.id)  # as where the languages of a whole file were swapped
        else:
            sentences.append(([word for word, _ in pairs], [tag for _, tag in pairs]))
    return sentences, doubtful


def tagger_from(
    utterances: Sequence[Utterance], languages: tuple[str, ...]
) -> TrainedTagger | None:
    """None unless they have tags in each of several languages."""
    sentences, _ = tagged_sentences(utterances, languages)
    used = {tag for _, tags in sentences for tag in tags}
    return TrainedTagger.train(sentences) if len(languages) > 1 and used >= set(languages) else None


def _is_contradicted(word: str, tag: str, listed: tuple[str, ...]) -> bool:
    """By the word lists. An unexpected script is no contradiction: the corpus may be romanised."""
    return (
        tag in listed and -math.inf < spelling_odds(word, listed)[listed.index(tag)] < -_CLEAR_ODDS
    )
