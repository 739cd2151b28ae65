"""Let phones of different languages count as one."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from itertools import combinations

import numpy as np
from pydantic import BaseModel

from plait.lexicon.entries import Phones, language_of, symbol_of
from plait.settings import setting

DEFAULT_DISTANCE = 0.5


class Merge(StrEnum):
    SEPARATE = "separate"
    IPA = "ipa"
    DISTANCE = "distance"


@dataclass(frozen=True)
class PhoneMergeSettings:
    phones: Merge = setting(
        Merge.IPA,
        flags=("--phones", "--by", "--mode"),
        help="Keep the languages' phones separate, or merge them by IPA symbol or by distance.",
    )
    distance: float = setting(
        DEFAULT_DISTANCE, min=0, help="Merge phones up to this Bhattacharyya distance apart."
    )


class Gaussian(BaseModel):
    """Of the frames that were aligned to a phone. Its covariance is diagonal."""

    mean: list[float]
    variance: list[float]


def bhattacharyya(first: Gaussian, second: Gaussian) -> float:
    one, other = np.array(first.variance), np.array(second.variance)
    between, apart = (one + other) / 2, np.subtract(first.mean, second.mean)
    return float((apart**2 / between / 8 + np.log(between / np.sqrt(one * other)) / 2).sum())


def by_ipa(phones: Iterable[str]) -> tuple[Phones, ...]:
    groups = defaultdict(list)
    for phone in sorted(phones):
        groups[symbol_of(phone)].append(phone)
    return tuple(tuple(group) for group in groups.values() if len(group) > 1)


def by_distance(gaussians: Mapping[str, Gaussian], limit: float) -> tuple[Phones, ...]:
    """The nearest pair first. Two phones of one language never merge, as they tell words apart."""
    distances = {
        frozenset(pair): bhattacharyya(*map(gaussians.__getitem__, pair))
        for pair in combinations(sorted(gaussians), 2)
        if len(set(map(language_of, pair))) > 1
    }
    groups: dict[str, Phones] = {phone: (phone,) for phone in gaussians}
    for first, second in sorted(distances, key=distances.__getitem__):
        pairs = [frozenset([one, other]) for one in groups[first] for other in groups[second]]
        if all(distances.get(pair, np.inf) <= limit for pair in pairs):
            group = tuple(sorted(groups[first] + groups[second]))
            groups |= dict.fromkeys(group, group)
    return tuple(sorted({group for group in groups.values() if len(group) > 1}))
