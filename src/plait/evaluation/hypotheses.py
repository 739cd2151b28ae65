"""The hypotheses of an evaluation, saved as they come so that another run can go on with them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import TypeAdapter

from plait.batch.identity import Identities
from plait.corpus.conversations.recording import Recording, segment_rows
from plait.errors import ModelError
from plait.options import Options
from plait.pipeline.checkpoint import Checkpoint
from plait.pipeline.speakers import is_speaker_failure
from plait.pipeline.utterances import as_hypothesis
from plait.types.transcript import Transcript
from plait.types.turns import speaker_turns
from plait.types.utterance import Utterance

_SHORTEST = 0.001  # seconds that a manifest's row must last

_Entry = TypeVar("_Entry")
_TaggedText = tuple[str, tuple[str, ...]]


class Hypotheses(ABC, Generic[_Entry]):
    """An entry for each of `sources`, by the identity of its audio and the settings."""

    unit: str  # what a source is called
    _schema: TypeAdapter[dict[str, _Entry]]

    def __init__(
        self, manifest: Path, sources: Sequence[Utterance], options: Options, *, resume: bool
    ) -> None:
        identity = Identities(options)
        self.sources = sources
        self._identities = {source.id: identity(source) for source in sources}
        self._checkpoint = Checkpoint(identity(Utterance("", "", manifest)), self._schema)
        self._done = (self._checkpoint.load() if resume else None) or {}

    @abstractmethod
    def rows(self) -> list[Utterance]:
        """What is done, as the rows of a table, in the manifest's order."""

    @abstractmethod
    def _entry(self, source: Utterance, transcript: Transcript) -> _Entry: ...

    def __contains__(self, source: Utterance) -> bool:
        return self._identities[source.id] in self._done

    def add(self, source: Utterance, transcript: Transcript) -> None:
        self._done[self._identities[source.id]] = self._entry(source, transcript)
        if self._checkpoint.is_due:
            self.save()

    def by_id(self) -> dict[str, Utterance]:
        return {row.id: row for row in self.rows()}

    def save(self) -> None:
        """What an earlier run finished is kept too."""
        self._checkpoint.save((self._checkpoint.load() or {}) | self._done)

    def discard(self) -> None:
        self._checkpoint.discard()

    def _entries(self) -> Iterator[tuple[Utterance, _Entry]]:
        return ((s, self._done[self._identities[s.id]]) for s in self.sources if s in self)


class UtteranceHypotheses(Hypotheses[_TaggedText]):
    """A text and its tags for each row of the manifest."""

    unit = "utterances"
    _schema = TypeAdapter(dict[str, _TaggedText])

    def rows(self) -> list[Utterance]:
        return [Utterance(source.id, text, tags=tags) for source, (text, tags) in self._entries()]

    def _entry(self, source: Utterance, transcript: Transcript) -> _TaggedText:
        hypothesis = as_hypothesis(source.id, transcript)
        return hypothesis.text, hypothesis.tags


class RecordingHypotheses(Hypotheses[list[Utterance]]):
    """The segments of each whole recording, with their speakers."""

    unit = "recordings"
    _schema = TypeAdapter(dict[str, list[Utterance]])

    def recordings(self) -> dict[str, Recording]:
        return {source.id: Recording.of(source.id, rows) for source, rows in self._entries()}

    def rows(self) -> list[Utterance]:
        return [
            replace(
                row,
                id=f"{source.id}#{number}",
                path=source.path,
                end=max(row.end or 0, row.start + _SHORTEST),
                source=None,
            )
            for source, rows in self._entries()
            for number, row in enumerate(rows, 1)
        ]

    def _entry(self, source: Utterance, transcript: Transcript) -> list[Utterance]:
        """A transcript can do without its speakers, but their score cannot."""
        for notice in filter(is_speaker_failure, transcript.notices):
            raise ModelError(f"{source.path}: {notice.message}")
        # Each row lasts until the next of its turn starts, so the DER is that of plait's RTTM.
        ends = {
            segment: max(segment.end, following.start)
            for turn in speaker_turns(transcript)
            for segment, following in pairwise(turn)
        }
        pairs = zip(segment_rows(source.id, transcript), transcript.segments, strict=True)
        return [replace(row, end=ends.get(segment, segment.end)) for row, segment in pairs]
