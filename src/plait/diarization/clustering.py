"""Agglomerative clustering of excerpts into speakers, in two passes.

The less speech an embedding rests on, the less it resembles others of the same voice. So each
cosine is corrected for attenuation: it is divided by what one voice would score with that much
speech. That is measured in the recording itself, and so follows the model and the noise. One voice
then scores about 1, and the thresholds are shares of that.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from scipy.special import softmax

from plait.diarization.excerpts import Excerpt

# Corrected cosines.
_SURELY_SAME = 0.8
_LIKELY_SAME = 0.65
_MINOR_BONUS = 0.2  # towards merging a minor cluster, which is often one odd sentence

# In seconds.
_SHORTEST = 0.8  # shorter excerpts are given to a speaker, but do not define one
_MINOR, _MINOR_SHARE = 15.0, 0.1  # a cluster is minor below both
_STRAY, _STRAY_SHARE = 10.0, 0.02  # and below both of these it is a laugh or a noise
_USUAL_NOISE, _USUAL_WEIGHT = 1.3, 5  # the prior of `_noise`, and the pairs that it counts as

# For each channel. They bound the time and the memory.
_MAX_EXCERPTS, _MAX_CLUSTERS = 2000, 200

_SHARPNESS = 20.0  # from cosines to log odds

Matrix = NDArray[np.float64]


@dataclass(frozen=True)
class Speakers:
    probabilities: Matrix  # [excerpts, speakers]
    distinct: int  # how many there would be if no number were asked for


@dataclass(frozen=True)
class _Cluster:
    total: Matrix  # the sum of the embeddings, each weighted by its seconds
    seconds: float
    channel: int | None

    @classmethod
    def of(cls, excerpts: Sequence[Excerpt]) -> "_Cluster":
        """Time that two windows cover counts once."""
        seconds = reached = 0.0
        for excerpt in sorted(excerpts, key=lambda excerpt: excerpt.start):
            new = max(0.0, excerpt.end - max(reached, excerpt.start))
            seconds += _seconds(excerpt) * new / (excerpt.end - excerpt.start)
            reached = max(reached, excerpt.end)
        total = np.sum([_seconds(excerpt) * excerpt.embedding for excerpt in excerpts], axis=0)
        return cls(total, seconds, excerpts[0].channel)

    def __add__(self, other: "_Cluster") -> "_Cluster":
        return _Cluster(self.total + other.total, self.seconds + other.seconds, self.channel)


def find_speakers(excerpts: Sequence[Excerpt], count: int | None = None) -> Speakers:
    """Find `count` speakers, or as many as there are. No speaker is in two channels.

    A count is not met by dividing what is surely one voice.
    """
    noise = _noise(excerpts)
    fine = [
        cluster
        for channel in dict.fromkeys(excerpt.channel for excerpt in excerpts)
        for cluster in _linked([e for e in excerpts if e.channel == channel], noise)
    ]
    clusters = _without_strays(_merged(fine, noise, _LIKELY_SAME))
    distinct = len(clusters)
    if count and count > distinct:
        finer = _without_strays(_merged(fine, noise, _SURELY_SAME))
        clusters = finer if len(finer) >= count else clusters
    if count:
        clusters = _reduced(clusters, noise, count)

    cosines = np.array([excerpt.embedding for excerpt in excerpts]) @ _centroids(clusters).T
    cosines[_in_other_channels(excerpts, clusters)] = -np.inf
    return Speakers(softmax(_SHARPNESS * cosines.astype(np.float64), axis=1), distinct)


def _noise(excerpts: Sequence[Excerpt]) -> float:
    """The seconds of speech at which half of an embedding is noise.

    It is estimated from the neighbouring parts of unbroken speech, which mostly share a speaker.
    """
    estimates = [
        (first.seconds + second.seconds)
        / 2
        * (1 / max(float(first.embedding @ second.embedding), 0.05) - 1)
        for first, second in pairwise(excerpts)
        if first.end == second.start and min(first.seconds, second.seconds) > _SHORTEST
    ]
    return float(np.median([*estimates, *[_USUAL_NOISE] * _USUAL_WEIGHT]))


def _linked(excerpts: Sequence[Excerpt], noise: float) -> Iterator[_Cluster]:
    """The first pass: average linkage, as far as it is sure."""
    chosen = [excerpt for excerpt in excerpts if excerpt.seconds >= _SHORTEST]
    chosen = chosen[:: len(chosen) // _MAX_EXCERPTS + 1]
    if len(chosen) < 2:
        yield _Cluster.of(chosen or excerpts)
        return
    distances = 1 - _similarities([_Cluster.of([excerpt]) for excerpt in chosen], noise)
    tree = linkage(squareform(distances.clip(0), checks=False), "average")
    labels = fcluster(tree, 1 - _SURELY_SAME, "distance")
    if labels.max() > _MAX_CLUSTERS:
        labels = fcluster(tree, _MAX_CLUSTERS, "maxclust")
    for label in np.unique(labels):
        yield _Cluster.of([chosen[index] for index in np.flatnonzero(labels == label)])


def _merged(clusters: list[_Cluster], noise: float, threshold: float) -> list[_Cluster]:
    """The second pass: centroid linkage, as a centroid grows surer with each merge."""
    while True:
        seconds = np.array([cluster.seconds for cluster in clusters])
        smallness = 1 - np.minimum.outer(seconds, seconds) / min(
            _MINOR, _MINOR_SHARE * seconds.sum()
        )
        scores = _similarities(clusters, noise) + _MINOR_BONUS * smallness.clip(0)
        if scores.max() < threshold:
            return clusters
        clusters = _with_best_merge(clusters, scores)


def _reduced(clusters: list[_Cluster], noise: float, count: int) -> list[_Cluster]:
    """Merge by Ward's criterion, which gives up a small cluster before it joins two large ones."""
    while len(clusters) > max(count, len({cluster.channel for cluster in clusters})):
        inverse = np.array([1 / cluster.seconds for cluster in clusters])
        scores = (_similarities(clusters, noise) - 1) / np.add.outer(inverse, inverse)
        clusters = _with_best_merge(clusters, scores)
    return clusters


