"""Word-level language identification for the words that a person typed."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from plait.errors import LanguageError
from plait.formats.readers.drafts import TYPED, UNLABELLED
from plait.text.languages import UNDETERMINED, find_language
from plait.text.scripts import languages_by_script
from plait.text.tagger import by_script, tag_words
from plait.types.spans import MIXED
from plait.types.transcript import Word

_KEPT_ODDS, _REPLACED_ODDS = 50.0, 2.0  # nats, for a word's language and for that of its place


def with_languages(
    words: Sequence[Word], languages: Iterable[str], old: Sequence[Word] = ()
) -> list[Word]:
    """Tag the words of a segment that have no language, in the context of those that have one.

    The `old` words that were at their times count as evidence. A typed word keeps its language
    unless its script rules that out.
    """
    texts = [word.native_text for word in words]
    codes = _candidates(texts, [*languages, *(word.language for word in words)])
    tags = tag_words(texts, codes, [_evidence(word, old) for word in words])
    tagged = []
    for word, tag in zip(words, tags, strict=True):
        if word.language == UNLABELLED and not any(map(str.isalnum, word.text)):
            word = replace(word, language=UNDETERMINED)
        elif word.language == UNLABELLED or _may_be_retagged(word, tag.language, codes):
            word = replace(word, language=tag.language, parts=tag.parts)
        tagged.append(word)
    return tagged


def _may_be_retagged(word: Word, language: str, codes: Sequence[str]) -> bool:
    if word.confidence < TYPED or word.native:
        return False
    if word.language == MIXED:
        return language == MIXED and not word.parts
    return word.language in codes or (word.language == UNDETERMINED and word.text.isalpha())


def _evidence(word: Word, old: Sequence[Word]) -> dict[str, float]:
    if word.language != UNLABELLED:
        return {word.language: _KEPT_ODDS}
    replaced = (other for other in old if other.start < word.end and word.start < other.end)
    return {other.language: _REPLACED_ODDS for other in replaced}


def _candidates(texts: Sequence[str], labels: Iterable[str]) -> tuple[str, ...]:
    """A correction may bring a script that none of the languages is written in."""
    codes: tuple[str, ...] = ()
    for label in dict.fromkeys(labels):
        with suppress(LanguageError):
            if label not in (UNLABELLED, UNDETERMINED, MIXED):
                codes += (find_language(label).code,)
    foreign = (text for text in texts if _has_foreign_script(text, codes))
    return tuple(dict.fromkeys([*codes, *languages_by_script(" ".join(foreign))]))


def _has_foreign_script(text: str, codes: tuple[str, ...]) -> bool:
    tag = by_script(text, "", codes)
    return any(piece.language == UNDETERMINED for piece in tag.parts or [tag])
