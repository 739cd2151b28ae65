"""Frame error of language ID, and the precision, recall and delay of switch detection."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from plait.switching.environment import Labels
from plait.types.spans import Span

UNKNOWN = -1  # the true language of a frame that is not scored
TOLERANCE = 0.2  # seconds


@dataclass(frozen=True)
class Detection:
    frames: int
    frame_error: float  # among the languages and silence
    commonest_error: float  # that of always guessing the commonest language
    speech_error: float  # the same two, over the frames in which someone speaks
    commonest_speech_error: float
    switches: int
    precision: float | None
    recall: float | None
    f1: float | None
    delay: float | None  # seconds from a true switch to its detection: the mean over those found


def measure(
    truths: Sequence[Labels], predictions: Sequence[Labels], silence: int, rate: float
) -> Detection:
    truth, predicted = np.concatenate(truths), np.concatenate(predictions)
    truth, predicted = truth[truth != UNKNOWN], predicted[truth != UNKNOWN]
    is_speech = truth != silence
    commonest = np.bincount(truth[is_speech], minlength=1).argmax()
    delays, real, claimed, reach = [], 0, 0, TOLERANCE * rate
    for reference, hypothesis in zip(truths, predictions, strict=True):
        # Where the truth is unknown, no switch is a false one.
        wanted, detected = (
            _switches(np.where(reference == UNKNOWN, silence, labels), silence)
            for labels in (reference, hypothesis)
        )
        real, claimed = real + len(wanted), claimed + len(detected)
        for frame, language in wanted:
            near = [s for s in detected if s[1] == language and abs(s[0] - frame) <= reach]
            if near:
                detected.remove(nearest := min(near, key=lambda switch: abs(switch[0] - frame)))
                delays.append((nearest[0] - frame) / rate)
    speech = max(1, int(is_speech.sum()))
    return Detection(
        frames=len(truth),
        frame_error=int((truth != predicted).sum()) / max(1, len(truth)),
        commonest_error=int((truth != commonest).sum()) / max(1, len(truth)),
        speech_error=int((truth != predicted)[is_speech].sum()) / speech,
        commonest_speech_error=int((truth[is_speech] != commonest).sum()) / speech,
        switches=real,
        precision=len(delays) / claimed if claimed else None,
        recall=len(delays) / real if real else None,
        f1=2 * len(delays) / (real + claimed) if real + claimed else None,
        delay=float(np.mean(delays)) if delays else None,
    )


def _switches(labels: Labels, silence: int) -> list[tuple[int, int]]:
    """The first frame after each, and its language. A pause is no switch."""
    spoken = np.flatnonzero(labels != silence)
    frames = spoken[1:][np.diff(labels[spoken]) != 0]
    return list(zip(frames.tolist(), labels[frames].tolist(), strict=True))


def span_labels(
    spans: Sequence[Span], languages: tuple[str, ...], frames: int, rate: float
) -> Labels:
    """A span may hold pauses, and what lies between spans is not known to be silent."""
    labels = np.full(frames, UNKNOWN)
    for span in spans:
        if span.language in languages:
            within = slice(round(span.start * rate), round(span.end * rate))
            labels[within] = languages.index(span.language)
    return labels