def _with_best_merge(clusters: list[_Cluster], scores: Matrix) -> list[_Cluster]:
    pair = divmod(int(scores.argmax()), len(clusters))
    others = [cluster for index, cluster in enumerate(clusters) if index not in pair]
    return [*others, clusters[pair[0]] + clusters[pair[1]]]


def _without_strays(clusters: list[_Cluster]) -> list[_Cluster]:
    """Each channel keeps its largest."""
    least = min(_STRAY, _STRAY_SHARE * sum(cluster.seconds for cluster in clusters))
    largest = {c.channel: c for c in sorted(clusters, key=lambda cluster: cluster.seconds)}
    return [c for c in clusters if c.seconds >= least or c is largest[c.channel]]


def _similarities(clusters: Sequence[_Cluster], noise: float) -> Matrix:
    """The corrected cosines, with minus infinity for the pairs that cannot be merged."""
    seconds = np.array([cluster.seconds for cluster in clusters])
    vectors = _centroids(clusters) * np.sqrt(1 + noise / seconds)[:, None]
    similarities: Matrix = vectors @ vectors.T
    similarities[_in_other_channels(clusters, clusters)] = -np.inf
    np.fill_diagonal(similarities, -np.inf)
    return similarities


def _centroids(clusters: Sequence[_Cluster]) -> Matrix:
    totals = np.array([cluster.total for cluster in clusters])
    return np.asarray(totals / np.linalg.norm(totals, axis=1, keepdims=True))


def _in_other_channels(
    rows: Sequence[Excerpt | _Cluster], columns: Sequence[_Cluster]
) -> NDArray[np.bool_]:
    channels = ([item.channel or 0 for item in items] for items in (rows, columns))
    return np.asarray(np.not_equal.outer(*channels))


def _seconds(excerpt: Excerpt) -> float:
    """One that is all overlap still says a little."""
    return max(excerpt.seconds, 0.1)
