"""Joining people by their links."""

import numpy as np

from sidelong.compute.pairs import Rows


def components(people: int, a: Rows, b: Rows) -> Rows:
    """A number for each person, shared by those whom the links join."""
    if not len(a):
        return np.arange(people)
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(a)), (a, b)), shape=(people, people))
    return connected_components(graph, directed=False)[1].astype(np.int64)
