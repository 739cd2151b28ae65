"""Whatever is typed, split and joined, the page's words spell its text and keep their order."""

import json
import random
from pathlib import Path

import pytest
from builders import segment

from plait.formats.json import parse

pytestmark = pytest.mark.browser

TEXTS = [
    "the then the end.",
    "我想book一个room，好吗？",
    "ฉันชอบกิน ข้าว",
    "کل meeting ہے",
    "“Hi,” he said",
]
PIECES = [" ", " ", "", "", "the", "n", "，", ".", "“", "好", "่", "ก", "ہے", "😀", "😁", "a b", "1"]
EDIT = """async ([segment, edits]) => {
    const { retyped } = await import("/static/model/retyping.js");
    const { joined, split } = await import("/static/model/sentences.js");
    const { asFile, emptyTranscript } = await import("/static/model/transcript.js");
    const results = [];
    for (const [place, count, piece] of edits) {
        const letters = [...segment.text];
        const offset = Math.floor(place * (letters.length + 1));
        const text = letters.toSpliced(offset, count, piece).join("");
        segment = retyped(segment, text, [0, 30], ["zh", "en"]);
        const segments = split(segment, offset, [0, 30]);
        results.push([text, await asFile({ ...emptyTranscript(), segments }).text()]);
        if (!piece) [segment] = joined(...segments);
    }
    return results;
}"""


def test_random_edits(page, url):
    page.goto(f"{url}/health")
    chance = random.Random(0)
    for text in TEXTS * 4:
        edits = [(chance.random(), chance.randrange(3), chance.choice(PIECES)) for _ in range(40)]
        for typed, document in page.evaluate(EDIT, [segment(text, 1).to_dict(), edits]):
            transcript = parse(document, Path("edited.json"))
            assert "".join(transcript.text.split()) == "".join(typed.split())
            assert [s.text for s in transcript.segments] == [
                stored["text"] for stored in json.loads(document)["segments"]
            ]
            times = [time for word in transcript.words for time in (word.start, word.end)]
            assert times == sorted(times), typed
