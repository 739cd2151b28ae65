"""From timed tokens to words."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import regex

from plait.text.languages import find_language
from plait.text.scripts import foreign_characters
from plait.text.words import is_attached, word_bounds
from plait.types.transcript import Word

_MARK_AFTER_OTHER_SCRIPT = regex.compile(r"(?<=[^\P{L}\p{Latin}]\p{M}*)[.,?](?!\S)")


def timed_words(
    text: str,
    sources: Sequence[range],
    times: Sequence[float],
    log_probabilities: Sequence[float],
    language: str,
    scripts_of: tuple[str, ...],
) -> list[Word]:
    """Cut `text` into words. `sources` holds the tokens behind each of its characters."""
    # Single bytes can still add up to a foreign character, or to a broken one.
    foreign = foreign_characters(scripts_of)
    kept = [index for index, character in enumerate(text) if not foreign.match(character)]
    text, sources = "".join(text[index] for index in kept), [sources[index] for index in kept]
    # The example prompts have ASCII punctuation, which the model then copies.
    marks = find_language(language).punctuation
    text = _MARK_AFTER_OTHER_SCRIPT.sub(lambda mark: marks[mark[0]], text)
    # Characters that share a token, as Han often do, share its time. A space takes none.
    sizes = Counter(source[0] for source, c in zip(sources, text, strict=True) if not c.isspace())
    seen: Counter[int] = Counter()
    starts, ends = [], []
    for source, character in zip(sources, text, strict=True):
        step = (times[source[0] + 1] - times[source[0]]) / max(1, sizes[source[0]])
        starts.append(times[source[0]] + seen[source[0]] * step)
        seen[source[0]] += not character.isspace()
        ends.append(starts[-1] + step if len(source) == 1 else times[source[-1] + 1])

    words: list[Word] = []
    opening = ""  # a sign that belongs to the next word, such as $ or ¿
    for first, last in _clause_bounds(text):
        piece = text[first:last]
        spoken = [i for i in range(first, last) if regex.match(r"[\p{L}\p{M}\p{N}%&+=]", text[i])]
        if not spoken:
            if regex.fullmatch(r"[\p{Ps}\p{Pi}¿¡$£₹¥]+", piece):
                opening = piece
            elif words and regex.fullmatch(r"[\p{P}\p{Sc}]+", piece):
                words[-1] = replace(words[-1], text=words[-1].text + piece)
            continue
        tokens = slice(sources[spoken[0]][0], sources[spoken[-1]][-1] + 1)
        confidence = float(np.exp(np.mean(log_probabilities[tokens])))
        start, end = starts[spoken[0]], ends[spoken[-1]]
        word = Word(opening + piece, start, end, language, round(confidence, 3))
        words.append(replace(word, attached=is_attached(text, first)))
        opening = ""
    return words


def _clause_bounds(text: str) -> Iterable[tuple[int, int]]:
    """In Chinese style Whisper leaves out the space after a comma, also between English words."""
    for start, end in word_bounds(text):
        for mark in regex.finditer(r"(?<=\p{L})[,?!;](?=\p{L})", text, pos=start, endpos=end):
            yield start, mark.end()
            start = mark.end()
        yield start, end
