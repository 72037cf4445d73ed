"""The problem that each kind of estimator solves, and its answer, read from its arguments and attributes."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import is_classifier, is_regressor
from sklearn.utils.class_weight import compute_class_weight

from ._base import Machine
from ._fitting import Estimator
from ._kernels import expression, seen_by, translated
from ._layout import Terms, sign_of, terms_of
from ._losses import AGAINST_THE_REST, bias_options, loss_options
from ._native import Data
from ._samples import as_data, as_samples, classes_of, floats, responses_of, take, with_classes
from ._types import Floats, Indices


class Function(NamedTuple):
    """One function of a model, with the later class positive."""

    bias: float
    # Rows with their signed dual variables. They are the function too, unless that is given.
    dual: tuple[NDArray[np.uintp], Floats] | None = None
    # Rows with the function's coefficients.
    coefficients: tuple[NDArray[np.uintp], Floats] | None = None
    # One for each feature, after that of a penalised bias.
    weights: Floats | None = None
    # What a nu-SVC's answer was divided by, where that is known.
    rho: float | None = None


class Posed(NamedTuple):
    spec: dict[str, Any]
    data: Data
    weights: Floats
    functions: list[Function]
    # What the estimator itself gives at the probed rows, with a column for each function.
    own_values: Floats


def cannot_judge(estimator: Any, reason: str) -> ValueError:
    return ValueError(f"cannot judge this {type(estimator).__name__}: {reason}")


@dataclass
class Fit:
    """An estimator with what it is said to be fitted on."""

    estimator: Any
    X: Any
    y: Any
    weights: Floats
    probed: Indices
    # Whether X came from a pipeline, whose `transform` may round otherwise than its `fit_transform` did.
    is_transformed: bool

    def refuse(self, reason: str) -> ValueError:
        return cannot_judge(self.estimator, reason)

    def own_values(self) -> Floats:
        """The estimator also checks X's width and names here."""
        estimator = copy.copy(self.estimator)
        is_pairwise = hasattr(estimator, "decision_function_shape") and len(estimator.classes_) > 2
        if is_pairwise:
            estimator.decision_function_shape = "ovo"
        values = (estimator.predict if is_regressor(estimator) else estimator.decision_function)(
            take(self.X, self.probed)
        )
        return (-1 if is_pairwise else 1) * floats(values).reshape(len(self.probed), -1)

    def labelled(self, samples: Any) -> tuple[Data, Indices]:
        """The data, and each row's place in `classes_`, which is -1 if it has none."""
        data, rows = as_data(samples), len(self.weights)
        if not is_classifier(self.estimator):
            data = data.with_responses(responses_of(self.y, rows)) if is_regressor(self.estimator) else data
            return data, np.zeros(rows, np.intp)
        classes, (labels, of_row) = np.asarray(self.estimator.classes_), classes_of(self.y, rows)
        places = {label: place for place, label in enumerate(classes.tolist())}
        of_row = np.array([places.get(label, -1) for label in labels.tolist()])[of_row]
        return with_classes(data, classes, of_row.clip(0)), of_row

    def class_factors(self, of_row: Indices, factors: Floats) -> Floats:
        """Each row's factor. Only a row that was given no weight may be of a class that the estimator lacks."""
        dropped = self.estimator.class_weight if isinstance(self.estimator, Estimator) else None
        for row in np.flatnonzero((of_row < 0) & (self.weights > 0)):
            label = np.ravel(self.y)[row]
            if not (isinstance(dropped, dict) and dropped.get(label) == 0):
                raise self.refuse(f"y[{row}] is {label}, which is none of its classes")
        return np.where(of_row < 0, 0, factors[of_row])


