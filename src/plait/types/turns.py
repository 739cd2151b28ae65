"""Speaker turns, which RTTM holds and the diarization error rate is measured on."""

from plait.types.transcript import Segment, Transcript

_MAX_PAUSE = 1.5  # seconds; those who annotate a conversation let a turn run through its pauses


def speaker_turns(transcript: Transcript) -> list[list[Segment]]:
    """The segments of each turn, in order of time. Those without a speaker are not joined."""
    turns: list[list[Segment]] = []
    for segment in sorted(transcript.segments, key=lambda segment: segment.start):
        if turns and _goes_on(turns[-1][-1], segment):
            turns[-1].append(segment)
        else:
            turns.append([segment])
    return turns


def _goes_on(before: Segment, segment: Segment) -> bool:
    is_same = (before.voice, before.channel) == (segment.voice, segment.channel)
    return bool(segment.voice) and is_same and segment.start - before.end < _MAX_PAUSE
