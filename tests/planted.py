"""A small Whisper vocabulary, and a decoder whose scores are planted."""

import json
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from tokenizers import pre_tokenizers

from plait.engines.whisper.backend.decoder import Prediction
from plait.engines.whisper.search import Beam, beam_search
from plait.engines.whisper.vocabulary import Vocabulary

CONTROLS = ["endoftext", "startoftranscript", "en", "translate", "transcribe", "notimestamps"]
LONGER_TOKENS = [" the", " bat", "ing", "ing.", "t, b", "我们", "开", "会"]


@cache
def vocabulary():
    """Every byte, and a few longer tokens."""
    to_name = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False).pre_tokenize_str
    names = sorted(pre_tokenizers.ByteLevel.alphabet())
    names += [to_name(token)[0][0] for token in LONGER_TOKENS]
    names += [f"<|{name}|>" for name in CONTROLS]
    model = {"type": "BPE", "vocab": {name: i for i, name in enumerate(names)}, "merges": []}
    with TemporaryDirectory() as folder:
        path = Path(folder, "tokenizer.json")
        path.write_text(json.dumps({"model": model}), encoding="utf-8")
        return Vocabulary(path, len(names))


def tokens_of(text):
    """The longest token first."""
    data, pieces, tokens = f" {text}".encode(), vocabulary().pieces, []
    while data:
        piece = max(filter(data.startswith, pieces), key=len)
        tokens.append(pieces.index(piece))
        data = data[len(piece) :]
    return (*tokens, vocabulary().end)


class PlantedDecoder:
    """Writes only the given texts. Each has its cost as soon as it parts from the cheaper ones."""

    def __init__(self, costs):
        self.costs = {tokens_of(text): cost for text, cost in costs.items()}

    def masked(self, index, row, horizon):
        raise AssertionError("no attention window is used")

    def step(self, beams):
        scores = np.full((len(beams[0]), vocabulary().size), -np.inf, np.float32)
        for row, start in zip(scores, beams[0], strict=True):
            for tokens, cost in self.costs.items():
                if tokens[: len(start)] == start:
                    row[tokens[len(start)]] = max(row[tokens[len(start)]], -cost)
            row -= row.max()
        return {0: Prediction(scores, np.ones((len(scores), 1, 1), np.float32))}


def search(costs, *processors, size=5):
    """The best text, and all that the processors added to its score."""
    [[best, *_]] = beam_search(
        PlantedDecoder(costs), [Beam(processors, vocabulary().end, size, 400)]
    )
    return vocabulary().text(best.tokens).strip(), best.score - sum(best.log_probabilities)
