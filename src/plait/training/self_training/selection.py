"""Choose the pseudo-labels to train on, by limits that are calibrated on the development set."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz import fuzz, process
from rapidfuzz.distance import Levenshtein

from plait.text.tokens import scoring_tokens
from plait.types.transcript import Notice, NoticeKind, Segment, Transcript

_ERROR_SHARE = 0.8  # of the whole development set's CER, that its confident clips may have
_LEAST_KEPT = 0.75  # of the development clips; confidence tells little but of the worst labels
_CLEAN_CER = 0.02  # labels as good as this need no further selection
_USELESS_CER = 0.5
_PACE_MARGIN = 1.5
_LOOP = re.compile(r"(\D{2,}?)\1{3,}")
_SAME_TEXT, _MIN_BYTES = 85, 20  # per cent alike; shorter texts recur by chance
# The threshold judges confidence, and another track says nothing of this one's words.
_HARMLESS = (NoticeKind.LOW_CONFIDENCE, NoticeKind.OTHER_TRACKS)


class PseudoLabel(NamedTuple):
    """What a model wrote for a stretch of audio."""

    text: str
    start: float  # seconds, within the recording
    end: float
    confidence: float
    has_notice: bool

    @classmethod
    def of(
        cls, part: Segment | Transcript, start: float, end: float, notices: Sequence[Notice]
    ) -> "PseudoLabel":
        """The confidence is the mean over the words' characters."""
        words = part.words
        characters = sum(len(word.text) for word in words)
        confidence = sum(word.confidence * len(word.text) for word in words) / max(1, characters)
        has_notice = any(
            notice.kind not in _HARMLESS and notice.start <= end and start <= notice.end
            for notice in notices
        )
        return cls(part.text, start, end, round(confidence, 3), has_notice)

    @classmethod
    def of_whole(cls, transcript: Transcript, seconds: float) -> "PseudoLabel":
        return cls.of(transcript, 0, seconds, transcript.notices)

    @property
    def seconds(self) -> float:
        return self.end - self.start


@dataclass(frozen=True)
class LabelFilter:
    """Confidence filtering, with guards against the faults that a model is confident of."""

    threshold: float
    slowest: float  # characters a second
    fastest: float
    cer: float  # of the development clips that reach the threshold

    @classmethod
    def calibrated(cls, labels: Sequence[PseudoLabel], references: Sequence[str]) -> "LabelFilter":
        """Take the lowest threshold that clearly lowers the CER, but keep most of the clips."""
        pairs = sorted(
            zip(labels, map(_plain, references), strict=True), key=lambda pair: -pair[0].confidence
        )
        errors = accumulate(Levenshtein.distance(_plain(label.text), text) for label, text in pairs)
        sizes = accumulate(len(text) for _, text in pairs)
        rates = {  # for each threshold, the CER of all the clips that reach it
            label.confidence: count / max(1, size)
            for (label, _), count, size in zip(pairs, errors, sizes, strict=True)
        }
        allowed = max(_ERROR_SHARE * rates[min(rates)], _CLEAN_CER)
        highest = pairs[math.ceil(_LEAST_KEPT * len(pairs)) - 1][0].confidence
        threshold = min([highest, *(least for least, rate in rates.items() if rate <= allowed)])
        paces = [len(text) / label.seconds for label, text in pairs if label.seconds]
        return cls(
            threshold=threshold,
            slowest=min(paces) / _PACE_MARGIN,
            fastest=max(paces) * _PACE_MARGIN,
            cer=rates[threshold],
        )

    @property
    def is_useless(self) -> bool:
        """Whether even the confident labels are mostly wrong."""
        return self.cer > _USELESS_CER

    def accepts(self, label: PseudoLabel) -> bool:
        text = _plain(label.text)
        return (
            bool(text)
            and label.confidence >= self.threshold
            and not label.has_notice
            and self.slowest * label.seconds <= len(text) <= self.fastest * label.seconds
            and not _LOOP.search(f"{text} ")
        )


class HeldOutTexts:
    """Know development speech by its words, where a clip was saved apart from its recording."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = list(filter(_is_telling, map(_plain, texts)))

    def __contains__(self, text: str) -> bool:
        return _is_telling(text := _plain(text)) and bool(
            process.extractOne(
                text, self._texts, scorer=fuzz.partial_ratio, score_cutoff=_SAME_TEXT
            )
        )


def _is_telling(text: str) -> bool:
    return len(text.encode(errors="replace")) >= _MIN_BYTES


def _plain(text: str) -> str:
    return " ".join(scoring_tokens(text))
