"""The settings for training a language model, and for generating text."""

from collections.abc import Set
from dataclasses import dataclass
from enum import StrEnum

from plait.errors import UsageError
from plait.lm.clustering import Clustering
from plait.lm.neural import RnnSettings
from plait.lm.reading import DEFAULT_PIECES
from plait.lm.smoothing import MAX_ORDER, NgramSettings, Smoothing
from plait.lm.translating import ReplacementStrategy
from plait.lm.vocabulary import Units
from plait.settings import setting

_SEED_HELP = "The same seed gives the same result."


class LmKind(StrEnum):
    NGRAM = "ngram"
    DUAL = "dual"
    CLASS = "class"
    NEURAL = "neural"
    DUAL_RNN = "dual-rnn"


COUNT_BASED_KINDS = {LmKind.NGRAM, LmKind.DUAL, LmKind.CLASS}
NEURAL_KINDS = {LmKind.NEURAL, LmKind.DUAL_RNN}
DUAL_KINDS = {LmKind.DUAL, LmKind.DUAL_RNN}
_KINDS_BY_OPTION = (
    dict.fromkeys(["order", "smoothing", "prune"], COUNT_BASED_KINDS)
    | dict.fromkeys(["width", "epochs", "pretrain"], NEURAL_KINDS)
    | dict.fromkeys(["rare", "classes"], frozenset([LmKind.CLASS]))
    | {"monolingual": {LmKind.DUAL}, "dev": {LmKind.DUAL, *NEURAL_KINDS}}
)


@dataclass(frozen=True)
class LmTrainingSettings:
    kind: LmKind = setting(LmKind.NGRAM, help="The kind of language model to train.")
    order: int = setting(
        NgramSettings.order,
        min=1,
        max=MAX_ORDER,
        help="The number of tokens in the longest n-gram.",
    )
    smoothing: Smoothing = setting(NgramSettings.smoothing, help="How n-gram counts are smoothed.")
    prune: float = setting(
        0.0, min=0, max=1, help="Drop n-grams that lower perplexity by less than this, as in 1e-7."
    )
    units: Units = setting(
        Units.HAN, help="What a token is. With han, it is a Han character or any other word."
    )
    pieces: int = setting(DEFAULT_PIECES, min=1, help="The number of subwords to learn.")
    letters: str = setting(
        "", metavar='"\':"', help="Keep these marks as letters, as for a glottal stop or length."
    )
    min_count: int = setting(1, min=1, help="Tokens seen fewer times than this count as unknown.")
    rare: int = setting(
        Clustering.rare, min=1, help="A class model clusters the words seen at most this often."
    )
    classes: int = setting(
        Clustering.classes, min=1, max=500, help="A class model has this many for each language."
    )
    width: int = setting(
        RnnSettings.width, min=4, max=2048, help="The size of a neural model's hidden state."
    )
    epochs: int = setting(
        RnnSettings.epochs, min=1, help="The number of passes that a neural model makes."
    )
    seed: int = setting(0, min=0, help=_SEED_HELP)

    def refuse_unused(self, given: Set[str]) -> None:
        """Refuse any of the options that the caller set which would have no effect."""
        for name, kinds in _KINDS_BY_OPTION.items():
            if name in given and self.kind not in kinds:
                raise UsageError(f"--{name} has no effect with --kind {self.kind}")
        if "vocabulary" in given and given & {"units", "pieces", "letters", "min_count"}:
            raise UsageError(
                "--vocabulary settles the tokens; drop --units, --pieces, --letters and --min-count"
            )
        if ("min_count" if self.units == Units.SUBWORDS else "pieces") in given:
            raise UsageError(
                "--pieces is for --units subwords, and --min-count for the other units"
            )
        if self.kind == LmKind.DUAL and "dev" in given and "monolingual" not in given:
            raise UsageError("a dual model needs --dev only to weigh --monolingual text")


@dataclass(frozen=True)
class GenerationSettings:
    count: int = setting(1000, min=1, help="The number of utterances to sample.")
    mixed: bool = setting(False, help="Keep only the samples that switch language.")
    strategy: str = setting(
        ReplacementStrategy.CAPPED.value,
        help=f"Choose what to translate by any of {', '.join(ReplacementStrategy)}, with commas.",
    )
    seed: int = setting(0, min=0, help=_SEED_HELP)

    def strategies(self) -> set[ReplacementStrategy]:
        try:
            return {ReplacementStrategy(name.strip().lower()) for name in self.strategy.split(",")}
        except ValueError:
            raise UsageError(f"--strategy takes any of {', '.join(ReplacementStrategy)}") from None