def _kernel_machine(name: str, library: str, fit: Fit) -> Posed:
    """LIBSVM's five problems."""
    estimator, own_values = fit.estimator, fit.own_values()
    kernel = translated(estimator.kernel, estimator._gamma, estimator.degree, estimator.coef0)
    given = fit.X if callable(estimator.kernel) else as_samples(fit.X)
    data, of_row = fit.labelled(seen_by(kernel, given, given))
    if len(of_row) != estimator.shape_fit_[0]:
        raise fit.refuse(f"it was fitted on {estimator.shape_fit_[0]} rows, but X has {len(of_row)}")
    weights = fit.weights
    if is_classifier(estimator):
        # Only oneDAL lets the class weights count where there is no C to multiply. Where it falls back on LIBSVM, the one
        # lasting trace is that `support_` has LIBSVM's 32 bits.
        is_onedal = library == "sklearnex" and estimator.support_.dtype != np.int32
        counts = estimator.class_weight is not None and (name == "SVC" or is_onedal)
        factors = floats(estimator.class_weight_) if counts else np.ones(len(estimator.classes_))
        weights = weights * fit.class_factors(of_row, factors)
    spec = {
        "kernel": expression(kernel),
        "task": "classes" if is_classifier(estimator) else "regression" if is_regressor(estimator) else "one-class",
        **({"nu": estimator.nu} if name not in ("SVC", "SVR") else {}),
        **({"C": estimator.C} if name in ("SVC", "SVR", "NuSVR") else {}),
        **({"loss": "epsilon-insensitive"} if is_regressor(estimator) else {}),
        **({"epsilon": estimator.epsilon} if name == "SVR" else {}),
    }
    if name == "SVR" and isinstance(estimator, Machine):
        del spec["epsilon"]
        spec |= loss_options(estimator) | ({"C": estimator._cost} if spec["C"] == np.inf else {})
    points = terms_of(estimator.dual_coef_, estimator.n_support_, _support_rows(fit, given)).each()
    biases = floats(estimator.intercept_) * sign_of(len(points))
    functions = [Function(bias, point) for bias, point in zip(biases, points, strict=True)]
    if isinstance(estimator, Machine):
        functions = _as_certified(estimator, functions)
    return Posed(spec, data, weights, functions, own_values)


def _as_certified(estimator: Machine, functions: list[Function]) -> list[Function]:
    """Ours predict by weights or coefficients of their own."""
    own = [it._replace(coefficients=c) for it, c in zip(functions, estimator._coefficients().each(), strict=True)]
    if estimator._model is not None:
        for place, (columns, w) in enumerate(Terms(*estimator._model.weights()).each()):
            if len(columns):
                own[place] = functions[place]._replace(weights=floats(np.bincount(columns.astype(np.intp), w)))
        own = [it._replace(rho=rho) for it, rho in zip(own, estimator._model.divisors(), strict=True)]
    return own


def _support_rows(fit: Fit, samples: Any) -> Indices:
    """The rows of X that are the support vectors."""
    support, stored = np.asarray(fit.estimator.support_, np.intp), fit.estimator.support_vectors_
    if 0 in stored.shape:
        return support

    def are_stored(rows: Indices) -> bool:
        taken = take(samples, rows)
        if isinstance(taken, list):
            return taken == list(stored)
        taken, kept = (
            sparse.csr_array(it if sparse.issparse(it) else floats(it), dtype=float) for it in (taken, stored)
        )
        rounding = 1e-4 if np.float32 in (stored.dtype, getattr(samples, "dtype", None)) else 1e-10
        return bool(abs(taken - kept).max() <= fit.is_transformed * rounding * abs(kept).max())

    # scikit-learn numbers only the rows that have a weight.
    counted = np.flatnonzero(fit.weights)
    if support.max() < len(counted) < len(fit.weights) and are_stored(counted[support]):
        return counted[support]
    if are_stored(support):
        return support
    raise fit.refuse("its support vectors are not the rows of X that it names; give the X and sample_weight of its fit")


