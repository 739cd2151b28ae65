"""A recording with its utterances and speaker turns, and its making from rows or a transcript."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

from plait.corpus.cells import NEUTRAL
from plait.corpus.utterance import ClipIds
from plait.text.languages import UNDETERMINED
from plait.types.transcript import Transcript
from plait.types.utterance import Utterance

UNNAMED = ""  # the one speaker of everything that has none


class Turn(NamedTuple):
    start: float
    end: float
    speaker: str


@dataclass(frozen=True)
class Recording:
    """RTTM gives no utterances, and rows without times give no turns. Either is then None."""

    name: str
    utterances: tuple[Utterance, ...] | None  # in the order in which they start
    turns: tuple[Turn, ...] | None
    audio: Path | None = None
    aliases: tuple[str, ...] = ()  # what other files may call it

    @classmethod
    def of(cls, name: str, rows: Iterable[Utterance], audio: Path | None = None) -> Self:
        utterances = tuple(sorted(rows, key=lambda row: row.start))
        turns = tuple(
            Turn(row.start, row.end, speaker)
            for speaker, spoken in by_speaker(utterances).items()
            for row in spoken
            if row.end is not None
        )
        is_timed = len(turns) == len(utterances)
        whole = (row.id for row in utterances if len(utterances) == 1)
        aliases = (*whole, *([audio.stem] if audio else []))
        return cls(name, utterances, turns if is_timed else None, audio, aliases)

    @property
    def has_text(self) -> bool:
        return any(utterance.text for utterance in self.utterances or ())

    @property
    def has_turns(self) -> bool:
        """Whether it says who spoke when, which may be nobody."""
        return self.turns == () or any(turn.speaker for turn in self.turns or ())

    @property
    def speakers(self) -> list[str]:
        """Those that have a name."""
        names = (turn.speaker for turn in self.turns) if self.turns else self.by_speaker
        return list(filter(None, dict.fromkeys(names)))

    @property
    def by_speaker(self) -> dict[str, list[Utterance]]:
        return by_speaker(self.utterances or ())


def by_speaker(utterances: Iterable[Utterance]) -> dict[str, list[Utterance]]:
    """A name that is written in several ways goes by the first."""
    spellings: dict[str | None, str] = {}
    groups: dict[str, list[Utterance]] = {}
    for utterance in utterances:
        name = spellings.setdefault(utterance.speaker_key, utterance.speaker or UNNAMED)
        groups.setdefault(name, []).append(utterance)
    return groups


def concatenated(name: str, utterances: Sequence[Utterance]) -> Utterance:
    """One utterance of many. Where only some have tags, the others' words have empty ones."""
    tags = (tag for row in utterances for tag in row.tags or [""] * len(row.text.split()))
    return Utterance(
        name,
        " ".join(row.text for row in utterances),
        languages=tuple(dict.fromkeys(code for row in utterances for code in row.languages)),
        tags=tuple(tags) if any(row.tags for row in utterances) else (),
    )


def recordings_of(rows: Iterable[Utterance], apart: Collection[str] = ()) -> list[Recording]:
    """Group a manifest's rows by their audio. One with none, or whose id is `apart`, is alone."""
    groups: dict[Path | str, list[Utterance]] = {}
    for row in rows:
        is_shared = row.path and (row.id not in apart or row.id == row.path.stem)
        groups.setdefault(row.path if row.path and is_shared else row.id, []).append(row)
    name_for, recordings = ClipIds(), {}
    for key, group in groups.items():
        is_whole = len(group) == 1 and not group[0].is_stretch
        name = group[0].id if isinstance(key, str) or is_whole else name_for(key)
        name = str(key) if name in recordings else name
        recordings[name] = Recording.of(name, group, group[0].path)
    return list(recordings.values())


def as_corpus(recordings: Sequence[Recording]) -> list[Utterance]:
    """Speakers are numbered anew in each recording, so among several they gain its name."""
    return [
        replace(row, speaker=f"{recording.name}/{row.speaker}")
        if row.speaker and len(recordings) > 1
        else row
        for recording in recordings
        for row in recording.utterances or ()
    ]


def segment_rows(name: str, transcript: Transcript) -> list[Utterance]:
    """A row for each segment, with its very times, its speaker and its words' languages."""
    return [
        Utterance(
            id=f"{name}#{number}",
            text=" ".join(word.text for word in segment.words),
            speaker=segment.voice,
            start=segment.start,
            end=segment.end,
            tags=tuple(
                NEUTRAL if word.language == UNDETERMINED else word.language
                for word in segment.words
                for _ in word.text.split()
            ),
            source=name,
        )
        for number, segment in enumerate(transcript.segments, 1)
    ]
