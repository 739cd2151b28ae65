from dataclasses import replace

import pytest
from builders import EXAMPLE, QUIET_CHROMIUM, program, segment, transcript
from playwright.sync_api import sync_playwright

import plait
from plait import Segment

pytestmark = pytest.mark.browser

SCRIPT = "<script>document.title='ran'</script>"


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    hostile = replace(segment("a", start=9).words[0], text=SCRIPT, language='"><b>')
    result = transcript(segment("我想book a room", start=5), Segment((hostile,)), audio=EXAMPLE)
    plait.save(result, path := tmp_path_factory.mktemp("page") / "a.html")
    chromium = program("chromium")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=QUIET_CHROMIUM).new_page()
        page.goto(path.as_uri())
        yield page


def test_click_on_a_word_seeks_to_it(page):
    page.get_by_text("book", exact=True).click()
    page.locator(".playing").wait_for()
    assert page.evaluate("document.querySelector('audio').played.start(0)") == pytest.approx(5.6)


def test_languages_differ_in_colour(page):
    words = [page.get_by_text(text, exact=True) for text in ["我", "book", "room"]]
    first, second, third = (word.evaluate("e => getComputedStyle(e).color") for word in words)
    assert first != second == third


def test_text_stays_text(page):
    assert page.locator("section p").all_inner_texts() == ["我想book a room", SCRIPT]
    assert page.title() == EXAMPLE.name
    assert not page.locator("b").count()


def test_a_line_has_the_direction_of_its_matrix_language(page):
    arabic = segment("Firefox رأيت فتاة واقفة.", languages=("ar", "en"))
    english = segment("شكرا is all that she said.", start=3, languages=("ar", "en"))
    result = transcript(replace(arabic, speaker="Ana"), replace(english, speaker="علي"))
    other = page.context.browser.new_page()
    for html in (plait.render(result, "html"), result._repr_html_()):
        other.set_content(html)
        words = ["Firefox", "رأيت", "شكرا", "said"]
        left = [other.get_by_text(word).last.bounding_box()["x"] for word in words]
        assert left[0] > left[1]
        assert left[2] < left[3]
