"""The parts of a run on Ray that need no cluster."""

import pytest
from builders import EXAMPLE, Loudness

from plait.batch import cluster, connecting
from plait.errors import ClusterError
from plait.options import Options
from plait.types.utterance import Utterance

pytestmark = pytest.mark.ray


def test_a_worker_says_why_its_translator_did_not_load(monkeypatch):
    monkeypatch.setattr("plait.pipeline.transcriber.cached_model", lambda *arguments: Loudness())
    worker = cluster.Worker(Options("tiny", translate_to="de", translator="./absent"))
    [result] = worker.transcribe([Utterance("a", "", path=EXAMPLE)])
    assert result.words
    assert "not translated: ./absent: no such model" in result.error


def test_a_ray_whose_api_server_cannot_be_held_back_is_not_started(monkeypatch):
    monkeypatch.setattr("os.environ", dict(connecting.os.environ))
    monkeypatch.setattr("ray.init", lambda *arguments, **options: pytest.fail("Ray was started"))
    monkeypatch.delattr("ray._private.node.Node.start_api_server")
    with pytest.raises(ClusterError, match="metadata services"), connecting.connected("local"):
        pass
