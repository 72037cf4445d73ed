"""The check that a kernel's matrix is positive semi-definite."""

import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import _native, _options
from ._kernels import Kernel, expression, seen_by
from ._samples import as_data
from ._types import Floats


@dataclass(frozen=True, eq=False)
class Spectrum:
    """What the PSD check found.

    Attributes
    ----------
    is_psd, is_symmetric : bool
    rank : int
    eigenvalues : ndarray
        From the greatest to the least.
    witness : ndarray or None
        For an indefinite matrix, a unit vector v with ``v @ K @ v < 0``.
    """

    is_psd: bool
    is_symmetric: bool
    rank: int
    eigenvalues: Floats = field(repr=False)
    witness: Floats | None = field(repr=False)


def check_psd(X: Any, kernel: Kernel = "precomputed", *, tolerance: float = 1e-10) -> Spectrum:
    """Checks the matrix of `kernel` on X, or by default X itself.

    An eigenvalue counts as negative below `-tolerance` times the greatest magnitude.

    >>> check_psd([[1.0, 2.0], [2.0, 1.0]])
    Spectrum(is_psd=False, is_symmetric=True, rank=2)
    """
    _options.check(kernel=kernel, tolerance=tolerance)
    spec = _options.to_json({"kernel": expression(kernel)})
    found = json.loads(_native.spectrum(as_data(seen_by(kernel, X, X)), spec, tolerance))
    witness = None if found["witness"] is None else np.array(found["witness"])
    return Spectrum(found["psd"], found["symmetric"], found["rank"], np.array(found["eigenvalues"]), witness)
