"""Switch detectors: from the language scores of frames to a language for each."""

from abc import abstractmethod
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter, model_validator

from plait.files import write_text
from plait.files.versioned import read_versioned
from plait.switching import best_path
from plait.switching.environment import FEATURES, STATES, Environment, Floats, Labels, table_states

VERSION = 1


class Detector(BaseModel):
    version: int = VERSION
    kind: str

    @abstractmethod
    def detect(self, scores: Floats) -> Labels:
        """`scores` holds log probabilities as [frames, languages], of speech alone."""

    def to_dict(self) -> dict[str, Any]:
        """What its file holds."""
        return self.model_dump()

    def save(self, path: Path) -> None:
        write_text(path, self.model_dump_json() + "\n")


class Viterbi(Detector):
    """Viterbi smoothing over the whole stretch. Unlike the others, it looks ahead."""

    kind: Literal["viterbi"] = "viterbi"
    cost: FiniteFloat = 4.0  # nats, for a switch

    def detect(self, scores: Floats) -> Labels:
        return np.array(best_path(scores, self.cost), np.intp)


class Policy(Detector):
    """A causal policy, which decides at each frame whether to switch to the strongest rival."""

    @abstractmethod
    def switches(self, features: Floats) -> NDArray[np.bool_]:
        """The action in each of many episodes, given the environment's features."""

    def detect(self, scores: Floats) -> Labels:
        return self.detect_all([scores])[0]

    def detect_all(self, episodes: list[Floats]) -> list[Labels]:
        environment = Environment(episodes)
        while environment.active:
            environment.step(self.switches(environment.features()))
        return environment.paths()


class Fixed(Policy):
    kind: Literal["fixed"] = "fixed"
    threshold: FiniteFloat = 0.4  # the rival's lead in probability

    def switches(self, features: Floats) -> NDArray[np.bool_]:
        return features[:, 0] > self.threshold


class Adaptive(Policy):
    """An adaptive threshold, which falls while the rival does well and rises after a switch."""

    kind: Literal["adaptive"] = "adaptive"
    threshold: FiniteFloat = 0.2
    memory: FiniteFloat = 0.3
    settling: FiniteFloat = 0.3

    def switches(self, features: Floats) -> NDArray[np.bool_]:
        lead, _, slow, held = features.T
        return np.asarray(lead > self.threshold - self.memory * slow + self.settling * (1 - held))


class Tabular(Policy):
    kind: Literal["q-learning", "sarsa"]
    advantages: list[FiniteFloat] = Field(min_length=STATES, max_length=STATES)  # of switching

    def switches(self, features: Floats) -> NDArray[np.bool_]:
        return np.array(
            [self.advantages[state] > 0 for state in table_states(features).tolist()], bool
        )


class Deep(Policy):
    """A deep Q-network of one hidden layer, which gives the advantage of switching."""

    kind: Literal["dqn"] = "dqn"
    hidden: list[list[FiniteFloat]]  # [features + 1, width]: the last row holds the biases
    output: list[FiniteFloat]  # [width + 1]

    @model_validator(mode="after")
    def _fits(self) -> "Deep":
        if [len(row) + 1 for row in self.hidden] != [len(self.output)] * (FEATURES + 1):
            raise ValueError("its layers do not fit")
        return self

    def switches(self, features: Floats) -> NDArray[np.bool_]:
        hidden, output = np.array(self.hidden), np.array(self.output)
        return np.asarray((features @ hidden[:-1] + hidden[-1]).clip(0) @ output[:-1] > -output[-1])


_ANY: TypeAdapter[Detector] = TypeAdapter(
    Annotated[Viterbi | Fixed | Adaptive | Tabular | Deep, Field(discriminator="kind")]
)


def load_detector(path: Path) -> Detector:
    return read_versioned(path, _ANY, VERSION, "a detector from `plait switches train`")


def speech_of(scores: NDArray[np.floating]) -> tuple[Floats, NDArray[np.bool_]]:
    """What a detector is given, and which frames those are. The last column is for silence."""
    is_speech = scores[:, -1] < np.log(0.5)
    languages = scores[is_speech, :-1].astype(np.float64)
    return languages - np.logaddexp.reduce(languages, axis=1, keepdims=True), is_speech


def frame_labels(detector: Detector, scores: NDArray[np.floating]) -> Labels:
    """Indices into the columns of `scores`."""
    speech, is_speech = speech_of(scores)
    labels = np.full(len(scores), scores.shape[1] - 1)
    labels[is_speech] = detector.detect(speech)
    return labels
