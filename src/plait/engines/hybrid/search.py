"""Lattices, and the best different texts in them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from plait.engines.hybrid.archives import (
    Matrices,
    Stretches,
    as_stretches,
    read_rows,
    write_matrices,
)
from plait.engines.hybrid.folder import MODEL, Kind, Weights
from plait.engines.hybrid.graphs import Graph
from plait.engines.hybrid.kaldi import Kaldi
from plait.lm import LanguageModel
from plait.lm.rescoring import log_probabilities
from plait.lm.units import WORD_START
from plait.text.tagger import Tagger
from plait.text.words import join_words

CANDIDATES = 30


@dataclass(frozen=True)
class Hypothesis:
    words: tuple[str, ...]
    phones: Stretches
    score: float  # a log probability, on the language model's scale

    @property
    def text(self) -> str:
        return join_words(self.words)


def lattices(kaldi: Kaldi, states: Matrices, graph: Graph, kind: Kind, scale: float) -> bytes:
    beam, kept = (15, 7) if kind == Kind.NETWORK else (12, 6)
    command = (
        f"latgen-faster-mapped --beam={beam} --lattice-beam={kept} --max-active=4000 "
        f"--allow-partial=true --acoustic-scale={scale} {MODEL} {graph.name} ark:- ark:-"
    )
    return kaldi.run(command, stdin=write_matrices(states))


def best_words(kaldi: Kaldi, archive: bytes, graph: Graph, weights: Weights) -> dict[int, str]:
    best = f"lattice-best-path --acoustic-scale={weights.sound} ark:- ark,t:-"
    rows = read_rows(kaldi.run(_penalty(weights), best, stdin=archive))
    return {int(name): join_words(_words(row, graph)) for name, row in rows.items()}


def hypotheses(
    kaldi: Kaldi, archive: bytes, graph: Graph, weights: Weights
) -> dict[int, list[Hypothesis]]:
    with kaldi.scratch() as own:
        names = [f"{own}/{name}" for name in ("words", "graph", "sound")]
        phones = kaldi.run(
            _penalty(weights),
            f"lattice-to-nbest --n={CANDIDATES} --acoustic-scale={weights.sound} ark:- ark:-",
            f"nbest-to-linear ark:- ark:- {' '.join(f'ark,t:{name}' for name in names)}",
            f"ali-to-phones --write-lengths=true {MODEL} ark:- ark,t:-",
            stdin=archive,
        )
        labels, grammar, sound = (read_rows(kaldi.read(name)) for name in names)
    found = defaultdict(list)
    for name, row in read_rows(phones).items():
        cost = float(grammar[name][0]) + weights.sound * float(sound[name][0])
        hypothesis = Hypothesis(_words(labels[name], graph), as_stretches(row), -cost)
        found[int(name.partition("-")[0])].append(hypothesis)
    return found


def rescored(
    found: Sequence[Hypothesis], graph: Graph, model: LanguageModel[Any], tagger: Tagger | None
) -> list[Hypothesis]:
    """`model` takes over half of the say of the one that they were found with."""
    texts = [own.text for own in found]
    old, new = (log_probabilities(own, texts, tagger) for own in (graph.model, model))
    gains = ((new - old) / 2).tolist()
    return [replace(own, score=own.score + gain) for own, gain in zip(found, gains, strict=True)]


def ranked(lists: Sequence[Mapping[int, list[Hypothesis]]], number: int) -> list[Hypothesis]:
    found = (hypothesis for own in lists for hypothesis in own.get(number, ()))
    return sorted(found, key=lambda own: -own.score)


def _penalty(weights: Weights) -> str:
    return f"lattice-add-penalty --word-ins-penalty={weights.token_penalty} ark:- ark:-"


def _words(labels: list[str], graph: Graph) -> tuple[str, ...]:
    return tuple("".join(graph.texts[int(n)] for n in labels).replace(WORD_START, " ").split())
