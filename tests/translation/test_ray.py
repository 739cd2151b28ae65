"""The parts of a run on Ray that need no cluster."""

import pickle
from types import SimpleNamespace

import pytest
from builders import EXAMPLE, Loudness

from plait.batch import cluster, connecting
from plait.batch.setup import Setup
from plait.corpus.manifest import Utterance
from plait.errors import ClusterError

pytestmark = pytest.mark.ray


def test_a_worker_says_why_its_translator_did_not_load(monkeypatch):
    monkeypatch.setattr("ray.get", lambda count: count)
    monkeypatch.setattr(cluster, "load_model", lambda *arguments, **options: Loudness())
    tries = SimpleNamespace(count=SimpleNamespace(remote=lambda group: 1))
    worker = cluster.Worker(Setup("tiny", translate_to="de", translator="./absent"), tries)
    row = worker({"group": pickle.dumps([(0, Utterance("a", "", path=EXAMPLE))])})
    [(_, outcome)] = pickle.loads(row["result"])
    assert outcome.transcript.words
    assert "not translated: ./absent: no such model" in outcome.failure


def test_a_ray_whose_api_server_cannot_be_held_back_is_not_started(monkeypatch):
    monkeypatch.setattr("os.environ", dict(connecting.os.environ))
    monkeypatch.setattr("ray.init", lambda *arguments, **options: pytest.fail("Ray was started"))
    monkeypatch.delattr("ray._private.node.Node.start_api_server")
    with pytest.raises(ClusterError, match="metadata services"), connecting.connected("local"):
        pass
