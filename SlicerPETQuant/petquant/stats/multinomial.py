"""Unpenalised multinomial logistic regression, and Hand and Till's AUC of its predictions."""

from itertools import combinations

import numpy as np

from petquant.stats.roc import auroc

_MOST_STEPS = 100
_SETTLED_DEVIANCE = 1e-9
_LOGIT_STILL_MOVING = 0.05


def fit(values: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, bool]:
    """By Newton's method. Classes count from 0, and class 0 is the reference.

    Returns the coefficients, with the intercepts in row 0 and a column a class, and whether the classes are separated.
    They are if the likelihood has settled while the logits still move, as they would for ever.
    """
    design, others = np.column_stack([np.ones(len(values)), values]), int(codes.max())
    lengths = np.linalg.norm(design, axis=0)
    design /= (lengths := np.where(lengths > 0, lengths, 1))
    rows, (count, width) = np.arange(len(design)), design.shape
    truth, coefficients = codes[:, None] == np.arange(1, others + 1), np.zeros((width, others + 1))
    blocks, step = np.arange(others), np.zeros_like(coefficients)
    logs = _log_shares(design @ coefficients)
    for _ in range(_MOST_STEPS):
        shares = np.exp(logs[:, 1:])
        gradient = ((truth - shares).T @ design).ravel()
        weighted = (shares[:, :, None] * design[:, None]).reshape(count, -1)
        hessian = -weighted.T @ weighted
        hessian.reshape(others, width, others, width)[blocks, :, blocks] += (weighted.T @ design).reshape(
            -1, width, width
        )
        hessian.flat[:: len(hessian) + 1] += 1e-14  # repeated or empty columns then get no step of their own
        direction = np.linalg.solve(hessian, gradient)
        step[:, 1:] = direction.reshape(others, width).T
        if gradient @ direction < _SETTLED_DEVIANCE:
            break
        before = logs[rows, codes].sum()
        while (logs := _log_shares(design @ (coefficients + step)))[rows, codes].sum() < before - _SETTLED_DEVIANCE:
            step /= 2
        coefficients += step
    return coefficients / lengths[:, None], bool(np.abs(design @ step).max() > _LOGIT_STILL_MOVING)


def probabilities(values: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    return np.exp(_log_shares(coefficients[0] + values @ coefficients[1:]))


def log_odds(values: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """Of each class against the rest. They rank cases as the probabilities do, but never round to a tie at 0 or 1."""
    logits = coefficients[0] + values @ coefficients[1:]
    rest = np.where(np.eye(logits.shape[1], dtype=bool), -np.inf, logits[:, None])
    return logits - np.logaddexp.reduce(rest, axis=2)


def class_pairs(count: int) -> list[tuple[int, int]]:
    return list(combinations(range(count), 2))


def pair_aucs(codes: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For each of `class_pairs`, the mean of the AUCs of its two classes' scores. Their mean is Hand and Till's AUC."""
    members = [scores[codes == code] for code in range(scores.shape[1])]

    def auc(own: int, other: int) -> float:
        return auroc(members[own][:, own], members[other][:, own])

    return np.array([(auc(first, second) + auc(second, first)) / 2 for first, second in class_pairs(len(members))])


def _log_shares(logits: np.ndarray) -> np.ndarray:
    return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
