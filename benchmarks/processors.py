"""What each of the Whisper search's logit processors is worth: the errors without it."""

from dataclasses import replace
from itertools import groupby
from pathlib import Path

import typer

import plait
from plait import Transcriber
from plait.batch.runs import results_of
from plait.corpus.manifest import read_manifest
from plait.engines.allocator import reuse_memory

PROCESSORS = ("Coverage", "AttentionWindow", "LoopGuard", "LatinPreference")


def errors(manifest: Path, recognizer) -> int:
    rows = read_manifest(manifest, with_audio=True)
    texts = [
        result.text
        for languages, group in groupby(rows, lambda row: row.languages)
        for result in results_of(group, Transcriber(recognizer, languages=languages))
    ]
    return plait.score([row.text for row in rows], texts).total.errors


def main(manifests: list[Path], model: str = "turbo", threads: int = 2) -> None:
    """Print a Markdown table, with the manifests' languages declared."""
    reuse_memory()  # as the command does
    recognizer = plait.load_model(model, device="cpu", threads=threads)
    labels = [f"{path.resolve().parent.name}/{path.stem}" for path in manifests]
    print(f"| Without | {' | '.join(labels)} | Sum |\n" + "| --- " * (len(labels) + 2) + "|")
    for disabled in [(), *((name,) for name in PROCESSORS), PROCESSORS]:
        reduced = replace(recognizer, disabled=frozenset(disabled))
        counts = [errors(manifest, reduced) for manifest in manifests]
        cells = [", ".join(disabled) or "Nothing", *counts, sum(counts)]
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
