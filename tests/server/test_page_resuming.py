"""Work that was interrupted says so, and resumes with no word invented, lost or brought back."""

from contextlib import ExitStack
from dataclasses import replace

import httpx
import numpy as np
import pytest
from builders import EXAMPLE, RATE, Loudness, samples_of, write_wav
from pages import (
    button,
    delete,
    download,
    open_files,
    reopen,
    saved_transcript,
    type_languages,
    wait_until_idle,
)
from playwright.sync_api import expect
from servers import Gated, serving

import plait
from plait.engines import Recognition

pytestmark = pytest.mark.browser


class EndsEarly(Loudness):
    """Like Whisper, it puts a word's end before the end of its sound."""

    def recognize_one(self, speech, hints):
        result = super().recognize_one(speech, hints)
        words = (replace(w, end=max(w.end - 0.4, (w.start + w.end) / 2)) for w in result.words)
        return Recognition.of(words, result.languages)


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    samples = samples_of(EXAMPLE)
    path = tmp_path_factory.mktemp("long") / "long.wav"
    return write_wav(path, np.concatenate([samples, samples / 2]))


def starts(words):
    return [word.start for word in words]


def finish(page):
    button(page, "Transcribe the rest").click()
    expect(page.locator("#facts")).not_to_contain_text("partial")
    wait_until_idle(page)
    expect(button(page, "Transcribe the rest")).to_be_hidden()


@pytest.mark.parametrize("is_reopened", [False, True])
def test_a_stopped_file_is_marked_and_resumes_with_new_languages(page, long, tmp_path, is_reopened):
    whole = plait.transcribe(long, model=Loudness())
    with serving(model := Gated()) as url:
        model.shut(after=2)
        page.goto(url)
        open_files(page, long)
        expect(page.locator(".word").nth(4)).to_be_visible()
        while model.entered < 3:
            page.wait_for_timeout(50)
        button(page, "Stop").click()
        wait_until_idle(page)
        count = page.locator(".word").count()
        for _ in range(2):
            left = page.locator(".word").count() - 1
            delete(page, page.locator(".word").last)
            expect(page.locator(".word")).to_have_count(left)
        names = [download(page, kind, tmp_path).name for kind in ("srt", "textgrid", "corpus")]
        assert names == ["long.partial.srt", "long.partial.TextGrid", "long.partial.zip"]
        if is_reopened:
            open_files(page, download(page, "json", tmp_path), long)
            expect(button(page, "Undo")).to_be_disabled()
        page.reload()
        model.gate.set()
        wait_until_idle(page)
        type_languages(page, "es,en")
        finish(page)
        assert download(page, "srt", tmp_path).name == "long.srt"
    resumed = saved_transcript(page, tmp_path)
    expected = whole.words[: count - 2] + whole.words[count:]
    assert starts(resumed.words) == pytest.approx(starts(expected), abs=0.15)
    assert (resumed.partial, resumed.duration) == (False, pytest.approx(whole.duration, abs=0.01))
    assert model.hints.languages == ("es", "en")


def test_the_end_of_the_last_word_is_not_taken_for_a_new_one(page, tmp_path):
    words = page.locator(".word")
    with ExitStack() as server:
        url = server.enter_context(serving(EndsEarly()))
        page.goto(url)
        button(page, "Record").click()
        expect(words.first).to_be_visible()
        server.close()
        expect(page.get_by_role("status")).to_contain_text("Still recording")
        count = words.count()
        delete(page, words.last)

        server.enter_context(serving(EndsEarly(), port=httpx.URL(url).port))
        expect(words.nth(count)).to_be_visible()
        server.close()
        page.wait_for_timeout(3000)  # of speech that only the browser hears
        button(page, "Stop").click()
        expect(page.get_by_role("alert")).to_contain_text("are kept")
        assert saved_transcript(page, tmp_path).partial

        server.enter_context(serving(EndsEarly(), port=httpx.URL(url).port))
        finish(page)
    resumed = saved_transcript(page, tmp_path)
    whole = plait.transcribe(download(page, "audio", tmp_path), model=EndsEarly())
    assert not resumed.partial
    # Speech detection may join or split stretches differently, so compare what the words cover.
    deleted, kept = whole.words[count - 1], whole.words[: count - 1] + whole.words[count:]
    assert not [word for word in resumed.words if deleted.start - 0.1 < word.start < deleted.end]
    assert all(min(abs(w.start - s) for s in starts(whole.words)) < 0.2 for w in resumed.words)
    assert all(any(w.start - 0.2 < s < w.end for w in resumed.words) for s in starts(kept))


def test_with_nothing_left_to_transcribe_it_just_finishes(page, url, tmp_path):
    whole = plait.transcribe(EXAMPLE, model=Loudness())
    last = replace(whole.words[-1], end=whole.duration + 5)
    segments = (*whole.segments[:-1], plait.Segment((last,)))
    reopen(page, url, tmp_path, replace(whole, segments=segments, partial=True))
    finish(page)
    expect(page.locator("#alert")).to_be_hidden()
    assert saved_transcript(page, tmp_path).segments == segments


def test_a_file_that_is_cut_short_stays_partial(page, url, long, tmp_path):
    (cut := tmp_path / "cut.wav").write_bytes(long.read_bytes()[: 2 * 8 * RATE])
    page.goto(url)
    open_files(page, cut)
    expect(page.locator("#notices")).to_contain_text("cut short")
    wait_until_idle(page)
    page.reload()
    expect(page.locator("#facts")).to_contain_text("partial")
    expect(button(page, "Transcribe the rest")).to_be_hidden()
    assert download(page, "txt", tmp_path).name == "cut.partial.txt"
    assert saved_transcript(page, tmp_path).partial


def test_an_answer_that_ends_early_is_not_taken_for_the_whole(page, url):
    page.route("**/transcribe", lambda route: route.fulfill(body=""))
    page.goto(url)
    open_files(page, EXAMPLE)
    expect(page.get_by_role("status")).to_contain_text("No connection")
    button(page, "Stop").click()
    expect(button(page, "Transcribe the rest")).to_be_visible()
