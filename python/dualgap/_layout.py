"""LIBSVM's layout of the functions of all pairs of classes, which scikit-learn's attributes have.

Support vectors go class by class. One of class i has its coefficient against class j in row j - 1 if j > i, and else in
row j. Our functions have the later class positive, and of more than two classes scikit-learn's have the earlier.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ._samples import floats
from ._types import Floats, Indices


class Terms(NamedTuple):
    """The terms of some functions, end to end. Those of function k are from `starts[k]` up to `starts[k + 1]`."""

    starts: Indices
    # The row or the column of each.
    places: Indices
    values: Floats

    def functions(self) -> Indices:
        """Each term's function."""
        return np.repeat(np.arange(len(self.starts) - 1), self.starts[1:] - self.starts[:-1])

    def matrix(self, width: int) -> Any:
        """A sparse row for each function."""
        return sparse.csr_array((self.values, self.places, self.starts), (len(self.starts) - 1, width))

    def unsigned(self) -> "Terms":
        """As the native module takes them."""
        return Terms(self.starts.astype(np.uintp), self.places.astype(np.uintp), self.values)  # type: ignore[arg-type]

    def each(self) -> list[tuple[NDArray[np.uintp], Floats]]:
        cuts = self.starts[1:-1]
        return list(zip(np.split(self.places.astype(np.uintp), cuts), np.split(self.values, cuts), strict=True))


class Layout(NamedTuple):
    support: NDArray[np.int32]
    n_support: NDArray[np.int32]
    dual_coef: Floats


def sign_of(functions: int) -> int:
    """What turns our values into those of scikit-learn's attributes."""
    return 1 if functions == 1 else -1


def _pairs(classes: int) -> tuple[Indices, Indices]:
    """The earlier and the later class of each function. A lone function stands as that of two."""
    places = np.arange(max(classes, 2))
    first, second = np.nonzero(places[:, None] < places)
    return first, second


def laid_out(terms: Terms, classes: int) -> Layout:
    """A row is filed under the class that its coefficient speaks for, which for a dual point is its own.

    Prediction reads nothing else into that class, so any function can be laid out. Without classes there is one.
    """
    first, second = (side[terms.functions()] for side in _pairs(classes))
    is_later = (terms.values > 0) & (classes > 1)
    stride = int(terms.places.max(initial=0)) + 1
    filed, column = np.unique(np.where(is_later, second, first) * stride + terms.places, return_inverse=True)
    dual_coef = np.zeros((max(classes - 1, 1), len(filed)))
    dual_coef[np.where(is_later, first, second - 1), column] = sign_of(len(terms.starts) - 1) * terms.values
    counts = np.bincount(filed // stride, minlength=classes)
    return Layout((filed % stride).astype(np.int32), counts.astype(np.int32), dual_coef)


def terms_of(dual_coef: Any, n_support: NDArray[Any], support: NDArray[Any]) -> Terms:
    """Each function's rows and coefficients, from the layout."""
    dual_coef = floats(dual_coef.toarray() if sparse.issparse(dual_coef) else dual_coef)
    slot, column = np.nonzero(dual_coef)
    classes = len(dual_coef) + 1
    function = np.zeros(len(slot), np.intp)
    if classes > 2:
        own = np.repeat(np.arange(classes), n_support)[column]
        numbers = np.zeros((classes, classes), np.intp)
        numbers[_pairs(classes)] = np.arange(classes * (classes - 1) // 2)
        function = (numbers + numbers.T)[own, slot + (slot >= own)]
    counts = np.bincount(function, minlength=classes * (classes - 1) // 2)
    order = np.argsort(function, kind="stable")
    values = sign_of(len(counts)) * dual_coef[slot, column]
    return Terms(np.append(0, np.cumsum(counts)), np.asarray(support, np.intp)[column[order]], values[order])
