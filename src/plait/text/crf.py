"""A word tagger that is trained on tagged text: a linear-chain CRF, stored as JSON."""

import hashlib
import json
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, FiniteFloat, TypeAdapter

from plait.files import write_text
from plait.files.versioned import read_versioned
from plait.text.spelling import spelling
from plait.text.tagger import Potentials, Tag, by_script, fits, spelling_odds
from plait.text.tokens import spelling_tokens
from plait.types.spans import MIXED, Part

VERSION = 1
_WINDOW = (0, -1, 1, -2, 2)  # of the words whose features count for a word, relative to it
_SIDES = (-1, 1)
_CLEAR_ODDS = 2.5  # nats
_TRAINING = {"max_iterations": 80, "feature.possible_transitions": True}
_L1, _L2 = 0.05, 1.5
_MAX_REPEATS = 20
_MIN_STEM, _MIN_AFFIX, _MAX_AFFIX = 3, 2, 12  # letters
_MIN_AFFIX_COUNT = 3
_MAX_SPLIT_LENGTH = 200  # characters; trying every cut of a word takes quadratic time
# A neighbour's spelling class is its language, or these where that is unclear or there is none.
_UNCLEAR, _EDGE = "?", "|"

Features = dict[str, float]
Sentences = Sequence[tuple[Sequence[str], Sequence[str]]]  # words, and their tags


class _TaggerFile(BaseModel):
    version: int
    kind: Literal["tagger"]
    languages: tuple[str, ...]
    respelled: tuple[str, ...]  # those that the corpus writes in another script than their own
    transitions: dict[str, dict[str, FiniteFloat]]
    weights: dict[str, dict[str, FiniteFloat]]  # by feature, then by label
    affixes: dict[str, list[str]]  # by language: `-kuna` and `ama-`


