"""What the trained engines do alike with their words: languages, and the user's spellings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from plait.errors import LanguageError
from plait.text.languages import language_name
from plait.text.tagger import MIXED, SpellingTagger, Tagger, tag_with
from plait.text.tokens import Tokenizer
from plait.types.transcript import Word

_HEARD_ODDS = 2.0  # nats, for a word that is heard wholly in one language
_PHRASE_PAUSE = 0.4  # seconds


def check_languages(asked: Sequence[str], own: Sequence[str]) -> None:
    for code in asked:
        if code not in own:
            name = language_name(code)
            raise LanguageError(f"this model is for {', '.join(own)}, not {name} ({code})")


def labelled(
    words: Sequence[Word],
    heard: Sequence[Mapping[str, float]],
    languages: tuple[str, ...],
    trained: Tagger | None,
) -> list[Word]:
    """`heard` has each word's frames in each language, or nothing."""
    fits = trained and set(trained.languages) <= set(languages)
    tagger = trained if trained and fits else SpellingTagger(languages)
    evidence = [_odds(own) for own in heard]
    tags = tag_with(tagger, [word.text for word in words], evidence) if words else []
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
    odds = {code: _HEARD_ODDS * own / max(1, sum(frames.values())) for code, own in frames.items()}
    rest = sum(odds.values()) - max(odds.values())
    return odds | {MIXED: min(_HEARD_ODDS, _HEARD_ODDS / 2 + 2 * rest)}
