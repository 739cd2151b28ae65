"""The files that a user names for a lexicon."""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from plait.corpus.tagged import tagger_from
from plait.corpus.text_sources import TextSource, utterances_of
from plait.errors import FileError, UsageError
from plait.lexicon.building import Builder
from plait.lexicon.dictionaries import read_listed
from plait.lexicon.entries import MAX_WORD_LENGTH, EntrySource, Lexicon
from plait.lexicon.g2p import cmudict
from plait.lexicon.rewrite_rules import find_accent
from plait.lexicon.words import Spelling, words_of
from plait.text.languages import CMUDICT, find_language
from plait.text.tagger import SpellingTagger, Tagger
from plait.text.tokens import MODEL_TOKENIZER, Tokenizer, dropped_marks_notice
from plait.types.spans import Part

logger = logging.getLogger(__name__)

_BATCH = 50_000  # utterances


@dataclass(frozen=True)
class Sources:
    """Each file may end in `:LANGUAGE`."""

    dictionaries: tuple[str, ...] = ()
    entries: tuple[str, ...] = ()
    accents: tuple[str, ...] = ()

    @property
    def paths(self) -> list[Path]:
        return [_located(name)[0] for name in (*self.dictionaries, *self.entries, *self.accents)]

    def complete(self, builder: Builder) -> tuple[Lexicon, list[str]]:
        """Return the lexicon, and the words that got no pronunciation."""
        accents = [find_accent(name) for name in self.accents]
        for names, source in (
            (self.dictionaries, EntrySource.DICTIONARY),
            (self.entries, EntrySource.USER),
        ):
            for name in names:
                if name.lower() == CMUDICT and not Path(name).exists():
                    builder.add_words(_cmudict_words(builder.languages))
                    continue
                path, language = _located(name)
                is_strict = source == EntrySource.USER
                listed, faults = read_listed(
                    path,
                    builder.languages,
                    language,
                    is_strict=is_strict,
                    tokenizer=builder.tokenizer,
                )
                if faults:
                    logger.warning("passed over %d entries, such as %s", len(faults), faults[0])
                builder.add_listed(listed, source)
        return builder.finish(accents)


def count_words(
    texts: Iterable[TextSource],
    languages: tuple[str, ...],
    tagger: Tagger | None,
    tokenizer: Tokenizer = MODEL_TOKENIZER,
) -> Counter[Spelling]:
    """Mixed words are parted by a tagger that is trained on the tags, or on guesses at them."""
    counts: Counter[Spelling] = Counter()
    for text in texts:
        utterances, text_tagger, before = utterances_of(text), tagger, counts.total()
        dropped: dict[str, str] = {}
        while batch := list(islice(utterances, _BATCH)):
            written = list(dict.fromkeys(w for u in batch for w in tokenizer.spaced_words(u.text)))
            _check_lengths(written, tokenizer, text)
            dropped = tokenizer.dropped_marks(written) | dropped
            text_tagger = text_tagger or tagger_from(batch, languages) or SpellingTagger(languages)
            counts.update(chain.from_iterable(words_of(batch, languages, text_tagger, tokenizer)))
        if counts.total() == before:
            raise FileError(f"{text}: has no words")
        if dropped:
            logger.warning("%s: %s", text, dropped_marks_notice(dropped))
    return counts


def _check_lengths(words: list[str], tokenizer: Tokenizer, text: TextSource) -> None:
    tokens = tokenizer.tokens_by_word([word for word in words if len(word) > MAX_WORD_LENGTH])
    if len(longest := max(chain.from_iterable(tokens), key=len, default="")) > MAX_WORD_LENGTH:
        raise FileError(
            f"{text}: the word {longest[:20]}... has {len(longest):,} letters, "
            f"and a lexicon takes up to {MAX_WORD_LENGTH:,}"
        )


def _located(name: str) -> tuple[Path, str | None]:
    path, _, ending = name.rpartition(":")
    if Path(name).exists() or not (path and Path(path).is_file()):
        return Path(name), None
    return Path(path), find_language(ending).code


def _cmudict_words(languages: tuple[str, ...]) -> list[Spelling]:
    codes = [code for code in languages if find_language(code).pronunciation == CMUDICT]
    if not codes:
        raise UsageError("CMUdict is for English, which is not among the languages")
    pairs = zip(cmudict(), MODEL_TOKENIZER.tokens_by_word(list(cmudict())), strict=True)
    return [(Part(word, codes[0]),) for word, tokens in pairs if tokens == [word]]
