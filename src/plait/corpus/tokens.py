"""The tokens of many utterances and their languages, as flat arrays, for measuring at speed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, count, pairwise

import numpy as np
from numpy.typing import NDArray

from plait.corpus.manifest import NEUTRAL
from plait.text.languages import UNDETERMINED
from plait.text.scripts import languages_by_script
from plait.text.tagger import SpellingTagger, Tagger, best_labels
from plait.text.tokens import SCORING_TOKENIZER, Tokenizer, is_number
from plait.types.spans import MIXED
from plait.types.utterance import Utterance

Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Tokens:
    tokenizer: Tokenizer
    words: list[str]  # the different ones between spaces, as they are written
    vocabulary: list[str]
    languages: tuple[str, ...]  # with `mixed` and `und`, if they are used
    offsets: Indices  # [utterances + 1]: where each starts
    ids: Indices  # [tokens], into `vocabulary`
    labels: Indices  # [tokens], into `languages`
    is_tagged: Flags  # its label is from the manifest, not from the tagger
    is_neutral: Flags  # a number, or tagged as of no language; its label is its neighbours'

    def __getitem__(self, utterances: slice) -> "Tokens":
        first, last, _ = utterances.indices(len(self.lengths))
        window = slice(self.offsets[first], self.offsets[last])
        return replace(
            self,
            offsets=self.offsets[first : last + 1] - self.offsets[first],
            ids=self.ids[window],
            labels=self.labels[window],
            is_tagged=self.is_tagged[window],
            is_neutral=self.is_neutral[window],
        )

    @cached_property
    def lengths(self) -> Indices:
        return np.diff(self.offsets)

    @cached_property
    def owners(self) -> Indices:
        """The utterance of each token."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    @cached_property
    def in_a_language(self) -> Indices:
        """The positions of the tokens that can start or end a switch."""
        is_language = np.array([code not in (MIXED, UNDETERMINED) for code in self.languages], bool)
        return np.flatnonzero(is_language[self.labels] & ~self.is_neutral)

    @cached_property
    def switches(self) -> tuple[Indices, Indices]:
        """The positions of the last token before each switch, and of the first after it."""
        before, after = self.in_a_language[:-1], self.in_a_language[1:]
        is_switch = (self.labels[before] != self.labels[after]) & (
            self.owners[before] == self.owners[after]
        )
        return before[is_switch], after[is_switch]

    @cached_property
    def is_unspaced(self) -> Flags:
        """Whether each token is in a script that is written without spaces."""
        return _flags(self.tokenizer.is_unspaced, self.vocabulary)[self.ids]

    def texts(self) -> list[str]:
        """Each utterance's tokens, with a space between two words, and none beside other tokens."""
        follows_word = np.roll(~self.is_unspaced, 1) & (np.diff(self.owners, prepend=-1) == 0)
        forms = np.array([self.vocabulary, [f" {token}" for token in self.vocabulary]], object)
        pieces = forms[(follows_word & ~self.is_unspaced).astype(np.intp), self.ids].tolist()
        return ["".join(pieces[first:last]) for first, last in pairwise(self.offsets.tolist())]


def usual_languages(utterances: Sequence[Utterance]) -> tuple[str, ...]:
    """Take the languages of the tags, or else the commonest language of each script."""
    tags = dict.fromkeys(chain.from_iterable(utterance.tags for utterance in utterances))
    tagged = tuple(tag for tag in tags if tag not in (NEUTRAL, MIXED))
    return tagged or languages_by_script("".join(utterance.text for utterance in utterances))


def taggers_for(
    utterances: Sequence[Utterance], languages: tuple[str, ...], trained: Tagger | None
) -> list[Tagger]:
    """Choose each one's tagger: `trained`, or one for `languages`, its own or the usual ones."""
    if trained or languages:
        return [trained or SpellingTagger(languages)] * len(utterances)
    choices = dict.fromkeys(utterance.languages for utterance in utterances)
    taggers = {codes: SpellingTagger(codes or usual_languages(utterances)) for codes in choices}
    return [taggers[utterance.languages] for utterance in utterances]