class TrainedTagger:
    def __init__(self, model: _TaggerFile) -> None:
        self._model = model
        self.languages = model.languages
        self._labels = (*self.languages, *([MIXED] if MIXED in model.transitions else []))
        self._affixes = {code: set(affixes) for code, affixes in model.affixes.items()}
        self._transitions = np.array(
            [self._row(model.transitions.get(a, {})) for a in self._labels]
        )
        self._classes = (*self.languages, _UNCLEAR, _EDGE)
        self._scores = lru_cache(maxsize=100_000)(self._word_scores)

    def __repr__(self) -> str:
        """The same for the same weights, so that it can be part of a checkpoint's key."""
        return (
            f"TrainedTagger({hashlib.sha256(self._model.model_dump_json().encode()).hexdigest()})"
        )

    @classmethod
    def train(cls, sentences: Sentences) -> "TrainedTagger":
        """Fit the CRF to words and their tags, which are languages or `mixed`."""
        import pycrfsuite

        data = [([_key(word) for word in words], tags) for words, tags in sentences]
        counts = Counter(tag for _, tags in data for tag in tags)
        languages = tuple(code for code, _ in counts.most_common() if code != MIXED)
        features = lru_cache(maxsize=None)(lambda key: _features(key, languages))
        # Utterances with no switch, left to outnumber the rest, would teach never to make one.
        switching = sum(len(set(tags)) > 1 for _, tags in data)
        repeats = min(_MAX_REPEATS, math.ceil(len(data) / switching)) if switching else 1
        penalties = {"c1": _L1 * repeats, "c2": _L2 * repeats}
        trainer = pycrfsuite.Trainer(params=_TRAINING | penalties, verbose=False)
        for keys, tags in data:
            items = pycrfsuite.ItemSequence(list(_in_context(keys, features, languages)))
            for _ in range(repeats if len(set(tags)) > 1 else 1):
                trainer.append(items, tags)
        with TemporaryDirectory() as folder:
            trainer.train(path := str(Path(folder, "model")))
            with (reader := pycrfsuite.Tagger()).open(path):
                learned = reader.info()
        model = _TaggerFile(
            version=VERSION,
            kind="tagger",
            languages=languages,
            respelled=_respelled(data, languages),
            transitions={label: {} for label in counts} | _nested(learned.transitions),
            weights=_nested(learned.state_features),
            affixes=_affixes(
                {pair for keys, tags in data for pair in zip(keys, tags, strict=True)}
            ),
        )
        return cls(model)

    @classmethod
    def load(cls, path: Path) -> "TrainedTagger":
        kind = "a tagger from `plait tag --train`"
        return cls(read_versioned(path, TypeAdapter(_TaggerFile), VERSION, kind))

    def save(self, path: Path) -> None:
        write_text(path, json.dumps(self._model.model_dump(), ensure_ascii=False) + "\n")

    def potentials(self, words: Sequence[str]) -> Potentials:
        shape = len(words), len(_WINDOW) + len(_SIDES) * len(self._classes), len(self._labels)
        table = np.array([self._scores(word) for word in words]).reshape(shape)
        classes = np.array(
            [self._classes.index(_spelling_class(_key(w), self.languages)) for w in words], np.intp
        )

        def scores(ids: NDArray[np.intp], offsets: NDArray[np.intp]) -> NDArray[np.float64]:
            firsts, ends = (
                np.repeat(edges, np.diff(offsets)) for edges in (offsets[:-1], offsets[1:])
            )
            total = np.zeros((len(ids), len(self._labels)))
            for row, shift in enumerate(_WINDOW):
                there = np.arange(len(ids)) + shift
                exists = (firsts <= there) & (there < ends)
                neighbours = ids[there[exists]]
                total[exists] += table[neighbours, row]
                if shift in _SIDES:
                    neighbour_class = np.full(len(ids), self._classes.index(_EDGE))
                    neighbour_class[exists] = classes[neighbours]
                    total += table[
                        ids,
                        len(_WINDOW) + _SIDES.index(shift) * len(self._classes) + neighbour_class,
                    ]
            return total

        return Potentials(self._labels, scores, self._transitions)

    def tag(self, word: str, label: str) -> Tag:
        if label in self._model.respelled:
            return Tag(label)
        scripted = by_script(word, self.languages[0] if label == MIXED else label, self.languages)
        if label != MIXED or scripted.language not in self.languages:
            return scripted
        return Tag(MIXED, self._parts(word))

    def _row(self, weights: Mapping[str, float]) -> list[float]:
        return [weights.get(label, 0.0) for label in self._labels]

    def _word_scores(self, word: str) -> NDArray[np.float64]:
        """A row for each of `_WINDOW`, and then for each side and class of a neighbour."""
        key = _key(word)
        rows = _features(key, self.languages)
        rows += [
            _neighbour_features(key, self.languages, *pair)
            for pair in product(_SIDES, self._classes)
        ]
        scores = np.zeros((len(rows), len(self._labels)))
        for row, features in zip(scores, rows, strict=True):
            for name, value in features.items():
                if weights := self._model.weights.get(name):
                    row += np.multiply(value, self._row(weights))
        may_be = np.isin(self.languages, self._model.respelled) | fits(word, self.languages)
        scores[0, : len(self.languages)] += np.where(may_be, 0, -np.inf)
        return scores

    def _parts(self, word: str) -> tuple[Part, ...]:
        """Split a mixed word into the likeliest listed stem and an affix of another language."""
        if len(word) > _MAX_SPLIT_LENGTH:
            return ()
        lower = word.lower() if len(word.lower()) == len(word) else word
        options = []
        for cut in range(1, len(word)):
            left, right = _key(lower[:cut]), _key(lower[cut:])
            for stem_code, affix_code in (
                (a, b) for a in self.languages for b in self.languages if a != b
            ):
                affixes = self._affixes.get(affix_code, set())
                if f"-{right}" in affixes and len(left) >= _MIN_STEM:
                    options.append((_stem_score(left, stem_code), cut, stem_code, affix_code))
                if f"{left}-" in affixes and len(right) >= _MIN_STEM:
                    options.append((_stem_score(right, stem_code), cut, affix_code, stem_code))
        score, cut, first, second = max(options, default=(-math.inf, 0, "", ""))
        return (Part(word[:cut], first), Part(word[cut:], second)) if score > -math.inf else ()


def _key(word: str) -> str:
    """Drop case and punctuation, which recognisers and transcribers use differently."""
    return "".join(spelling_tokens(word))


def _stem_score(stem: str, language: str) -> float:
    """Short strings are words by chance, so each letter counts for a factor of about ten."""
    frequency = spelling(language).frequency(stem)
    return math.log(frequency) + 2.3 * len(stem) if frequency else -math.inf


