"""Score who spoke in a set of recordings: DER from their turns, and cpMER from their words."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

from plait.corpus.conversations.recording import Recording, concatenated
from plait.errors import PlaitError
from plait.scoring import bootstrap
from plait.scoring.counts import Counts
from plait.scoring.cpmer import concatenated_errors
from plait.scoring.der import DiarizationErrors, diarization_errors
from plait.scoring.speaker_counts import RecordingErrors, SpeakerScore
from plait.settings import setting, validated
from plait.types.utterance import Utterance

MAX_SPEAKERS = 200  # in one recording


@dataclass(frozen=True)
class SpeakerSettings:
    collar: float = setting(
        0.25,
        min=0,
        max=10,
        help="DER ignores this many seconds on each side of a reference turn's start and end, as "
        "NIST's does. pyannote's collar is twice this.",
    )
    rttm: Path | None = setting(
        None, help="The reference's turns, as RTTM or a folder; else any beside the manifest."
    )

    @classmethod
    def taken_from(cls, keywords: dict[str, Any]) -> Self:
        """Remove these settings from a caller's keyword arguments, and check them."""
        given = {f.name: keywords.pop(f.name) for f in fields(cls) if f.name in keywords}
        return validated(cls, given) if given else cls()


def score_speakers(
    references: Sequence[Recording],
    hypotheses: Mapping[str, Recording],
    collar: float,
    tokenise: Callable[[list[Utterance]], list[list[str]]],
) -> SpeakerScore | None:
    """Take the measures that both sides allow, if any. A missing hypothesis is an empty one."""
    system = hypotheses.values()
    is_silent = not any(r.turns or r.utterances for r in system)
    is_attributed = is_silent or any(r.speakers for r in system)
    if not (is_attributed and any(r.speakers for r in references)):
        return None

    def sides(reference: Recording) -> Iterator[Recording]:
        for side in (reference, hypotheses.get(reference.name, Recording("", (), ()))):
            _check_speakers(side)
            yield side

    def of_turns(reference: Recording) -> RecordingErrors[DiarizationErrors]:
        true, given = (side.turns or () for side in sides(reference))
        counts = (len({turn.speaker for turn in side}) for side in (true, given))
        return RecordingErrors(*diarization_errors(true, given, collar), *counts)

    def of_words(reference: Recording) -> RecordingErrors[Counts]:
        true, given = (side.by_speaker for side in sides(reference))
        streams = tokenise([concatenated("", rows) for rows in (*true.values(), *given.values())])
        errors = concatenated_errors(
            dict(zip(true, streams[: len(true)], strict=True)),
            dict(zip(given, streams[len(true) :], strict=True)),
        )
        return RecordingErrors(*errors, len(true), len(given))

    has_times = all(r.turns is not None for r in system)
    turns = {r.name: of_turns(r) for r in references if has_times and r.has_turns}
    attributed = (r for r in references if r.has_text and any(r.by_speaker))
    words = {r.name: of_words(r) for r in attributed} if has_words(system) else {}
    return SpeakerScore(collar, turns, words) if turns or words else None


def has_words(recordings: Collection[Recording]) -> bool:
    """Whether they are from anything but RTTM."""
    return not recordings or any(recording.utterances is not None for recording in recordings)


def compare_speakers(
    first: SpeakerScore | None, second: SpeakerScore | None
) -> dict[str, bootstrap.Difference]:
    """Two systems on the same references, by the measures that both have."""
    if not (first and second):
        return {}
    others = second.samples
    return {
        name: bootstrap.difference(errors, others[name][0], totals)
        for name, (errors, totals) in first.samples.items()
        if name in others
    }


def _check_speakers(recording: Recording) -> None:
    if (count := max(len(recording.speakers), len(recording.by_speaker))) > MAX_SPEAKERS:
        raise PlaitError(
            f"{recording.name}: has {count} speakers, and one recording may have {MAX_SPEAKERS}"
        )
