"""What became of one recording of a batch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from plait.errors import AudioError
from plait.types.transcript import Segment, Transcript, Word


@dataclass(frozen=True)
class Result:
    """A transcript, an error, or both if the audio is damaged or a translation failed.

    It has neither if the recording was skipped, because its outputs were there already.
    """

    name: str
    transcript: Transcript | None = None
    error: str | None = None
    written: tuple[Path, ...] = ()

    @property
    def text(self) -> str:
        return self._transcript.text

    @property
    def words(self) -> tuple[Word, ...]:
        return self._transcript.words

    @property
    def segments(self) -> tuple[Segment, ...]:
        return self._transcript.segments

    @property
    def languages(self) -> tuple[str, ...]:
        return self._transcript.languages

    def to_dict(self) -> dict[str, Any]:
        """The transcript's JSON, with `error` if there is one."""
        error = {"error": self.error} if self.error else {}
        return (self.transcript.to_dict() if self.transcript else {}) | error

    @property
    def _transcript(self) -> Transcript:
        """A recording that failed must not pass for a silent one."""
        if not self.transcript:
            raise AudioError(self.error or f"{self.name}: was skipped, as it is finished")
        return self.transcript
