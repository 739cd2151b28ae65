"""A transcript in the shapes of OpenAI's audio API, with each word's language added."""

import math
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import pairwise
from typing import Any

from plait.pipeline.longform import Transcription
from plait.server.events import Event
from plait.text.languages import language_name
from plait.types.spacing import join_sentences
from plait.types.transcript import Segment, Transcript, Word, languages_of, space_between

_SEEK_RATE = 100  # Whisper counts its place in a recording in frames of 10 ms

Tokenize = Callable[[str], list[int]]


def brief(transcript: Transcript, *, has_logprobs: bool = False) -> dict[str, Any]:
    answer: dict[str, Any] = {
        "text": transcript.text,
        "languages": languages(transcript.words),
        "usage": {"type": "duration", "seconds": math.ceil(transcript.duration)},
    }
    if has_logprobs:
        parts = deltas(transcript.segments, has_logprobs=True)
        answer["logprobs"] = [entry for delta in parts for entry in delta["logprobs"]]
    if transcript.translation:
        answer["translation"] = transcript.translation
    if transcript.notices:
        answer["notices"] = list(map(asdict, transcript.notices))
    if transcript.partial:
        answer["partial"] = True
    return answer


def verbose(
    transcript: Transcript, task: str, granularities: list[str], tokenize: Tokenize
) -> dict[str, Any]:
    """The fields that `verbose_json` adds to those of `brief`."""
    commonest = "en" if task == "translate" else next(iter(transcript.languages), "")
    answer: dict[str, Any] = {
        "task": task,
        "language": language_name(commonest).lower(),
        "duration": transcript.duration,
    }
    if "word" in granularities:
        answer["words"] = list(map(timed_word, transcript.words))
    if "segment" in granularities or not granularities:
        answer["segments"] = [_segment(*pair, tokenize) for pair in enumerate(transcript.segments)]
    return answer


def streamed(run: Transcription, *, has_logprobs: bool) -> Iterator[Event]:
    yield from deltas(run, has_logprobs=has_logprobs)
    yield done(run.transcript, has_logprobs=has_logprobs)


def deltas(segments: Iterable[Segment], *, has_logprobs: bool) -> Iterator[Event]:
    """They add up to the text. Each also holds its segment, as in plait's JSON."""
    before = ""
    for segment in segments:
        text = join_sentences([before, segment.text])[len(before) :] if before else segment.text
        delta: Event = {
            "type": "transcript.text.delta",
            "delta": text,
            "segment": segment.to_dict(),
        }
        if has_logprobs:
            delta["logprobs"] = word_logprobs(segment.words, " " * text.startswith(" "))
        yield delta
        before = segment.text


def done(transcript: Transcript, *, has_logprobs: bool) -> Event:
    event = {"type": "transcript.text.done", "duration": transcript.duration}
    event |= brief(transcript, has_logprobs=has_logprobs)
    del event["usage"]  # which in this event has to be in tokens
    return event


def languages(words: Iterable[Word]) -> list[dict[str, str]]:
    return [{"code": code} for code in languages_of(words)]


def word_logprobs(words: Sequence[Word], first_space: str = "") -> list[dict[str, Any]]:
    """Not every engine has tokens, so a token is a word, with any space that comes before it."""
    spaces = [first_space, *(space_between(*pair) for pair in pairwise(words))]
    return [_token(space + word.text, word) for space, word in zip(spaces, words, strict=False)]


def timed_word(word: Word) -> dict[str, Any]:
    return {
        "word": word.text,
        "start": word.start,
        "end": word.end,
        "language": word.language,
        "confidence": word.confidence,
    } | ({"parts": list(map(asdict, word.parts))} if word.parts else {})


def _token(text: str, word: Word) -> dict[str, Any]:
    return {"token": text, "bytes": list(text.encode()), "logprob": round(_logprob(word), 4)}


def _logprob(word: Word) -> float:
    return math.log(max(word.confidence, 1e-3))


def _segment(index: int, segment: Segment, tokenize: Tokenize) -> dict[str, Any]:
    text = segment.text.encode()
    return {
        "id": index,
        "start": segment.start,
        "end": segment.end,
        "text": segment.text,
        "avg_logprob": round(sum(map(_logprob, segment.words)) / len(segment.words), 3),
        "compression_ratio": round(len(text) / len(zlib.compress(text)), 3),
        "seek": round(segment.start * _SEEK_RATE),
        "tokens": tokenize(segment.text),
        "temperature": 0.0,  # plait never samples
        "no_speech_prob": 0.0,  # a placeholder; what is not speech makes no segment
    } | ({"speaker": segment.voice} if segment.voice else {})
