"""Inputs that several test modules make."""

import shutil
import subprocess
import sys
import wave
from pathlib import Path

import jiwer
import numpy as np
import pytest

from plait import Segment, Transcript, Word
from plait.audio.channels import mono
from plait.audio.decode import AudioFile
from plait.engines import Capabilities, Recognition
from plait.text.tagger import tag_words
from plait.text.tokens import scoring_tokens
from plait.text.words import split_words

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "examples" / "synthetic-es-en.ogg"
RATE = 16_000
QUIET_CHROMIUM = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def ffmpeg(*arguments):
    subprocess.run([program("ffmpeg"), "-v", "error", "-y", *map(str, arguments)], check=True)
    return arguments[-1]


def speak(text, folder, voice="en-us"):
    path = folder / "spoken.wav"
    subprocess.run([program("espeak-ng"), "-v", voice, "-s", "145", "-w", path, text], check=True)
    return samples_of(path)


def samples_of(path):
    return np.concatenate(list(mono(AudioFile.open(Path(path)).blocks())))


def pcm_of(samples):
    return (samples.clip(-1, 1) * 32767).astype("<i2").tobytes()


def silence(seconds):
    return np.zeros(round(seconds * RATE), np.float32)


def write_wav(path, *channels):
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((len(channels), 2, RATE, 0, "NONE", ""))
        file.writeframes(pcm_of(np.stack(channels, axis=1)))
    return path


def error_rate(reference, hypothesis):
    return jiwer.wer(*(" ".join(scoring_tokens(text)) for text in (reference, hypothesis)))


def segment(text, start=0.0, pace=0.3, languages=("zh", "en"), channel=None):
    texts = split_words(text)
    words = tuple(
        Word(
            w,
            round(start + i * pace, 3),
            round(start + (i + 1) * pace, 3),
            t.language,
            0.9,
            t.parts,
        )
        for i, (w, t) in enumerate(zip(texts, tag_words(texts, languages), strict=True))
    )
    return Segment(words, channel)


def transcript(*segments, audio=None):
    return Transcript(max((s.end for s in segments), default=0) + 2, segments, audio=audio)


class Loudness:
    """A recognizer that writes each stretch of speech as one word made from its loudness."""

    capabilities = Capabilities("loudness", ("en", "es", "zh"), max_seconds=10.0)

    def __init__(self, interrupt_at=None):
        self.calls = 0
        self.interrupt_at = interrupt_at

    def recognize(self, batch):
        return [self.recognize_one(speech, hints) for speech, hints in batch]

    def recognize_one(self, speech, hints):
        self.calls += 1
        if self.calls == self.interrupt_at:
            raise KeyboardInterrupt
        words = [
            Word(f"w{np.abs(speech.between(a, b).samples).mean():.5f}.", a, b, "en", 1.0)
            for a, b in speech.regions
        ]
        return Recognition.of(tuple(words), ("en",))


def without_pytorch(*arguments):
    """The standard output of a command of plait's, in a process that cannot import PyTorch."""
    program = "import sys; sys.modules['torch'] = None; from plait.cli import main; main()"
    return subprocess.check_output([sys.executable, "-c", program, *arguments])
