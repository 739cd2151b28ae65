"""Agglomerative clustering of excerpts into speakers."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage

from plait.diarization.excerpts import Excerpt

_MAX_EXCERPTS = 2000


def speaker_scores(excerpts: Sequence[Excerpt], count: int | None) -> NDArray[np.float64]:
    """The probability that each excerpt is each speaker's, as [excerpts, speakers]."""
    vectors = np.array([excerpt.embedding for excerpt in excerpts])
    long = vectors[[excerpt.seconds_alone >= 1 for excerpt in excerpts]]
    long = long[:: len(long) // _MAX_EXCERPTS + 1]
    if len(long) < 2:
        return np.ones((len(excerpts), 1))
    tree = linkage(long, "average", "cosine")
    labels = fcluster(tree, count, "maxclust") if count else fcluster(tree, 0.65, "distance")
    centroids = np.array([long[labels == label].mean(axis=0) for label in np.unique(labels)])
    odds = np.exp(20 * vectors @ centroids.T / np.linalg.norm(centroids, axis=1))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True), np.float64)
