"""Event marks: short bracketed labels for what is not speech, such as `[laugh]` and `<unk>`."""

from functools import lru_cache

import regex

from plait.types.spacing import UNSPACED

# Stands for each character of a mark. It is neither a letter nor a number's sign.
BLANK = "\ufffc"
_MAX_HAN = 6  # characters, in a label written without spaces

_LABEL = rf"[^\[\]<>［］＜＞\n{BLANK}]"
# `<` and `>` are also signs of comparison, quotation and emoticons, so they need a tighter label.
_BRACKETED = regex.compile(
    rf"[\[［]{_LABEL}{{0,32}}+[\]］]|[<＜](?![\s\d=-]){_LABEL}{{1,32}}+(?<![\s=-])[>＞]"
)
_HAN_OR_KANA = regex.compile(f"[{UNSPACED}]")


def is_event_mark(text: str) -> bool:
    """Up to 32 characters on one line: at most four words in `[]`, or two in `<>`."""
    max_words = 4 if text.startswith(("[", "［")) else 2
    return (
        bool(_BRACKETED.fullmatch(text))
        and len(text[1:-1].split()) <= max_words
        and len(_HAN_OR_KANA.findall(text)) <= _MAX_HAN
    )


def without_event_marks(text: str) -> str:
    """Overwrite each mark but for its spaces, so that the words still line up with their tags."""
    if "[" in text or "<" in text or "［" in text or "＜" in text:
        return _BRACKETED.sub(lambda match: _blanked(match[0]), text)
    return text


@lru_cache(maxsize=1000)
def _blanked(bracketed: str) -> str:
    return regex.sub(r"\S", BLANK, bracketed) if is_event_mark(bracketed) else bracketed
