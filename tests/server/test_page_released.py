"""What the page of commit 6229020 left in a browser opens whole."""

import json

import pytest
from builders import EXAMPLE, RATE, Loudness, pcm_of, samples_of
from pages import button, correct, download, lines, translate, wait_until_idle
from playwright.sync_api import expect
from servers import serving

pytestmark = pytest.mark.browser

# The database, its keys and its values, as that commit's store.js and recording.js wrote them.
PLANT = """async ([recordings, open]) => {
    const opening = indexedDB.open("plait", 1);
    opening.onupgradeneeded = () => {
        opening.result.createObjectStore("recordings", { keyPath: "id" });
        opening.result.createObjectStore("audio");
    };
    await new Promise((resolve) => (opening.onsuccess = resolve));
    const transaction = opening.result.transaction(["recordings", "audio"], "readwrite");
    for (const [record, pieces] of recordings) {
        record.transcript.segments = record.transcript.segments.map((segment) =>
            ({ channel: undefined, speaker: undefined, translation: undefined, ...segment }));
        transaction.objectStore("recordings").put({ rate: undefined, ...record });
        pieces.forEach((hex, number) => {
            const bytes = Uint8Array.from(hex.match(/../g), (pair) => parseInt(pair, 16));
            const type = "audio/ogg";
            const blob = record.rate ? new Blob([bytes]) : new File([bytes], record.name, { type });
            transaction.objectStore("audio").put(blob, [record.id, number]);
        });
    }
    await new Promise((resolve) => (transaction.oncomplete = resolve));
    opening.result.close();
    localStorage.setItem("open", open);
    localStorage.setItem("languages", '["es","en"]');
}"""


def stored_segment(start, language, text, **fields):
    words = [
        {"text": word, "start": start + i / 2, "end": start + (i + 1) / 2, "language": language}
        | {"confidence": 0.75}
        for i, word in enumerate(text.split())
    ]
    return {"start": start, "end": words[-1]["end"], "text": text, "words": words} | fields


FILE = {
    "id": "1790000000000-11",
    "name": "talk.ogg",
    "created": 1790000000000,
    "languages": ["es", "en"],
    "transcript": {
        "version": 1,
        "duration": 30,
        "partial": False,
        "translated_to": "en",
        "notices": [{"start": 7, "end": 9, "message": "sounds like French (fr)"}],
        "segments": [
            stored_segment(0.5, "en", "Good morning.", translation="Good morning.", speaker="Ana"),
            stored_segment(3, "es", "Hoy hablamos.", translation="Today we talk.", channel=1),
        ],
    },
}
# The tab was closed while it recorded, so the duration is older than the last piece of audio.
MICROPHONE = {
    "id": "1790000001000-22",
    "name": "Recording 2026-09-21 14.13.21.wav",
    "created": 1790000001000,
    "languages": [],
    "rate": RATE,
    "transcript": {
        "version": 1,
        "duration": 2.048,
        "partial": True,
        "notices": [],
        "segments": [stored_segment(0.5, "en", "Hello there.")],
    },
}
PCM = pcm_of(samples_of(EXAMPLE))
PIECE = 32_768  # bytes; there are more than ten, so that their order is tested


def plant(page, url, record):
    pieces = [PCM[start : start + PIECE].hex() for start in range(0, len(PCM), PIECE)]
    page.goto(f"{url}/health")
    recordings = [(FILE, [EXAMPLE.read_bytes().hex()]), (MICROPHONE, pieces)]
    page.evaluate(PLANT, [recordings, record["id"]])
    page.goto(url)
    wait_until_idle(page)


def downloaded_json(page, folder):
    return json.loads(download(page, "json", folder).read_text("utf-8"))


def test_a_file_opens_with_its_words_translations_notices_and_audio(page, url, tmp_path):
    plant(page, url, FILE)
    expect(page.locator("#chosen li")).to_have_text(["Spanish", "English"])
    expect(page.locator(".translation")).to_have_text(["Good morning.", "Today we talk."])
    expect(button(page, "Transcribe the rest")).to_be_hidden()
    saved = {"partial": False} | downloaded_json(page, tmp_path)
    assert {key: saved[key] for key in FILE["transcript"]} == FILE["transcript"]
    assert download(page, "audio", tmp_path).read_bytes() == EXAMPLE.read_bytes()

    correct(page, "hablamos.", "cantamos.")
    page.reload()
    expect(lines(page)).to_have_text(["Good morning.", "Hoy cantamos."])
    expect(page.locator(".voice")).to_have_text(["Ana", "Channel 1"])


def test_a_stored_failure_to_translate_is_cleared_by_translating(page, google):
    failure = {"start": 3, "end": 4, "message": "not translated: too long"}
    notices = [*FILE["transcript"]["notices"], failure]
    with serving(Loudness()) as url:
        page.goto(f"{url}/health")
        record = FILE | {"transcript": FILE["transcript"] | {"notices": notices}}
        page.evaluate(PLANT, [[(record, [EXAMPLE.read_bytes().hex()])], FILE["id"]])
        page.goto(url)
        expect(page.locator("#notices li")).to_have_count(2)
        translate(page, "zh")
        expect(page.locator("#notices li")).to_have_text(["0:07–0:09: sounds like French (fr)"])


def test_an_unfinished_recording_opens_with_all_its_sound_and_can_be_finished(page, url, tmp_path):
    plant(page, url, FILE)
    page.get_by_text("Recordings", exact=True).click()
    expect(page.locator("#recordings li")).to_have_count(2)
    page.get_by_text(MICROPHONE["name"]).click()
    expect(lines(page)).to_have_text(["Hello there."])
    assert download(page, "audio", tmp_path).read_bytes()[44:] == PCM
    saved = downloaded_json(page, tmp_path)
    assert (saved["partial"], saved["duration"]) == (True, len(PCM) / 2 / RATE)

    button(page, "Transcribe the rest").click()
    expect(lines(page).nth(1)).to_be_visible()
    wait_until_idle(page)
    saved = downloaded_json(page, tmp_path)
    assert saved["segments"][0] == MICROPHONE["transcript"]["segments"][0]
    assert "partial" not in saved
