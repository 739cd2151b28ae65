"""Make mixed text from monolingual text, by translating the segments that real speakers switch."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby, pairwise

import numpy as np
import regex

from plait.errors import UsageError
from plait.lm.dictionaries import Dictionary, Phrase
from plait.lm.reading import as_text
from plait.lm.vocabulary import UNKNOWN, Scheme
from plait.text.tokens import MODEL_TOKENIZER
from plait.types.spacing import join_words
from plait.types.utterance import Utterance

_HAN_RUN = regex.compile(r"\p{Han}+")
_MIN_TRIGGER_COUNT = 2


class ReplacementStrategy(StrEnum):
    PLAIN = "plain"  # every segment, wherever its translation stands
    REPEATED = "repeated"  # only segments that were switched at least twice
    TRIGGER_WORDS = "trigger-words"  # only after words that switches often follow
    TRIGGER_POS = "trigger-pos"  # only after such parts of speech
    CAPPED = "capped"  # a segment about as often as in the real text


@dataclass(frozen=True, slots=True)
class _TaggedWord:
    tokens: Phrase
    language: str
    pos: str


@dataclass(frozen=True, slots=True)
class _EmbeddedSegment:
    tokens: Phrase
    language: str


@dataclass(frozen=True, slots=True)
class _Site:
    """Words of a monolingual utterance that translate a segment."""

    utterance: int
    start: int
    end: int
    segment: _EmbeddedSegment


def translate_segments(
    source: Sequence[Utterance],
    real: Sequence[Utterance],
    dictionary: Dictionary,
    languages: tuple[str, ...],
    strategies: Collection[ReplacementStrategy],
    seed: int = 0,
) -> list[Utterance]:
    """Those monolingual utterances of `source` in which something was replaced, with tags."""
    random, examples = np.random.default_rng(seed), _analysed(real, languages)
    segments = Counter(segment for words in examples for segment in _embedded(words))
    if not segments:
        raise UsageError(f"the example text never switches between {' and '.join(languages)}")
    if ReplacementStrategy.REPEATED in strategies:
        segments = Counter({segment: count for segment, count in segments.items() if count > 1})
    sentences = list(filter(_is_monolingual, _analysed(source, languages)))
    sites = list(_sites(sentences, segments, dictionary, random))
    for strategy, name in (
        (ReplacementStrategy.TRIGGER_WORDS, "tokens"),
        (ReplacementStrategy.TRIGGER_POS, "pos"),
    ):
        if strategy in strategies:
            sites = _after_triggers(sites, sentences, examples, name)
    if ReplacementStrategy.CAPPED in strategies:
        ratio = sum(map(len, sentences)) / sum(map(len, examples))
        allowed = Counter({segment: math.ceil(n * ratio) for segment, n in segments.items()})
        sites = _capped(sites, allowed, random)
    return [
        _rewritten(sentences[number], list(group), str(count))
        for count, (number, group) in enumerate(groupby(sites, lambda site: site.utterance), 1)
    ]


def _analysed(
    utterances: Sequence[Utterance], languages: tuple[str, ...]
) -> list[list[_TaggedWord]]:
    """Words with languages and parts of speech. One with a word in a third script is left out."""
    if not utterances:
        return []
    text, sentences = as_text(utterances, Scheme(languages)), []
    for utterance, ids in zip(utterances, text.utterances(), strict=True):
        pairs = [text.vocabulary.pairs[index] for index in ids.tolist()]
        pos = [""] * len(pairs)
        if utterance.pos:
            groups = MODEL_TOKENIZER.tokens_by_word(MODEL_TOKENIZER.spaced_words(utterance.text))
            pos = [tag for tag, group in zip(utterance.pos, groups, strict=True) for _ in group]
        if all(token != UNKNOWN for token, _ in pairs):
            words = (
                _TaggedWord((t,), code or "", p) for (t, code), p in zip(pairs, pos, strict=True)
            )
            sentences.append(_with_han_joined(list(words)))
    return sentences


def _is_monolingual(words: Sequence[_TaggedWord]) -> bool:
    return len({word.language for word in words}) == 1


def _with_han_joined(words: list[_TaggedWord]) -> list[_TaggedWord]:
    line = "".join(word.tokens[0] if len(word.tokens[0]) == 1 else " " for word in words)
    for run in reversed(list(_HAN_RUN.finditer(line))):
        import rjieba  # loads a dictionary

        language = words[run.start()].language
        joined = [_TaggedWord(tuple(word), language, pos) for word, pos in rjieba.tag(run[0])]
        words[run.start() : run.end()] = joined
    return words


def _embedded(words: Sequence[_TaggedWord]) -> Iterator[_EmbeddedSegment]:
    """The runs in any language but the utterance's commonest."""
    matrix = Counter(word.language for word in words).most_common(1)
    for language, run in groupby(words, lambda word: word.language):
        if language != matrix[0][0]:
            yield _EmbeddedSegment(tuple(token for word in run for token in word.tokens), language)


