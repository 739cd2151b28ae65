import subprocess
import sys

import numpy as np
import pytest
from builders import RATE, samples_of, silence

from plait.audio.speech import detect_speech
from plait.corpus.manifest import read_manifest


def speech_of(clip):
    return np.concatenate(
        [f.samples for f in detect_speech([samples_of(clip.path)]) if f.is_speech]
    )


def test_a_quiet_voice_is_heard_right_after_a_loud_one(data):
    clips = read_manifest(data / "es-read/test.tsv")
    for first, second in zip(clips[:6], clips[6:], strict=False):
        loud, quiet = (x / np.abs(x).max() for x in (speech_of(first), speech_of(second)))
        before = np.concatenate([loud, silence(0.5)])
        frames = detect_speech([before, quiet[: 2 * RATE] / 200])
        detected = [frame.is_speech for frame in frames][len(before) // 512 :]
        assert np.mean(detected) > 0.7


@pytest.mark.parametrize("first", ["sys", pytest.param("torch", marks=pytest.mark.model)])
def test_the_detector_starts_no_threads(first):
    """With them it is many times slower. PyTorch brings an OpenMP that the detector then uses."""
    pytest.importorskip(first)
    program = f"""
import {first}, numpy, psutil
from plait.audio.speech import SpeechDetector
detector, before = SpeechDetector(), psutil.Process().num_threads()
detector.push(numpy.ones(16000, "f"))
print(psutil.Process().num_threads() - before)
"""
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"0"


@pytest.mark.model
def test_pytorch_keeps_its_threads_while_another_thread_detects_speech():
    """In the OpenMP that PyTorch brings, the limit on active levels is for the whole process."""
    pytest.importorskip("torch")
    program = """
import ctypes, threading, torch
from plait.audio import speech
openmp = ctypes.CDLL(None)
settings = openmp.omp_get_max_active_levels, openmp.omp_get_dynamic, openmp.omp_get_max_threads
before, entered = [get() for get in settings], speech._one_thread()
thread = threading.Thread(target=entered.__enter__)
thread.start()
thread.join()
assert [get() for get in settings] == before
"""
    subprocess.run([sys.executable, "-c", program], check=True)
