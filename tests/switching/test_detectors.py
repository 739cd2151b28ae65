from functools import cache

import numpy as np
import pytest

from plait.errors import FileError
from plait.switching.detectors import Fixed, Policy, frame_labels, load_detector
from plait.switching.learning import DetectorKind, Examples, fit
from plait.switching.measures import measure

KINDS = [
    pytest.param(kind, marks=pytest.mark.model) if kind == DetectorKind.DQN else kind
    for kind in DetectorKind
]


def noisy(seed):
    """Three languages take turns, and one frame in five points the wrong way."""
    rng, scores, truths = np.random.default_rng(seed), [], []
    for _ in range(40):
        truth = np.repeat(np.cumsum(rng.integers(1, 3, 4)) % 3, rng.integers(20, 60, 4))
        logits = np.column_stack(
            [2 * np.eye(3)[truth] + rng.normal(0, 1.2, (len(truth), 3)), truth * 0 - 9]
        )
        scores.append(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))
        truths.append(truth)
    return Examples(scores, truths, 50)


@cache
def fitted(kind):
    if kind != DetectorKind.DQN:
        return fit(kind, noisy(0))
    pytest.importorskip("torch")
    from plait.training.dqn import fit_dqn

    return fit_dqn(noisy(0))


@pytest.mark.parametrize("kind", KINDS)
def test_each_beats_the_raw_frames_on_new_speech(kind, tmp_path):
    fitted(kind).save(tmp_path / "d.json")
    detector, test = load_detector(tmp_path / "d.json"), noisy(1)
    detection, raw = test.measure(detector), test.measure(Fixed(threshold=0))
    assert detector.kind == kind
    assert detection.frame_error < 0.75 * raw.frame_error
    assert detection.f1 > 2 * raw.f1


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != DetectorKind.VITERBI])
def test_policies_do_not_look_ahead(kind):
    detector, episodes = fitted(kind), noisy(2).episodes[:5]
    assert isinstance(detector, Policy)
    for episode, whole in zip(episodes, detector.detect_all(episodes), strict=True):
        assert detector.detect(episode[:37]).tolist() == whole[:37].tolist()


@pytest.mark.parametrize("kind", KINDS)
def test_silence_alone(kind):
    assert frame_labels(fitted(kind), np.log([[0.1, 0.1, 0.8]] * 3)).tolist() == [2, 2, 2]


def test_measures():
    truth = np.repeat([0, 2, 1, 0, -1], [50, 10, 30, 40, 20])
    # One switch 100 ms late, one 300 ms late, and one where the truth is unknown.
    guess = np.repeat([0, 2, 0, 1, 0, 1], [50, 10, 5, 40, 30, 15])
    detection = measure([truth], [guess], silence=2, rate=50)
    assert (detection.frames, detection.frame_error, detection.commonest_error) == (
        130,
        20 / 130,
        40 / 130,
    )
    assert (detection.speech_error, detection.commonest_speech_error) == (20 / 120, 30 / 120)
    assert (detection.switches, detection.precision, detection.recall, detection.delay) == (
        2,
        0.5,
        0.5,
        0.1,
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"version": 2}', "newer plait"),
        ('{"kind": "sarsa", "advantages": [1]}', "not a detector"),
        ('{"kind": "dqn", "hidden": [[1]], "output": [1]}', "not a detector"),
        ("{", "not a detector"),
    ],
)
def test_a_bad_file(content, message, tmp_path):
    (tmp_path / "d.json").write_text(content)
    with pytest.raises(FileError, match=message):
        load_detector(tmp_path / "d.json")
