"""What Whisper is told before it decodes a span."""

from collections.abc import Mapping

from plait.engines import Hints
from plait.engines.whisper.vocabulary import Vocabulary, has_byte_level_tokens
from plait.text.languages import find_language
from plait.text.scripts import foreign_characters

MAX_CONTEXT = 160  # tokens, for the keywords and then the user's prompt

# About twice the fastest speech.
_TOKENS_PER_SECOND, _BYTE_TOKENS_PER_SECOND = 14, 40


def prompt_text(
    vocabulary: Vocabulary, language: str, shares: Mapping[str, float], hints: Hints, is_mixed: bool
) -> str:
    """`shares` holds the languages that may be written, with their shares of the speech."""
    foreign = foreign_characters(tuple(shares))
    keywords = ", ".join(word for word in hints.keywords if not foreign.search(word))
    room = MAX_CONTEXT - len(vocabulary.encode(keywords))
    if room < 0:  # then only biasing knows of them
        keywords, room = "", MAX_CONTEXT
    context = vocabulary.ending(foreign.sub("", hints.prompt), room)
    example = find_language(language).mixed_example if is_mixed else ""
    fillers = [filler for code in [*shares][:2] for filler in find_language(code).fillers]
    style = f"{', '.join(fillers)}..." if hints.verbatim and fillers else ""
    return " ".join(f"{context} {keywords and f'{keywords}.'} {example} {style}".split())


def token_budget(language: str, seconds: float) -> int:
    """More than the speech can hold, yet few enough to end a loop early."""
    rate = _BYTE_TOKENS_PER_SECOND if has_byte_level_tokens(language) else _TOKENS_PER_SECOND
    return 10 + int(seconds * rate)
