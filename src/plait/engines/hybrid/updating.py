"""Change a model's words or its language model. Only the graph has to follow."""

from pathlib import Path

from plait.engines.folder import LANGUAGE_MODEL
from plait.engines.hybrid.decoder import HybridDecoder
from plait.engines.hybrid.folder import LEXICON
from plait.errors import PlaitError
from plait.lexicon import store as lexicons
from plait.lexicon.building import Builder
from plait.lexicon.sources import Sources
from plait.lm import store


def add_entries(folder: Path, sources: Sources, lm: Path | None) -> tuple[int, list[str]]:
    """Returns how many are new, and the words without any. Nothing changes unless all is well."""
    decoder = HybridDecoder(folder)
    lexicon, missing = sources.complete(Builder(decoder.lexicon))
    added = set(lexicon.entries) - set(decoder.lexicon.entries)
    for entry in added:
        if lacking := [phone for phone in entry.phones if not decoder.table.can_spell((phone,))]:
            raise PlaitError(f"{folder}: has no phone like {lacking[0]}, which {entry.word} needs")
    model = store.load(lm) if lm else decoder.lm
    decoder.lexicon, decoder.lm = lexicon, model
    decoder.plan()
    lexicons.save(lexicon, folder / LEXICON)
    if lm:
        store.save(model, folder / LANGUAGE_MODEL)
    return len(added), missing
