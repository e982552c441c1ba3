"""Maximum-likelihood factors, their varimax rotation, and Thomson's scores."""

import math

import numpy as np
from scipy.linalg import eigh
from scipy.optimize import Bounds, minimize
from scipy.sparse.linalg import LinearOperator, eigsh

from petquant.stats.factors.correlation import ShrunkCorrelation
from petquant.stats.parallel import one_thread

_LEAST_UNIQUENESS = 0.005
_COLUMNS_A_ROW_WORTH_LANCZOS = 4
_COLUMNS_A_FACTOR_WORTH_A_SUBSET = 6
_MOST_ROTATIONS = 5000


def most_factors(columns: int) -> int:
    """Ledermann's bound, but at least 1."""
    return max(1, math.floor((2 * columns + 1 - math.sqrt(8 * columns + 1)) / 2))


def fit_factors(correlation: ShrunkCorrelation, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Unrotated loadings, and uniquenesses."""

    def discrepancy(logs: np.ndarray) -> tuple[float, np.ndarray]:
        # The sum over the minor eigenvalues is the trace and determinant, less the major ones; constants are left out.
        uniqueness = np.exp(logs)
        excess, loadings = _loadings(correlation, uniqueness, count)
        gradient = ((loadings**2).sum(axis=1) + uniqueness - 1) / uniqueness
        return (1 / uniqueness + logs).sum() - (excess - np.log1p(excess)).sum(), gradient

    # On a log scale the curvature is alike for all features, so far fewer steps are needed.
    start = (1 - count / (2 * len(correlation.root))) / correlation.inverse_diagonal
    with one_thread():
        found = minimize(
            discrepancy,
            np.log(start.clip(_LEAST_UNIQUENESS, 1)),
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(math.log(_LEAST_UNIQUENESS), 0),
            options={"ftol": 1e-15, "gtol": 1e-7, "maxiter": 1000},
        )
    return in_order(_loadings(correlation, np.exp(found.x), count)[1]), np.exp(found.x)


def varimax(loadings: np.ndarray) -> np.ndarray:
    """With Kaiser's normalisation, run to convergence."""
    lengths = np.linalg.norm(loadings, axis=1, keepdims=True)
    rows, rotation = loadings / np.where(lengths > 0, lengths, 1), np.eye(loadings.shape[1])
    reached = 0.0
    for _ in range(_MOST_ROTATIONS):
        rotated = rows @ rotation
        squares = rotated * rotated
        left, singular, right = np.linalg.svd(rows.T @ (rotated * (squares - squares.mean(axis=0))))
        if singular.sum() <= reached * (1 + 1e-12):
            break
        rotation, reached = left @ right, singular.sum()
    return in_order(loadings @ rotation)


def in_order(loadings: np.ndarray) -> np.ndarray:
    """By falling sum of squares, each with a positive sum."""
    loadings = loadings[:, np.argsort(-(loadings**2).sum(axis=0), kind="stable")]
    return loadings * np.where(loadings.sum(axis=0) < 0, -1, 1)


def thomson_weights(loadings: np.ndarray, uniqueness: np.ndarray) -> np.ndarray:
    """Z-scores times these are the factor scores."""
    weighted = loadings / uniqueness[:, None]
    return np.linalg.solve(np.eye(loadings.shape[1]) + loadings.T @ weighted, weighted.T).T


def _loadings(correlation: ShrunkCorrelation, uniqueness: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """By how much the major eigenvalues exceed 1, and the best loadings for these uniquenesses."""
    scale, (columns, rank) = uniqueness**-0.5, correlation.root.shape
    if columns > _COLUMNS_A_ROW_WORTH_LANCZOS * max(rank, count):
        root, diagonal = correlation.root * scale[:, None], correlation.penalty / uniqueness
        product = LinearOperator((columns, columns), lambda x: root @ (x @ root) + diagonal * x, dtype=float)
        values, vectors = eigsh(product, count, which="LA", v0=root.sum(axis=1), tol=1e-10)
    else:
        scaled = correlation.matrix * scale * scale[:, None]
        if columns > _COLUMNS_A_FACTOR_WORTH_A_SUBSET * count:
            values, vectors = eigh(scaled, subset_by_index=(columns - count, columns - 1), check_finite=False)
        else:
            values, vectors = (part[..., -count:] for part in np.linalg.eigh(scaled))
    excess = np.maximum(values - 1, 0)
    return excess, vectors * np.sqrt(excess) / scale[:, None]
