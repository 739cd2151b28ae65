"""The errors in who spoke, for each recording and pooled."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from plait.corpus.tokens import Indices
from plait.scoring.counts import Counts
from plait.scoring.der import DiarizationErrors

_Errors = TypeVar("_Errors", DiarizationErrors, Counts)


@dataclass(frozen=True)
class RecordingErrors(Generic[_Errors]):
    errors: _Errors
    mapping: Mapping[str, str]  # from the reference's speakers to the hypothesis's
    reference_speakers: int
    hypothesis_speakers: int

    def to_dict(self, errors: dict[str, Any]) -> dict[str, Any]:
        return errors | {
            "reference_speakers": self.reference_speakers,
            "hypothesis_speakers": self.hypothesis_speakers,
            "mapping": dict(self.mapping),
        }


@dataclass(frozen=True)
class SpeakerScore:
    """Each measure is pooled over the recordings whose reference allows it."""

    collar: float
    turns: Mapping[str, RecordingErrors[DiarizationErrors]]  # by recording
    words: Mapping[str, RecordingErrors[Counts]]

    @property
    def diarization(self) -> DiarizationErrors:
        return sum((recording.errors for recording in self.turns.values()), DiarizationErrors())

    @property
    def concatenated(self) -> Counts:
        return sum((recording.errors for recording in self.words.values()), Counts())

    @property
    def samples(self) -> dict[str, Indices]:
        """Errors and totals as [2, recordings], to be resampled. DER's are in milliseconds."""
        seconds = [(r.errors.errors, r.errors.speech) for r in self.turns.values()]
        tokens = [(r.errors.errors, r.errors.tokens) for r in self.words.values()]
        rows = {"der": np.multiply(seconds, 1000).round(), "cpmer": np.array(tokens)}
        return {name: pairs.astype(np.intp).T for name, pairs in rows.items() if len(pairs)}

    def to_dict(self) -> dict[str, Any]:
        turns = {name: r.to_dict(r.errors.to_dict()) for name, r in self.turns.items()}
        words = {name: r.to_dict(_as_cpmer(r.errors)) for name, r in self.words.items()}
        diarization = self.diarization.to_dict() | {"collar": self.collar, "recordings": turns}
        return {
            "der": self.diarization.der,
            "cpmer": self.concatenated.mer,
            "diarization": diarization if turns else None,
            "concatenated": _as_cpmer(self.concatenated) | {"recordings": words} if words else None,
        }


def _as_cpmer(counts: Counts) -> dict[str, Any]:
    return {"cpmer" if key == "mer" else key: value for key, value in counts.to_dict().items()}
