"""Compare word edges with a corpus's own: a TSV with `id`, `start`, `end` and `word`."""

import csv
from collections import defaultdict
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
import typer

import plait
from plait import Transcriber
from plait.batch.runs import results_of
from plait.corpus.manifest import read_manifest
from plait.files import read_text
from plait.text.tokens import scoring_tokens


def main(manifest: Path, words: Path, model: str = "turbo", threads: int = 2) -> None:
    """Print the share of edges within 50 and 100 ms, of the words that were recognised."""
    references = defaultdict(list)
    for line in csv.DictReader(read_text(words).splitlines(), delimiter="\t"):
        references[line["id"]].append(line)
    rows = read_manifest(manifest, with_audio=True)
    recognizer = plait.load_model(model, device="cpu", threads=threads)
    errors = []
    results = results_of(rows, Transcriber(recognizer, languages=rows[0].languages))
    for row, result in zip(rows, results, strict=True):
        reference, hypothesis = references[row.id], result.words
        texts = [line["word"] for line in reference], [word.text for word in hypothesis]
        keys = (["".join(scoring_tokens(text)) for text in side] for side in texts)
        for i, j, count in SequenceMatcher(None, *keys, autojunk=False).get_matching_blocks():
            for line, word in zip(reference[i : i + count], hypothesis[j:], strict=False):
                errors += [word.start - float(line["start"]), word.end - float(line["end"])]
    near, far = (np.mean(np.abs(errors) <= limit) for limit in (0.05, 0.1))
    print(f"{len(errors)} edges: {near:.1%} within 50 ms, {far:.1%} within 100 ms")


if __name__ == "__main__":
    typer.run(main)
