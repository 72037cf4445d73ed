"""Judging somebody else's fitted estimator."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from . import _native, _options
from ._certificate import Certificate, certificate_of
from ._pipelines import last_step
from ._posing import Fit, cannot_judge, reader_of
from ._samples import count, weights_of

# At this many rows, the function that we read must have the values that the estimator itself gives.
_PROBES = 64
# That is to catch another convention, and so it leaves room for single precision.
_LEEWAY = 1e-3


def certify(
    estimator: Any,
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    gap: float = 1e-6,
    referee_limit: float | None = None,
) -> Certificate:
    """Proves how far a fitted estimator is from the optimum of the problem that its arguments pose.

    Parameters
    ----------
    estimator
        A fitted ``SVC``, ``SVR``, ``NuSVC``, ``NuSVR``, ``OneClassSVM``, ``LinearSVC`` or ``LinearSVR`` of scikit-learn,
        oneDAL or dualgap; an ``SGDClassifier`` or ``SGDRegressor``; or a pipeline or a search that ends in one.
    X, y, sample_weight
        What it was fitted with. An estimator does not keep its `sample_weight`, so give that again.
    gap : float
        The relative duality gap that counts as certified.
    referee_limit : float or None
        Seconds for our own solve of each problem, where the estimator lacks a good dual point. None is 60, and 0 is none.

    Raises
    ------
    TypeError
        For an estimator of another kind.
    ValueError
        For one whose problem is none of ours, such as with an L1 penalty, or for data that it was not fitted on.

    Examples
    --------
    >>> from sklearn.svm import LinearSVC
    >>> X, y = [[0.0], [1.0], [3.0]], [0, 0, 1]
    >>> certify(LinearSVC(tol=1e-10).fit(X, y), X, y).verdict
    'certified'
    """
    limits = _options.limits(gap, referee_limit=referee_limit)
    estimator, X, is_transformed = last_step(estimator, X, y)
    read = reader_of(estimator)
    check_is_fitted(estimator)
    rows = count(X)
    probed = np.unique(np.linspace(0, rows - 1, _PROBES).astype(np.intp))
    posed = read(Fit(estimator, X, y, weights_of(sample_weight, rows), probed, is_transformed))
    data, spec = posed.data.with_weights(posed.weights), _options.to_json(posed.spec)
    judged = _native.Judged(data, spec, posed.functions, probed.tolist(), limits)
    for ours, theirs in zip(judged.probes, posed.own_values.T, strict=True):
        if (np.abs(ours - theirs) > _LEEWAY * max(1, np.abs(theirs).max())).any():
            raise cannot_judge(estimator, "its decision values are not those of its attributes and its arguments")
    problem = _native.describe(spec, bool((posed.weights != 1).any()))
    return certificate_of(judged.certificate, problem, judged.notes, judged.parts, judged.save_proof)
