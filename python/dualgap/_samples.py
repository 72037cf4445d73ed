"""From the user's X, y and weights to the native module's one copy of them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import _safe_indexing, check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from ._native import Data
from ._types import Floats, Indices

# The entries that are converted at a time.
_BLOCK = 1 << 16
_NUMBERS = [np.dtype(code) for code in "dfe?bhilqBHILQ"]


def floats(values: Any) -> Floats:
    return np.require(values, np.float64, ["C", "A"])


def is_texts(X: Any) -> bool:
    """Whether X is a list, an array or a series that opens with a string."""
    is_flat = isinstance(X, list | tuple) or getattr(X, "ndim", None) == 1
    return is_flat and isinstance(next(iter(X), None), str)


def is_plain(X: Any) -> bool:
    """Whether X is an array of numbers that needs no more checks. scikit-learn's take longer than to predict a row."""
    return type(X) is np.ndarray and X.ndim == 2 and X.size > 0 and X.dtype in _NUMBERS


def as_samples(X: Any) -> Any:
    """X as a list of strings, an array, a CSR matrix or a data frame of numbers. If it is one already, it is not copied."""
    if is_plain(X):
        return X
    if is_texts(X):
        for row, text in enumerate(X):
            if not isinstance(text, str):
                raise TypeError(f"X holds texts, but X[{row}] is {text!r:.40}")
        return list(X)
    if hasattr(X, "iloc") and X.ndim == 2 and X.size and all(kind in _NUMBERS for kind in set(X.dtypes)):
        return X
    # The core looks for NaN as it takes its copy, and names the place.
    X = check_array(X, accept_sparse="csr", dtype=_NUMBERS, ensure_all_finite=False, input_name="X")
    if sparse.issparse(X) and not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def count(samples: Any) -> int:
    return samples.shape[0] if hasattr(samples, "shape") else len(samples)


def take(samples: Any, rows: slice | Indices) -> Any:
    """These rows of anything that scikit-learn can split."""
    if type(samples) is np.ndarray:
        return samples[rows]
    return _safe_indexing(samples.tocsr() if sparse.issparse(samples) else samples, rows)


def slices(rows: int, step: int) -> Iterator[slice]:
    return (slice(first, first + max(step, 1)) for first in range(0, rows, max(step, 1)))


def as_data(samples: Any) -> Data:
    """The copy, made in small blocks so that another type or layout needs no second one."""
    if isinstance(samples, list):
        return Data.texts(samples)
    rows, width = samples.shape
    if sparse.issparse(samples):
        columns, values = samples.indices[: samples.nnz], samples.data[: samples.nnz]
        return Data.sparse(
            width,
            samples.indptr.astype(np.uintp),
            (columns[block].astype(np.uint32) for block in slices(samples.nnz, _BLOCK)),
            (floats(values[block]) for block in slices(samples.nnz, _BLOCK)),
        )
    by_place = getattr(samples, "iloc", samples)
    return Data.dense(rows, width, (floats(by_place[block]) for block in slices(rows, _BLOCK // width)))


def numbered(matrix: NDArray[Any]) -> Data:
    """A square K with each row's number in front, as in LIBSVM's files. The core then needs no digests to find its rows."""
    rows = len(matrix)
    numbers = np.arange(1.0, rows + 1)[:, None]
    blocks = (floats(np.hstack([numbers[block], matrix[block]])) for block in slices(rows, _BLOCK // rows))
    try:
        return Data.dense(rows, rows + 1, blocks)
    except ValueError:
        return as_data(matrix)  # names the place by the matrix's own columns


def _column(y: Any, rows: int) -> NDArray[Any]:
    if y is None:
        raise ValueError("this requires y to be passed, but the target y is None")
    is_column = type(y) is np.ndarray and y.ndim == 1
    if not (is_column and (y.dtype.kind in "biuU" or (y.dtype.kind == "f" and np.isfinite(y).all()))):
        y = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
    if len(y) != rows:
        raise ValueError(f"X and y have inconsistent numbers of samples: {rows} and {len(y)}")
    return y


def responses_of(y: Any, rows: int) -> Floats:
    y = _column(y, rows)
    return floats(y if y.dtype in _NUMBERS else check_array(y, ensure_2d=False, dtype=np.float64, input_name="y"))


def classes_of(y: Any, rows: int) -> tuple[NDArray[Any], Indices]:
    """The labels in rising order, and each row's place among them."""
    y = _column(y, rows)
    are_labels = y.dtype.kind in "biuU" or (y.dtype.kind == "f" and (y == np.clip(y, -1e15, 1e15).round()).all())
    if not are_labels:
        check_classification_targets(y)
    classes, of_row = np.unique(y, return_inverse=True)
    if are_labels and 2 * len(classes) > rows:
        # It warns that this may be a regression.
        check_classification_targets(y)
    return classes, of_row


def with_classes(data: Data, classes: NDArray[Any], of_row: Indices) -> Data:
    return data.with_classes([str(label) for label in classes], of_row.astype(np.uint32))


def weights_of(sample_weight: Any, rows: int) -> Floats:
    """A factor on C for each row."""
    if sample_weight is None:
        return np.ones(rows)
    if np.isscalar(sample_weight):
        sample_weight = np.full(rows, sample_weight)
    weights = floats(check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"))
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has the shape {weights.shape}, but X has {rows} rows")
    if weights.min() < 0:
        raise ValueError(f"a weight must be 0 or above, but sample_weight[{weights.argmin()}] is {weights.min()}")
    if not weights.any():
        raise ValueError("every sample_weight is zero")
    return weights


def placeholder(rows: int) -> Data:
    """Rows of zeros, for labels that are checked before their samples exist."""
    return as_data(np.zeros((rows, 1)))
