"""The page works by keyboard alone and on a phone, and axe-core finds no fault in it."""

from dataclasses import replace

import pytest
from axe_playwright_python.sync_playwright import Axe
from pages import SAVED, choose, lines, press, reopen, shown
from playwright.sync_api import expect

import plait

pytestmark = pytest.mark.browser

FIRST, SECOND = SAVED.segments
DOUBTFUL = tuple(replace(word, confidence=0.2) for word in SECOND.words)
FULL = replace(
    SAVED,
    segments=(
        replace(FIRST, speaker="Ana", translation="I want to book a room"),
        replace(SECOND, speaker="Ben", words=DOUBTFUL),
    ),
    notices=(plait.Notice(3, 4, "got no words", plait.NoticeKind.UNTRANSCRIBED_SPEECH),),
    translated_to="en",
)
IS_UNCOVERED = """() => {
    const control = document.activeElement;
    const { left, right, top, bottom } = control.getBoundingClientRect();
    const above = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
    return control === document.body || (left >= 0 && right <= innerWidth && control.contains(above));
}"""  # noqa: E501


def violations(page):
    found = Axe().run(page).response["violations"]
    return [(fault["id"], [node["html"] for node in fault["nodes"]]) for fault in found]


def tab_to(page, target):
    for _ in range(60):
        if target.evaluate("control => control === document.activeElement"):
            return
        press(page, "Tab")
        assert page.evaluate(IS_UNCOVERED), page.evaluate("document.activeElement.outerHTML")
    raise AssertionError(f"the Tab key does not reach {target}")


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (375, "dark")])
def test_axe_finds_nothing(page, url, tmp_path, width, scheme):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    reopen(page, url, tmp_path, FULL)
    press(page, "Control+h")
    page.get_by_text("Download", exact=True).click()
    assert violations(page) == []
    press(page, "Escape")
    choose(page, "Sentence", "Transcribe again")
    expect(page.get_by_role("dialog")).to_be_visible()
    assert violations(page) == []


def test_a_phone_is_worked_by_keyboard_alone_and_no_control_is_covered(page, url, tmp_path):
    page.set_viewport_size({"width": 375, "height": 667})
    reopen(page, url, tmp_path, FULL)
    tab_to(page, lines(page).first)
    press(page, "End", "!", "ArrowDown")
    for menu, steps in (("#speaker-menu", 1), ("#language-menu", 2), ("#sentence-menu", 3)):
        tab_to(page, page.locator(f"{menu} summary"))
        press(page, "Enter", *["ArrowDown"] * steps)
        page.wait_for_function(IS_UNCOVERED, timeout=5000)  # it is placed in a task of its own
        press(page, "Enter")
    expect(lines(page)).to_have_text(["我想book a room! 好的，see you"])
    expect(shown(page, "you")).to_have_attribute("lang", "zh")
    for menu in ("#library", "#options", "#downloads"):
        tab_to(page, page.locator(f"{menu} summary"))
        press(page, "Enter")
        expect(page.locator(f"{menu} :is(input, button)").first).to_be_visible()
    with page.expect_download():
        press(page, "ArrowDown", "ArrowDown", "Enter")
    assert page.evaluate("document.documentElement.scrollWidth") == 375

    underline = "word => getComputedStyle(word).textDecorationLine"
    assert len({shown(page, word).evaluate(underline) for word in ("想", "book")}) == 2
