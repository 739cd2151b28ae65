"""The interface of every language model. Scores are natural logarithms."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from plait.lm.vocabulary import Ids, LmVocabulary

Scores = NDArray[np.float64]
State = TypeVar("State", bound=Hashable)


class LanguageModel(ABC, Generic[State]):
    """A state stands for the tokens so far. It never changes, so a search can keep many."""

    vocabulary: LmVocabulary

    @abstractmethod
    def start(self) -> State: ...

    def score(self, state: State, word: str) -> tuple[float, State]:
        """The log probability of a token, or of `</s>`, and the state after it."""
        return self.step(state, self.vocabulary.index(word))

    @abstractmethod
    def step(self, state: State, word: int) -> tuple[float, State]:
        """`score`, for an index into the vocabulary."""

    @abstractmethod
    def distribution(self, state: State) -> Scores:
        """The probability of each token of the vocabulary. They add up to one."""

    @abstractmethod
    def score_ids(self, ids: Ids) -> Scores:
        """`step` for whole utterances laid end to end, in far less time. `<s>` scores zero."""