def tokenise(
    utterances: Sequence[Utterance],
    taggers: Sequence[Tagger],
    tokenizer: Tokenizer = SCORING_TOKENIZER,
) -> Tokens:
    """Tokenise and tag a corpus. The slow work is done once for each word type, not each use."""
    # As tuples, which the garbage collector soon stops visiting.
    split = [tuple(tokenizer.spaced_words(utterance.text)) for utterance in utterances]
    words, word_ids = _numbered(chain.from_iterable(split))
    pieces = tokenizer.tokens_by_word(words)
    vocabulary, piece_ids = _numbered(chain.from_iterable(pieces))
    piece_offsets, word_offsets = _offsets(pieces), _offsets(split)

    sizes = np.diff(piece_offsets)[word_ids]
    sources = np.repeat(np.arange(len(word_ids)), sizes)  # the word that each token is from
    starts = np.concatenate([[0], np.cumsum(sizes)])
    ids = piece_ids[(piece_offsets[word_ids] - starts[:-1])[sources] + np.arange(len(sources))]
    offsets = starts[word_offsets]

    given = (u.tags or [""] * len(spaced) for u, spaced in zip(utterances, split, strict=True))
    has_tags = any(utterance.tags for utterance in utterances)
    names, tags = _numbered(chain.from_iterable(given) if has_tags else [""])
    tags = tags[sources] if has_tags else np.zeros(len(ids), np.intp)
    is_neutral = np.array([name == NEUTRAL for name in names], bool)[tags]
    is_tagged = np.array([name not in ("", NEUTRAL) for name in names], bool)[tags]
    if has_tags:
        # One tag cannot speak for all of `我想book一个`: there the script decides.
        is_unspaced = _flags(tokenizer.is_unspaced, vocabulary)[ids]
        unspaced = np.bincount(sources, is_unspaced, len(word_ids))
        is_one_script = ((unspaced == 0) | (unspaced == sizes))[sources]
        is_tagged, is_neutral = is_tagged & is_one_script, is_neutral & is_one_script
    is_neutral |= ~is_tagged & _flags(is_number, vocabulary)[ids]

    languages = dict(zip(names, count(), strict=False))
    labels = np.where(
        is_tagged, tags, _predict_labels(vocabulary, ids, offsets, ~is_tagged, taggers, languages)
    )
    used = np.flatnonzero(np.bincount(labels))
    codes = tuple(np.array(list(languages), object)[used])
    labels = np.searchsorted(used, labels)
    return Tokens(tokenizer, words, vocabulary, codes, offsets, ids, labels, is_tagged, is_neutral)


def _predict_labels(
    vocabulary: list[str],
    ids: Indices,
    offsets: Indices,
    is_wanted: Flags,
    taggers: Sequence[Tagger],
    languages: dict[str, int],
) -> Indices:
    """Tag every utterance that has a wanted token. New labels are added to `languages`."""
    labels, lengths = np.zeros(len(ids), np.intp), np.diff(offsets)
    needs_tags = np.diff(np.concatenate([[0], np.cumsum(is_wanted)])[offsets]) > 0
    keys = np.array([id(tagger) for tagger in taggers])
    for first in np.unique(keys, return_index=True)[1]:
        tagger, chosen = taggers[first], (keys == keys[first]) & needs_tags
        is_chosen = np.repeat(chosen, lengths)
        used = np.flatnonzero(np.bincount(ids[is_chosen]))
        words = [vocabulary[index] for index in used]
        numbers = np.zeros(len(vocabulary), np.intp)
        numbers[used] = np.arange(len(used))
        local = numbers[ids[is_chosen]]
        potentials = tagger.potentials(words)
        best = best_labels(potentials, local, np.concatenate([[0], np.cumsum(lengths[chosen])]))
        # The tagger has the last word on each pair, such as `und` for a foreign script.
        pairs = local * len(potentials.labels) + best
        final = np.zeros(len(words) * len(potentials.labels), np.intp)
        for pair in np.flatnonzero(np.bincount(pairs)).tolist():
            word, label = divmod(pair, len(potentials.labels))
            code = tagger.tag(words[word], potentials.labels[label]).language
            final[pair] = languages.setdefault(code, len(languages))
        labels[is_chosen] = final[pairs]
    return labels


def _flags(test: Callable[[str], bool], vocabulary: list[str]) -> Flags:
    return np.fromiter(map(test, vocabulary), bool, len(vocabulary))


def _numbered(items: Iterable[str]) -> tuple[list[str], Indices]:
    numbers: dict[str, int] = defaultdict(count().__next__)
    ids = np.fromiter(map(numbers.__getitem__, items), np.intp)
    return list(numbers), ids


def _offsets(groups: Sequence[Sequence[str]]) -> Indices:
    return np.cumsum([0, *map(len, groups)], dtype=np.intp)
