import random
import re
import subprocess

import numpy as np
from builders import program

from plait.scoring import alignment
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
    pairs = random_pairs(1500, 14) + random_pairs(30, 150)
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


def test_a_pair_too_long_for_memory_aligns_the_same_in_blocks(monkeypatch):
    pairs = random_pairs(40, 60)
    whole = compare(pairs).alignment.of_reference
    monkeypatch.setattr(alignment, "_BLOCK_CELLS", 300)
    assert compare(pairs).alignment.of_reference.tolist() == whole.tolist()
