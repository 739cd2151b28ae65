"""Encode text as a model's token ids, a batch at a time."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import numpy as np

from plait.corpus.text_sources import TextSource, utterances_of
from plait.corpus.tokens import tokenise, usual_languages
from plait.errors import FileError
from plait.lm.labelling import SchemeTagger, languages_of
from plait.lm.text import Text, with_markers
from plait.lm.units import in_subwords, in_words, learn_pieces
from plait.lm.vocabulary import END, START, UNKNOWN, Ids, LmVocabulary, Scheme, Units
from plait.text.tagger import Tagger
from plait.text.tokens import dropped_marks_notice
from plait.types.utterance import Utterance

logger = logging.getLogger(__name__)

MAX_LINE = 200_000  # characters
DEFAULT_PIECES = 1000
_BATCH = 3_000_000  # characters


class _TextEncoder:
    def __init__(self, scheme: Scheme, known: LmVocabulary | None, tagger: Tagger | None) -> None:
        self._scheme = scheme
        self._known = known if scheme.units != Units.SUBWORDS else None
        self._tagger = tagger or SchemeTagger(scheme)
        self._numbers = {token: n for n, token in enumerate([START, END, *scheme.unknowns])}
        self._batches: list[Ids] = []
        self.words = 0  # in one of the languages
        self.last_words: list[str] = []  # of the last batch, as they are written

    def add(self, utterances: Sequence[Utterance]) -> list[str]:
        """Returns the tokens that are in none of the languages, and so count as unknown."""
        tokens = tokenise(utterances, [self._tagger] * len(utterances), self._scheme.tokenizer)
        self.last_words = tokens.words
        labels, is_foreign = languages_of(tokens, self._scheme, self._known)
        words, codes = [*tokens.vocabulary, UNKNOWN], self._scheme.languages or (None,)
        pairs = np.where(is_foreign, len(words) - 1, tokens.ids) * len(codes) + labels
        numbers = np.zeros(len(words) * len(codes), np.int32)
        for pair in np.flatnonzero(np.bincount(pairs)).tolist():
            token = self._scheme.spell(words[pair // len(codes)], codes[pair % len(codes)])
            numbers[pair] = self._numbers.setdefault(token, len(self._numbers))
        self._batches.append(with_markers(numbers[pairs], tokens.offsets))
        self.words += int((~is_foreign & ~tokens.is_neutral).sum())
        return [words[word] for word in tokens.ids[is_foreign].tolist()]

    def finish(self, pieces: int) -> Text:
        text = Text(LmVocabulary(self._scheme, self._numbers), np.concatenate(self._batches))
        if self._scheme.units != Units.HAN:
            text = in_words(text)
        if self._scheme.units == Units.SUBWORDS:
            text = in_subwords(text, self._scheme.pieces or learn_pieces(text, pieces))
        return text


def as_text(
    utterances: Sequence[Utterance],
    like: LmVocabulary | Scheme,
    tagger: Tagger | None = None,
    pieces: int = DEFAULT_PIECES,
) -> Text:
    """Tokens as a model has them. Unknown ones keep their spelling, and empty utterances stay."""
    encoder = _TextEncoder(*_parts(like), tagger)
    encoder.add(utterances)
    return encoder.finish(pieces)


def read_text(
    sources: Sequence[TextSource],
    like: LmVocabulary | Scheme,
    tagger: Tagger | None = None,
    pieces: int = DEFAULT_PIECES,
    *,
    report_dropped: bool = False,
) -> Text:
    """Encode texts or manifests. A scheme without subwords learns `pieces`."""
    scheme, known = _parts(like)
    encoder, names = _TextEncoder(scheme, known, tagger), ", ".join(scheme.languages)
    for source in sources:
        foreign, example, before = 0, "", encoder.words
        dropped: dict[str, str] = {}
        for batch in _batches(checked(utterances_of(source), source)):
            tokens = encoder.add(batch)
            foreign, example = foreign + len(tokens), example or next(iter(tokens), "")
            if report_dropped:
                dropped = scheme.tokenizer.dropped_marks(encoder.last_words) | dropped
        if encoder.words == before:
            raise FileError(f"{source}: has no words" + (f" in {names}" if foreign else ""))
        if foreign:
            message = "%s: %d tokens, such as %r, are not in %s, and count as unknown"
            logger.warning(message, source, foreign, example, names)
        if dropped:
            logger.warning("%s: %s", source, dropped_marks_notice(dropped))
    text = encoder.finish(pieces)
    return text if text.lengths.all() else text.select(text.lengths > 0)


def likely_languages(sources: Sequence[TextSource]) -> tuple[str, ...]:
    """Guess the languages from the tags or the scripts at the start of each text."""
    heads = (islice(utterances_of(source), 10_000) for source in sources)
    return usual_languages(list(chain.from_iterable(heads)))


def _parts(like: LmVocabulary | Scheme) -> tuple[Scheme, LmVocabulary | None]:
    return (like.scheme, like) if isinstance(like, LmVocabulary) else (like, None)


def checked(utterances: Iterable[Utterance], source: TextSource) -> Iterator[Utterance]:
    for utterance in utterances:
        if len(utterance.text) > MAX_LINE:
            raise FileError(
                f"{source}: utterance {utterance.id} has over {MAX_LINE:,} characters; "
                "put one utterance on each line"
            )
        yield utterance


def _batches(utterances: Iterable[Utterance]) -> Iterator[list[Utterance]]:
    batch, size = [], 0
    for utterance in utterances:
        batch.append(utterance)
        if (size := size + len(utterance.text)) > _BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
