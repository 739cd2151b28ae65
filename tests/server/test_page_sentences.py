import json

import pytest
from builders import Loudness
from pages import button, lines, wait_until_idle
from playwright.sync_api import expect
from servers import serving

from plait import Word
from plait.engines import Recognition

pytestmark = pytest.mark.browser


class Endless(Loudness):
    """Four words a second, with no punctuation, so that only a pause ends a sentence."""

    def recognize_one(self, speech, hints):
        starts = (quarter / 4 for quarter in range(int(4 * speech.duration)))
        return Recognition.of(tuple(Word("la", start, start + 0.25, "en", 1.0) for start in starts))


def test_a_sentence_that_becomes_final_in_parts_is_one_segment(page):
    frames = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda f: frames.append(f)))
    with serving(Endless()) as url:
        page.set_viewport_size({"width": 375, "height": 667})
        page.goto(url)
        button(page, "Record").click()
        expect(lines(page).nth(1)).to_be_visible()
        expect(page.locator("#end")).to_be_in_viewport()  # the text follows the speech
        button(page, "Stop").click()
        wait_until_idle(page)
        shown = lines(page).all_inner_texts()
        parts = [event["text"] for event in map(json.loads, frames) if event["type"] == "final"]
        assert " ".join(shown) == " ".join(parts)
        assert 1 < len(shown) < len(parts)
        page.reload()
        expect(lines(page)).to_have_text(shown)
