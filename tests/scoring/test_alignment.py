import random
import re
import subprocess

import numpy as np
import pytest
from builders import program

from plait.scoring import alignment, bit_parallel
from plait.scoring.comparison import Comparison
from plait.types.utterance import Utterance


def random_pairs(count, longest):
    """Few different words, so that alignments often tie."""
    generator = random.Random(0)

    def text(words):
        return " ".join(generator.choices("abcdefg"[:words], k=generator.randint(0, longest)))

    return [(text(words), text(words)) for words in generator.choices(range(2, 8), k=count)]


def compare(pairs):
    references = [Utterance(str(index), reference) for index, (reference, _) in enumerate(pairs)]
    hypotheses = {
        str(index): Utterance("", hypothesis) for index, (_, hypothesis) in enumerate(pairs)
    }
    return Comparison.of(references, hypotheses)


def test_counts_equal_sclites(tmp_path):
    pairs = [*random_pairs(1500, 14), *random_pairs(30, 150), *edited_pairs(6, 1400)]
    for name, side in (("ref", 0), ("hyp", 1)):
        (tmp_path / name).write_text(
            "".join(f"{p[side]} (s_{n:04})\n" for n, p in enumerate(pairs))
        )
    options = ["sclite", "-r", "ref", "-h", "hyp", "-i", "spu_id", "-o", "pralign", "stdout"]
    report = subprocess.check_output([program("sctk"), *options], cwd=tmp_path, text=True)
    expected = re.findall(r"Scores: \(#C #S #D #I\) (\d+) (\d+) (\d+) (\d+)", report)

    comparison = compare(pairs)
    correct, deleted = map(comparison.per_utterance, (comparison.is_correct, comparison.is_deleted))
    substituted = comparison.reference.lengths - correct - deleted
    ours = np.stack(
        [correct, substituted, deleted, comparison.errors - substituted - deleted], axis=1
    )
    assert ours.tolist() == np.array(expected, int).tolist()


def edited_pairs(count, length):
    """Texts with a copy that has few errors or many, and now and then a long gap."""
    generator = random.Random(1)
    for _ in range(count):
        words, rate = "abcdefghij"[: generator.randint(2, 10)], generator.random()
        reference = generator.choices(words, k=generator.randint(1, length))
        hypothesis = []
        for word in reference:
            is_wrong = generator.random() < rate**2
            hypothesis += (
                generator.choices(words, k=generator.randint(0, 2)) if is_wrong else [word]
            )
        start = generator.randint(0, len(hypothesis))
        del hypothesis[start : start + generator.choice([0, length // 3])]
        yield generator.sample([" ".join(reference), " ".join(hypothesis)], 2)


@pytest.mark.parametrize("block_rows", [3, 16, 512])
def test_the_aligner_of_long_pairs_finds_the_same_alignment(monkeypatch, block_rows):
    pairs = [*random_pairs(100, 40), *edited_pairs(100, 120)]
    in_batches = compare(pairs).alignment
    monkeypatch.setattr(alignment, "_LONG", 0)
    monkeypatch.setattr(bit_parallel, "_BLOCK_ROWS", block_rows)
    alone = compare(pairs).alignment
    assert alone.of_reference.tolist() == in_batches.of_reference.tolist()
    assert alone.of_hypothesis.tolist() == in_batches.of_hypothesis.tolist()
