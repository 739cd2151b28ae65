"""A transcript in the shapes of OpenAI's audio API, with each word's language added."""

import math
import zlib
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from plait.pipeline.longform import Transcription
from plait.server.events import Event
from plait.text.languages import language_name
from plait.types.spacing import join_sentences
from plait.types.transcript import Segment, Transcript, Word


def brief(transcript: Transcript) -> dict[str, Any]:
    answer: dict[str, Any] = {
        "text": transcript.text,
        "languages": [{"code": code} for code in transcript.languages],
        "usage": {"type": "duration", "seconds": math.ceil(transcript.duration)},
    }
    if transcript.translation:
        answer["translation"] = transcript.translation
    if transcript.notices:
        answer["notices"] = list(map(asdict, transcript.notices))
    if transcript.partial:
        answer["partial"] = True
    return answer


def verbose(transcript: Transcript, task: str, granularities: list[str]) -> dict[str, Any]:
    commonest = "en" if task == "translate" else next(iter(transcript.languages), "")
    answer = brief(transcript) | {
        "task": task,
        "language": language_name(commonest).lower(),
        "duration": transcript.duration,
    }
    if "word" in granularities:
        answer["words"] = list(map(_word, transcript.words))
    if "segment" in granularities or not granularities:
        answer["segments"] = [_segment(*pair) for pair in enumerate(transcript.segments)]
    return answer


def streamed(run: Transcription) -> Iterator[Event]:
    """The deltas add up to the text. Each also holds its segment, as in plait's JSON."""
    before = ""
    for segment in run:
        delta = join_sentences([before, segment.text])[len(before) :] if before else segment.text
        yield {"type": "transcript.text.delta", "delta": delta, "segment": segment.to_dict()}
        before = segment.text
    transcript = run.transcript
    done = {"type": "transcript.text.done", "duration": transcript.duration} | brief(transcript)
    del done["usage"]  # which in this event has to be in tokens
    yield done


def _word(word: Word) -> dict[str, Any]:
    return {
        "word": word.text,
        "start": word.start,
        "end": word.end,
        "language": word.language,
        "confidence": word.confidence,
    } | ({"parts": list(map(asdict, word.parts))} if word.parts else {})


def _segment(index: int, segment: Segment) -> dict[str, Any]:
    text = segment.text.encode()
    logs = [math.log(max(word.confidence, 1e-3)) for word in segment.words]
    return {
        "id": index,
        "start": segment.start,
        "end": segment.end,
        "text": segment.text,
        "avg_logprob": round(sum(logs) / len(logs), 3),
        "compression_ratio": round(len(text) / len(zlib.compress(text)), 3),
        # The shape requires these, and plait has nothing that corresponds to them.
        "seek": 0,
        "tokens": [],
        "temperature": 0.0,
        "no_speech_prob": 0.0,
    }
