"""From aligned tokens to timed words, and what the times reveal about a decode."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import regex

from plait.engines.whisper.model import Alignment, Prompt
from plait.text.languages import find_language
from plait.text.scripts import foreign_characters
from plait.text.tokens import scoring_tokens
from plait.text.words import is_attached, word_bounds
from plait.transcript import Word

# All in seconds.
_SQUEEZED_WORD = 0.065  # nobody keeps this pace up for several words

_MIN_SQUEEZED_RUN = 3
_MIN_LOOP = 3

_MARK_AFTER_OTHER_SCRIPT = regex.compile(r"(?<=[^\P{L}\p{Latin}]\p{M}*)[.,?](?!\S)")


def key(word: Word) -> str:
    """The word without its case and punctuation."""
    return "".join(scoring_tokens(word.text))


def timed_words(
    text: str, sources: Sequence[range], alignment: Alignment, prompt: Prompt
) -> list[Word]:
    """Cut `text` into words. `sources` holds the tokens behind each of its characters."""
    times: list[float] = alignment.times.tolist()
    # Single bytes can still add up to a foreign character, or to a broken one.
    foreign = foreign_characters(prompt.scripts_of)
    kept = [index for index, character in enumerate(text) if not foreign.match(character)]
    text, sources = "".join(text[index] for index in kept), [sources[index] for index in kept]
    # The example prompts have ASCII punctuation, which the model then copies.
    marks = find_language(prompt.language).punctuation
    text = _MARK_AFTER_OTHER_SCRIPT.sub(lambda mark: marks[mark[0]], text)
    # Characters that share a token, as Han often do, share its time.
    owners = Counter(source[0] for source in sources)
    seen: Counter[int] = Counter()
    starts, ends = [], []
    for source in sources:
        step = (times[source[0] + 1] - times[source[0]]) / owners[source[0]]
        starts.append(times[source[0]] + seen[source[0]] * step)
        seen[source[0]] += 1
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
        confidence = float(np.exp(np.log(alignment.probabilities[tokens] + 1e-9).mean()))
        start, end = starts[spoken[0]], ends[spoken[-1]]
        word = Word(opening + piece, start, end, prompt.language, round(confidence, 3))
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


def without_loops(words: Sequence[Word], *, is_cut_off: bool) -> list[Word]:
    """Drop words that have no sound behind them. A real repetition takes time, and stays."""
    keys = [key(word) for word in words]
    counts = Counter(keys)
    dropped: set[int] = set()
    for start in range(len(words) - _MIN_SQUEEZED_RUN + 1):
        run = range(start, start + _MIN_SQUEEZED_RUN)
        if words[run[-1]].end - words[start].start < _SQUEEZED_WORD * len(run):
            repeated = sum(counts[keys[index]] > 1 for index in run) > len(run) / 2
            if repeated or np.mean([words[index].confidence for index in run]) < 0.4:
                dropped.update(i for i in run if words[i].end - words[i].start < 2 * _SQUEEZED_WORD)
    end = len(words)
    if is_cut_off:
        # The last word is broken. A loop before it may have been spread over real speech.
        end -= 1
        while end > 0 and counts[keys[end - 1]] >= _MIN_LOOP:
            end -= 1
    return [word for index, word in enumerate(words[:end]) if index not in dropped]
