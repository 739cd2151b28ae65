from contextlib import ExitStack

import httpx
import pytest
from builders import Loudness
from pages import button, correct, reopen, saved_transcript, translate, wait_until_idle
from playwright.sync_api import expect
from servers import Interpreting, serving

pytestmark = pytest.mark.browser


def test_a_text_translator_is_given_the_corrected_words(page, google, tmp_path):
    with serving(Loudness()) as url:
        reopen(page, url, tmp_path)
        correct(page, "想", "要")
        translate(page, "es")
        expect(page.locator(".translation").first).to_have_text("(es) 我要book a room")
        wait_until_idle(page)
    expect(page.locator("#alert")).to_be_hidden()


def test_translation_from_the_sound_says_that_it_cannot_use_corrections(page, tmp_path):
    with serving(Interpreting("I want to book.", "Good, see you.")) as url:
        reopen(page, url, tmp_path)
        correct(page, "想", "要")
        translate(page, "en")
        expect(page.get_by_role("alert")).to_contain_text("cannot use corrections")
    expect(page.locator(".translation")).to_have_text(["I want to book.", "Good, see you."])


def test_what_was_not_translated_is_noted_in_the_transcript_until_it_is(page, tmp_path):
    with serving(Interpreting("One.", ValueError("too long"), "One.", "Two.")) as url:
        reopen(page, url, tmp_path)
        translate(page, "en")
        expect(page.get_by_role("alert")).to_contain_text("not translated: too long")
        [notice] = saved_transcript(page, tmp_path).notices
        assert (notice.start, notice.message) == (5, "not translated: too long")
        assert notice.kind == "translation_failed"
        page.reload()
        translate(page, "en")
        expect(page.locator(".translation")).to_have_text(["One.", "Two."])
        expect(page.locator("#notices")).to_be_empty()


def test_each_live_segment_has_its_own_translation_after_a_reconnection(page, google, tmp_path):
    with ExitStack() as server:
        url = server.enter_context(serving(Loudness()))
        page.goto(url)
        wait_until_idle(page)
        page.get_by_label("Translate to").select_option("es")
        button(page, "Record").click()
        expect(page.locator(".word").first).to_be_visible()
        server.close()
        google.outage = 400  # so that the live translations after the join are lost too
        server.enter_context(serving(Loudness(), port=httpx.URL(url).port))
        expect(page.locator("#notices")).to_contain_text("not translated")
        google.outage = None
        button(page, "Stop").click()
        expect(page.locator("#notices")).to_be_empty()
        wait_until_idle(page)
    segments = saved_transcript(page, tmp_path).segments
    assert [s.translation for s in segments] == [f"(es) {s.text}" for s in segments] != []
