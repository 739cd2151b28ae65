"""Read the texts of a training run, and give them one closed vocabulary."""

from collections.abc import Sequence
from dataclasses import dataclass

from plait.corpus.text_sources import TextSource
from plait.errors import FileError, UsageError
from plait.lm.dual import check_both_languages
from plait.lm.reading import likely_languages, read_text
from plait.lm.settings import DUAL_KINDS, LmTrainingSettings
from plait.lm.text import Text
from plait.lm.units import usable_words
from plait.lm.vocabulary import LmVocabulary, Scheme
from plait.text.tagger import Tagger
from plait.text.tokens import Tokenizer


@dataclass(frozen=True)
class LmTrainingData:
    train: Text
    monolingual: Text | None
    dev: Text | None
    pretrain: Text | None
    vocabulary_size: int


def read_training_data(
    sources: Sequence[TextSource],
    settings: LmTrainingSettings,
    languages: tuple[str, ...],
    vocabulary: LmVocabulary | None,
    tagger: Tagger | None,
    *,
    monolingual: Sequence[TextSource],
    dev: Sequence[TextSource],
    pretrain: Sequence[TextSource],
) -> LmTrainingData:
    """Unless a `vocabulary` is given, it is that of the training and monolingual texts."""
    if vocabulary and not set(languages) <= set(known := vocabulary.scheme.languages):
        raise UsageError(f"the --vocabulary model is for {', '.join(known) or 'no named language'}")
    like = vocabulary or Scheme(
        languages or likely_languages([*sources, *monolingual]),
        settings.units,
        tokenizer=Tokenizer(settings.letters),
    )
    text = read_text(sources, like, tagger, settings.pieces, report_dropped=True)
    extra = read_text(monolingual, text.vocabulary.scheme, tagger) if monolingual else None
    texts = [text, extra] if extra else [text]
    if not (words := vocabulary.words if vocabulary else usable_words(texts, settings.min_count)):
        raise FileError(f"{sources[0]}: no token occurs {settings.min_count} times")
    text = text.closed(words, split_unknown=settings.kind in DUAL_KINDS)
    closed = text.vocabulary
    held_out = read_text(dev, closed, tagger).over(closed) if dev else None
    if settings.kind in DUAL_KINDS:
        check_both_languages(text, sources[0])
    pretraining = read_text(pretrain, closed, tagger) if pretrain else None
    return LmTrainingData(text, extra and extra.over(closed), held_out, pretraining, len(words))
