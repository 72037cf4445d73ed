"""The rows that the last step of a pipeline was fitted on.

A pipeline fits on what each step's `fit_transform` gives, and does not keep it. That need not be what `transform` gives:
randomised PCA's is not, nor is a target encoder's.
"""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import TransformerMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from ._posing import cannot_judge


def last_step(estimator: Any, X: Any, y: Any, is_transformed: bool = False) -> tuple[Any, Any, bool]:
    """The estimator inside pipelines and searches, the X that reached it, and whether that is another."""
    if hasattr(estimator, "best_estimator_"):
        return last_step(estimator.best_estimator_, X, y, is_transformed)
    if not isinstance(estimator, Pipeline):
        return estimator, X, is_transformed
    check_is_fitted(estimator)
    for _, step in estimator.steps[:-1]:
        if step is not None and step != "passthrough":
            X, is_transformed = _rows_in_fit(estimator, step, X, y), True
    return last_step(estimator.steps[-1][1], X, y, is_transformed)


def _rows_in_fit(pipeline: Pipeline, step: Any, X: Any, y: Any) -> Any:
    name = type(step).__name__
    if hasattr(step, "fit_resample"):
        raise cannot_judge(pipeline, f"its {name} gives other rows in a fit than afterwards")
    afterwards = step.transform(X)
    owner = next((kind for kind in type(step).__mro__ if "fit_transform" in vars(kind)), TransformerMixin)
    if owner is TransformerMixin:
        return afterwards
    twin = clone(step)
    in_fit = twin.fit_transform(X, y)
    twin_afterwards = twin.transform(X)
    if _are_close(in_fit, twin_afterwards):
        return afterwards
    if _are_close(twin_afterwards, afterwards) and _are_close(clone(step).fit_transform(X, y), in_fit):
        return in_fit
    raise cannot_judge(
        pipeline,
        f"the fit_transform of its {name} differs from its transform, and a new fit does not repeat it; "
        "fit it with a whole number as its random_state, or certify the last step on the rows of its fit",
    )


def _are_close(these: Any, those: Any) -> bool:
    """Whether two results of a step are the same but for rounding."""
    if sparse.issparse(these) and sparse.issparse(those):
        these, those = sparse.csr_array(these), sparse.csr_array(those)
    else:
        these, those = np.asarray(these), np.asarray(those)
    if these.shape != those.shape:
        return False
    if sparse.issparse(these):
        return bool(abs(these - those).max() <= _rounding(these) * abs(those).max())
    if these.dtype.kind != "f":
        return bool(((these == those) | ((these != these) & (those != those))).all())  # noqa: PLR0124, for NaN
    size = np.abs(np.nan_to_num(those)).max(initial=0)
    return bool(np.allclose(these, those, rtol=0, atol=_rounding(these) * size, equal_nan=True))


def _rounding(values: Any) -> float:
    return 1e-4 if values.dtype == np.float32 else 1e-10
