"""Time scoring beside jiwer, on a text and a copy of it with seeded errors."""

import random
import resource
import time
from itertools import cycle, islice
from pathlib import Path

import jiwer
import typer

import plait
from plait.corpus.manifest import read_lines
from plait.text.tokens import scoring_tokens
from plait.types.spacing import join_words


def spoil(tokens: list[str], words: list[str], generator: random.Random) -> list[str]:
    """About one token in five is replaced, dropped or has another put after it."""
    spoilt = []
    for token in tokens:
        other = generator.choice(words)
        spoilt += generator.choices([[token], [other], [], [token, other]], [80, 12, 4, 4])[0]
    return spoilt


def main(text: Path, languages: str, pairs: int = 100_000, join: int = 1) -> None:
    """With --join, that many lines make one utterance. jiwer is given tokens; plait, raw text."""
    lines = [line for line in read_lines(text) if scoring_tokens(line)]
    source, generator = cycle(lines), random.Random(0)
    references = [" ".join(islice(source, join)) for _ in range(pairs)]
    said = list(map(scoring_tokens, references))
    words = [token for tokens in said for token in tokens]
    heard = [spoil(tokens, words, generator) for tokens in said]
    hypotheses = [join_words(tokens) for tokens in heard]

    started = time.process_time()
    score = plait.score(references, hypotheses, languages=languages)
    ours = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # Linux counts kilobytes
    print(f"plait: {ours:.2f} s, {score.total.tokens} tokens, MER {score.mer:.2%}, {peak:.2f} GB")

    sides = [[" ".join(tokens) for tokens in side] for side in (said, heard)]
    for name, measure in (("WER", jiwer.process_words), ("CER", jiwer.process_characters)):
        started = time.process_time()
        measure(*sides)
        print(f"jiwer, {name} alone: {time.process_time() - started:.2f} s")


if __name__ == "__main__":
    typer.run(main)
