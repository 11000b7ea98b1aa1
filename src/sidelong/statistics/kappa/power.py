"""The variance of kappa under the alternative, and the power of the test.

Tables hold counts or shares in their last two axes and stand for the true joint probabilities.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

Floats = NDArray[np.float64]


@np.errstate(divide="ignore", invalid="ignore")
def variance_per_item(tables: NDArray[np.number], variance: str) -> Floats:
    """The paper's equation 9 for a test of one item; divide by the number of items."""
    shares, rows, columns, p_o, p_e = _parts(tables)
    first, second = (columns, rows) if variance == "fleiss" else (rows, columns)
    double_sum = (shares * (first[..., :, None] + second[..., None, :]) ** 2).sum(axis=(-2, -1))
    diagonal_sum = np.einsum("...vv,...v->...", shares, rows + columns)
    a = 2 * (1 - p_o) * (2 * p_o * p_e - diagonal_sum) / (1 - p_e) ** 3
    b = (1 - p_o) ** 2 * (double_sum - 4 * p_e**2) / (1 - p_e) ** 4
    return np.maximum(p_o * (1 - p_o) / (1 - p_e) ** 2 + a + b, 0.0)


@np.errstate(divide="ignore", invalid="ignore")
def asymptotic_power(tables: NDArray[np.number], items: int, alpha: float, variance: str) -> Floats:
    """The chance that the estimate, normal around kappa, reaches the critical value.

    The paper's equation 14, read literally, equals alpha whatever the copying; this is the
    quantity that its text describes.
    """
    _, rows, columns, p_o, p_e = _parts(tables)
    independent = rows[..., :, None] * columns[..., None, :]
    critical = -ndtri(alpha) * np.sqrt(variance_per_item(independent, variance) / items)
    kappa = (p_o - p_e) / (1 - p_e)
    return ndtr((kappa - critical) / np.sqrt(variance_per_item(tables, variance) / items))


def _parts(tables: NDArray[np.number]) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    shares = tables / tables.sum(axis=(-2, -1), keepdims=True, dtype=np.float64)
    rows, columns = shares.sum(axis=-1), shares.sum(axis=-2)
    return shares, rows, columns, np.einsum("...vv->...", shares), (rows * columns).sum(axis=-1)
