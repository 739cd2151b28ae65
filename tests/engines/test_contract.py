"""What the pipeline relies on, checked for every engine in the table."""

from contextlib import ExitStack
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from builders import EXAMPLE, RATE, ROOT, Loudness, samples_of
from servers import serving

import plait
from plait.engines import Hints, Speech
from plait.engines.loading import ENGINES, engine_of
from plait.errors import LanguageError
from plait.types.transcript import text_of

RELEASED = ROOT / "tests/released/version-1"
# For each engine: the marker of its tests, a model, and whether its search keeps alternatives.
SAMPLES = {
    "whisper": ([pytest.mark.model], "tiny", True),
    "ctc": ([], str(RELEASED / "ctc-mel"), True),
    "hybrid": ([pytest.mark.kaldi], str(RELEASED / "hybrid-gmm"), True),
    "remote": ([], "{url}/v1#whisper-1", False),
}
HINTS = Hints(("es", "en"))


@pytest.fixture(scope="module", params=[pytest.param(e, marks=SAMPLES[e][0]) for e in ENGINES])
def engine(request):
    if request.param == "hybrid":
        request.getfixturevalue("with_kaldi")
    return request.param


@pytest.fixture(scope="module")
def name(engine):
    with ExitStack() as stack:
        url = stack.enter_context(serving(Loudness())) if engine == "remote" else ""
        yield SAMPLES[engine][1].replace("{url}", url)


@pytest.fixture(scope="module")
def recognizer(name):
    return plait.load_model(name, device="cpu", threads=1)


@pytest.fixture(scope="module")
def pieces():
    """The clip that the trained models know, and speech that they do not."""
    clips = samples_of(RELEASED / "clip.flac"), samples_of(EXAMPLE)[: 3 * RATE]
    return [Speech(samples, ((0.0, len(samples) / RATE),)) for samples in clips]


@pytest.fixture(scope="module")
def results(recognizer, pieces):
    return recognizer.recognize([(speech, HINTS) for speech in pieces])


def assert_timed(words, speech):
    times = [0, *(time for word in words for time in (word.start, word.end)), speech.duration]
    assert all(before <= after + 1e-6 for before, after in pairwise(times))
    assert all(word.start < word.end and 0 <= word.confidence <= 1 for word in words)


def test_the_table_and_the_capabilities_agree(engine, name, recognizer):
    capabilities = recognizer.capabilities
    assert engine_of(name) == capabilities.engine == engine
    assert capabilities.options <= {"keywords", "lm", "prompt", "verbatim"}
    assert capabilities.batch_size >= 1
    assert 0 <= capabilities.lead_seconds < capabilities.max_seconds


def test_words_are_in_order_and_in_the_declared_languages(pieces, results):
    for speech, result in zip(pieces, results, strict=True):
        [best] = result.hypotheses
        assert best.words
        assert_timed(best.words, speech)
        assert {part.language for w in best.words for part in w.parts or [w]} <= {"es", "en"}


def test_a_result_does_not_depend_on_its_batch(recognizer, pieces, results):
    assert recognizer.recognize([(pieces[1], HINTS)]) == results[1:]
    assert recognizer.recognize([]) == []


def test_alternatives_are_ranked_and_leave_the_best_alone(engine, recognizer, pieces, results):
    counts = []
    batch = [(speech, replace(HINTS, n_best=4)) for speech in pieces]
    for speech, usual, result in zip(pieces, results, recognizer.recognize(batch), strict=True):
        assert (result.words, result.notices) == (usual.words, usual.notices)
        scores = [hypothesis.score for hypothesis in result.hypotheses]
        assert scores == sorted(scores, reverse=True)
        assert len({text_of(h.words) for h in result.hypotheses}) == len(scores) <= 4
        for hypothesis in result.hypotheses:
            assert_timed(hypothesis.words, speech)
        counts.append(len(scores))
    assert (max(counts) > 1) == SAMPLES[engine][2]


def test_frame_scores_are_posteriors_that_cover_the_speech(recognizer, pieces, results):
    capabilities, scores = recognizer.capabilities, results[0].frame_scores
    assert (scores is not None) == bool(capabilities.frame_rate)
    if scores is not None:
        assert scores.shape[1] == len(capabilities.languages) + 1
        assert len(scores) / capabilities.frame_rate == pytest.approx(pieces[0].duration, abs=0.15)
        assert np.exp(scores).sum(axis=1) == pytest.approx(1, abs=1e-3)
    if capabilities.language_id:
        assert np.array_equal(scores, capabilities.language_id.language_scores(pieces[0].samples))


@pytest.mark.parametrize("is_partial", [False, True])
def test_a_moment_of_silence_is_no_error(recognizer, is_partial):
    speech = Speech(np.zeros(RATE // 10, np.float32), ((0.0, 0.1),))
    [result] = recognizer.recognize([(speech, replace(HINTS, is_partial=is_partial))])
    assert_timed(result.words, speech)


def test_a_language_that_it_does_not_list_is_refused(recognizer):
    capabilities = recognizer.capabilities
    capabilities.check(HINTS)
    if capabilities.languages:
        with pytest.raises(LanguageError, match="chr"):
            capabilities.check(Hints(("chr",)))
    else:
        capabilities.check(Hints(("chr",)))


@pytest.mark.model
def test_alignment_keeps_the_words(recognizer, pieces, results, monkeypatch):
    monkeypatch.setenv("PLAIT_LISTENER", "tiny")
    untimed = [replace(word, start=0, end=0) for word in results[0].words]
    aligned = recognizer.capabilities.align(pieces[0], untimed)
    assert [(w.text, w.language) for w in aligned] == [(w.text, w.language) for w in untimed]
    assert_timed(aligned, pieces[0])