def _sites(
    sentences: Sequence[Sequence[_TaggedWord]],
    segments: Counter[_EmbeddedSegment],
    dictionary: Dictionary,
    random: np.random.Generator,
) -> Iterator[_Site]:
    """Longest first, and none overlapping. Of several segments, the commoner is the likelier."""
    options: dict[Phrase, list[_EmbeddedSegment]] = defaultdict(list)
    for segment in segments:
        for translation in dictionary.get(segment.tokens, ()):
            options[translation].append(segment)
    longest = max(map(len, options), default=0)
    for number, words in enumerate(sentences):
        start = 0
        while start < len(words):
            # Never the whole utterance, which would not be mixed.
            for end in range(min(start + longest, len(words) - (not start)), start, -1):
                phrase = tuple(token for word in words[start:end] for token in word.tokens)
                if candidates := [
                    s for s in options.get(phrase, ()) if s.language != words[0].language
                ]:
                    counts = np.array([segments[segment] for segment in candidates])
                    chosen = candidates[random.choice(len(candidates), p=counts / counts.sum())]
                    yield _Site(number, start, end, chosen)
                    start = end - 1
                    break
            start += 1


def _after_triggers(
    sites: list[_Site],
    sentences: Sequence[Sequence[_TaggedWord]],
    examples: Sequence[Sequence[_TaggedWord]],
    name: str,
) -> list[_Site]:
    """A trigger is followed by a switch more often than the average word of its language."""
    seen: Counter[tuple[str, object]] = Counter()
    switched: Counter[tuple[str, object]] = Counter()
    for words in examples:
        for word, following in pairwise(words):
            if feature := getattr(word, name):
                keys = [(word.language, feature), (word.language, None)]
                seen.update(keys)
                switched.update(keys if word.language != following.language else [])
    if not seen or not any(getattr(word, name) for words in sentences for word in words):
        raise UsageError("outside Chinese, trigger-pos needs a pos column in both texts")

    def is_trigger(word: _TaggedWord) -> bool:
        key, overall = (word.language, getattr(word, name)), (word.language, None)
        is_frequent = switched[key] * seen[overall] > switched[overall] * seen[key]
        return is_frequent and switched[key] >= _MIN_TRIGGER_COUNT

    return [s for s in sites if s.start and is_trigger(sentences[s.utterance][s.start - 1])]


def _capped(
    sites: list[_Site], allowed: Counter[_EmbeddedSegment], random: np.random.Generator
) -> list[_Site]:
    kept = []
    for index in random.permutation(len(sites)).tolist():
        if allowed[sites[index].segment]:
            allowed[sites[index].segment] -= 1
            kept.append(index)
    return [sites[index] for index in sorted(kept)]


def _rewritten(words: Sequence[_TaggedWord], sites: Sequence[_Site], name: str) -> Utterance:
    pieces: list[_TaggedWord | _EmbeddedSegment] = list(words)
    for site in reversed(sites):
        pieces[site.start : site.end] = [site.segment]
    tagged = [
        (word, piece.language) for piece in pieces for word in join_words(piece.tokens).split()
    ]
    return Utterance(name, " ".join(word for word, _ in tagged), tags=tuple(t for _, t in tagged))
