"""Measure word-language tagging, without training and after it."""

import time
from collections import Counter
from pathlib import Path

import typer

from plait.corpus.manifest import NEUTRAL, read_manifest, write_manifest
from plait.corpus.tagged import tagged_sentences
from plait.files import read_text
from plait.text.crf import TrainedTagger
from plait.text.tagger import tag_with, tag_words
from plait.types.spans import MIXED
from plait.types.utterance import Utterance

app = typer.Typer()


@app.command()
def measure(train: Path, test: Path, mixed_only: bool = False) -> None:
    """Accuracy is over the words that have a language or are mixed, not the neutral ones."""
    started = time.perf_counter()
    trained = TrainedTagger.train(tagged_sentences(read_manifest(train))[0])
    print(f"trained in {time.perf_counter() - started:.0f} s")
    utterances = [u for u in read_manifest(test) if u.tags]
    if mixed_only:
        utterances = [u for u in utterances if len(set(u.tags) - {NEUTRAL}) > 1]
    systems = {
        "untrained": lambda words: tag_words(words, trained.languages),
        "trained": lambda words: tag_with(trained, words),
    }
    for name, tag in systems.items():
        pairs = Counter(
            (truth, found.language)
            for utterance in utterances
            for truth, found in zip(utterance.tags, tag(utterance.text.split()), strict=True)
            if truth != NEUTRAL
        )
        right = sum(count for (truth, found), count in pairs.items() if truth == found)
        line = f"{name}: {right / pairs.total():.2%} of {pairs.total()} words"
        if mixed := sum(count * pair.count(MIXED) for pair, count in pairs.items()):
            line += f"; F1 on mixed words {2 * pairs[MIXED, MIXED] / mixed:.1%}"
        print(line)


@app.command()
def pair(first: Path, second: Path, languages: str, output: Path, skip: int = 0) -> None:
    """Join the sentences of two CoNLL-U files in pairs, taking turns to come first."""
    sides = []
    for path, code in zip((first, second), languages.split(","), strict=True):
        lines = read_text(path).splitlines()
        texts = [line.removeprefix("# text = ") for line in lines if line.startswith("# text = ")]
        sides.append([[(word, code) for word in text.split()] for text in texts])
    utterances = []
    for index, (one, other) in enumerate(zip(sides[0][skip:], sides[1], strict=False)):
        words = other + one if index % 2 else one + other
        tags = tuple(code if any(map(str.isalpha, word)) else NEUTRAL for word, code in words)
        utterances.append(Utterance(str(index), " ".join(word for word, _ in words), tags=tags))
    write_manifest(output, utterances)


if __name__ == "__main__":
    app()
