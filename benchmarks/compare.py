"""Run plait and faster-whisper side by side on manifests, with the same weights and threads."""

import json
import sys
import tempfile
from pathlib import Path
from typing import Annotated, Any

import typer
from watching import peak_memory

from plait.corpus.manifest import read_manifest
from plait.files import write_text
from plait.scoring.measures import score
from plait.types.utterance import Utterance

SYSTEMS = {
    "plait": "told the manifest's languages",
    "plait-auto": "told nothing",
    "plait-singly": "told the languages, and given one recording at a time",
    "peer": "faster-whisper's defaults",
    "peer-multilingual": "faster-whisper with multilingual=True",
    "peer-told": "faster-whisper told the manifest's first language",
    "peer-batched": "the same, in its batched pipeline",
}
TOLERANCE = 0.2  # seconds that a word may reach outside a true span


def measure(command: list[str]) -> dict[str, Any]:
    """Run one system, and watch its memory."""
    with tempfile.TemporaryFile() as output:
        peak = peak_memory(command, stdout=output)
        output.seek(0)
        return {"peak_bytes": peak, "utterances": json.load(output)}


def placed_right(references: list[Utterance], results: dict[str, Any]) -> list[bool]:
    """For each word, whether it lies inside a true span of the language that it was given."""
    return [
        any(
            span.language == word["language"]
            and span.start - TOLERANCE <= word["start"]
            and word["end"] <= span.end + TOLERANCE
            for span in reference.spans
        )
        for reference in references
        if reference.spans
        for word in results[reference.id]["words"]
    ]


def row(label: str, system: str, runs: list[tuple[list[Utterance], dict[str, Any]]]) -> str:
    tokens = errors = 0
    placed: list[bool] = []
    for references, run in runs:
        texts = {key: Utterance(key, found["text"]) for key, found in run["utterances"].items()}
        counts = score(references, texts).total
        tokens, errors = tokens + counts.tokens, errors + counts.errors
        placed += placed_right(references, run["utterances"])
    results = [found for _, run in runs for found in run["utterances"].values()]
    cells = [
        label,
        system,
        f"{errors}/{tokens}" if tokens else "",
        f"{errors / tokens:.1%}" if tokens else "",
        f"{sum(placed) / len(placed):.1%}" if placed else "",
        f"{sum(found['seconds'] for found in results):.0f}",
        f"{sum(found['audio'] or 0 for found in results):.0f}",
        f"{max(run['peak_bytes'] for _, run in runs) / 1e9:.2f}",
    ]
    return f"| {' | '.join(cells)} |"


def main(
    manifests: list[Path],
    model: str = "small",
    threads: int = 2,
    systems: Annotated[
        str, typer.Option(help=f"Any of {SYSTEMS}.")
    ] = "plait,peer,peer-multilingual",
    also: Annotated[str, typer.Option(help="Languages to declare beside the manifest's.")] = "",
    keep: Annotated[
        Path | None, typer.Option(help="Save each run here, and reuse those already saved.")
    ] = None,
) -> None:
    """Print a Markdown table. Times include word times, and leave out loading the model."""
    if unknown := set(systems.split(",")) - SYSTEMS.keys():
        raise typer.BadParameter(f"unknown system {min(unknown)}")
    print("| Set | System | Errors | MER | Words placed right | Seconds | Of audio | Peak GB |")
    print("| --- " * 8 + "|")
    runs: dict[str, list[tuple[list[Utterance], dict[str, Any]]]] = {}
    for manifest in manifests:
        references = read_manifest(manifest, with_audio=True)
        label = f"{manifest.resolve().parent.name}/{manifest.stem}"
        for system in systems.split(","):
            saved = keep and keep / f"{label}.{Path(model).name}.{threads}.{also}.{system}.json"
            if saved and saved.exists():
                run = json.loads(saved.read_bytes())
            else:
                worker = [sys.executable, str(Path(__file__).with_name("systems.py"))]
                run = measure([*worker, system, model, str(threads), also, str(manifest)])
                if saved:
                    write_text(saved, json.dumps(run))
            runs.setdefault(system, []).append((references, run))
            print(row(label, system, [(references, run)]), flush=True)
    for system, pooled in runs.items() if len(manifests) > 1 else ():
        print(row("pooled", system, pooled))


if __name__ == "__main__":
    typer.run(main)
