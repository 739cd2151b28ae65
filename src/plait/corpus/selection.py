"""Active learning by uncertainty sampling: choose the clips that are most worth correcting."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from plait.corpus.utterance import MODEL_LABELLED
from plait.text.tokens import scoring_tokens
from plait.types.transcript import Notice, NoticeKind, Word
from plait.types.utterance import Utterance

DEFAULT_CLIPS = 20

_TOKENS_A_SECOND = 2.5  # taken for speech that got no words
_WRONG_LANGUAGE = (NoticeKind.UNDECLARED_LANGUAGE, NoticeKind.UNSUPPORTED_LANGUAGE)
_WRONG_LANGUAGE_ERROR_RATE = 0.8  # however sure the model is
_OVERHEAD = 2.0  # seconds of effort that any clip takes, on top of its length
_REPEAT_DISCOUNT = 0.25  # for each time that the same two tokens have been chosen before

_Bigram = tuple[str, str]


@dataclass(frozen=True)
class Clip:
    """A stretch of a recording, with the model's text and the errors that it is likely to hold."""

    utterance: Utterance
    doubts: tuple[tuple[_Bigram | None, float], ...] = field(repr=False)  # the errors, by token
    notices: tuple[Notice, ...] = ()

    @classmethod
    def of(cls, utterance: Utterance, words: Sequence[Word], notices: Sequence[Notice]) -> "Clip":
        start, end = utterance.start, utterance.end or utterance.start
        notices = [n for n in notices if n.start < end and start < n.end and _is_about_words(n)]
        foreign = [notice for notice in notices if notice.kind in _WRONG_LANGUAGE]
        tokens, chances = [], []
        for word in words:
            is_foreign = any(n.start < word.end and word.start < n.end for n in foreign)
            for token in scoring_tokens(word.text):
                tokens.append(token)
                chances.append(max(1 - word.confidence, _WRONG_LANGUAGE_ERROR_RATE * is_foreign))
        missed = sum(
            min(end, notice.end) - max(start, notice.start)
            for notice in notices
            if notice.kind == NoticeKind.UNTRANSCRIBED_SPEECH or not words
        )
        doubts = zip(pairwise(["", *tokens]), chances, strict=True)
        return cls(utterance, (*doubts, (None, _TOKENS_A_SECOND * missed)), tuple(notices))

    @property
    def seconds(self) -> float:
        return round((self.utterance.end or 0.0) - self.utterance.start, 3)

    @property
    def expected_errors(self) -> float:
        return sum(errors for _, errors in self.doubts)

    @property
    def row(self) -> Utterance:
        """For a manifest to correct. It has no tags, which would not fit a changed text."""
        extra = (*MODEL_LABELLED, ("expected_errors", f"{self.expected_errors:.1f}"))
        return replace(self.utterance, tags=(), pos=(), extra=extra)

    def to_dict(self) -> dict[str, Any]:
        utterance = self.utterance
        return {
            "id": utterance.id,
            "path": str(utterance.path),
            "start": round(utterance.start, 3),
            "end": round(utterance.start + self.seconds, 3),
            "channel": utterance.channel,
            "speaker": utterance.speaker,
            "text": utterance.text,
            "expected_errors": round(self.expected_errors, 2),
            "notices": [notice.to_dict() for notice in self.notices],
        }


@dataclass(frozen=True)
class ReviewResult:
    clips: list[Clip]  # the most worth correcting first
    candidates: list[Clip] = field(repr=False)  # all that nobody has corrected
    path: Path | None  # the manifest, if one was written
    problems: list[str]  # inputs that failed

    def to_dict(self) -> dict[str, Any]:
        return {
            "clips": [clip.to_dict() for clip in self.clips],
            "chosen": _totals(self.clips),
            "candidates": _totals(self.candidates),
            "path": self.path and str(self.path),
            "problems": self.problems,
        }


def choose(candidates: Sequence[Clip], clips: int | None, minutes: float | None) -> list[Clip]:
    """The best that fit both limits."""
    most = clips or (DEFAULT_CLIPS if minutes is None else len(candidates))
    room = float("inf") if minutes is None else 60 * minutes
    chosen: list[Clip] = []
    for clip in _ranked(candidates):
        if len(chosen) == most:
            break
        if clip.seconds <= room:
            chosen.append(clip)
            room -= clip.seconds
    return chosen


def _ranked(clips: Sequence[Clip]) -> Iterator[Clip]:
    """By new errors for each second of effort. Gains only fall, so they are updated lazily."""
    seen: Counter[_Bigram | None] = Counter()
    queue = [(-_gain(clip, seen), index) for index, clip in enumerate(clips)]
    heapq.heapify(queue)
    while queue:
        _, index = heapq.heappop(queue)
        entry = -_gain(clip := clips[index], seen), index
        if queue and queue[0] < entry:
            heapq.heappush(queue, entry)
        elif clip.expected_errors:
            seen.update(bigram for bigram, _ in clip.doubts if bigram)
            yield clip


def _gain(clip: Clip, seen: Counter[_Bigram | None]) -> float:
    """A repeat inside the clip is discounted too, as a model's loop teaches little."""
    within: Counter[_Bigram | None] = Counter()
    gain = 0.0
    for bigram, errors in clip.doubts:
        gain += errors * _REPEAT_DISCOUNT ** (seen[bigram] + within[bigram])
        within[bigram] += 1
    return gain / (clip.seconds + _OVERHEAD)


def is_about_missing_words(notice: Notice) -> bool:
    return notice.kind in (NoticeKind.UNTRANSCRIBED_SPEECH, *_WRONG_LANGUAGE)


def _is_about_words(notice: Notice) -> bool:
    return is_about_missing_words(notice) or notice.kind == NoticeKind.LOW_CONFIDENCE


def _totals(clips: Sequence[Clip]) -> dict[str, float]:
    return {
        "clips": len(clips),
        "seconds": round(sum(clip.seconds for clip in clips), 1),
        "expected_errors": round(sum(clip.expected_errors for clip in clips), 1),
    }
