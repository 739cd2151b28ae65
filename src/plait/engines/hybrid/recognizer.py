"""A hybrid model as a recognizer."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain, groupby
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from plait.audio import Samples
from plait.engines import Batch, Capabilities, Hints, Hypothesis, Recognition, Speech
from plait.engines.folder import read_detector
from plait.engines.hybrid.acoustic import LANGUAGE_RATE
from plait.engines.hybrid.archives import Matrix, Stretches
from plait.engines.hybrid.decoder import HybridDecoder
from plait.engines.hybrid.features import fine_features
from plait.engines.hybrid.folder import ENGINE
from plait.engines.hybrid.phones import SILENCE
from plait.engines.hybrid.search import HybridPath
from plait.engines.labelling import check_languages, displayed, labelled
from plait.engines.nbest import distinct
from plait.lexicon.entries import symbol_of
from plait.lexicon.words import label_of, text_of, words_of
from plait.models.cache import OnConversion, checked
from plait.switching.measures import UNKNOWN
from plait.text.languages import UNDETERMINED
from plait.text.tagger import SpellingTagger
from plait.text.words import is_attached, word_bounds
from plait.types.spacing import join_words
from plait.types.threads import thread_count
from plait.types.transcript import Word
from plait.types.utterance import Utterance

_MIN_LM_WEIGHT = 0.1  # the graph always holds a language model


@dataclass(frozen=True)
class _WordSpan:
    start: float
    end: float
    frames: NDArray[np.float64]  # in each language


class HybridRecognizer:
    language_rate = LANGUAGE_RATE

    def __init__(self, folder: Path, threads: int = 0) -> None:
        self.decoder = decoder = HybridDecoder(folder)
        self._threads = thread_count(threads)
        self.languages, self.tagger = decoder.card.languages, decoder.tagger
        self.tokenizer = decoder.card.tokenizer
        self.capabilities = Capabilities(
            ENGINE,
            self.languages,
            max_seconds=20.0,
            batch_size=24,  # each of Kaldi's programs starts, and reads the graph, once for all
            # The speech detector can be a word late, and the model has a state for silence.
            lead_seconds=0.75,
            frame_rate=LANGUAGE_RATE if decoder.card.hears_languages else 0.0,
            options=frozenset({"keywords", "lm", "verbatim"}),
            check=self.check,
            align=self.align,
            language_id=self if decoder.card.hears_languages else None,
        )
        self.detector = read_detector(folder)
        decoder.plan()  # now, and not while someone waits for their first words

    @classmethod
    def load(cls, name: str, device: str, threads: int, on_progress: OnConversion) -> Self:
        """Only a folder can be a hybrid model, and it needs no converting."""
        return cls(checked(Path(name).expanduser()), threads)

    def check(self, hints: Hints) -> None:
        check_languages(hints.languages, self.languages)
        for word in self._keywords(hints):
            self.decoder.keyword_entries(word)

    def recognize(self, batch: Batch) -> list[Recognition]:
        runs = groupby(batch, lambda pair: pair[1])
        results = (self._recognize([speech for speech, _ in run], hints) for hints, run in runs)
        return list(chain.from_iterable(results))

    def align(self, speech: Speech, words: Sequence[Word]) -> list[Word]:
        """A word's confidence is the share of its frames on which a free decoding agrees."""
        frames = self.decoder.frames({0: speech.samples}, plan := self.decoder.plan())
        spelled = [("".join(self.tokenizer.tokens(word.text)), word.language) for word in words]
        phones = self.decoder.align(frames[0], [self.decoder.entries(*pair) for pair in spelled])
        if not (spans := self._word_spans(phones, speech.duration)):
            step = speech.duration / max(1, len(words))
            return [
                replace(word, start=n * step, end=(n + 1) * step, confidence=0.0)
                for n, word in enumerate(words)
            ]
        free = self.decoder.decode(frames, plan, self.decoder.card.weights)[0]
        agrees = self._frame_phones(phones) == self._frame_phones(
            free[0].phones if free else phones
        )
        rate = self.decoder.acoustic.frame_rate
        return [
            replace(word, start=span.start, end=span.end, confidence=_share(agrees, span, rate))
            for word, span in zip(words, spans, strict=True)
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

    def _recognize(self, batch: Sequence[Speech], hints: Hints) -> Iterator[Recognition]:
        decoder, weights = self.decoder, self.decoder.card.weights
        plan = decoder.plan(hints.rescorer.model if hints.rescorer else None, self._keywords(hints))
        if hints.rescorer:
            acoustic_scale = weights.acoustic_scale / max(
                hints.rescorer.weight_or(1), _MIN_LM_WEIGHT
            )
            weights = weights.model_copy(update={"acoustic_scale": acoustic_scale})

        def recognize(numbers: range) -> dict[int, Recognition]:
            frames = decoder.frames({n: batch[n].samples for n in numbers}, plan)
            return {
                n: Recognition(
                    distinct(self._hypotheses(paths, hints, batch[n]), hints.n_best),
                    frame_scores=frames[n].languages,
                )
                for n, paths in decoder.decode(frames, plan, weights).items()
            }

        # Each of Kaldi's programs uses one core, so each core takes a share of the batch.
        jobs = min(self._threads, len(batch))
        with ThreadPoolExecutor(jobs) as pool:
            shares = [*pool.map(recognize, (range(job, len(batch), jobs) for job in range(jobs)))]
        return (shares[number % jobs][number] for number in range(len(batch)))

    def _keywords(self, hints: Hints) -> list[str]:
        phrases = (join_words(self.tokenizer.tokens(keyword)) for keyword in hints.keywords)
        return " ".join(phrases).split()

    def _hypotheses(
        self, paths: Sequence[HybridPath], hints: Hints, speech: Speech
    ) -> Iterator[Hypothesis]:
        """A word's confidence is the posterior of the paths that have it in its place."""
        if not paths:
            yield Hypothesis(())
        odds = np.exp([path.score - paths[0].score for path in paths])
        # A search that was cut short can end in a word that has no phones yet.
        alignments = [
            list(zip(path.words, self._word_spans(path.phones, speech.duration), strict=False))
            for path in paths
        ]

        def posterior(text: str, span: _WordSpan) -> float:
            middle = (span.start + span.end) / 2
            has_it = [
                any(t == text and s.start <= middle <= s.end for t, s in alignment)
                for alignment in alignments
            ]
            return min(1.0, float(odds[has_it].sum() / odds.sum()))

        for path, alignment in zip(paths, alignments, strict=True):
            timed = [(text, span, posterior(text, span)) for text, span in alignment]
            yield Hypothesis(self._words(timed, hints), path.score)

    def _words(
        self, timed: Sequence[tuple[str, _WordSpan, float]], hints: Hints
    ) -> tuple[Word, ...]:
        """Han is cut into words afresh, whatever units the language model has."""
        letters = []
        for text, span, confidence in timed:
            times = np.linspace(span.start, span.end, len(text) + 1).tolist()
            letters += [(*times[n : n + 2], confidence, span.frames) for n in range(len(text))]
        words, frame_counts = [], []
        line = join_words(text for text, *_ in timed)
        for first, last in word_bounds(line):
            text = line[first:last]
            starts, ends, confidences, frames = zip(*letters[: len(text)], strict=True)
            word = Word(text, starts[0], ends[-1], UNDETERMINED, min(confidences))
            words.append(replace(word, attached=is_attached(line, first)))
            frame_counts.append(dict(zip(self.languages, np.sum(frames, axis=0), strict=True)))
            letters = letters[len(text) :]
        words = labelled(words, frame_counts, hints.languages or self.languages, self.tagger)
        return displayed(words, hints.keywords, self.tokenizer)

    def _word_spans(self, phones: Stretches, duration: float) -> list[_WordSpan]:
        table, rate = self.decoder.table, self.decoder.acoustic.frame_rate
        words: list[_WordSpan] = []
        at = 0
        for phone, length in phones:
            start, at = at / rate, at + length
            if table.starts_word(phone):
                words.append(_WordSpan(start, start, np.zeros(len(self.languages))))
            if phone != SILENCE and words:
                counts = [length * (table.language(phone) == code) for code in self.languages]
                end = max(min(at / rate, duration), words[-1].start + 0.001)
                words[-1] = _WordSpan(words[-1].start, end, words[-1].frames + counts)
        return words

    def _frame_phones(self, phones: Stretches) -> NDArray[np.str_]:
        """For each frame, without the language."""
        names = [symbol_of(self.decoder.table.phone(phone) or "") for phone, _ in phones]
        return np.repeat(names, [length for _, length in phones])


def _share(agrees: NDArray[np.bool_], span: _WordSpan, rate: float) -> float:
    first = min(round(span.start * rate), len(agrees) - 1)
    return float(agrees[first : max(first + 1, round(span.end * rate))].mean())
