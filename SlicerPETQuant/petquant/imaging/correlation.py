"""Sliding one array over another. scipy.signal does it too, but takes longer to import than a command to run."""

import numpy as np


def correlate(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weighted sums, in single precision, wherever the whole kernel fits. The cost does not grow with the kernel."""
    from scipy import fft

    shape = [fft.next_fast_len(size, real=True) for size in values.shape]
    spectrum = fft.rfftn(values.astype(np.float32, copy=False), shape)
    spectrum *= fft.rfftn(np.flip(weights).astype(np.float32), shape)
    valid = tuple(slice(width - 1, size) for width, size in zip(weights.shape, values.shape, strict=True))
    return np.asarray(fft.irfftn(spectrum, shape, overwrite_x=True)[valid])
