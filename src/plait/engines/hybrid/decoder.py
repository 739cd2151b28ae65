"""Decoding and forced alignment with a hybrid HMM model, a batch at a time."""

import shutil
import tempfile
import threading
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from plait.audio import Samples
from plait.engines.folder import read_language_model, read_tagger
from plait.engines.hybrid import search
from plait.engines.hybrid.acoustic import HybridAcousticModel, HybridFrames
from plait.engines.hybrid.archives import (
    Stretches,
    as_stretches,
    read_rows,
    write_matrices,
    write_rows,
)
from plait.engines.hybrid.folder import (
    LEXICON,
    MODEL,
    TREE,
    HybridCard,
    HybridWeights,
    read_kaldi_file,
)
from plait.engines.hybrid.graph import LexiconFst
from plait.engines.hybrid.graphs import Graph, find_graph, loop_scale
from plait.engines.hybrid.kaldi import Kaldi, require_kaldi
from plait.engines.hybrid.phones import PhoneTable
from plait.engines.hybrid.search import HybridPath
from plait.engines.hybrid.tokens import Token
from plait.engines.nbest import ranked, rescored
from plait.errors import UsageError
from plait.files import cache_folder
from plait.lexicon import Entry, EntrySource, Lexicon
from plait.lexicon import store as lexicons
from plait.lexicon.building import Builder
from plait.lexicon.dictionaries import DictionaryEntry
from plait.lexicon.words import spelling_of
from plait.lm import LanguageModel
from plait.lm.fst import search_plan
from plait.lm.rescoring import log_probabilities


@dataclass(frozen=True)
class Plan:
    graphs: list[Graph]
    rescoring: LanguageModel[Any] | None


class HybridDecoder:
    def __init__(self, folder: Path) -> None:
        require_kaldi()
        self.card = card = HybridCard.load(folder)
        self.table = PhoneTable(card.phones)
        self.lexicon, self.lm = lexicons.load(folder / LEXICON), read_language_model(folder)
        self.tagger = read_tagger(folder, card)
        # Kaldi works on copies, in a folder of their own.
        copies = Path(tempfile.mkdtemp(prefix="plait-"))
        weakref.finalize(self, shutil.rmtree, copies, ignore_errors=True)
        self.kaldi = Kaldi(copies, f"{folder}: decoding", cache_folder() / "kaldi.log")
        for name in card.kaldi_files:
            self.kaldi.write(name, read_kaldi_file(folder / name))
        self.acoustic = HybridAcousticModel(self.kaldi, card)
        self._plans, self._lock = lru_cache(maxsize=4)(self._new_plan), threading.Lock()

    def plan(self, model: LanguageModel[Any] | None = None, keywords: Sequence[str] = ()) -> Plan:
        with self._lock:
            return self._plans(model or self.lm, frozenset(keywords))

    def frames(self, waveforms: Mapping[int, Samples], plan: Plan) -> dict[int, HybridFrames]:
        return self.acoustic(waveforms, plan.graphs[0].name)

    def lattices(
        self, frames: Mapping[int, HybridFrames], graph: Graph, weights: HybridWeights
    ) -> bytes:
        states = {n: self.acoustic.fused(frames[n], weights.language).states for n in frames}
        return search.lattices(self.kaldi, states, graph, self.card.kind, weights.acoustic_scale)

    def decode(
        self, frames: Mapping[int, HybridFrames], plan: Plan, weights: HybridWeights
    ) -> dict[int, list[HybridPath]]:
        """Each utterance's n-best list over all the graphs, the best first."""
        merged: dict[int, list[HybridPath]] = {number: [] for number in frames}
        for graph in plan.graphs:
            archive = self.lattices(frames, graph, weights)
            for number, paths in search.n_best(self.kaldi, archive, graph, weights).items():
                merged[number] += self._rescored(paths, graph, plan)
        return {number: ranked(paths) for number, paths in merged.items()}

    def align(self, frames: HybridFrames, words: Sequence[Sequence[Entry]]) -> Stretches:
        """Each word comes as its pronunciations. Nothing, if they do not fit the frames."""
        tokens = [
            Token(label, phones)
            for label, entries in enumerate(words, 1)
            for phones in {e.phones for e in entries if self.table.can_spell(e.phones)} or [()]
        ]
        scales = f"--transition-scale=1 --self-loop-scale={loop_scale(self.card.kind)}"
        with self.kaldi.scratch() as scratch:
            LexiconFst(self.table).compile(self.kaldi, tokens, scratch)
            states = self.kaldi.write(f"{scratch}/states", write_matrices({0: frames.states}))
            text = self.kaldi.write(f"{scratch}/text", write_rows({0: range(1, len(words) + 1)}))
            self.kaldi.run(
                f"compile-train-graphs --read-disambig-syms={scratch}/symbols {TREE} {MODEL} "
                f"{scratch}/L.fst ark:{text} ark:{scratch}/graph"
            )
            archive = self.kaldi.run(
                f"align-compiled-mapped {scales} --beam=20 --retry-beam=300 "
                f"--acoustic-scale={self.card.weights.acoustic_scale} "
                f"{MODEL} ark:{scratch}/graph ark:{states} ark:-",
                may_find_nothing=True,
            )
        if not archive:
            return []
        command = f"ali-to-phones --write-lengths=true {MODEL} ark:- ark,t:-"
        [row] = read_rows(self.kaldi.run(command, stdin=archive)).values()
        return as_stretches(row)

    def entries(self, word: str, language: str | None = None) -> list[Entry]:
        listed = self.lexicon.by_word.get(word, [])
        in_language = [entry for entry in listed if entry.language == language]
        spelling = spelling_of(word, language, self.card.languages)
        empty = Lexicon(self.card.languages, (), tokenizer=self.card.tokenizer)
        return in_language or listed or Builder(empty).entries(spelling)

    def keyword_entries(self, word: str) -> list[Entry]:
        entries = [entry for entry in self.entries(word) if self.table.can_spell(entry.phones)]
        if not entries:
            raise UsageError(f"this model cannot pronounce the keyword {word!r}")
        return entries

    def _rescored(self, paths: list[HybridPath], graph: Graph, plan: Plan) -> list[HybridPath]:
        if not plan.rescoring:
            return paths
        # A path's graph cost also holds the HMMs' transitions, so its LM score is found afresh.
        first_pass = log_probabilities(graph.model, [path.text for path in paths], self.tagger)
        return rescored(paths, first_pass, plan.rescoring, self.tagger)

    def _new_plan(self, model: LanguageModel[Any], keywords: frozenset[str]) -> Plan:
        lexicon = self._with_words(keywords) if keywords else self.lexicon
        parts, rescoring = search_plan(model, self.lm)
        graphs = [find_graph(self.kaldi, self.card, lexicon, part, keywords) for part in parts]
        return Plan(graphs, rescoring)

    def _with_words(self, words: frozenset[str]) -> Lexicon:
        builder = Builder(self.lexicon)
        for word in sorted(words):
            entries = self.keyword_entries(word)
            spelling = spelling_of(word, entries[0].language, self.card.languages)
            builder.add_listed(
                [DictionaryEntry(spelling, entry.phones) for entry in entries], EntrySource.USER
            )
        return builder.finish()[0]
