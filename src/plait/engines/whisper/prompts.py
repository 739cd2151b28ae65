"""What Whisper is told before it decodes a span."""

from collections.abc import Sequence

from plait.engines import Hints
from plait.engines.whisper.model import Prompt
from plait.text.languages import LINGUA_FRANCA, find_language
from plait.text.scripts import foreign_characters

# About twice the fastest speech. Whisper spells the other scripts nearly byte by byte.
_COMPACT_SCRIPTS = {"Latn", "Cyrl", "Hani", "Hang"}
_TOKENS_PER_SECOND, _BYTE_TOKENS_PER_SECOND = 14, 40


def prompts(language: str, allowed: tuple[str, ...], hints: Hints) -> list[Prompt]:
    """The likeliest way to get a span's words as they were spoken, and then the next.

    `allowed` holds the languages that may be written, likeliest first.
    """
    if language != LINGUA_FRANCA:
        example = find_language(language).mixed_example if LINGUA_FRANCA in allowed else ""
        choices = [(language, example), (language, "")]
    else:
        # Under its own token English leaves no room for other words. Under theirs it does.
        rival = find_language(next((code for code in allowed if code != language), language))
        choices = [(language, "")]
        choices += [(rival.code, rival.mixed_example)] if rival.mixed_example else []
    scripts = tuple(sorted(allowed))
    foreign = foreign_characters(scripts)
    keywords = keyword_text([word for word in hints.keywords if not foreign.search(word)])
    found = [Prompt(code, scripts, f"{keywords} {example}".strip()) for code, example in choices]
    return list(dict.fromkeys([*found, Prompt(language, scripts)]))


def keyword_text(keywords: Sequence[str]) -> str:
    return f"{', '.join(keywords)}." if keywords else ""


def token_budget(language: str, seconds: float) -> int:
    """More than the speech can hold, yet few enough to end a loop early."""
    is_compact = _COMPACT_SCRIPTS.intersection(find_language(language).scripts)
    return 10 + int(seconds * (_TOKENS_PER_SECOND if is_compact else _BYTE_TOKENS_PER_SECOND))
