"""Join a manifest's first clips, align their text, and count the words outside their clip."""

from itertools import accumulate
from pathlib import Path

import numpy as np
import typer

import plait
from plait.audio import SAMPLE_RATE
from plait.corpus.audio_loader import AudioLoader
from plait.corpus.manifest import read_manifest

TOLERANCE = 0.2  # seconds that the middle of a word may lie outside its clip


def letters(text: str) -> int:
    return sum(map(str.isalpha, text))


def main(manifests: list[Path], model: str = "small", count: int = 20, threads: int = 2) -> None:
    """Print a Markdown table."""
    recognizer = plait.load_model(model, device="cpu", threads=threads)
    print("| Set | Seconds | Words | Outside their clip |\n" + "| --- " * 4 + "|")
    for manifest in manifests:
        clips = read_manifest(manifest, with_audio=True)[:count]
        sounds, text = [*map(AudioLoader().samples, clips)], " ".join(clip.text for clip in clips)
        edges = np.cumsum([0, *map(len, sounds)]) / SAMPLE_RATE
        languages = clips[0].languages
        aligned = plait.align(np.concatenate(sounds), text, languages=languages, model=recognizer)
        words = [word for word in aligned.words if letters(word.text)]
        ends = [*accumulate(letters(clip.text) for clip in clips)]
        owners = np.searchsorted(ends, [*accumulate(letters(word.text) for word in words)])
        middles = np.array([(word.start + word.end) / 2 for word in words])
        outside = np.maximum(edges[owners] - middles, middles - edges[owners + 1]) > TOLERANCE
        label = f"{manifest.resolve().parent.name}/{manifest.stem}"
        print(f"| {label} | {edges[-1]:.0f} | {len(words)} | {outside.sum()} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
