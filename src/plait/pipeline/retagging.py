"""Word-level language identification for the words that a person typed."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import regex

from plait.errors import LanguageError
from plait.formats.readers.drafts import UNLABELLED
from plait.text.languages import UNDETERMINED, find_language
from plait.text.script_tags import LATIN, romanised_codes
from plait.text.scripts import languages_by_script
from plait.text.tagger import Tag, by_script, tag_with, tag_words
from plait.types.spans import MIXED
from plait.types.transcript import Word

_KEPT_ODDS, _REPLACED_ODDS = 50.0, 2.0  # nats, for a word's language and for that of its place
_LATIN = regex.compile(r"\P{L}*+\p{Latin}[\p{Latin}\P{L}]*+").fullmatch


def with_languages(
    words: Sequence[Word], languages: Sequence[str], old: Sequence[Word] = ()
) -> list[Word]:
    """Tag the words of a segment that have no language, in the context of those that have one.

    The `old` words that were at their times count as evidence. A language may be in Latin letters
    if it is given as in `hi-Latn`, or if other words of it are.
    """
    if all(word.language != UNLABELLED for word in words):
        return list(words)
    texts = [word.native_text for word in words]
    codes = _candidates(texts, [*languages, *(word.language for word in words)])
    in_latin = _candidates((), (w.language for w in (*words, *old) if _LATIN(w.text)))
    asked = [tag for tag in languages if tag.endswith(f"-{LATIN}")]
    romanised = romanised_codes([*asked, *(f"{code}-{LATIN}" for code in in_latin)])
    tags = tags_of(texts, codes, romanised, [_evidence(word, old) for word in words])
    return [
        _tagged(word, tag) if word.language == UNLABELLED else word
        for word, tag in zip(words, tags, strict=True)
    ]


def tags_of(
    texts: Sequence[str],
    codes: tuple[str, ...],
    romanised: tuple[str, ...],
    evidence: Sequence[Mapping[str, float]] = (),
) -> list[Tag]:
    """Tag by script and spelling. The `romanised` languages may be in Latin letters too."""
    if not (romanised and texts):
        return tag_words(texts, codes, evidence or None)
    from plait.lexicon.romanisation.tagging import RomanisedTagger

    return tag_with(RomanisedTagger(codes, romanised), texts, evidence)


def is_mislabelled(word: Word) -> bool:
    """Whether a word that was edited in place has a script that its language rules out."""
    if word.native or word.language == MIXED:
        return False
    codes = _candidates((), [word.language])
    return not codes or _has_foreign_script(word.text, codes)


def _tagged(word: Word, tag: Tag) -> Word:
    if not any(map(str.isalnum, word.text)):
        return replace(word, language=UNDETERMINED)
    return replace(word, language=tag.language, parts=tag.parts)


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
