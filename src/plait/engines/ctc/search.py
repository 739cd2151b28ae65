"""WFST beam search over CTC's scores, on Kaldi's decoders."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import kaldi_decoder
import kaldifst
import numpy as np

from plait.engines.ctc.acoustic import CtcFrames, Scores
from plait.engines.ctc.alphabet import BLANK, SPACE, Alphabet, transcription
from plait.engines.ctc.folder import CtcWeights
from plait.engines.ctc.graph import Fst, build_graph
from plait.engines.ctc.lattice import CtcPath, best_texts
from plait.engines.nbest import NbestEntry, ranked, rescored
from plait.lm import LanguageModel
from plait.lm.fst import search_plan, to_fst
from plait.text.tagger import Tagger

# All in nats.
_BEAM, _WIDE_BEAM, _LATTICE_BEAM = 11.0, 14.0, 6.0
_KEYWORD_BONUS = 5.0
_SURE_BLANK = -0.001
_MAX_ACTIVE = 2000
_MAX_UNITS = 8  # units in one frame
_N_BEST = 10
_NEVER = -1e4


class Search:
    def __init__(
        self,
        alphabet: Alphabet,
        languages: tuple[str, ...],
        model: LanguageModel[Any],
        fallback: LanguageModel[Any] | None = None,
        tagger: Tagger | None = None,
    ) -> None:
        self._alphabet, self._tagger = alphabet, tagger
        self._tokenizer = (fallback or model).vocabulary.scheme.tokenizer
        parts, self._rescoring = search_plan(model, fallback)
        self._graphs = [build_graph(to_fst(part), alphabet, languages) for part in parts]

    def best(self, frames: CtcFrames, weights: CtcWeights, keywords: Sequence[str] = ()) -> str:
        return self.n_best(frames, weights, keywords)[0].text

    def n_best(
        self, frames: CtcFrames, weights: CtcWeights, keywords: Sequence[str] = (), size: int = 1
    ) -> Sequence[NbestEntry]:
        """At least one entry, and the best first. With a `size` of 1 it may need no lattice."""
        greedy_text = greedy(frames, self._alphabet)
        if not (greedy_text and weights.lm):
            return [NbestEntry(greedy_text, 0.0)]
        scores = _scores(frames, weights)
        if self._rescoring or keywords:
            return self._ranked(scores, weights.lm, keywords) or [NbestEntry(greedy_text, 0.0)]
        best = self._best_path(self._graphs[0], scores, weights.lm) or greedy_text
        # The lattice has a wider beam, but asking for alternatives must not change the best text.
        others = self._ranked(scores, weights.lm) if size > 1 else []
        return [NbestEntry(best, others[0].score if others else 0.0), *others]

    def _ranked(self, scores: Scores, scale: float, keywords: Sequence[str] = ()) -> list[CtcPath]:
        paths = [path for graph in self._graphs for path in self._paths(graph, scores, scale)]
        if paths and self._rescoring:
            first_pass = [path.lm_score for path in paths]
            paths = rescored(paths, first_pass, self._rescoring, self._tagger, scale)
        phrases = [f" {transcription(keyword, self._tokenizer)} " for keyword in keywords]

        def boosted(path: CtcPath) -> CtcPath:
            hits = sum(f" {path.text} ".count(phrase) for phrase in phrases)
            return replace(path, score=path.score + _KEYWORD_BONUS * hits)

        return ranked(map(boosted, paths))

    def _best_path(self, graph: Fst, scores: Scores, scale: float) -> str:
        options = kaldi_decoder.FasterDecoderOptions(_BEAM / min(scale, 1), _MAX_ACTIVE)
        decoder = kaldi_decoder.FasterDecoder(graph, options)
        decoder.decode(kaldi_decoder.DecodableCtc(scores))
        succeeded, path = decoder.get_best_path()
        labels = kaldifst.get_linear_symbol_sequence(path)[1] if succeeded else []
        return self._alphabet.decode([(label - 1) % len(self._alphabet) for label in labels])

    def _paths(self, graph: Fst, scores: Scores, scale: float) -> list[CtcPath]:
        beams = max(_WIDE_BEAM, _BEAM / scale), _LATTICE_BEAM / scale
        options = kaldi_decoder.LatticeSimpleDecoderConfig(*beams)
        decoder = kaldi_decoder.LatticeSimpleDecoder(graph, options)
        decoder.decode(kaldi_decoder.DecodableCtc(scores))
        succeeded, lattice = decoder.get_raw_lattice()
        return best_texts(lattice, self._alphabet, _N_BEST, scale) if succeeded else []


def greedy(frames: CtcFrames, alphabet: Alphabet) -> str:
    return alphabet.decode(frames.units.argmax(axis=1))


def _scores(frames: CtcFrames, weights: CtcWeights) -> Scores:
    """The graph's columns. Its costs are fixed, so the language model's weight divides these."""
    units = frames.units.copy()
    letters = np.flatnonzero(units.argmax(axis=1) > SPACE)
    for edge in (units[: letters[0]], units[letters[-1] + 1 :]):  # no space there parts two words
        edge[:, BLANK], edge[:, SPACE] = np.logaddexp(edge[:, BLANK], edge[:, SPACE]), _NEVER
    is_sure = units[:, BLANK] > _SURE_BLANK
    is_kept = ~(is_sure & np.append(False, is_sure[:-1]))
    units = units[is_kept]
    if units.shape[1] > _MAX_UNITS:
        least = np.partition(units, -_MAX_UNITS)[:, -_MAX_UNITS, None]
        units[:, SPACE + 1 :][units[:, SPACE + 1 :] < least] = _NEVER
    units[:, BLANK] -= weights.blank_penalty
    units[:, SPACE] += weights.word_bonus
    # Against the likeliest language, so that the weight is no penalty on writing at all.
    odds = frames.languages[is_kept, :-1]
    odds = weights.language * (odds - odds.max(axis=1, keepdims=True, initial=-np.inf))
    columns = np.concatenate([units, *(units + column[:, None] for column in odds.T)], axis=1)
    # Every word's spelling starts with a space, so the first gets one for free.
    opening = np.where(np.arange(columns.shape[1]) <= SPACE, 0, _NEVER)
    return np.asarray(np.vstack([opening, columns]) / weights.lm, np.float32)
