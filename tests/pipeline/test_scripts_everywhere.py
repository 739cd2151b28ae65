"""Romanised words outside the pipeline: in scoring, the server, translation and manifests."""

from dataclasses import replace
from pathlib import Path

import httpx
from builders import EXAMPLE, RATE, Loudness, samples_of, segment, transcript, write_wav
from servers import serving

import plait
from plait.engines import Capabilities, Recognition
from plait.pipeline.scripts import in_scripts
from plait.pipeline.utterances import as_utterances

NATIVE = transcript(segment("मुझे office नहीं जाना।", pace=0.1, languages=("hi", "en")))
LATIN = in_scripts(NATIVE, "hi-Latn")


class Hinglish(Loudness):
    capabilities = Capabilities("hinglish", ("en", "hi"), max_seconds=10.0)

    def recognize_one(self, speech, hints):
        return Recognition.of(NATIVE.words)


def test_spelling_variants_are_forgiven_on_request():
    texts = ["mujhe office nahin jana ka"], ["mujhe office nahi jaana ki"]
    assert plait.score(*texts).total.errors == 3
    report = plait.score(*texts, languages="hi-Latn,en", any_spelling=True)
    assert (report.total.errors, report.cer.count) == (1, 1)
    assert {code: counts.tokens for code, counts in report.languages.items()} == {"hi": 4, "en": 1}


def test_evaluate_scores_the_romanised_words(tmp_path):
    write_wav(tmp_path / "a.wav", samples_of(EXAMPLE)[: 3 * RATE])
    manifest = tmp_path / "test.tsv"
    manifest.write_text("id\tpath\ttext\na\ta.wav\tmujhe office nahin jaana\n")
    settings = {"model": Hinglish(), "languages": "hi-Latn,en"}
    report = plait.evaluate(manifest, **settings)
    assert (report.languages["hi"].errors, report.language_accuracy.value) == (1, 1)
    assert plait.evaluate(manifest, any_spelling=True, **settings).mer == 0


def test_each_request_has_its_own_script(tmp_path):
    audio = write_wav(tmp_path / "a.wav", samples_of(EXAMPLE)[: 3 * RATE]).read_bytes()
    with serving(Hinglish()) as url:

        def post(**data):
            route = f"{url}/v1/audio/transcriptions"
            return httpx.post(route, data=data, files={"file": audio}, timeout=60)

        assert post(languages="hi-Latn,en").json()["text"] == LATIN.text
        assert post(language="hi-Latn").json()["text"] == LATIN.text
        assert post(languages="hi,en").json()["text"] == NATIVE.text
        assert post(languages="hi-Cyrl").status_code == 400


def test_translators_and_manifests_get_the_native_spelling(google):
    assert plait.translate(LATIN, "vi").translation == f"(vi) {NATIVE.text}"
    [utterance] = as_utterances(replace(LATIN, audio=Path("a.wav")))
    assert utterance.text == NATIVE.text


def test_convert_switches_the_script_both_ways(cli):
    plait.save(NATIVE, "native.json")
    assert cli("convert", "native.json", "-l", "hi-Latn", "-o", "latin.json").status == 0
    assert plait.load("latin.json") == LATIN
    assert cli("convert", "latin.json", "-l", "hi-Deva", "-f", "txt").out.strip() == NATIVE.text
