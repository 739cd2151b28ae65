"""A document in Markdown (CommonMark).

Words in another language than the commonest are in italics, and doubtful ones in HTML's `mark`.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import regex

from plait.formats.paragraphs import Outline, Paragraph, outline
from plait.types.transcript import Transcript, clock
from plait.types.writing import LRM, RLM, has_right_to_left, is_right_to_left

# With what the common dialects add: strikethrough, tables, formulas, superscripts and highlights.
_SPECIAL = re.compile(r"[\\`*_\[\]<>&#~|$^]|=(?==)")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_LETTERS = regex.compile(r"[\p{L}\p{N}](?:.*[\p{L}\p{N}\p{M}])?")


def render(transcript: Transcript, folder: Path) -> str:
    document = outline(transcript)
    blocks = [f"# {_escaped(document.title)}", _legend(document)]
    blocks += (f"> {_escaped(remark)}" for remark in document.remarks)
    for paragraph in document.paragraphs:
        voice = f" **{_escaped(paragraph.voice.strip())}:**" if paragraph.voice else ""
        text = "".join(_marked(paragraph, list(document.languages)))
        label = f"[{clock(paragraph.start)}]{voice}"
        blocks.append(_directed("", label, text, paragraph.is_right_to_left))
        if translation := paragraph.translation:
            is_rtl = is_right_to_left(translation)
            blocks.append(_directed("> ", "←" if is_rtl else "→", _escaped(translation), is_rtl))
    return "\n\n".join(blocks) + "\n"


def _legend(document: Outline) -> str:
    names = list(map(_escaped, document.languages.values()))
    entries = [f"Duration {document.duration}", *names[:1], *(f"*{name}*" for name in names[1:])]
    return " · ".join(entries + ["<mark>Doubtful words</mark>"] * document.has_doubtful_words)


def _marked(paragraph: Paragraph, languages: Sequence[str]) -> Iterator[str]:
    """Where italics would not tell which of several languages it is, its code follows."""
    for is_doubtful, runs in groupby(paragraph.runs, lambda run: run.marks.is_doubtful):
        yield "<mark>" * is_doubtful
        for language, same in groupby(runs, lambda run: run.marks.language):
            text = _escaped("".join(run.text for run in same))
            code = f"<sub>{_escaped(language)}</sub>" * (len(languages) > 2)
            yield text if language == languages[0] else _italic(text, code)
        yield "</mark>" * is_doubtful


def _directed(opening: str, label: str, text: str, is_rtl: bool) -> str:
    """Some viewers obey `dir` and others go by the first letter, for which a mark stands in.

    The second mark keeps a name apart from a first word that runs in the same direction.
    """
    if is_rtl:
        return f'<div dir="rtl">\n\n{opening}{RLM}{label} {RLM}{text}\n\n</div>'
    mark = LRM * has_right_to_left(label + text)
    return f"{opening}{mark}{label} {mark}{text}"


def _italic(text: str, note: str) -> str:
    """Punctuation stays outside, as an asterisk between it and a Han character is no emphasis."""
    return _LETTERS.sub(lambda letters: f"*{letters[0]}*{note}", text, count=1)


def _escaped(text: str) -> str:
    """No block starts with a user's text, so only inline markup needs escapes."""
    return _SPECIAL.sub(lambda special: f"\\{special[0]}", _CONTROL.sub(" ", text))
