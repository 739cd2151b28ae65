"""Transcribe a manifest with one system, in a process of its own, and print the result as JSON."""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import numpy as np

import plait
from plait.audio import SAMPLE_RATE
from plait.audio.decode import AudioFile
from plait.corpus.manifest import Utterance, read_manifest
from plait.corpus.sounds import Sounds
from plait.engines.whisper.names import converted_model

Words = list[dict[str, object]]
System = Callable[[Path | np.ndarray, tuple[str, ...]], tuple[str, Words]]


def plait_system(name: str, model: str, threads: int) -> System:
    recognizer = plait.load_model(model, device="cpu", threads=threads)

    def run(audio: Path | np.ndarray, languages: tuple[str, ...]) -> tuple[str, Words]:
        declared = None if name == "plait-auto" else languages
        transcript = plait.transcribe(audio, model=recognizer, languages=declared)
        return transcript.text, [asdict(word) for word in transcript.words]

    return run


def peer_system(name: str, model: str, threads: int) -> System:
    import ctranslate2
    from faster_whisper import WhisperModel
    from faster_whisper.feature_extractor import FeatureExtractor

    ctranslate2.set_random_seed(0)  # it samples when a decode fails its checks
    folder = converted_model(model, "int8", lambda fraction: None)
    peer = WhisperModel(str(folder), device="cpu", compute_type="int8", cpu_threads=threads)
    peer.feature_extractor = FeatureExtractor(feature_size=peer.model.n_mels)

    def run(audio: Path | np.ndarray, languages: tuple[str, ...]) -> tuple[str, Words]:
        segments, _ = peer.transcribe(
            str(audio) if isinstance(audio, Path) else audio,
            word_timestamps=True,
            multilingual=name == "peer-multilingual",
            language=languages[0] if name == "peer-told" else None,
        )
        return " ".join(segment.text for segment in segments), []

    return run


def _audio(utterance: Utterance) -> Path | np.ndarray:
    if not (utterance.start or utterance.end or utterance.channel):
        return utterance.path
    return Sounds().samples(utterance)


def main(name: str, model: str, threads: str, also: str, manifest: str) -> None:
    build = plait_system if name.startswith("plait") else peer_system
    run = build(name, model, int(threads))
    results = {}
    for utterance in read_manifest(Path(manifest), with_audio=True):
        audio = _audio(utterance)
        languages = tuple(dict.fromkeys(filter(None, [*utterance.languages, *also.split(",")])))
        started = time.perf_counter()
        text, words = run(audio, languages)
        seconds = time.perf_counter() - started
        length = (
            AudioFile.open(audio).duration if isinstance(audio, Path) else len(audio) / SAMPLE_RATE
        )
        results[utterance.id] = {"text": text, "words": words, "seconds": seconds, "audio": length}
    json.dump(results, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
