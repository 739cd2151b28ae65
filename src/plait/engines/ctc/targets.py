"""CTC's targets: the letters of a transcript, and the language of each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from plait.corpus.tokens import tokenise
from plait.engines.ctc.acoustic import FRAME_RATE, Scores
from plait.engines.ctc.alignment import align
from plait.engines.ctc.alphabet import Alphabet, spaced
from plait.switching.measures import UNKNOWN, span_labels
from plait.text.tagger import Tagger
from plait.text.tokens import MODEL_TOKENIZER, Tokenizer
from plait.types.spans import MIXED
from plait.types.utterance import Utterance

Labels = NDArray[np.intp]


@dataclass(frozen=True)
class Target:
    text: str
    labels: Labels  # for each character: an index into the languages, or `UNKNOWN`

    def frame_labels(self, scores: Scores, alphabet: Alphabet, silence: int) -> Labels:
        """By forced alignment, which passes over the letters that the model lacks."""
        kept = [index for index, letter in enumerate(self.text) if alphabet.can_write(letter)]
        alignment = align(scores, alphabet.encode("".join(self.text[index] for index in kept)))
        if alignment is None:
            return np.full(len(scores), UNKNOWN)
        return alignment.frame_labels(self.labels[kept], silence)


def targets(
    utterances: Sequence[Utterance],
    languages: tuple[str, ...],
    tagger: Tagger,
    tokenizer: Tokenizer = MODEL_TOKENIZER,
) -> Iterator[Target]:
    """Tags give the languages, and the tagger those of untagged words and of mixed words' parts."""
    tokens = tokenise(utterances, [tagger] * len(utterances), tokenizer)
    numbers = {code: number for number, code in enumerate(languages)}
    for first, last in pairwise(tokens.offsets.tolist()):
        text, labels = "", []
        for at in range(first, last):
            word, code = tokens.vocabulary[tokens.ids[at]], tokens.languages[tokens.labels[at]]
            parts = tagger.tag(word, MIXED).parts if code == MIXED else ()
            letter_labels = [
                numbers.get(part.language, UNKNOWN) for part in parts for _ in part.text
            ]
            if len(letter_labels) != len(word):
                letter_labels = [
                    UNKNOWN if tokens.is_neutral[at] else numbers.get(code, UNKNOWN)
                ] * len(word)
            written = spaced(word) if text else word
            text += written
            labels += [UNKNOWN] * (len(written) - len(word)) + letter_labels
        yield Target(text, np.array(labels, np.intp))


def true_frames(
    utterance: Utterance,
    target: Target,
    scores: Scores,
    alphabet: Alphabet,
    languages: tuple[str, ...],
) -> Labels:
    """From its spans if it has any, and else from its words. Silence follows the languages."""
    if not utterance.spans:
        return target.frame_labels(scores, alphabet, len(languages))
    return span_labels(utterance.spans, languages, len(scores), FRAME_RATE)
