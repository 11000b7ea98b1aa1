"""Joining people by their links."""

import numpy as np
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

from sidelong.compute.pairs import Rows


def components(people: int, a: Rows, b: Rows) -> Rows:
    """A number for each person, shared by those whom the links join."""
    if not len(a):
        return np.arange(people)
    graph = coo_array((np.ones(len(a)), (a, b)), shape=(people, people))
    return connected_components(graph, directed=False)[1].astype(np.int64)
