"""Whisper small on real speech. The bounds catch regressions; benchmarks/ has the figures."""

import csv

import numpy as np
import pytest
import regex
from builders import RATE, error_rate, ffmpeg, samples_of

import plait
from plait.audio.speech import detect_speech
from plait.corpus.manifest import read_manifest


def rows(data, name):
    return read_manifest(data / name, with_audio=True)


def share_placed_right(result, spans):
    return np.mean(
        [
            any(
                s.language == w.language and s.start - 0.2 <= w.start < w.end <= s.end + 0.2
                for s in spans
            )
            for w in result.words
        ]
    )


@pytest.mark.parametrize(
    ("name", "languages", "most_errors"),
    [
        ("zh-en-dev-nopause", "zh,en", 0.3),
        ("es-en-dev-pause", None, 0.25),
        ("hi-en-dev-pause", None, 0.35),
    ],
)
def test_alternating_languages(small, data, name, languages, most_errors):
    row = rows(data, f"alternating/{name}.tsv")[1]
    result = plait.transcribe(row.path, model=small, languages=languages)
    assert set(result.languages) == set(row.languages)
    assert error_rate(row.text, result.text) < most_errors
    assert share_placed_right(result, row.spans) > 0.93
    assert not regex.search(r"\p{Arabic}|\ufffd", result.text)


def test_turbo_finds_the_switches(turbo, data):
    """The default model, whose own language head takes any excerpt for English."""
    row = rows(data, "alternating/hi-en-dev-pause.tsv")[0]
    result = plait.transcribe(samples_of(row.path)[: 19 * RATE], model=turbo)
    assert set(result.languages) == {"hi", "en"}
    assert share_placed_right(result, row.spans) > 0.93
    assert "मोहन" in result.text


def test_hindi_and_marathi(small, data):
    row = rows(data, "alternating/hi-mr-dev-spans.tsv")[1]
    result = plait.transcribe(row.path, model=small, languages="hi,mr,en")
    assert share_placed_right(result, row.spans) > 0.85


def test_switches_inside_sentences(small, data):
    clips = rows(data, "zh-en/test.tsv")[:12]
    texts = [plait.transcribe(row.path, model=small, languages="zh,en").text for row in clips]
    rates = [error_rate(row.text, text) for row, text in zip(clips, texts, strict=True)]
    assert np.mean(rates) < 0.23
    assert max(rates) < 0.6, "a clip was translated"


def test_telephone_bandwidth(small, data, tmp_path):
    row = rows(data, "zh-en/test.tsv")[9]
    phone = ffmpeg("-i", row.path, "-ar", 8000, "-c:a", "pcm_mulaw", tmp_path / "phone.wav")
    assert "postcard" in plait.transcribe(phone, model=small, languages="zh,en").text


def test_one_declared_language_means_one_script(small, data):
    result = plait.transcribe(rows(data, "zh-en/test.tsv")[9].path, model=small, languages="zh")
    assert result.languages == ("zh",)
    assert not regex.search("[A-Za-z]", result.text)


@pytest.mark.parametrize(("name", "heard"), [("es-en", "Spanish"), ("hi-en", "Hindi")])
def test_undeclared_language_is_pointed_out(small, data, name, heard):
    row = rows(data, f"alternating/{name}-dev-pause.tsv")[1]
    result = plait.transcribe(row.path, model=small, languages="zh,en")
    assert set(result.languages) <= {"zh", "en"}
    assert not regex.search(r"\p{Devanagari}|\p{Arabic}|clientes|muertos", result.text)
    noticed = [
        any(n.start < (s.start + s.end) / 2 < n.end and heard in n.message for n in result.notices)
        for s in row.spans
    ]
    assert np.mean(np.equal(noticed, [span.language != "en" for span in row.spans])) > 0.8


def without_pauses(clips):
    frames = (frame for row in clips for frame in detect_speech([samples_of(row.path)]))
    return np.concatenate([frame.samples for frame in frames if frame.is_speech])


def test_a_minute_without_a_pause(small, data):
    clips = rows(data, "en-books/train.tsv")[:5]
    samples = without_pauses(clips)
    assert len(samples) > 55 * RATE
    result = plait.transcribe(samples, model=small, languages="en")
    assert error_rate(" ".join(row.text for row in clips), result.text) < 0.07


def test_long_hindi_is_not_cut_off(small, data):
    clips = rows(data, "hi-news/train.tsv")[:3]
    samples = without_pauses(clips)
    result = plait.transcribe(samples, model=small, languages="hi")
    assert result.words[-1].end > len(samples) / RATE - 1
    assert len(result.words) > 0.85 * sum(len(row.text.split()) for row in clips)


def test_word_edges_are_near_the_corpus_own(small, data):
    with (data / "en-timit/words.tsv").open(encoding="utf-8") as file:
        edges = {(w["id"], w["word"]): w for w in csv.DictReader(file, delimiter="\t")}
    errors = [
        getattr(word, edge) - float(edges[key][edge])
        for row in rows(data, "en-timit/test.tsv")[:10]
        for word in plait.transcribe(row.path, model=small, languages="en").words
        if (key := (row.id, word.text.lower().strip(".,?"))) in edges
        for edge in ("start", "end")
    ]
    assert len(errors) > 100
    assert np.mean(np.abs(errors) <= 0.05) > 0.65


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [("many-read/yue.tsv", 3, 8), ("qu-es/dev.tsv", 2, 8), ("zh-read/test.tsv", 0, 0)],
)
def test_a_language_that_the_model_lacks_is_pointed_out(small, data, name, least, most):
    results = [plait.transcribe(row.path, model=small) for row in rows(data, name)[:8]]
    kinds = [{notice.kind for notice in result.notices} for result in results]
    assert least <= sum(plait.NoticeKind.UNSUPPORTED_LANGUAGE in each for each in kinds) <= most
