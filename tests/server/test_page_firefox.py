"""A transcript is opened, played and corrected in Firefox too."""

import pytest
from builders import EXAMPLE, program
from pages import SAVED
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from servers import eventually

import plait

pytestmark = pytest.mark.browser

LINES = "return [...document.querySelectorAll('#segments .text')].map((line) => line.textContent)"
PLAYED = """const { played } = document.querySelector("audio");
    return played.length && [played.start(0), played.end(0)]"""


@pytest.fixture
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr")
    options.add_argument("-headless")
    options.set_preference("media.cubeb.force_null_context", True)  # there may be no sound card
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        driver.implicitly_wait(60)
        yield driver


def test_open_play_and_correct(firefox, url, tmp_path):
    def word(text):
        return firefox.find_element(By.XPATH, f"//*[@id='segments']//span[.='{text}']")

    def press(*keys, held=None):
        actions = ActionChains(firefox)
        actions = (
            actions.key_down(held).send_keys(*keys).key_up(held)
            if held
            else actions.send_keys(*keys)
        )
        actions.perform()

    def lines():
        return firefox.execute_script(LINES)

    firefox.get(url)
    firefox.find_element(By.CSS_SELECTOR, "#open:enabled")
    saved = plait.save(SAVED, tmp_path / "saved.json")
    firefox.find_element(By.ID, "files").send_keys(f"{saved}\n{EXAMPLE}")
    word("see").click()
    eventually(lambda: firefox.execute_script(PLAYED))
    assert firefox.execute_script(PLAYED)[0] == pytest.approx(SAVED.words[-2].start, abs=0.1)

    press(Keys.END, " soon", Keys.HOME, Keys.ARROW_UP, Keys.END, *[Keys.BACKSPACE] * 4, "table ")
    firefox.find_element(By.CSS_SELECTOR, "#segments[data-unaligned='0']")
    press("now", *[Keys.ARROW_LEFT] * 3, Keys.ENTER)
    assert lines() == ["我想book a table", "now", "好的，see you soon"]
    press("a", held=Keys.CONTROL)
    press(Keys.BACKSPACE, "later", Keys.HOME, Keys.BACKSPACE)
    assert lines() == ["我想book a table later", "好的，see you soon"]
    press("z", held=Keys.CONTROL)
    firefox.refresh()
    word("soon")
    assert lines() == ["我想book a table", "later", "好的，see you soon"]
