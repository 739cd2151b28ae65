import json
from urllib.parse import urlencode

import httpx
import pytest
from builders import EXAMPLE, pcm_of, samples_of
from servers import Gated, serving
from websockets.sync.client import connect

from plait.engines import Recognition

KEYWORDS = tuple(f"विश्वविद्यालय {number}" for number in range(1000))


class Mute(Gated):
    def recognize_one(self, speech, hints):
        super().recognize_one(speech, hints)
        return Recognition.of(())


def over_openai(url):
    fields = {"keywords[]": KEYWORDS, "verbatim": "true"}
    files = {"file": EXAMPLE.read_bytes()}
    answer = httpx.post(f"{url}/v1/audio/transcriptions", data=fields, files=files, timeout=60)
    return answer.raise_for_status().json()["notices"]


def over_websocket(url):
    query = urlencode({"sample_rate": 16000, "keywords": ",".join(KEYWORDS), "verbatim": "true"})
    with connect(f"{url.replace('http', 'ws')}/v1/live?{query}") as socket:
        socket.send(pcm_of(samples_of(EXAMPLE)))
        socket.send(json.dumps({"type": "close"}))
        return [event for event in map(json.loads, socket) if event["type"] == "notice"]


@pytest.mark.parametrize("send", [over_openai, over_websocket])
def test_hints_arrive_and_notices_return_with_their_kinds(send):
    recognizer = Mute()
    with serving(recognizer) as url:
        notices = send(url)
    assert (recognizer.hints.verbatim, recognizer.hints.keywords) == (True, KEYWORDS)
    assert {notice["kind"] for notice in notices} == {"untranscribed_speech"}