def _features(key: str, languages: tuple[str, ...]) -> list[Features]:
    """Extract the features that a word contributes at each position of `_WINDOW`."""
    # CRFsuite drops a feature whose values add up to less than zero.
    odds = {
        f"odds {c}": 4 + max(o, -8) / 2
        for c, o in zip(languages, spelling_odds(key, languages), strict=True)
    }
    near = odds | {f"word {key}": 1.0, f"end {key[-2:]}": 1.0}
    padded = f"^{key}$"
    grams = (padded[i : i + size] for size in range(1, 6) for i in range(len(padded) - size + 1))
    centre = (
        near
        | dict.fromkeys((f"gram {gram}" for gram in grams), 1.0)
        | _word_list_features(key, languages)
    )
    groups = zip(_WINDOW, [centre, near, near, odds, odds], strict=True)
    return [{f"{shift} {name}": value for name, value in group.items()} for shift, group in groups]


def _word_list_features(key: str, languages: tuple[str, ...]) -> Features:
    """How common it is in each language, and the longest words that it starts and ends in."""
    features = {}
    for code in languages:
        if frequency := spelling(code).frequency(key):
            features[f"listed {code} {round(math.log10(frequency))}"] = 1.0
        for size in range(min(len(key) - 1, 20), _MIN_STEM - 1, -1):
            if frequency := spelling(code).frequency(key[:size]):
                features[f"stem {code} {min(size, 7)} {round(math.log10(frequency))}"] = 1.0
                features[f"stem {code} {min(size, 5)} before {key[size : size + 2]}"] = 1.0
                break
        for size in range(min(len(key) - 1, 20), _MIN_STEM, -1):
            if spelling(code).frequency(key[-size:]):
                features[f"tail {code} {min(size, 7)}"] = 1.0
                break
    return features


def _spelling_class(key: str, languages: tuple[str, ...]) -> str:
    """The language that its spelling clearly points to, if any."""
    close = [
        c
        for c, odds in zip(languages, spelling_odds(key, languages), strict=True)
        if odds > -_CLEAR_ODDS
    ]
    return close[0] if len(close) == 1 else _UNCLEAR


def _neighbour_features(
    key: str, languages: tuple[str, ...], side: int, neighbour_class: str
) -> Features:
    """Words lean different ways: `no` goes with what follows it more than with what came before."""
    return {
        f"{key} beside {side} {neighbour_class}": 1.0,
        f"({_spelling_class(key, languages)}) beside {side} {neighbour_class}": 1.0,
    }


def _in_context(
    keys: Sequence[str], features: Callable[[str], list[Features]], languages: tuple[str, ...]
) -> Iterator[Features]:
    for index, key in enumerate(keys):
        combined: Features = {}
        for row, shift in enumerate(_WINDOW):
            exists = 0 <= index + shift < len(keys)
            combined |= features(keys[index + shift])[row] if exists else {}
            if shift in _SIDES:
                neighbour_class = (
                    _spelling_class(keys[index + shift], languages) if exists else _EDGE
                )
                combined |= _neighbour_features(key, languages, shift, neighbour_class)
        yield combined


def _respelled(data: Sentences, languages: tuple[str, ...]) -> tuple[str, ...]:
    fitting = Counter(
        (tag, fits(word, languages)[languages.index(tag)])
        for words, tags in data
        for word, tag in zip(words, tags, strict=True)
        if tag != MIXED
    )
    return tuple(code for code in languages if fitting[code, False] > fitting[code, True] / 10)


def _affixes(words: set[tuple[str, str]]) -> dict[str, list[str]]:
    """The beginnings and endings that several different words of a language have."""
    counts = Counter(
        (tag, affix)
        for key, tag in words
        for size in range(_MIN_AFFIX, min(_MAX_AFFIX, len(key) - _MIN_STEM) + 1)
        for affix in (f"{key[:size]}-", f"-{key[-size:]}")
    )
    affixes: dict[str, list[str]] = {}
    for (tag, affix), count in sorted(counts.items()):
        if tag != MIXED and count >= _MIN_AFFIX_COUNT:
            affixes.setdefault(tag, []).append(affix)
    return affixes


def _nested(pairs: Mapping[tuple[str, str], float]) -> dict[str, dict[str, float]]:
    nested: dict[str, dict[str, float]] = {}
    for (outer, inner), weight in pairs.items():
        nested.setdefault(outer, {})[inner] = round(weight, 4)
    return nested
