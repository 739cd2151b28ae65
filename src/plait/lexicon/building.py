"""Build a lexicon from dictionaries, the user's own entries, and the words of a text."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from plait.lexicon.dictionaries import DictionaryEntry
from plait.lexicon.entries import (
    Entry,
    EntrySource,
    Lexicon,
    Phones,
    language_of,
    symbol_of,
    tagged,
)
from plait.lexicon.g2p import MAX_VARIANTS, joined, pronounce
from plait.lexicon.rewrite_rules import Rules
from plait.lexicon.words import Spelling, label_of, text_of


class Builder:
    """The user's pronunciations of a word displace a dictionary's, and those displace plait's."""

    def __init__(self, start: Lexicon) -> None:
        self._start, self.languages, self.tokenizer = start, start.languages, start.tokenizer
        self._words: dict[tuple[str, str], list[Entry]] = defaultdict(list)
        self._wanted: dict[Spelling, None] = {}
        for entry in start.entries:
            self._words[entry.word, entry.language].append(entry)

    def add_listed(self, listed: Iterable[DictionaryEntry], source: EntrySource) -> None:
        for row in listed:
            if not row.phones:
                self._wanted[row.spelling] = None
                continue
            key = text_of(row.spelling), label_of(row.spelling)
            kept = [entry for entry in self._words[key] if entry.source == source]
            if source == EntrySource.USER or len(kept) == len(self._words[key]):
                is_new = all(entry.phones != row.phones for entry in kept)
                self._words[key] = kept + [Entry(*key, row.phones, source)] * is_new

    def add_words(self, words: Iterable[Spelling]) -> None:
        self._wanted |= dict.fromkeys(words)

    def finish(self, accents: Sequence[Rules] = ()) -> tuple[Lexicon, list[str]]:
        """Return the lexicon, and the words that got no pronunciation."""
        missing = []
        for spelling in self._wanted:
            if entries := self.entries(spelling):
                self._words[text_of(spelling), label_of(spelling)] = entries
            else:
                missing.append(text_of(spelling))
        everything = (_accented(variants, accents) for _, variants in sorted(self._words.items()))
        return replace(
            self._start, entries=tuple(e for variants in everything for e in variants)
        ), missing

    def entries(self, spelling: Spelling) -> list[Entry]:
        if known := self._words.get((text_of(spelling), label_of(spelling))):
            return known
        if len(spelling) > 1:
            return joined(spelling, [self.entries((part,)) for part in spelling])
        [part] = spelling
        if part.language not in self.languages:
            return []
        return pronounce(part.text, part.language, self.tokenizer.letters)


def _accented(entries: list[Entry], accents: Sequence[Rules]) -> list[Entry]:
    variants: dict[Phones, Entry] = {entry.phones: entry for entry in entries}
    for accent in accents:
        for entry in entries:
            codes = set(map(language_of, entry.phones))
            if entry.source == EntrySource.USER or codes != {accent.language or entry.language}:
                continue
            for sounds in accent.variants(tuple(map(symbol_of, entry.phones))):
                if sounds and len(variants) < len(entries) + MAX_VARIANTS:
                    phones = tagged(sounds, min(codes))
                    variants.setdefault(
                        phones, replace(entry, phones=phones, source=EntrySource.ACCENT)
                    )
    return list(variants.values())


@dataclass(frozen=True)
class LexiconCoverage:
    """How many of a text's words in one language the lexicon has."""

    tokens: int
    covered: int
    listed: int  # by a dictionary or the user, and not only by rule
    missing: list[str]  # commonest first


def measure_coverage(lexicon: Lexicon, counts: Counter[Spelling]) -> dict[str, LexiconCoverage]:
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    missing: dict[str, list[str]] = defaultdict(list)
    for spelling, count in counts.most_common():
        word, label = text_of(spelling), label_of(spelling)
        # The text's languages may be guesses, so the word counts in whichever it is listed.
        sources = {entry.source for entry in lexicon.by_word.get(word, ())}
        is_listed = not sources.isdisjoint([EntrySource.USER, EntrySource.DICTIONARY])
        totals[label].update(tokens=count, covered=count * bool(sources), listed=count * is_listed)
        missing[label] += [word] * (not sources)
    return {
        label: LexiconCoverage(total["tokens"], total["covered"], total["listed"], missing[label])
        for label, total in totals.items()
    }
