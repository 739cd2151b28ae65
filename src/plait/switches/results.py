"""The results of switch detection and of its evaluation."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from plait.scoring.bootstrap import Difference
from plait.switching.measures import Detection
from plait.types.spans import Span


@dataclass(frozen=True)
class LanguageSpans:
    spans: tuple[Span, ...]  # in order of time, and none overlapping

    def to_dict(self) -> dict[str, Any]:
        """What `plait switches detect --json` prints."""
        return {"spans": list(map(asdict, self.spans))}


@dataclass(frozen=True)
class DetectorScores:
    detectors: Mapping[str, Detection]
    differences: Mapping[str, Difference]  # of each later detector's frame error from the first's

    def to_dict(self) -> dict[str, Any]:
        """What `plait switches evaluate --json` prints."""
        scores = {name: asdict(detection) for name, detection in self.detectors.items()}
        for name, difference in self.differences.items():
            scores[name]["difference"] = difference.to_dict()
        return scores
