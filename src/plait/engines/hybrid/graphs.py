"""Graphs are built once, and kept in the cache under what they were made from."""

import hashlib
import json
import os
import secrets
import shutil
import weakref
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from plait.engines.hybrid.folder import MODEL, TREE, AcousticModelKind, HybridCard
from plait.engines.hybrid.graph import add_hmms, build_lg
from plait.engines.hybrid.kaldi import Kaldi
from plait.engines.hybrid.phones import PhoneTable
from plait.files import cache_folder, read_text, replacing, write_text
from plait.lexicon import Lexicon
from plait.lm import LanguageModel
from plait.lm.fst import LmFst, to_fst

_KEPT = 12  # graphs in the cache


@dataclass(frozen=True)
class Graph:
    name: str  # in Kaldi's folder
    texts: list[str]  # of its output labels
    model: LanguageModel[Any]


def loop_scale(kind: AcousticModelKind) -> float:
    return 1.0 if kind == AcousticModelKind.NETWORK else 0.1


def find_graph(
    kaldi: Kaldi,
    card: HybridCard,
    lexicon: Lexicon,
    model: LanguageModel[Any],
    keywords: frozenset[str] = frozenset(),
) -> Graph:
    g = to_fst(model)
    kept = cache_folder() / "graphs" / f"{_digest(kaldi, card, lexicon, g, keywords)}.fst"
    labels = kept.with_suffix(".json")
    if not (kept.exists() and labels.exists()):
        with kaldi.scratch() as scratch:
            texts = build_lg(kaldi, g, lexicon, PhoneTable(card.phones), scratch, keywords)
            built = kaldi.folder / add_hmms(kaldi, scratch, TREE, MODEL, loop_scale(card.kind))
            write_text(labels, json.dumps(texts))
            with built.open("rb") as source, replacing(kept) as target:
                shutil.copyfileobj(source, target)
    os.utime(kept)
    # A copy, so that it may leave the cache while it is in use.
    graph = Graph(f"{secrets.token_hex(6)}.fst", json.loads(read_text(labels)), model)
    weakref.finalize(graph, (kaldi.folder / graph.name).unlink, missing_ok=True)
    shutil.copyfile(kept, kaldi.folder / graph.name)
    for old in sorted(kept.parent.glob("*.fst"), key=os.path.getmtime)[:-_KEPT]:
        for path in (old, old.with_suffix(".json")):
            path.unlink(missing_ok=True)
    return graph


def _digest(
    kaldi: Kaldi, card: HybridCard, lexicon: Lexicon, g: LmFst, keywords: frozenset[str]
) -> str:
    vocabulary = g.vocabulary
    words = [(entry.word, entry.phones, entry.source) for entry in lexicon.entries]
    described = version("plait"), card.phones, words, vocabulary.tokens, vocabulary.scheme
    digest = hashlib.sha256(ascii((described, g.start, sorted(keywords))).encode())
    digest.update(kaldi.read(TREE) + kaldi.run(f"copy-transition-model {MODEL} -"))
    for column in (*vars(g.arcs).values(), g.finals):
        digest.update(column.tobytes())
    return digest.hexdigest()[:24]
