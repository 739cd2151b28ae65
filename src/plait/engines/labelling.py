"""Word-level language tagging and keyword spelling, for the CTC and hybrid engines."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from plait.errors import LanguageError
from plait.text.languages import language_name
from plait.text.tagger import SpellingTagger, Tagger, tag_with
from plait.text.tokens import Tokenizer
from plait.types.spans import MIXED
from plait.types.transcript import Word

_ACOUSTIC_ODDS = 2.0  # nats, for a word whose frames are all in one language
_PHRASE_PAUSE = 0.4  # seconds


def check_languages(asked: Sequence[str], known: Sequence[str]) -> None:
    for code in asked:
        if code not in known:
            name = language_name(code)
            raise LanguageError(f"this model is for {', '.join(known)}, not {name} ({code})")


def labelled(
    words: Sequence[Word],
    frame_counts: Sequence[Mapping[str, float]],
    languages: tuple[str, ...],
    trained: Tagger | None,
) -> list[Word]:
    """Tag words. `frame_counts` has each word's frames in each language, or nothing."""
    fits = trained and set(trained.languages) <= set(languages)
    tagger = trained if trained and fits else SpellingTagger(languages)
    odds = [_odds(counts) for counts in frame_counts]
    tags = tag_with(tagger, [word.text for word in words], odds) if words else []
    return [
        replace(word, language=tag.language, parts=tag.parts)
        for word, tag in zip(words, tags, strict=True)
    ]


def displayed(
    words: Sequence[Word], keywords: Sequence[str], tokenizer: Tokenizer
) -> tuple[Word, ...]:
    """With keywords as the user spells them, and in segmented Thai a space only at a pause."""
    spellings = {"".join(tokenizer.tokens(word)): word for word in " ".join(keywords).split()}
    respelled = [replace(word, text=spellings.get(word.text, word.text)) for word in words]
    for index, (before, after) in enumerate(pairwise(words), 1):
        is_segmented = tokenizer.is_segmented(before.text) and tokenizer.is_segmented(after.text)
        if is_segmented and after.start - before.end < _PHRASE_PAUSE:
            respelled[index] = replace(respelled[index], attached=True)
    return tuple(respelled)


def _odds(frames: Mapping[str, float]) -> dict[str, float]:
    """An even split speaks for both languages at once."""
    total = max(1, sum(frames.values()))
    odds = {code: _ACOUSTIC_ODDS * count / total for code, count in frames.items()}
    rest = sum(odds.values()) - max(odds.values())
    return odds | {MIXED: min(_ACOUSTIC_ODDS, _ACOUSTIC_ODDS / 2 + 2 * rest)}
