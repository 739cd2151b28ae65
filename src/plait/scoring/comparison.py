"""The alignment of references with hypotheses, from which every measure is read."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from plait.corpus.tokens import Flags, Indices, Tokens, taggers_for, tokenise
from plait.errors import PlaitError
from plait.scoring.alignment import GAP, Alignment, align
from plait.text.tagger import Tagger
from plait.text.tokens import ScoringTokenizer
from plait.types.utterance import Utterance

MAX_TOKENS = 100_000  # in one utterance: about ten hours of speech
MAX_CHARACTERS = 1_000_000

Equivalents = Callable[[Collection[str]], Iterable[tuple[str, str]]]


@dataclass(frozen=True)
class Comparison:
    utterance_ids: list[str]
    reference: Tokens
    hypothesis: Tokens
    missing: tuple[str, ...]  # ids with no hypothesis, which count as deleted

    @classmethod
    def of(
        cls,
        references: Sequence[Utterance],
        hypotheses: Mapping[str, Utterance],
        languages: tuple[str, ...] = (),
        tagger: Tagger | None = None,
        *,
        spoken: bool = False,
        letters: str = "",
    ) -> "Comparison":
        """With `spoken`, numbers are written out on both sides. `letters` are marks to keep."""
        for utterance in (*references, *hypotheses.values()):
            if len(utterance.text) > MAX_CHARACTERS:
                raise _too_long(utterance, len(utterance.text), MAX_CHARACTERS, "characters")
        if spoken:
            from plait.corpus.spoken import spoken_pairs

            codes = languages or (tagger.languages if tagger else ())
            references, hypotheses = spoken_pairs(references, hypotheses, codes)
        names, empty = [reference.id for reference in references], Utterance("", "")
        both = [*references, *(hypotheses.get(name, empty) for name in names)]
        taggers = 2 * taggers_for(references, languages, tagger)
        tokens = tokenise(both, taggers, ScoringTokenizer(letters))
        for index in np.flatnonzero(tokens.lengths > MAX_TOKENS)[:1]:
            raise _too_long(both[index], tokens.lengths[index], MAX_TOKENS, "tokens")
        missing = tuple(name for name in names if name not in hypotheses)
        return cls(names, tokens[: len(names)], tokens[len(names) :], missing)

    def forgiving(self, equivalents: Equivalents) -> "Comparison":
        """The same, but in each utterance a word counts as the one that it is paired with."""
        sides = [self.reference.ids.copy(), self.hypothesis.ids.copy()]
        bounds = [side.offsets.tolist() for side in (self.reference, self.hypothesis)]
        vocabulary = self.reference.vocabulary
        for index in np.flatnonzero(self.errors):
            pair = [ids[at[index] : at[index + 1]] for ids, at in zip(sides, bounds, strict=True)]
            numbers = {vocabulary[number]: number for ids in pair for number in ids.tolist()}
            for word, other in equivalents(numbers):
                for ids in pair:
                    ids[ids == numbers[word]] = numbers[other]
        reference, hypothesis = (
            replace(t, ids=ids)
            for t, ids in zip((self.reference, self.hypothesis), sides, strict=True)
        )
        return replace(self, reference=reference, hypothesis=hypothesis)

    @cached_property
    def alignment(self) -> Alignment:
        return align(
            self.reference.ids, self.reference.offsets, self.hypothesis.ids, self.hypothesis.offsets
        )

    @cached_property
    def is_deleted(self) -> Flags:
        return np.asarray(self.alignment.of_reference == GAP)

    @cached_property
    def is_correct(self) -> Flags:
        return np.asarray(self._of_partners(self.hypothesis.ids) == self.reference.ids)

    @cached_property
    def is_right_language(self) -> Flags:
        """The right word is in the right language, unless its own tag says otherwise."""
        is_same = self._of_partners(self.hypothesis.labels) == self.reference.labels
        is_untagged = self._of_partners(self.hypothesis.is_tagged.astype(np.intp)) == 0
        return np.asarray(is_same | (self.is_correct & is_untagged))

    @cached_property
    def inserted(self) -> Indices:
        """Positions in the hypotheses."""
        return np.flatnonzero(self.alignment.of_hypothesis == GAP)

    @cached_property
    def edits(self) -> Indices:
        """On each reference token. An insertion falls on the next token, or else on the last."""
        owners = self.hypothesis.owners[self.inserted]
        firsts, ends = self.reference.offsets[owners], self.reference.offsets[owners + 1]
        # The next token is the one after the partner of the last hypothesis token that has one.
        passed = np.maximum.accumulate(self.alignment.of_hypothesis)[self.inserted]
        targets = np.minimum(np.maximum(passed + 1, firsts), ends - 1)[firsts < ends]
        return np.bincount(targets, minlength=len(self.reference.ids)) + ~self.is_correct

    @cached_property
    def errors(self) -> Indices:
        """In each utterance."""
        inserted = np.bincount(
            self.hypothesis.owners[self.inserted], minlength=len(self.utterance_ids)
        )
        return self.per_utterance(~self.is_correct) + inserted

    def per_utterance(self, values: Indices | Flags) -> Indices:
        """Add up a value of the reference tokens."""
        return np.diff(np.concatenate([[0], np.cumsum(values)])[self.reference.offsets])

    def steps(self, index: int) -> list[tuple[int, int]]:
        """One utterance's alignment: pairs of positions, of which one may be `GAP`."""
        unpaired, end = self.hypothesis.offsets[index : index + 2].tolist()
        steps = []
        for position in range(*self.reference.offsets[index : index + 2]):
            if (partner := int(self.alignment.of_reference[position])) != GAP:
                steps += [(GAP, inserted) for inserted in range(unpaired, partner)]
                unpaired = partner + 1
            steps.append((position, partner))
        return steps + [(GAP, inserted) for inserted in range(unpaired, end)]

    def _of_partners(self, values: Indices) -> Indices:
        """For each reference token its partner's value, or `GAP`, which indexes the one added."""
        return np.append(values, GAP)[self.alignment.of_reference]


def _too_long(utterance: Utterance, size: int, limit: int, unit: str) -> PlaitError:
    return PlaitError(
        f"{utterance.id}: has {size} {unit}, and one utterance may have {limit}; score it in parts"
    )
