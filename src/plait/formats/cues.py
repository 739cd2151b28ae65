"""Lay a transcript out as subtitle cues that are fit to publish."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from plait.formats.cue_breaks import MAX_PAUSE, MIN_SECONDS, CueBreaker, Sentence
from plait.formats.cue_tokens import tokenize
from plait.formats.settings import DEFAULT_LIMITS, SubtitleLimits
from plait.formats.translated import spread
from plait.types.transcript import Segment, Transcript
from plait.types.writing import LRM, RLM, has_right_to_left, is_right_to_left

_MIN_DURATION = round(MIN_SECONDS * 1000)
_LINGER = 300  # a cue stays this many milliseconds after its last word, if there is room
_RLE, _PDF = "\u202b", "\u202c"  # these open and close a right-to-left embedding
# Subtitles have no place for a translation, so these invisible characters start its lines.
TRANSLATION_MARK = "\u200d\u200c"


@dataclass(slots=True)
class Cue:
    start: int  # milliseconds
    end: int
    lines: tuple[str, ...]
    voice: str | None
    speaker: str | None


def cues(
    transcript: Transcript, limits: SubtitleLimits = DEFAULT_LIMITS, *, label_speakers: bool = True
) -> list[Cue]:
    """Cues in order of time. Only those of different voices overlap.

    A label such as `[Ana]` or `[2]` marks each change of voice. A format that has a place of its
    own for speakers can do without their labels.
    """
    laid_out: list[Cue] = []
    for segments, until in _passages(transcript):
        first = segments[0]
        is_new_voice = first.voice != (laid_out[-1].voice if laid_out else None)
        is_labelled = is_new_voice and first.voice and (label_speakers or not first.speaker)
        label = f"[{first.speaker or first.channel}]" if is_labelled else ""
        laid_out += _passage_cues(segments, label, until, transcript.translated_to, limits)
    laid_out.sort(key=lambda cue: cue.start)
    spoken_ends = [cue.end for cue in laid_out]
    _delay_ends(laid_out, _milliseconds(transcript.duration), _milliseconds(limits.max_cue_seconds))
    _advance_starts(laid_out, spoken_ends)
    return laid_out


def timestamp(time: int, decimal_mark: str) -> str:
    whole, milliseconds = divmod(time, 1000)
    return (
        f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{decimal_mark}{milliseconds:03}"
    )


def _passages(transcript: Transcript) -> Iterator[tuple[list[Segment], float]]:
    """Segments that may share cues, with the time at which the next speech starts.

    A segment is alone unless it, or its neighbour, would have too little time on the screen.
    """
    segments = [segment for segment in transcript.segments if segment.text.strip()]
    starts = [*(segment.start for segment in segments), transcript.duration]
    is_cramped = [following - start < MIN_SECONDS for start, following in pairwise(starts)]
    first = 0
    for end in range(1, len(segments) + 1):
        is_needed = end < len(segments) and (is_cramped[end - 1] or is_cramped[end])
        if not (is_needed and _can_share_cue(segments[end - 1], segments[end])):
            yield segments[first:end], max(starts[end], segments[end - 1].end)
            first = end


def _can_share_cue(before: Segment, after: Segment) -> bool:
    return (
        before.voice == after.voice
        and before.words[-1].start <= after.start <= before.end + MAX_PAUSE
        and is_right_to_left(before.text) == is_right_to_left(after.text)
    )


def _passage_cues(
    segments: Sequence[Segment],
    label: str,
    until: float,
    translated_to: str | None,
    limits: SubtitleLimits,
) -> Iterator[Cue]:
    sentences = [
        Sentence(
            tokenize(segment.words, limits.line_length, "" if index else label),
            tokenize(spread(segment, translated_to), limits.line_length) if segment.gloss else [],
        )
        for index, segment in enumerate(segments)
    ]
    first, gloss = segments[0], " ".join(segment.gloss or "" for segment in segments)
    is_speech_rtl, is_gloss_rtl = is_right_to_left(first.text), is_right_to_left(gloss)
    for start, end, speech, translation in CueBreaker(sentences, until, limits).cues():
        lines = (
            *(_directed(line, is_speech_rtl) for line in speech),
            *(TRANSLATION_MARK + _directed(line, is_gloss_rtl) for line in translation),
        )
        yield Cue(_milliseconds(start), _milliseconds(end), lines, first.voice, first.speaker)


def _directed(line: str, is_rtl: bool) -> str:
    """Give a line the direction of its sentence.

    Browsers go by a line's first letter, for which the mark stands in. Players that use libass
    lay every line out from left to right, unless it is an embedding.
    """
    if is_rtl:
        return f"{RLM}{_RLE}{line}{_PDF}"
    return LRM + line if has_right_to_left(line) else line


def _delay_ends(in_order: Sequence[Cue], duration: int, max_duration: int) -> None:
    """Let each cue linger, and last long enough to be read, until the next one starts."""
    next_start = duration
    next_starts: dict[str | None, int] = {}
    for cue in reversed(in_order):
        wanted = min(max(cue.end + _LINGER, cue.start + _MIN_DURATION), next_start)
        latest = cue.start + max_duration
        cue.end = min(max(cue.end, wanted), latest, next_starts.get(cue.voice, latest))
        next_starts[cue.voice], next_start = cue.start, min(cue.start, duration)


def _advance_starts(in_order: Sequence[Cue], spoken_ends: Sequence[int]) -> None:
    """A cue that is still too short starts early, in silence or where the last one only lingers."""
    cleared = 0  # the time by which all the cues before the previous one have ended
    for index, cue in enumerate(in_order):
        previous, earliest = in_order[index - 1] if index else None, cleared
        if previous:
            needed = max(spoken_ends[index - 1], previous.start + _MIN_DURATION)
            earliest = max(cleared, min(previous.end, needed))
        if (start := max(earliest, cue.end - _MIN_DURATION)) < cue.start:
            cue.start = start
            if previous:
                previous.end = min(previous.end, start)
        cleared = max(cleared, previous.end if previous else 0)


def _milliseconds(seconds: float) -> int:
    return round(seconds * 1000)
