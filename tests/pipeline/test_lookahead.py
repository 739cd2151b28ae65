from dataclasses import replace

import numpy as np
import pytest
from builders import EXAMPLE, RATE, Loudness, samples_of, write_wav

import plait
from plait import Transcriber
from plait.batch.runs import results_of
from plait.corpus.manifest import read_manifest
from plait.engines import Recognition
from plait.types.utterance import Utterance


class Swayed(Loudness):
    """It hears a language by the loudness, and writes down those that it was told of."""

    def recognize_one(self, speech, hints):
        found = super().recognize_one(speech, hints)
        words = tuple(replace(w, text="-".join([*hints.heard, w.text])) for w in found.words)
        peak = np.abs(speech.samples).max()
        return Recognition.of(words, ["es" if peak < 0.1 else "en"])


class InBatches(Swayed):
    capabilities = replace(Loudness.capabilities, batch_size=4)

    def __init__(self):
        super().__init__()
        self.sizes = []

    def recognize(self, batch):
        self.sizes.append(len(batch))
        return [self.recognize_one(*own) for own in batch]


def test_chunks_after_a_new_language_are_recognised_again():
    samples = samples_of(EXAMPLE)
    sound = np.concatenate([samples, samples, *[samples / 20] * 3])
    alone, batching = Swayed(), InBatches()
    expected = plait.transcribe(sound, model=alone)
    assert plait.transcribe(sound, model=batching) == expected
    assert expected.words[-1].text.startswith("en-es-")
    assert (batching.sizes[:2], batching.calls > alone.calls) == ([1, 4], True)

    told = InBatches()
    plait.transcribe(sound, model=told, languages="es,en")
    assert told.calls == alone.calls


def test_files_share_batches_and_keep_their_own_errors(tmp_path):
    samples = samples_of(EXAMPLE)
    paths = [write_wav(tmp_path / f"{n}.wav", samples[n * RATE :][: 3 * RATE]) for n in range(6)]
    paths[2].write_bytes(paths[2].read_bytes()[:44])  # it opens, and then has no sound
    rows, batching = [Utterance(path.stem, "", path) for path in paths], InBatches()
    found = list(results_of(rows, Transcriber(batching)))
    assert found == list(results_of(rows, Transcriber(Swayed())))
    assert [bool(outcome.error) for outcome in found] == [n == 2 for n in range(6)]
    assert batching.sizes == [3, 2]


@pytest.mark.parametrize("languages", [("zh", "en"), ()])
def test_whisper_transcript_does_not_depend_on_its_batch(tiny, data, languages):
    rows = read_manifest(data / "zh-en/test.tsv")[:6]
    together = [r.transcript for r in results_of(rows, Transcriber(tiny, languages=languages))]
    assert together == [plait.transcribe(r.path, model=tiny, languages=languages) for r in rows]
