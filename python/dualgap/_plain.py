"""A kernel machine's functions, in the private attributes by which scikit-learn's own predicts."""

from typing import Any

import numpy as np
from scipy import sparse

from ._layout import Layout, sign_of
from ._samples import floats
from ._types import Floats


def fill(twin: Any, layout: Layout, vectors: Any, biases: Floats, sigmoids: Floats) -> None:
    """`vectors` are the support vectors, and if they are sparse, `twin` is as if fitted on sparse rows."""
    is_classifier = hasattr(twin, "classes_")
    twin._sparse = sparse.issparse(vectors)
    twin._gamma = 0.0 if isinstance(twin.gamma, str) else twin.gamma
    twin._num_iter = np.atleast_1d(twin.n_iter_)
    twin._n_support = layout.n_support if is_classifier else np.repeat(layout.n_support, 2)
    twin._probA, twin._probB = sigmoids[:, 0].copy(), -sigmoids[:, 1]
    twin._effective_probability = len(sigmoids) > 0
    twin.support_ = layout.support
    twin.support_vectors_ = _narrow(vectors) if twin._sparse else floats(vectors)
    twin.intercept_ = sign_of(len(biases)) * biases
    # Inside LIBSVM the earlier of two classes is positive too.
    inner = -1 if is_classifier and len(biases) == 1 else 1
    stored = _with_its_zeros if twin._sparse else floats
    twin.dual_coef_, twin._dual_coef_ = stored(layout.dual_coef), stored(inner * layout.dual_coef)
    twin._intercept_ = inner * twin.intercept_


def _narrow(matrix: Any) -> Any:
    """With the 32-bit indices that scikit-learn's routines take."""
    if max(matrix.nnz, *matrix.shape) >= 2**31:
        raise ValueError("the support vectors need 64-bit indices, which scikit-learn's SVMs do not take")
    arrays = matrix.data.astype(np.float64), matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return sparse.csr_matrix(arrays, matrix.shape)


def _with_its_zeros(dense: Floats) -> Any:
    """scikit-learn reads the entries of this sparse matrix as a dense one."""
    rows, width = dense.shape
    arrays = dense.ravel(), np.tile(np.arange(width), rows), np.arange(rows + 1) * width
    return _narrow(sparse.csr_matrix(arrays, dense.shape))
