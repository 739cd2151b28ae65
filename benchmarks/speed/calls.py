"""Time one call of plait's or of a peer's, in a process of its own: `calls.py NAME ARGUMENTS`.

Each function imports its library and loads its model, and then yields the call that is timed.
Nothing else is imported, so the whole process stands for a peer's command line.
"""

import json
import sys
import time
import wave
from contextlib import contextmanager
from operator import attrgetter
from pathlib import Path

RATE = 16_000


def _pcm(path):
    with wave.open(path) as file:
        return file.readframes(file.getnframes())


def _samples(path):
    import numpy as np

    return np.frombuffer(_pcm(path), "<i2") / np.float32(32768)


def _lines(path):
    return Path(path).read_text("utf-8").splitlines()


def plait_function(name, *arguments, **options):
    import plait

    function = attrgetter(name)(plait)
    yield lambda: function(*arguments, **options)


def plait_transcribe(paths, model, languages):
    import plait

    loaded = plait.load_model(model)
    yield lambda: " ".join(
        result.text for result in plait.transcribe_many(paths, model=loaded, languages=languages)
    )


def plait_align(audio, text):
    import plait

    model = plait.load_model("small")
    yield lambda: plait.align(audio, Path(text).read_text("utf-8"), languages="en", model=model)


def plait_tag(path, languages):
    import plait

    tag = plait.tag_many
    yield lambda: list(tag(_lines(path), languages=languages))


def plait_server(paths, model, languages):
    import socket
    import subprocess

    import httpx

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["-m", "plait", "serve", f"--port={port}", "--model", model, "--languages", languages]
    transport = httpx.HTTPTransport(retries=8)  # until it listens
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=None, transport=transport)

    def upload(path):
        files = {"file": Path(path).read_bytes()}
        reply = client.post("/v1/audio/transcriptions", files=files, data={"model": "whisper-1"})
        return reply.raise_for_status().json()["text"]

    with subprocess.Popen([sys.executable, *command], stdout=subprocess.DEVNULL) as server:
        try:
            client.get("/health").raise_for_status()
            yield lambda: " ".join(map(upload, paths))
        finally:
            server.terminate()


def faster_whisper(paths, folder, language, threads):
    """The batched pipeline is its quickest. Its own decoder does not work with PyAV 19."""
    from faster_whisper import BatchedInferencePipeline, WhisperModel
    from faster_whisper.feature_extractor import FeatureExtractor

    model = WhisperModel(folder, device="cpu", compute_type="int8", cpu_threads=threads)
    model.feature_extractor = FeatureExtractor(feature_size=model.model.n_mels)
    pipeline, options = BatchedInferencePipeline(model), {"word_timestamps": True}
    yield lambda: " ".join(
        segment.text
        for path in paths
        for segment in pipeline.transcribe(_samples(path), language, **options)[0]
    )


def whisper_cpp(paths, weights, language, threads):
    """With its greedy search, which is its quickest."""
    from pywhispercpp.model import Model

    model = Model(weights, n_threads=threads, language=language, token_timestamps=True)
    yield lambda: " ".join(s.text for path in paths for s in model.transcribe(_samples(path)))


def sherpa_onnx(audio, segmentation, embedding, threads):
    import sherpa_onnx as sherpa

    pyannote = sherpa.OfflineSpeakerSegmentationPyannoteModelConfig(segmentation)
    config = sherpa.OfflineSpeakerDiarizationConfig(
        sherpa.OfflineSpeakerSegmentationModelConfig(pyannote, num_threads=threads),
        sherpa.SpeakerEmbeddingExtractorConfig(embedding, num_threads=threads),
        sherpa.FastClusteringConfig(),
    )
    # As in plait, loading these small models is timed too.
    yield lambda: sherpa.OfflineSpeakerDiarization(config).process(_samples(audio))


def pocketsphinx(audio, text):
    """It aligns English alone, and only the words of its dictionary."""
    from pocketsphinx import Decoder

    decoder = Decoder(lm=None, bestpath=False)

    def align():
        words = filter(decoder.lookup_word, Path(text).read_text("utf-8").split())
        decoder.set_align_text(" ".join(words))
        decoder.start_utt()
        decoder.process_raw(_pcm(audio), full_utt=True)
        decoder.end_utt()
        return list(decoder.seg())

    yield align


def lingua(path):
    from lingua import Language, LanguageDetectorBuilder

    builder = LanguageDetectorBuilder.from_languages(Language.SPANISH, Language.ENGLISH)
    yield lambda: [*map(builder.build().detect_multiple_languages_of, _lines(path))]


def jiwer(reference, hypothesis):
    """WER alone."""
    from jiwer import process_words

    def texts(path):
        return [line.rpartition(" (")[0] for line in _lines(path)]

    yield lambda: process_words(texts(reference), texts(hypothesis))


def kenlm(model, text):
    from kenlm import Model

    yield lambda: sum(map(Model(model).score, _lines(text)))


def pysubs2(transcript, output):
    """A cue for each segment, with no line breaks and no limits."""
    from pysubs2 import load_from_whisper

    yield lambda: load_from_whisper(json.loads(Path(transcript).read_bytes())).save(output)


if __name__ == "__main__":
    arguments, options = json.loads(sys.argv[2])
    with contextmanager(globals()[sys.argv[1]])(*arguments, **options) as call:
        started = time.perf_counter()
        result = call()
        seconds = time.perf_counter() - started
    print(json.dumps({"seconds": seconds, "text": result if isinstance(result, str) else ""}))
