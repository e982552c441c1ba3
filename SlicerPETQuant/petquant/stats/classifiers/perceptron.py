"""A perceptron with one hidden layer of tanh units, trained by Adam on all cases at once.

Every width trains side by side, padded with units whose weights are zero and therefore stay zero.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, softmax

from petquant.stats.classifiers.types import SEED, Fitted, Parameters, both_sides

EPOCHS, LEARNING_RATE, WEIGHT_DECAY = 100, 0.02, 0.1

_MOMENTUM, _SQUARE_MOMENTUM, _EPSILON = 0.9, 0.999, 1e-8
_NAMES = ("hidden_weights", "hidden_offsets", "output_weights", "output_offsets")


def fit(x: np.ndarray, y: np.ndarray, grid: Sequence[Parameters]) -> list[Fitted]:
    widths = [int(point["units"]) for point in grid]
    targets = y[:, None] if y.max() == 1 else np.eye(y.max() + 1)[y]
    inputs, widest, outputs = x.shape[1], max(widths), targets.shape[1]
    shapes = [(inputs, widest), (1, widest), (widest, outputs), (1, outputs)]
    values, gradient, decay, mean, square = np.zeros((5, len(grid) * sum(rows * columns for rows, columns in shapes)))

    def layers(flat: np.ndarray) -> list[np.ndarray]:
        parts = np.split(flat, np.cumsum([len(grid) * rows * columns for rows, columns in shapes[:-1]]))
        return [part.reshape(len(grid), *shape) for part, shape in zip(parts, shapes, strict=True)]

    network, slopes = layers(values), layers(gradient)
    for index, width in enumerate(widths):
        for layer, start in zip(network, _glorot_start(inputs, width, outputs), strict=True):
            layer[index, : len(start), : start.shape[1]] = start
    for weights in layers(decay)[::2]:
        weights[:] = WEIGHT_DECAY

    for epoch in range(1, EPOCHS + 1):
        hidden = np.tanh(x @ network[0] + network[1])
        output_error = _probabilities(hidden @ network[2] + network[3]) - targets
        hidden_error = output_error @ network[2].mT * (1 - hidden * hidden)
        slopes[0][:], slopes[1][:] = x.T @ hidden_error, hidden_error.sum(axis=1, keepdims=True)
        slopes[2][:], slopes[3][:] = hidden.mT @ output_error, output_error.sum(axis=1, keepdims=True)
        step = (gradient + decay * values) / len(y)
        mean += (1 - _MOMENTUM) * (step - mean)
        square += (1 - _SQUARE_MOMENTUM) * (step * step - square)
        rate = LEARNING_RATE * (1 - _SQUARE_MOMENTUM**epoch) ** 0.5 / (1 - _MOMENTUM**epoch)
        values -= rate * mean / (np.sqrt(square) + _EPSILON)
    return [{name: layer[index] for name, layer in zip(_NAMES, network, strict=True)} for index in range(len(grid))]


def scores(fitted: Fitted, x: np.ndarray) -> np.ndarray:
    hidden = np.tanh(x @ fitted["hidden_weights"] + fitted["hidden_offsets"])
    return both_sides(hidden @ fitted["output_weights"] + fitted["output_offsets"])


def _glorot_start(inputs: int, width: int, outputs: int) -> list[np.ndarray]:
    random, start = np.random.RandomState(SEED), []
    for fan_in, fan_out in ((inputs, width), (width, outputs)):
        limit = np.sqrt(6 / (fan_in + fan_out))
        start += [random.uniform(-limit, limit, (rows, fan_out)) for rows in (fan_in, 1)]
    return start


def _probabilities(logits: np.ndarray) -> np.ndarray:
    return expit(logits) if logits.shape[-1] == 1 else softmax(logits, axis=-1)
