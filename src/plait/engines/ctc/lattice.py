"""N-best texts from a lattice, whose best paths mostly differ in their timing alone."""

import heapq
from collections import defaultdict
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any

from plait.engines.ctc.alphabet import BLANK, Alphabet
from plait.engines.nbest import NbestEntry

_Arc = tuple[int, int, float, float]  # its target, label, graph cost and acoustic cost


@dataclass(frozen=True)
class CtcPath(NbestEntry):
    lm_score: float  # its log probability in the graph


def best_texts(lattice: Any, alphabet: Alphabet, count: int, scale: float) -> list[CtcPath]:
    """Best first. The lattice's acoustic costs were divided by `scale`."""
    arcs, finals = _parsed(lattice)
    following = {state: [arc[0] for arc in leaving] for state, leaving in arcs.items()}
    # For each state, by text and last unit: the total cost, and the graph's part of it.
    best: dict[int, dict[tuple[str, int], tuple[float, float]]] = defaultdict(dict)
    best[lattice.start]["", BLANK] = 0.0, 0.0
    finished: dict[str, tuple[float, float]] = {}
    for state in reversed(list(TopologicalSorter(following).static_order())):
        kept = heapq.nsmallest(count, best.pop(state, {}).items(), key=lambda item: item[1])
        for (text, last), (total, graph) in kept:
            if (final := finals.get(state)) is not None:
                _keep(finished, " ".join(text.split()), (total + final, graph + final))
            for target, label, graph_cost, acoustic_cost in arcs[state]:
                unit = (label - 1) % len(alphabet) if label else last
                longer = text if unit in (last, BLANK) else text + alphabet.characters[unit - 1]
                costs = total + graph_cost + acoustic_cost, graph + graph_cost
                _keep(best[target], (longer, unit), costs)
    ranked = sorted(finished.items(), key=lambda item: item[1])[:count]
    return [CtcPath(text, -total * scale, -graph) for text, (total, graph) in ranked]


def _parsed(lattice: Any) -> tuple[dict[int, list[_Arc]], dict[int, float]]:
    """From its text form, as kaldifst cannot iterate over a lattice. Zero costs are left out."""
    arcs: dict[int, list[_Arc]] = defaultdict(list)
    finals = {}
    for line in lattice.to_str().splitlines():
        state, *rest = line.replace(",", " ").split()
        if len(rest) < 3:
            finals[int(state)] = float(rest[0]) if rest else 0.0
        else:
            graph, acoustic = map(float, rest[3:] or (0, 0))
            arcs[int(state)].append((int(rest[0]), int(rest[1]), graph, acoustic))
    return arcs, finals


def _keep(table: dict[Any, tuple[float, float]], key: object, costs: tuple[float, float]) -> None:
    if key not in table or costs < table[key]:
        table[key] = costs
