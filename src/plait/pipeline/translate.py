"""Add translations to a transcript. Whatever goes wrong, the transcript stays."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from time import monotonic, sleep

from plait.audio import Samples
from plait.audio.decode import Audio
from plait.errors import TranslatorDownError
from plait.formats.translated import without_translation
from plait.pipeline.excerpts import excerpts
from plait.translation import TemporaryError, Translator, source_language
from plait.translation.tags import code_of, in_script
from plait.types.progress import OnProgress, ignore_progress
from plait.types.transcript import Notice, NoticeKind, Segment, Transcript, with_notice

_FIRST_PAUSE = 0.5  # seconds before a retry; each pause is twice the last


@dataclass(frozen=True)
class RetryPolicy:
    seconds: float  # the longest that one segment waits for a retry
    failures: int  # of segments in a row, after which the translator is taken to be down
    rest: float  # the seconds for which it is then left alone


FOR_FILES = RetryPolicy(seconds=130.0, failures=2, rest=60.0)
FOR_LIVE = RetryPolicy(seconds=2.0, failures=1, rest=15.0)  # the captions wait meanwhile


class Translation:
    """A translator with exponential back-off and a circuit breaker. Failures become notices."""

    def __init__(self, translator: Translator, policy: RetryPolicy = FOR_FILES) -> None:
        self.target = code_of(translator.target)
        self._translator = translator
        self._policy = policy
        self._failures = 0
        self._cause = ""
        self._resting_until = -math.inf

    def attempt(self, segment: Segment, samples: Samples) -> Segment | Notice:
        if source_language(segment, self.target) == self.target:
            return replace(segment, translation=in_script(segment.text, self._translator.target))
        if monotonic() >= self._resting_until:
            try:
                text = self._with_retries(segment, samples)
                self._failures = 0
                return replace(segment, translation=" ".join(text.split()))
            except Exception as error:  # even a fault of ours must not cost the transcript
                self._note(error)
        return failure(segment, self._cause)

    def _with_retries(self, segment: Segment, samples: Samples) -> str:
        started, back_off = monotonic(), _FIRST_PAUSE
        while True:
            try:
                return self._translator.translate(segment, samples)
            except TemporaryError as error:
                pause = max(back_off, error.retry_after)
                if monotonic() - started + pause > min(error.duration, self._policy.seconds):
                    raise
            sleep(pause)
            back_off *= 2

    def _note(self, error: Exception) -> None:
        self._cause = " ".join(str(error).split()) or type(error).__name__
        self._failures += isinstance(error, TranslatorDownError)
        rest = self._policy.rest if self._failures >= self._policy.failures else 0.0
        asked = error.retry_after if isinstance(error, TemporaryError) else 0.0
        self._resting_until = monotonic() + max(rest, asked)


class TranslationInterrupted(KeyboardInterrupt):
    """Ctrl-C while translating. It carries the transcript, with the translations made so far."""

    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript


def translated(
    transcript: Transcript,
    audio: Audio | None,
    translator: Translator,
    on_progress: OnProgress = ignore_progress,
) -> Transcript:
    """The stage that translates a whole transcript."""
    results: dict[int, Segment | Notice] = {}
    try:
        for index, result in translations(transcript, audio, translator):
            results[index] = result
            on_progress("Translating", len(results) / len(transcript.segments))
    except KeyboardInterrupt:
        for index, segment in enumerate(transcript.segments):
            results.setdefault(index, failure(segment, "stopped"))
        raise TranslationInterrupted(
            with_translations(transcript, translator.target, results.items())
        ) from None
    return with_translations(transcript, translator.target, results.items())


def translations(
    transcript: Transcript, audio: Audio | None, translator: Translator
) -> Iterator[tuple[int, Segment | Notice]]:
    """For each segment, its index, and it with its translation or the reason for having none."""
    translation = Translation(translator)
    for index, samples in excerpts(transcript.segments, audio):
        yield index, translation.attempt(transcript.segments[index], samples)


def with_translations(
    transcript: Transcript, target: str, results: Iterable[tuple[int, Segment | Notice]]
) -> Transcript:
    """Replace any earlier translation, and its notices."""
    segments = list(without_translation(transcript).segments)
    notices = tuple(notice for notice in transcript.notices if not is_failure(notice))
    for index, result in results:
        if isinstance(result, Notice):
            notices = with_notice(notices, result, gap=math.inf)
        else:
            segments[index] = result
    return replace(
        transcript, segments=tuple(segments), notices=notices, translated_to=code_of(target)
    )


def failure(segment: Segment, cause: str) -> Notice:
    message = f"not translated: {cause}"
    return Notice(segment.start, segment.end, message, NoticeKind.TRANSLATION_FAILED)


def is_failure(notice: Notice) -> bool:
    return notice.kind == NoticeKind.TRANSLATION_FAILED
