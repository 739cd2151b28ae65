"""Prepare a word tagger's training data, from a corpus's tags or by self-training."""

import math
from collections.abc import Sequence

from plait.corpus.manifest import NEUTRAL
from plait.text.crf import TrainedTagger
from plait.text.self_training import pseudo_labels, unlisted_language
from plait.text.spelling import has_full_word_list
from plait.text.tagger import spelling_odds
from plait.text.tokens import spelling_tokens
from plait.types.spans import MIXED
from plait.types.utterance import Utterance

Sentence = tuple[Sequence[str], Sequence[str]]  # words, and their tags
_CLEAR_ODDS = 4.0  # nats


def tagged_sentences(
    utterances: Sequence[Utterance], languages: tuple[str, ...] = ()
) -> tuple[list[Sentence], list[str]]:
    """Collect the words tagged `mixed` or with `languages`, and the ids that look mislabelled."""
    used = {tag for utterance in utterances for tag in utterance.tags} - {NEUTRAL, MIXED}
    languages = languages or tuple(sorted(used))
    listed = tuple(filter(has_full_word_list, languages))
    sentences: list[Sentence] = []
    mislabelled = []
    for utterance in utterances:
        tagged = zip(utterance.text.split(), utterance.tags, strict=bool(utterance.tags))
        pairs = [(word, tag) for word, tag in tagged if tag in (*languages, MIXED)]
        if not pairs:
            continue
        if 2 * sum(_is_contradicted(*pair, listed) for pair in pairs) >= len(pairs):
            mislabelled.append(utterance.id)  # as where the languages of a whole file were swapped
        else:
            sentences.append(([word for word, _ in pairs], [tag for _, tag in pairs]))
    return sentences, mislabelled


def tagger_from(
    utterances: Sequence[Utterance], languages: tuple[str, ...]
) -> TrainedTagger | None:
    """Train on their tags, or else on pseudo-labels where script and word lists would not do."""

    def has_every_language(sentences: list[Sentence]) -> bool:
        return len(languages) > 1 and {t for _, tags in sentences for t in tags} >= set(languages)

    sentences, _ = tagged_sentences(utterances, languages)
    if not has_every_language(sentences):
        sentences = _pseudo_labelled(utterances, languages)
    return TrainedTagger.train(sentences) if has_every_language(sentences) else None


def _pseudo_labelled(utterances: Sequence[Utterance], languages: tuple[str, ...]) -> list[Sentence]:
    if not (unlisted := unlisted_language(languages)):
        return []
    texts = [[w for w in spelling_tokens(row.text) if not w.isdigit()] for row in utterances]
    labels = pseudo_labels({word for words in texts for word in words}, languages, unlisted)
    return [(words, [labels[word] for word in words]) for words in texts if words and labels]


def _is_contradicted(word: str, tag: str, listed: tuple[str, ...]) -> bool:
    """Whether the word lists contradict a tag. Its script cannot: the text may be romanised."""
    return (
        tag in listed and -math.inf < spelling_odds(word, listed)[listed.index(tag)] < -_CLEAR_ODDS
    )