def _linear(fit: Fit, spec: dict[str, Any], balancing_weights: Floats | None) -> Posed:
    """One function, or one for each class against the rest, in whose problem only that class has its class weight."""
    estimator, own_values = fit.estimator, fit.own_values()
    data, of_row = fit.labelled(as_samples(fit.X))
    coef = estimator.coef_.toarray() if sparse.issparse(estimator.coef_) else estimator.coef_
    coef = floats(np.atleast_2d(coef))
    biases, feature = np.broadcast_to(floats(estimator.intercept_), len(coef)), spec.get("penalised_bias")
    functions = [
        Function(0.0, weights=np.append(bias / feature, w)) if feature else Function(bias, weights=w)
        for w, bias in zip(coef, biases, strict=True)
    ]
    if not is_classifier(estimator):
        return Posed({**spec, "task": "regression"}, data, fit.weights, functions, own_values)
    spec = {**spec, "task": "classes", **AGAINST_THE_REST}
    classes, weights = estimator.classes_, fit.weights * fit.class_factors(of_row, np.ones(len(estimator.classes_)))
    if (given := estimator.class_weight) is not None:
        if isinstance(given, dict):
            # Ours drops a class whose weight is 0.
            given = {label: given[label] for label in classes.tolist() if label in given}
        factors = compute_class_weight(given, classes=classes, y=classes[of_row], sample_weight=balancing_weights)
        spec["class_weights"] = {str(label): float(factor) for label, factor in zip(classes, factors, strict=True)}
    return Posed(spec, data, weights, functions, own_values)


def _sgd_loss(fit: Fit) -> tuple[dict[str, Any], float]:
    """The core's options for SGD's loss, and the factor that SGD's has on it."""
    estimator = fit.estimator
    if estimator.loss == "squared_error":
        return {"loss": "squared"}, 0.5
    if estimator.loss == "huber":
        return {"loss": "huber", "delta": estimator.epsilon}, 0.5
    if estimator.loss in ("hinge", "squared_hinge", "epsilon_insensitive", "squared_epsilon_insensitive"):
        return loss_options(estimator), 1.0
    raise fit.refuse(f"the loss {estimator.loss} is none of ours")


def _liblinear(_name: str, _library: str, fit: Fit) -> Posed:
    estimator = fit.estimator
    if getattr(estimator, "penalty", "l2") != "l2":
        raise fit.refuse(f"its penalty is {estimator.penalty}, and ours is l2")
    if getattr(estimator, "multi_class", "ovr") != "ovr":
        raise fit.refuse("Crammer and Singer's joint problem is none of ours")
    return _linear(fit, {**loss_options(estimator), "C": estimator.C, **bias_options(estimator)}, fit.weights)


def _sgd(_name: str, _library: str, fit: Fit) -> Posed:
    """It minimises alpha |w|^2 / 2 plus the mean of the weighted losses, with a free intercept."""
    estimator = fit.estimator
    if estimator.penalty != "l2" and not (estimator.penalty == "elasticnet" and estimator.l1_ratio == 0):
        raise fit.refuse(f"its penalty is {estimator.penalty}, and ours is l2")
    if estimator.alpha == 0 or estimator.learning_rate in ("pa1", "pa2"):
        raise fit.refuse("with alpha = 0 or passive-aggressive steps, it has no penalty")
    if estimator.early_stopping:
        raise fit.refuse("with early_stopping it was trained on a random part of X, which it does not keep")
    loss, factor = _sgd_loss(fit)
    cost = factor / (estimator.alpha * len(fit.weights))
    return _linear(fit, {**loss, "C": cost, "bias": bool(estimator.fit_intercept)}, None)


_READERS = {
    **dict.fromkeys(["SVC", "SVR", "NuSVC", "NuSVR", "OneClassSVM"], _kernel_machine),
    **dict.fromkeys(["LinearSVC", "LinearSVR"], _liblinear),
    **dict.fromkeys(["SGDClassifier", "SGDRegressor"], _sgd),
}


def reader_of(estimator: Any) -> Callable[[Fit], Posed]:
    """A subclass is read as its parent, unless it has a `fit` of its own, which could solve anything."""
    for kind in type(estimator).__mro__:
        name, library = kind.__name__, kind.__module__.partition(".")[0]
        if name in _READERS and library in ("sklearn", "sklearnex", "dualgap"):
            return partial(_READERS[name], name, library)
        if "fit" in vars(kind):
            break
    raise TypeError(
        f"cannot judge a {type(estimator).__name__}: certify knows {', '.join(_READERS)}, "
        "alone or at the end of a pipeline or a refitted search"
    )
