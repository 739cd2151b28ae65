"""The HTML that a notebook shows for a transcript: its first words, coloured by language."""

from collections import Counter
from collections.abc import Mapping
from html import escape
from itertools import groupby, pairwise

from plait.types.transcript import Segment, Transcript, clock, counted, space_between
from plait.types.writing import direction, language_tag

_MAX_WORDS = 500
_MAX_NOTICES = 5
_MAX_CHARACTERS = 300  # of one word, translation or notice
# Notebooks drop style sheets and have light and dark themes, so each language gets a translucent
# tint inline. Its underline is for readers who cannot tell colours.
_STYLES = [
    f"background:{colour}38;border-bottom:2px {line} {colour}"
    for colour, line in [
        ("#3b82f6", "none"),
        ("#f97316", "solid"),
        ("#10b981", "dotted"),
        ("#c026d3", "dashed"),
        ("#e11d48", "double"),
        ("#a3a300", "groove"),
    ]
]


def render(transcript: Transcript) -> str:
    counts = Counter(word.language for word in transcript.words)
    ranked = counts.most_common()
    styles = {code: _STYLES[rank % len(_STYLES)] for rank, (code, _) in enumerate(ranked)}
    legend = [
        f'<span style="{styles[code]};padding:0 .3em">{_shown(code)}</span> '
        + counted(count, "word")
        for code, count in ranked[:_MAX_WORDS]
    ]
    status = clock(transcript.duration) + ", partial" * transcript.partial
    lines = [f"<div>{' &emsp;'.join([f'<b>{status}</b>', *legend])}</div>"]
    room = _MAX_WORDS
    for segment in transcript.segments:
        if room > 0:
            lines.append(_segment(segment, room, styles))
            room -= len(segment.words)
    if (hidden := counts.total() - _MAX_WORDS) > 0:
        lines.append(_faint(f"… and {hidden:,} more words"))
    for notice in transcript.notices[:_MAX_NOTICES]:
        lines.append(_faint(f"{clock(notice.start)}–{clock(notice.end)}: {notice.message}"))
    if (hidden := len(transcript.notices) - _MAX_NOTICES) > 0:
        lines.append(_faint(f"… and {hidden:,} more notices"))
    # The classes stop MathJax from reading the text between two dollar signs as a formula.
    opening = '<div class="tex2jax_ignore mathjax_ignore" style="max-width:48em;line-height:1.9">'
    return "\n".join([opening, *lines, "</div>"])


def _segment(segment: Segment, room: int, styles: Mapping[str, str]) -> str:
    words = segment.words[:room]
    spaces = ["", *(space_between(*pair) for pair in pairwise(words))]
    text = ""
    for tag, pairs in groupby(zip(spaces, words, strict=False), lambda pair: language_tag(pair[1])):
        (space, first), *rest = pairs
        run = _shown(first.text) + "".join(gap + _shown(word.text) for gap, word in rest)
        code, style = _shown(tag), styles[first.language]
        text += f'{space}<span lang="{code}" title="{code}" style="{style}">{run}</span>'
    label, gloss = " ".join(filter(None, [clock(segment.start), segment.voice])), segment.gloss
    return (
        f'<div style="display:flex;gap:1em">{_faint(label)}<div style="flex:1">'
        f'<div dir="{direction(segment.text)}" style="text-align:start">{text}</div>'
        f"{_faint(gloss, direction(gloss)) if gloss else ''}</div></div>"
    )


def _faint(text: str, base_direction: str = "auto") -> str:
    return f'<div dir="{base_direction}" style="opacity:.65">{_shown(text)}</div>'


def _shown(text: str) -> str:
    return escape(text if len(text) <= _MAX_CHARACTERS else f"{text[:_MAX_CHARACTERS]}…")
