"""Keys do what they do on any page, unless the page documents a use for them."""

import httpx
import pytest
from pages import button, reopen, shown, type_languages, wait_until_idle
from playwright.sync_api import expect

from plait.errors import LanguageError
from plait.text.languages import language_codes

pytestmark = pytest.mark.browser

WATCH = """() => {
    window.cancelled = [];
    addEventListener("keydown", (event) => event.defaultPrevented && cancelled.push(event.key));
}"""


def test_languages_are_typed_corrected_and_left_with_tab(page, url):
    page.goto(url)
    wait_until_idle(page)
    type_languages(page, "Mandarim")
    page.keyboard.press("Backspace")
    page.keyboard.type("n\nSpanish-English\nzh-CN, español\n")
    expect(page.locator("#chosen li")).to_have_text(["Chinese", "Spanish", "English"])
    page.keyboard.press("Tab")
    expect(page.get_by_label("Translate to")).to_be_focused()


def test_what_is_no_language_gets_the_parsers_message_and_starts_nothing(page, url):
    with pytest.raises(LanguageError) as refusal:
        language_codes("es, elvish!")
    page.goto(url)
    wait_until_idle(page)
    type_languages(page, "es, elvish!")
    button(page, "Record").click()
    expect(page.get_by_role("alert")).to_have_text(str(refusal.value))
    expect(page.get_by_label("Languages spoken")).to_have_value("es, elvish!")
    expect(page.locator("#recording")).to_be_hidden()
    assert httpx.get(f"{url}/page/languages?languages=es,elvish!").status_code == 400


def test_no_control_takes_the_browsers_own_keys(page, url, tmp_path):
    reopen(page, url, tmp_path)
    wait_until_idle(page)
    page.evaluate(WATCH)
    shown(page, "book").click()
    controls = page.locator(":is(input, select, button, summary, .text):visible").all()
    assert len(controls) > 15
    for control in controls:
        for key in ("Control+f", "Control+c", "Meta+c", "Alt+ArrowRight", "F6", "Shift+End", "Tab"):
            control.focus()
            page.keyboard.press(key)
    assert page.evaluate("cancelled") == []
