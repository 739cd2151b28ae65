"""Check that spliced corpora say what their transcripts say, and how plait does on them."""

from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Annotated

import typer

import plait
from plait.corpus.audio_loader import AudioLoader
from plait.corpus.manifest import read_manifest
from plait.types.utterance import Utterance

TOLERANCES = (0.2, 0.5)  # seconds between a true switch and a found one


def main(
    folders: Annotated[list[Path], typer.Argument(help="From `plait corpus splice`.")],
    source: Annotated[list[Path], typer.Option(help="The manifests that were spliced.")],
    model: str = "small",
) -> None:
    """Print a Markdown table. Pieces and sources are transcribed alone, in their own language."""
    recognizer, sounds = plait.load_model(model, device="cpu"), AudioLoader()
    sources = {utterance.id: utterance for path in source for utterance in read_manifest(path)}

    @cache
    def hear(utterance: Utterance) -> plait.Transcript:
        samples = sounds.samples(utterance)
        return plait.transcribe(samples, model=recognizer, languages=utterance.languages)

    def error(utterances: list[Utterance]) -> float:
        return plait.score([u.text for u in utterances], [hear(u).text for u in utterances]).mer

    columns = "Pieces | Their sources | Ratio | Spliced | Found within 0.2 s | 0.5 s"
    print(f"| Set | {columns} |\n" + "| --- " * 7 + "|")
    pooled: tuple[list[Utterance], list[Utterance]] = [], []
    for label, folder in [*((folder.name, folder) for folder in folders), ("pooled", None)]:
        pieces, spliced = pooled
        if folder:
            pieces = read_manifest(folder / "pieces.tsv")
            spliced = read_manifest(folder / "manifest.tsv")
            pooled = pooled[0] + pieces, pooled[1] + spliced
        cut, whole = error(pieces), error([sources[piece.source] for piece in pieces])
        cells = [label, f"{cut:.1%}", f"{whole:.1%}", f"{cut / whole:.2f}"]
        misses = [miss(utterance, hear(utterance)) for utterance in spliced]
        found = (sum(seconds <= most for seconds in misses) / len(misses) for most in TOLERANCES)
        cells += [f"{error(spliced):.1%}", *(f"{share:.0%}" for share in found)]
        print(f"| {' | '.join(cells)} |", flush=True)


def miss(utterance: Utterance, transcript: plait.Transcript) -> float:
    """Seconds from the true switch to the nearest gap between words that switches the same way."""
    first, second = utterance.spans
    gaps = (
        max(before.end - first.end, first.end - after.start, 0)
        for before, after in pairwise(transcript.words)
        if (before.language, after.language) == (first.language, second.language)
    )
    return min(gaps, default=float("inf"))


if __name__ == "__main__":
    typer.run(main)
