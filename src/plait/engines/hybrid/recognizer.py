"""A hybrid model as a recognizer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from plait.audio import Samples
from plait.corpus.manifest import Utterance
from plait.engines import Batch, Capabilities, Hints, Recognition, Speech
from plait.engines.hybrid.acoustic import LANGUAGE_RATE
from plait.engines.hybrid.archives import Matrix, Stretches
from plait.engines.hybrid.decoder import Decoder
from plait.engines.hybrid.features import fine_features
from plait.engines.hybrid.folder import DETECTOR, ENGINE
from plait.engines.hybrid.phones import SILENCE
from plait.engines.hybrid.search import Hypothesis
from plait.engines.labelling import check_languages, displayed, labelled
from plait.lexicon.words import label_of, text_of, words_of
from plait.switching.detectors import Detector, Viterbi, load_detector
from plait.switching.measures import UNKNOWN
from plait.text.languages import UNDETERMINED
from plait.text.tagger import SpellingTagger
from plait.text.words import is_attached, join_words, word_bounds
from plait.types.transcript import Word

_MIN_LM_WEIGHT = 0.1  # the graph always holds a language model


@dataclass(frozen=True)
class _Spoken:
    start: float
    end: float
    frames: NDArray[np.float64]  # in each language


class HybridRecognizer:
    language_rate = LANGUAGE_RATE

    def __init__(self, folder: Path) -> None:
        self.decoder = decoder = Decoder(folder)
        self.languages, self.tagger = decoder.card.languages, decoder.tagger
        self.tokenizer = decoder.card.tokenizer
        self.capabilities = Capabilities(
            ENGINE,
            self.languages,
            max_seconds=20.0,
            batch_size=24,  # each of Kaldi's programs starts, and reads the graph, once for all
            # The speech detector can be a word late, and the model has a state for silence.
            lead_seconds=0.75,
            options=frozenset({"keywords", "lm", "verbatim"}),
            check=self.check,
            align=self.align,
            language_id=self if decoder.card.hears_languages else None,
        )
        has_detector = (folder / DETECTOR).exists()
        self.detector: Detector = load_detector(folder / DETECTOR) if has_detector else Viterbi()
        decoder.plan()  # now, and not while someone waits for their first words

    def check(self, hints: Hints) -> None:
        check_languages(hints.languages, self.languages)
        for word in self._keywords(hints):
            self.decoder.keyword_entries(word)

    def recognize(self, batch: Batch) -> list[Recognition]:
        runs = groupby(batch, lambda pair: pair[1])
        return [own for hints, run in runs for own in self._recognize([s for s, _ in run], hints)]

    def align(self, speech: Speech, words: Sequence[Word]) -> list[Word]:
        """A word's confidence is the share of its frames that a free decoding hears alike."""
        frames = self.decoder.frames({0: speech.samples}, plan := self.decoder.plan())
        spelled = [("".join(self.tokenizer.tokens(word.text)), word.language) for word in words]
        phones = self.decoder.align(frames[0], [self.decoder.entries(*own) for own in spelled])
        if not (spoken := self._spoken(phones, speech.duration)):
            step = speech.duration / max(1, len(words))
            return [
                replace(word, start=n * step, end=(n + 1) * step, confidence=0.0)
                for n, word in enumerate(words)
            ]
        free = self.decoder.decode(frames, plan, self.decoder.card.weights)[0]
        agrees = self._sounds(phones) == self._sounds(free[0].phones if free else phones)
        rate = self.decoder.acoustic.frame_rate
        return [
            replace(word, start=own.start, end=own.end, confidence=_share(agrees, own, rate))
            for word, own in zip(words, spoken, strict=True)
        ]

    def language_scores(self, samples: Samples) -> Matrix:
        fine = fine_features(self.decoder.kaldi, {0: samples})
        return self.decoder.acoustic.languages(fine)[0]

    def aligned_languages(self, samples: Samples, utterance: Utterance) -> NDArray[np.intp]:
        decoder, tagger = self.decoder, self.tagger or SpellingTagger(self.languages)
        [words] = words_of([utterance], self.languages, tagger, self.tokenizer)
        frames = decoder.frames({0: samples}, decoder.plan())[0]
        entries = [decoder.entries(text_of(word), label_of(word)) for word in words]
        labels = decoder.table.frame_labels(decoder.align(frames, entries), self.languages)
        every = round(decoder.acoustic.frame_rate / LANGUAGE_RATE)
        return labels[::every] if len(labels) else np.full(len(frames.states[::every]), UNKNOWN)

    def _recognize(self, batch: Sequence[Speech], hints: Hints) -> list[Recognition]:
        decoder, weights = self.decoder, self.decoder.card.weights
        plan = decoder.plan(hints.rescorer.model if hints.rescorer else None, self._keywords(hints))
        if hints.rescorer:
            sound = weights.sound / max(hints.rescorer.weight_or(1), _MIN_LM_WEIGHT)
            weights = weights.model_copy(update={"sound": sound})
        sounds = {number: speech.samples for number, speech in enumerate(batch)}
        found = decoder.decode(decoder.frames(sounds, plan), plan, weights)
        languages = hints.languages or self.languages
        words = (self._words(found[n], languages, own.duration) for n, own in enumerate(batch))
        return [Recognition.of(displayed(own, hints.keywords, self.tokenizer)) for own in words]

    def _keywords(self, hints: Hints) -> list[str]:
        phrases = (join_words(self.tokenizer.tokens(keyword)) for keyword in hints.keywords)
        return " ".join(phrases).split()

    def _words(
        self, found: Sequence[Hypothesis], languages: tuple[str, ...], duration: float
    ) -> list[Word]:
        """A word's confidence is the share of the candidates that have it in its place."""
        if not found:
            return []
        odds = np.exp([own.score - found[0].score for own in found])
        # A search that was cut short can end in a word that has no phones yet.
        best, *_ = timed = [
            list(zip(own.words, self._spoken(own.phones, duration), strict=False)) for own in found
        ]
        letters = []  # Han is cut into words afresh, whatever units the language model has
        for text, spoken in best:
            middle = (spoken.start + spoken.end) / 2
            has_it = [
                any(t == text and s.start <= middle <= s.end for t, s in own) for own in timed
            ]
            times = np.linspace(spoken.start, spoken.end, len(text) + 1).tolist()
            confidence = min(1.0, float(odds[has_it].sum() / odds.sum()))
            letters += [(*times[n : n + 2], confidence, spoken.frames) for n in range(len(text))]
        words, heard = [], []
        line = join_words(text for text, _ in best)
        for first, last in word_bounds(line):
            text = line[first:last]
            starts, ends, confidences, frames = zip(*letters[: len(text)], strict=True)
            word = Word(text, starts[0], ends[-1], UNDETERMINED, min(confidences))
            words.append(replace(word, attached=is_attached(line, first)))
            heard.append(dict(zip(self.languages, np.sum(frames, axis=0), strict=True)))
            letters = letters[len(text) :]
        return labelled(words, heard, languages, self.tagger)

    def _spoken(self, phones: Stretches, duration: float) -> list[_Spoken]:
        table, rate = self.decoder.table, self.decoder.acoustic.frame_rate
        words: list[_Spoken] = []
        at = 0
        for phone, length in phones:
            start, at = at / rate, at + length
            if table.starts_word(phone):
                words.append(_Spoken(start, start, np.zeros(len(self.languages))))
            if phone != SILENCE and words:
                own = [length * (table.language(phone) == code) for code in self.languages]
                end = max(min(at / rate, duration), words[-1].start + 0.001)
                words[-1] = _Spoken(words[-1].start, end, words[-1].frames + own)
        return words

    def _sounds(self, phones: Stretches) -> NDArray[np.str_]:
        """For each frame, without the language."""
        names = [(self.decoder.table.phone(phone) or "").rpartition("_")[0] for phone, _ in phones]
        return np.repeat(names, [length for _, length in phones])


def _share(agrees: NDArray[np.bool_], spoken: _Spoken, rate: float) -> float:
    first = min(round(spoken.start * rate), len(agrees) - 1)
    return float(agrees[first : max(first + 1, round(spoken.end * rate))].mean())
