"""Lattice generation with Kaldi, and n-best lists from the lattices."""

from collections import defaultdict
from dataclasses import dataclass

from plait.engines.hybrid.archives import (
    Matrices,
    Stretches,
    as_stretches,
    read_rows,
    write_matrices,
)
from plait.engines.hybrid.folder import MODEL, AcousticModelKind, HybridWeights
from plait.engines.hybrid.graphs import Graph
from plait.engines.hybrid.kaldi import Kaldi
from plait.engines.nbest import NbestEntry
from plait.lm.units import WORD_START
from plait.types.spacing import join_words

_N_BEST = 30


@dataclass(frozen=True)
class HybridPath(NbestEntry):
    """Its score is on the language model's scale."""

    words: tuple[str, ...]
    phones: Stretches


def lattices(
    kaldi: Kaldi, states: Matrices, graph: Graph, kind: AcousticModelKind, scale: float
) -> bytes:
    beam, kept = (15, 7) if kind == AcousticModelKind.NETWORK else (12, 6)
    command = (
        f"latgen-faster-mapped --beam={beam} --lattice-beam={kept} --max-active=4000 "
        f"--allow-partial=true --acoustic-scale={scale} {MODEL} {graph.name} ark:- ark:-"
    )
    return kaldi.run(command, stdin=write_matrices(states))


def best_words(
    kaldi: Kaldi, archive: bytes, graph: Graph, weights: HybridWeights
) -> dict[int, str]:
    best = f"lattice-best-path --acoustic-scale={weights.acoustic_scale} ark:- ark,t:-"
    rows = read_rows(kaldi.run(_penalty(weights), best, stdin=archive))
    return {int(name): join_words(_words(row, graph)) for name, row in rows.items()}


def n_best(
    kaldi: Kaldi, archive: bytes, graph: Graph, weights: HybridWeights
) -> dict[int, list[HybridPath]]:
    with kaldi.scratch() as scratch:
        names = [f"{scratch}/{name}" for name in ("words", "graph-costs", "acoustic-costs")]
        phones = kaldi.run(
            _penalty(weights),
            f"lattice-to-nbest --n={_N_BEST} --acoustic-scale={weights.acoustic_scale} ark:- ark:-",
            f"nbest-to-linear ark:- ark:- {' '.join(f'ark,t:{name}' for name in names)}",
            f"ali-to-phones --write-lengths=true {MODEL} ark:- ark,t:-",
            stdin=archive,
        )
        labels, graph_costs, acoustic_costs = (read_rows(kaldi.read(name)) for name in names)
    paths = defaultdict(list)
    for name, row in read_rows(phones).items():
        cost = float(graph_costs[name][0]) + weights.acoustic_scale * float(acoustic_costs[name][0])
        words = _words(labels[name], graph)
        path = HybridPath(join_words(words), -cost, words, as_stretches(row))
        paths[int(name.partition("-")[0])].append(path)
    return paths


def _penalty(weights: HybridWeights) -> str:
    return f"lattice-add-penalty --word-ins-penalty={weights.token_penalty} ark:- ark:-"


def _words(labels: list[str], graph: Graph) -> tuple[str, ...]:
    return tuple("".join(graph.texts[int(n)] for n in labels).replace(WORD_START, " ").split())
