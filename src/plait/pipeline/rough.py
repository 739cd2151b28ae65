"""Recognise a long recording roughly, to find where in it a known text is spoken."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from typing import NamedTuple

from plait.audio import Samples
from plait.audio.channels import mono
from plait.audio.decode import Audio
from plait.audio.speech import FRAME_SECONDS, detect_speech
from plait.corpus.cutting import Cut, cut
from plait.engines import Hints, Recognizer, Speech
from plait.engines.word_times import MIN_SKIP
from plait.pipeline.chunks import OVERLAP, Chunk, pack
from plait.pipeline.segments import place
from plait.types.transcript import Word
from plait.types.utterance import Utterance

MAX_CHUNK = 16.0  # seconds; Whisper has no room for the tokens of much more Hindi
# Whisper writes any speech in this language much as it sounds, also where it loops in its own.
_PHONETIC_LANGUAGE = "sw"
_ENOUGH = 0.7  # of the text; with less in the clips, the recording is heard again


class Fit(NamedTuple):
    heard: list[Word]
    cut: Cut


def best_fit(
    utterance: Utterance, hypotheses: Iterable[list[Word]], seconds: float, max_seconds: float
) -> Fit:
    """The hypothesis that puts the most of the text into clips, or the first that puts enough."""
    fits = []
    for heard in hypotheses:
        seconds = max([seconds, *(word.end for word in heard)])  # a header may be wrong
        fits.append(Fit(heard, cut(utterance, heard, seconds, max_seconds)))
        if fits[-1].cut.characters >= _ENOUGH * len(utterance.text):
            break
    return max(fits, key=lambda fit: fit.cut.characters)


def rough_hypotheses(
    audio: Audio,
    languages: tuple[str, ...],
    recognizer: Recognizer,
    on_time: Callable[[float], None] = lambda time: None,
) -> Iterator[list[Word]]:
    """A model that lacks one of the languages is left to choose the nearest that it has."""
    known = recognizer.capabilities.languages
    languages = languages if set(languages) <= set(known) else ()
    yield _recognised(audio, languages, recognizer, on_time)
    if _PHONETIC_LANGUAGE in known and _PHONETIC_LANGUAGE not in languages:
        yield _recognised(audio, (_PHONETIC_LANGUAGE,), recognizer, on_time)


def disjoint_chunks(blocks: Iterable[Samples]) -> Iterator[Chunk]:
    """Without the overlap where speech had to be cut, as each word belongs to one chunk."""
    for chunk in pack(detect_speech(mono(blocks)), MAX_CHUNK):
        if chunk.is_cut:
            frames = chunk.frames[:-OVERLAP]
            chunk = replace(
                chunk,
                speech=chunk.speech.between(0, len(frames) * FRAME_SECONDS),
                frames=frames,
                is_cut=False,
            )
        yield chunk


def _recognised(
    audio: Audio,
    languages: tuple[str, ...],
    recognizer: Recognizer,
    on_time: Callable[[float], None],
) -> list[Word]:
    capabilities = recognizer.capabilities
    hints = Hints(languages, is_partial=not capabilities.is_metered)
    words: list[Word] = []
    chunks = disjoint_chunks(audio.blocks())
    while batch := list(islice(chunks, capabilities.batch_size)):
        recognitions = recognizer.recognize([(chunk.speech, hints) for chunk in batch])
        for chunk, recognition in zip(batch, recognitions, strict=True):
            words += place(list(_covering(recognition.words, chunk.speech)), chunk, None)
        on_time(batch[-1].end)
    return words


def _covering(words: Sequence[Word], speech: Speech) -> Iterator[Word]:
    """Stretch words over all the speech, so that a gap between two is a true pause.

    Speech that no word is near gets an empty one.
    """

    def region_of(word: Word) -> tuple[float, float]:
        return max(speech.regions, key=lambda r: min(word.end, r[1]) - max(word.start, r[0]))

    for start, end in speech.regions:
        inside = [word for word in words if region_of(word) == (start, end)]
        covering = []
        edge = start
        for word in inside:
            if word.start - edge >= MIN_SKIP:
                covering.append(Word("", edge, word.start, "", 0))
            covering.append(word)
            edge = word.end
        if end - edge >= MIN_SKIP or not inside:
            covering.append(Word("", edge, end, "", 0))
        joins = (min(max(start, (a.end + b.start) / 2), end) for a, b in pairwise(covering))
        for word, (first, last) in zip(covering, pairwise([start, *joins, end]), strict=True):
            yield replace(word, start=first, end=last)
