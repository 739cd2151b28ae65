"""Transcribe a manifest with one system, in a process of its own, and print the result as JSON."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from itertools import groupby
from pathlib import Path

import plait
from plait import Transcriber
from plait.batch.runs import results_of
from plait.corpus.audio_loader import AudioLoader, duration
from plait.corpus.manifest import read_manifest
from plait.engines.allocator import reuse_memory
from plait.engines.whisper.names import converted_model
from plait.types.utterance import Utterance

Words = list[dict[str, object]]
System = Callable[[list[Utterance], tuple[str, ...]], Iterator[tuple[str, Words]]]


def plait_system(name: str, model: str, threads: int) -> System:
    recognizer = plait.load_model(model, device="cpu", threads=threads)

    def run(rows: list[Utterance], languages: tuple[str, ...]) -> Iterator[tuple[str, Words]]:
        transcriber = Transcriber(recognizer, languages=() if name == "plait-auto" else languages)
        for batch in [[row] for row in rows] if name == "plait-singly" else [rows]:
            for result in results_of(batch, transcriber):
                yield result.text, [asdict(word) for word in result.words]

    return run


def peer_system(name: str, model: str, threads: int) -> System:
    import ctranslate2
    from faster_whisper import BatchedInferencePipeline, WhisperModel
    from faster_whisper.feature_extractor import FeatureExtractor

    ctranslate2.set_random_seed(0)  # it samples when a decode fails its checks
    folder = converted_model(model, "int8", lambda fraction: None)
    peer = WhisperModel(str(folder), device="cpu", compute_type="int8", cpu_threads=threads)
    peer.feature_extractor = FeatureExtractor(feature_size=peer.model.n_mels)

    pipeline = BatchedInferencePipeline(peer) if name == "peer-batched" else peer

    def run(rows: list[Utterance], languages: tuple[str, ...]) -> Iterator[tuple[str, Words]]:
        for row in rows:
            segments, _ = pipeline.transcribe(
                AudioLoader().samples(row),  # its own decoder does not work with PyAV 19
                word_timestamps=True,
                multilingual=name == "peer-multilingual",
                language=languages[0] if name in ("peer-told", "peer-batched") else None,
            )
            yield " ".join(segment.text for segment in segments), []

    return run


def main(name: str, model: str, threads: str, also: str, manifest: str) -> None:
    reuse_memory()  # as plait's commands do, and so for the peer too
    build = plait_system if name.startswith("plait") else peer_system
    run = build(name, model, int(threads))
    results = {}
    everything = read_manifest(Path(manifest), with_audio=True)
    for own, group in groupby(everything, lambda row: row.languages):
        rows, languages = list(group), tuple(dict.fromkeys(filter(None, [*own, *also.split(",")])))
        started = time.perf_counter()
        found = list(run(rows, languages))
        seconds = (time.perf_counter() - started) / len(rows)
        for row, (text, words) in zip(rows, found, strict=True):
            results[row.id] = {
                "text": text,
                "words": words,
                "seconds": seconds,
                "audio": duration(row),
            }
    json.dump(results, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
