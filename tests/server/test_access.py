import httpx
import pytest
from builders import Loudness, segment, silence, transcript, write_wav
from servers import serving
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import plait


def handshake(url, **options):
    try:
        with connect(url.replace("http", "ws") + "/v1/live?sample_rate=8000", **options):
            return 101
    except InvalidStatus as error:
        return error.response.status_code


@pytest.mark.parametrize("origin", ["https://example.org", "null", "http://127.0.0.1:1"])
def test_other_origins_are_refused(origin):
    with serving(Loudness()) as url:
        answer = httpx.post(f"{url}/v1/audio/transcriptions", headers={"Origin": origin})
        assert answer.status_code == handshake(url, origin=origin) == 403
        assert "access-control-allow-origin" not in answer.headers
        assert handshake(url, origin=url) == 101


def test_a_foreign_name_for_this_machine_is_refused():
    with serving(Loudness()) as url:
        hosts = ["example.org", "127.0.0.1.example.org", "localhost:8000", "[::1]:8000"]
        answers = [httpx.get(f"{url}/v1/models", headers={"Host": host}) for host in hosts]
    assert [answer.status_code for answer in answers] == [403, 403, 200, 200]


def test_a_client_in_a_container_is_told_to_set_a_key_and_that_works():
    headers = {"Host": "host.docker.internal:8000", "Authorization": "Bearer sesame"}
    with serving(Loudness()) as url:
        message = httpx.get(f"{url}/v1/models", headers=headers).json()["error"]["message"]
    assert "PLAIT_API_KEY" in message
    assert "localhost" not in message
    with serving(Loudness(), key="sesame") as url:
        assert httpx.get(f"{url}/v1/models", headers=headers).is_success


def test_the_key_guards_all_but_the_page_and_health():
    right, wrong = ({"Authorization": f"Bearer {key}"} for key in ("sesame", "sesam"))
    with serving(Loudness(), key="sesame") as url:
        for path in ("/v1/models", "/page/settings"):
            answers = [httpx.get(url + path, headers=headers) for headers in (right, wrong, {})]
            assert [answer.status_code for answer in answers] == [200, 401, 401]
        assert all(httpx.get(url + path).is_success for path in ("/", "/health", "/static/app.js"))
        assert [handshake(url, additional_headers=h) for h in (right, wrong)] == [101, 401]


def test_an_address_beyond_loopback_needs_a_key(cli):
    outcome = cli("serve", "--host", "0.0.0.0")
    assert (outcome.status, "PLAIT_API_KEY" in outcome.err) == (2, True)


def test_a_port_that_is_taken(cli):
    with serving(Loudness()) as url:
        outcome = cli("serve", "--port", httpx.URL(url).port)
    assert (outcome.status, "cannot listen" in outcome.err) == (1, True)


def test_a_transcript_cannot_name_a_file_on_the_server(tmp_path):
    linked = transcript(segment("hi"), audio=write_wav(tmp_path / "private.wav", silence(1)))
    files = {"transcript": plait.render(linked, "json").encode()}
    with serving(Loudness()) as url:
        eaf, html = (
            httpx.post(f"{url}/page/export", files=files, data={"format": kind})
            for kind in ("eaf", "html")
        )
    assert (eaf.status_code, html.status_code) == (200, 200)
    assert "private" not in eaf.text + html.text
    assert "data:audio" not in html.text
