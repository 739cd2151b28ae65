"""The class model of Xu et al.: frequent words stand for themselves, and rare ones for a class."""

import numpy as np

from plait.lm.clustering import Clustering, cluster
from plait.lm.model import LanguageModel, Scores
from plait.lm.ngram import History, Logs, NgramModel
from plait.lm.smoothing import NgramSettings, estimate
from plait.lm.text import Text
from plait.lm.vocabulary import Ids, LmVocabulary, Scheme


class ClassModel(LanguageModel[History]):
    def __init__(
        self, vocabulary: LmVocabulary, ngram: NgramModel, classes: Ids, memberships: Logs
    ) -> None:
        self.vocabulary = vocabulary
        self.ngram = ngram  # over the classes
        self.classes = classes  # [tokens]
        self.memberships = memberships  # [tokens]: log P(word | class)

    def start(self) -> History:
        return self.ngram.start()

    def step(self, state: History, word: int) -> tuple[float, History]:
        score, state = self.ngram.step(state, self.classes.item(word))
        return score + self.memberships.item(word), state

    def distribution(self, state: History) -> Scores:
        return np.asarray(self.ngram.distribution(state)[self.classes] * np.exp(self.memberships))

    def score_ids(self, ids: Ids) -> Scores:
        return self.ngram.score_ids(self.classes[ids]) + self.memberships[ids]


def train_classes(text: Text, settings: NgramSettings, clustering: Clustering) -> ClassModel:
    classes = cluster(text, clustering)
    counts = text.counts.clip(min=1)
    memberships = np.log(counts / np.bincount(classes, counts)[classes]).astype(np.float32)
    names = LmVocabulary(Scheme(), map(str, range(2, classes.max() + 1)))
    ngram = estimate(Text(names, classes[text.ids]), settings)
    return ClassModel(text.vocabulary, ngram, classes, memberships)
