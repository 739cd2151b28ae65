"""How long the page takes to open a long transcript, and to show a keystroke, in Chromium.

    python benchmarks/page.py [--hours 3]

Opening is timed from the start of a reload until the transcript has been painted. A keystroke is
timed from the key's event until the next frame has been painted, while the audio plays. The words
are made up, and no model is needed, so typed words are tagged but not aligned to the sound.
"""

import argparse
import random
import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

from playwright.sync_api import sync_playwright

import plait

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from builders import QUIET_CHROMIUM, Loudness, silence, write_wav
from servers import serving

WORDS = {
    "en": "the meeting was about our new project and we should really talk tomorrow".split(),  # noqa: SIM905
    "es": "pero entonces me dijo que la reunión era mañana por la tarde en casa".split(),  # noqa: SIM905
}
PACE, SENTENCE = 1 / 3, 12  # seconds a word, and words a sentence
TYPED = "and then she said que no había tiempo para nada más "
# A message that is posted in a frame's callback arrives after that frame has been painted.
WATCH = """
    const painted = (then) => requestAnimationFrame(() => {
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = () => then(performance.now());
        port2.postMessage(null);
    });
    window.delays = [];
    addEventListener("keydown", ({ timeStamp }) => {
        addEventListener("input", () => painted((now) => delays.push(now - timeStamp)), { once: true });
    }, { capture: true });
    new MutationObserver((_, observer) => {
        if (!document.querySelector("#segments .word")) return;
        observer.disconnect();
        painted((now) => (window.openedAt = now));
    }).observe(document, { childList: true, subtree: true });
"""  # noqa: E501


def interview(seconds: float) -> plait.Transcript:
    chance, segments, language = random.Random(0), [], "en"
    for number in range(int(seconds / PACE / SENTENCE)):
        words = []
        for index in range(number * SENTENCE, (number + 1) * SENTENCE):
            if chance.random() < 0.15:
                language = "es" if language == "en" else "en"
            times = round(index * PACE, 3), round((index + 0.9) * PACE, 3)
            confidence = round(chance.random() ** 0.2, 3)
            words.append(plait.Word(chance.choice(WORDS[language]), *times, language, confidence))
        segments.append(plait.Segment(tuple(words), speaker=("Ana", "Ben")[number // 5 % 2]))
    return plait.Transcript(seconds, tuple(segments))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--hours", type=float, default=3)
    transcript = interview(3600 * parser.parse_args().hours)
    with (
        tempfile.TemporaryDirectory() as temporary,
        serving(Loudness()) as url,
        sync_playwright() as playwright,
    ):
        folder = Path(temporary)
        saved = plait.save(transcript, folder / "interview.json")
        audio = write_wav(folder / "interview.wav", silence(transcript.duration))
        browser = playwright.chromium.launch_persistent_context(
            folder / "profile", executable_path=shutil.which("chromium"), args=QUIET_CHROMIUM
        )
        browser.set_default_timeout(600_000)
        page = browser.new_page()
        page.add_init_script(WATCH)
        page.goto(url)
        page.wait_for_selector("#open:enabled")
        started = time.perf_counter()
        page.set_input_files("#files", [saved, audio])
        page.wait_for_function("() => window.openedAt")
        imported = time.perf_counter() - started
        page.wait_for_function("() => document.querySelector('audio').duration")
        playable = time.perf_counter() - started
        page.wait_for_timeout(10_000)  # for the sound to be stored

        openings = []
        for _ in range(3):
            page.reload()
            openings.append(page.wait_for_function("() => window.openedAt").json_value() / 1000)

        page.locator(f"[data-id='{len(transcript.segments) // 2}'] .word").first.click()
        page.keyboard.press("Escape")
        page.keyboard.type(TYPED * 2, delay=120)
        delays = page.evaluate("delays")
        browser.close()
    print(f"{len(transcript.words):,} words in {len(transcript.segments):,} sentences")
    print(f"Opening the JSON file: {imported:.2f} s, and {playable:.1f} s until it plays")
    print(f"Opening it again: {median(openings):.2f} s, and {max(openings):.2f} s at worst")
    print(
        f"A keystroke: {median(delays):.0f} ms, {quantiles(delays, n=20)[-1]:.0f} ms at the 95th "
        f"percentile, and {max(delays):.0f} ms at worst, of {len(delays)}"
    )


if __name__ == "__main__":
    main()
