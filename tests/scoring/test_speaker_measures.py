"""DER and cpMER against pyannote.metrics, NIST's md-eval, meeteval and brute force."""

import json
import random
import re
import subprocess
from itertools import permutations

import jiwer
import pytest
from builders import program
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

import plait
from plait.corpus.conversations.recording import Turn
from plait.scoring.cpmer import concatenated_errors
from plait.scoring.der import DiarizationErrors, diarization_errors


def random_turns(generator, speakers):
    """Speakers overlap each other, and a speaker's turns may touch. Times often coincide."""
    turns = []
    for speaker in range(speakers):
        end = 0
        for _ in range(generator.randint(1, 6)):
            start = end + generator.choice([0, generator.randint(1, 80)])
            end = start + generator.randint(1, 60)
            turns.append(Turn(start / 10, end / 10, f"s{speaker}"))
    return turns


def annotation(turns):
    result = Annotation()
    for track, turn in enumerate(turns):
        result[Segment(turn.start, turn.end), track] = turn.speaker
    return result


@pytest.mark.parametrize("collar", [0, 0.25, 1])
def test_der_equals_pyannotes(collar):
    generator, metric = random.Random(0), DiarizationErrorRate(collar=2 * collar)
    for _ in range(60):
        sides = [random_turns(generator, generator.randint(0, 4)) for _ in range(2)]
        parts = metric(*map(annotation, sides), uem=Timeline([Segment(0, 99)]), detailed=True)
        errors, _ = diarization_errors(*sides, collar)
        expected = [
            parts[name] for name in ("total", "missed detection", "false alarm", "confusion")
        ]
        ours = [errors.speech, errors.missed, errors.false_alarm, errors.confusion]
        assert ours == pytest.approx(expected, abs=1e-6)


def test_default_collar_is_md_evals(tmp_path):
    generator, lines = random.Random(1), {"ref": [], "hyp": [], "uem": []}
    for number in range(20):
        lines["uem"].append(f"r{number} 1 0 99")
        for start, end, speaker in random_turns(generator, 3):
            moved = max(0, start + generator.uniform(-0.6, 0.6))
            for side, first in (("ref", start), ("hyp", moved)):
                times = f"{first:.2f} {end - start:.2f}"
                lines[side].append(f"SPEAKER r{number} 1 {times} <NA> <NA> {speaker} <NA> <NA>")
    for name, content in lines.items():
        (tmp_path / name).write_text("\n".join(content) + "\n")
    command = [program("sctk"), "md-eval", "-c", "0.25", "-r", "ref", "-s", "hyp", "-u", "uem"]
    report = subprocess.check_output(command, cwd=tmp_path, text=True)
    expected = re.findall(r"(?:SPEAKER|SPEAKER ERROR) TIME = +([\d.]+)", report)
    seconds = plait.score(tmp_path / "ref", tmp_path / "hyp").to_dict()["diarization"]["seconds"]
    assert list(seconds.values()) == pytest.approx(list(map(float, expected)), abs=0.006)


def test_a_speaker_who_overlaps_themself_counts_once():
    errors, mapping = diarization_errors([Turn(0, 4, "a")], [Turn(0, 3, "x"), Turn(1, 4, "x")], 0)
    assert (errors, mapping) == (DiarizationErrors(speech=4), {"a": "x"})


def random_words(generator, longest):
    return generator.choices(["la", "the", "casa", "house"], k=generator.randint(0, longest))


def test_cpmer_is_the_least_over_all_permutations():
    def distance(reference, hypothesis):
        counts = jiwer.process_words(" ".join(["^", *reference]), " ".join(["^", *hypothesis]))
        return counts.substitutions + counts.deletions + counts.insertions

    generator = random.Random(2)
    for _ in range(60):
        sides = [[random_words(generator, 9) for _ in range(generator.randint(0, 3))] for _ in "rh"]
        reference, hypothesis = (side + [[]] * (3 - len(side)) for side in sides)
        least = min(sum(map(distance, reference, order)) for order in permutations(hypothesis))
        counts, _ = concatenated_errors(*(dict(zip("abc", side, strict=False)) for side in sides))
        surplus = sum(map(len, hypothesis)) - counts.tokens
        assert (counts.errors, counts.insertions - counts.deletions) == (least, surplus)


def test_cpmer_equals_meetevals(tmp_path):
    meeteval = pytest.importorskip("meeteval")
    generator, paths = random.Random(3), [tmp_path / "ref.json", tmp_path / "hyp.json"]
    for path in paths:
        segments = [
            {
                "session_id": f"r{number}",
                "speaker": speaker,
                "start_time": start,
                "end_time": end,
                "words": " ".join(["so", *random_words(generator, 12)]),
            }
            for number in range(40)
            for start, end, speaker in random_turns(generator, generator.randint(1, 4))
        ]
        path.write_text(json.dumps(generator.sample(segments, len(segments))))
    sides = (meeteval.io.SegLST(json.loads(path.read_text())) for path in paths)
    expected = {name: (r.errors, r.length) for name, r in meeteval.wer.cpwer(*sides).items()}
    recordings = plait.score(*paths).speakers.words
    assert {n: (r.errors.errors, r.errors.tokens) for n, r in recordings.items()} == expected
