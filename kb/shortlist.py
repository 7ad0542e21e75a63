"""Rules out most vectors from an int8 copy, which is a quarter as much memory to read.

The rounding errors are measured, so no vector that an exact search would return is ruled out.
"""

import numpy as np
import simsimd
from numpy.typing import NDArray

from debatewatch.core.models.heads import Floats

_BLOCK = 1024
# Covers the rounding of float32 itself.
_SLACK = 1e-4


def _rounded(vectors: Floats) -> tuple[NDArray[np.int8], Floats, Floats]:
    """Each row's codes, the size of their step, and the length of the error."""
    steps = np.maximum(np.abs(vectors).max(axis=1), 1e-12) / 127
    scaled = vectors / steps[:, None]
    codes = np.rint(scaled)
    scaled -= codes
    return codes.astype(np.int8), steps, steps * np.sqrt(np.einsum("ij,ij->i", scaled, scaled))


class Shortlist:
    """For vectors no longer than 1."""

    def __init__(self, vectors: Floats) -> None:
        self._codes = np.empty(vectors.shape, np.int8)
        self._steps, self._error = np.empty(len(vectors), np.float32), 0.0
        for start in range(0, len(vectors), _BLOCK):
            rows = slice(start, start + _BLOCK)
            self._codes[rows], self._steps[rows], errors = _rounded(vectors[rows])
            self._error = max(self._error, float(errors.max()))

    def rough_products(self, vector: Floats, span: slice) -> tuple[Floats, float]:
        """With each vector of the span, and the most by which any is wrong."""
        codes, (step,), (error,) = _rounded(vector[None])
        products = np.asarray(simsimd.cdist(codes, self._codes[span], "dot", out_dtype="float32"))
        doubt = self._error + error + self._error * error + _SLACK
        return products[0] * self._steps[span] * step, doubt

    def rows(self, vector: Floats, among: NDArray[np.intp], limit: int) -> NDArray[np.intp]:
        """Those of the ascending rows that may be among their `limit` nearest."""
        if len(among) <= limit:
            return among
        products, doubt = self.rough_products(vector, slice(among[0], among[-1] + 1))
        rough = products[among - among[0]]
        kept: NDArray[np.intp] = among[rough >= np.partition(rough, -limit)[-limit] - 2 * doubt]
        return kept
