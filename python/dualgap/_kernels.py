"""A kernel as scikit-learn states it, in the core's terms."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from scipy import sparse

from . import _native
from ._samples import as_data, as_samples, count, floats

# A function of two sets of samples, which gives the matrix between them.
KernelFunction = Callable[[Any, Any], Any]
Kernel = str | KernelFunction

WITH_GAMMA = ("rbf", "poly", "sigmoid")


@dataclass(frozen=True)
class _Polynomial:
    """One that the kernel language refuses, since it is constant or need not be PSD. Its matrix is checked instead."""

    gamma: float
    coef0: float
    degree: int

    def __call__(self, X: Any, Z: Any) -> Any:
        these, those = as_samples(X), as_samples(Z)
        values = _native.polynomial_matrix(as_data(these), as_data(those), self.gamma, self.coef0, self.degree)
        return values.reshape(count(these), count(those))


def translated(kernel: Kernel, gamma: float, degree: int, coef0: float) -> Kernel:
    """The expression or the function for scikit-learn's four arguments."""
    gamma, degree, coef0 = float(gamma), int(degree), float(coef0)
    if kernel == "rbf":
        return f"rbf(gamma={gamma!r})" if gamma else _Polynomial(0, 0, 0)
    if kernel == "poly":
        is_plain = gamma and degree and coef0 >= 0
        return (
            f"poly(degree={degree}, gamma={gamma!r}, coef0={coef0!r})"
            if is_plain
            else _Polynomial(gamma, coef0, degree)
        )
    return f"sigmoid(gamma={gamma!r}, coef0={coef0!r})" if kernel == "sigmoid" else kernel


def expression(kernel: Kernel) -> str:
    return kernel if isinstance(kernel, str) else "precomputed"


def kept_for(kernel: Kernel, samples: Any) -> Any:
    """What `seen_by` needs of the training samples. It is a copy, since the caller may change theirs."""
    return copy.deepcopy(samples) if callable(kernel) else range(count(samples))


def seen_by(kernel: Kernel, X: Any, training: Any) -> Any:
    """The samples that the core takes for X: under a function, its rows of K against the training samples."""
    if isinstance(kernel, str):
        samples = as_samples(X)
    else:
        values = kernel(X, training)
        samples = floats(values.toarray() if sparse.issparse(values) else values)
    if expression(kernel) == "precomputed":
        due, shape = (
            (count(X if callable(kernel) else samples), count(training)),
            getattr(samples, "shape", "of a list"),
        )
        if shape != due:
            raise ValueError(
                f"the kernel's matrix has the shape {shape}, where {due} is due: a column for each training sample, "
                "and so a square matrix in training"
            )
    return samples
