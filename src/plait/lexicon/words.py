"""The words of a text as a lexicon has them, each with its language."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

import regex

from plait.corpus.tokens import tokenise
from plait.text.scripts import script_runs
from plait.text.tagger import Tagger, by_script, spelling_odds
from plait.text.tokens import Tokenizer
from plait.text.words import split_words
from plait.types.spacing import UNSPACED
from plait.types.spans import MIXED, Part
from plait.types.utterance import Utterance

Spelling = tuple[Part, ...]  # one part, unless the word switches inside itself

_IS_UNSPACED = regex.compile(f"[{UNSPACED}]").match


def text_of(spelling: Spelling) -> str:
    return "".join(part.text for part in spelling)


def label_of(spelling: Spelling) -> str:
    return spelling[0].language if len(spelling) == 1 else MIXED


def spelling_of(word: str, label: str | None, languages: tuple[str, ...]) -> Spelling:
    """Without a label that is one of the languages, its letters decide."""
    if label not in languages:
        odds = spelling_odds(word, languages)
        label = languages[odds.index(max(odds))]
    assert label
    tag = by_script(word, label, languages)
    return tag.parts or (Part(word, tag.language),)


def words_of(
    utterances: Sequence[Utterance],
    languages: tuple[str, ...],
    tagger: Tagger,
    tokenizer: Tokenizer,
) -> Iterator[list[Spelling]]:
    """Han is cut into words, wherever the writer put spaces."""
    tokens = tokenise(utterances, [tagger] * len(utterances), tokenizer)
    pairs = list(zip(tokens.ids.tolist(), tokens.labels.tolist(), strict=True))
    known = {
        (word, label): _spelled(tokens.vocabulary[word], tokens.languages[label], languages, tagger)
        for word, label in set(pairs)
    }
    for first, last in pairwise(tokens.offsets.tolist()):
        words: list[Spelling] = []
        for code, run in groupby(map(known.__getitem__, pairs[first:last]), _unspaced_language):
            if code:
                words += [(Part(word, code),) for word in split_words("".join(map(text_of, run)))]
            else:
                words += run
        yield words


def _spelled(word: str, label: str, languages: tuple[str, ...], tagger: Tagger) -> Spelling:
    if label == MIXED and (parts := tagger.tag(word, MIXED).parts):
        return parts
    if label in languages and len(script_runs(word, languages)) == 1:
        return (Part(word, label),)  # whatever its script: the corpus may be romanised
    return spelling_of(word, label, languages)


def _unspaced_language(spelling: Spelling) -> str | None:
    return spelling[0].language if _IS_UNSPACED(spelling[0].text) else None
