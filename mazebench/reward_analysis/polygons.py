"""Convex polygons, possibly degenerate, and the half-planes that clip them.

A polygon is an array of ordered vertices, one per row. Coordinates are homogeneous, (1, x, y) or
(w, x), so that a half-plane is also a row and a vertex may lie at infinity.
"""

from typing import NamedTuple, Self

import numpy as np

from mazebench.core.values import AnyArray

CANCELLATION_TOLERANCE = 1e-12  # a sum below this fraction of its terms is treated as 0


class HalfPlanes(NamedTuple):
    """Each half-plane contains the points whose dot product with its row is non-negative."""

    rows: AnyArray
    tolerance: AnyArray  # rounding error bound of each coefficient

    def select_rows(self, indices: AnyArray) -> Self:
        return self._replace(rows=self.rows[indices], tolerance=self.tolerance[indices])

    def compute_distances(self, vertices: AnyArray) -> AnyArray:
        """Return unnormalized signed distances, half-planes × `vertices`; 0 on a boundary."""
        magnitudes = np.abs(vertices)
        if vertices.shape[1] > 2:  # in a plane, a vertex inherits the others' rounding error
            magnitudes = magnitudes + magnitudes.max(axis=0, initial=0) / 10
        distances = self.rows @ vertices.T
        return np.where(np.abs(distances) <= self.tolerance @ magnitudes.T, 0, distances)


def add_with_tolerance(first: AnyArray, second: AnyArray) -> AnyArray:
    """Return `first` + `second`, or exactly 0 where only rounding error remains."""
    return np.where(
        np.abs(first + second) < CANCELLATION_TOLERANCE * np.abs(first), 0.0, first + second
    )


def clip_to_half_plane(vertices: AnyArray, distances: AnyArray) -> AnyArray:
    """Clip `vertices` to where `distances` >= 0 (Sutherland and Hodgman, 1974)."""
    kept = []
    for index in range(len(vertices)):
        next_index = (index + 1) % len(vertices)
        if distances[index] >= 0:
            kept.append(vertices[index])
        if np.sign(distances[index]) * np.sign(distances[next_index]) < 0:
            weights = np.abs(distances[[next_index, index]]) / abs(
                distances[index] - distances[next_index]
            )
            kept.append(
                add_with_tolerance(weights[0] * vertices[index], weights[1] * vertices[next_index])
            )
    return np.reshape(list(dict.fromkeys(map(tuple, kept))), (-1, vertices.shape[1]))


def clip_polygon(vertices: AnyArray, cuts: HalfPlanes) -> AnyArray:
    """Return the polygon `vertices` clipped to all of `cuts`."""
    while len(vertices):
        distances = cuts.compute_distances(vertices)
        violated = np.flatnonzero(distances.min(axis=1) < 0)
        if not len(violated):
            break
        deepest = violated[_compute_clipped_fractions(distances[violated]).argmax()]
        vertices, cuts = (
            clip_to_half_plane(vertices, distances[deepest]),
            cuts.select_rows(violated[violated != deepest]),
        )
    return vertices


def split_polygon(vertices: AnyArray, cuts: HalfPlanes) -> list[AnyArray]:
    """Split `vertices` by the most central of `cuts`; return [] if none crosses it."""
    distances = cuts.compute_distances(vertices)
    distances = distances[(distances.min(axis=1) < 0) & (distances.max(axis=1) > 0)]
    if not len(distances):
        return []
    middle = distances[np.abs(_compute_clipped_fractions(distances) - 0.5).argmin()]
    return [clip_to_half_plane(vertices, middle), clip_to_half_plane(vertices, -middle)]


def _compute_clipped_fractions(distances: AnyArray) -> AnyArray:
    lowest = distances.min(axis=1)
    return np.asarray(-lowest / (distances.max(axis=1).clip(0) - lowest))
