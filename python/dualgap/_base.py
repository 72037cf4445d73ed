"""What the five estimators share: the fit, and LIBSVM's layout of its result."""

import warnings
from collections.abc import Callable, Iterator
from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils import Tags, check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _native, _options
from ._certificate import Certificate, certificate_of
from ._kernels import WITH_GAMMA, Kernel, expression, kept_for, seen_by, translated
from ._samples import (
    Floats,
    Indices,
    as_data,
    as_samples,
    classes_of,
    count,
    floats,
    placeholder,
    responses_of,
    slices,
    take,
    weights_of,
    with_classes,
)

# The entries of new samples, or of their decision values, that are held at a time.
_BATCH = 1 << 22

Labelling = Callable[[_native.Data], _native.Data]


class Machine(BaseEstimator):
    """A support vector machine with a certificate."""

    kernel: Kernel
    degree: int
    gamma: float | str
    coef0: float
    tol: float
    cache_size: float
    verbose: bool | int
    max_iter: int
    solver: str
    gap: float
    time_limit: float | None

    certificate_: Certificate
    support_: NDArray[np.int32]
    support_vectors_: Any
    n_support_: NDArray[np.int32]
    dual_coef_: Any
    intercept_: Floats
    n_iter_: Any

    def _keep(self, arguments: dict[str, Any]) -> None:
        """Stores a constructor's `locals()` as they are, as scikit-learn asks."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    def _problem(self) -> dict[str, Any]:
        """The core's options, but for the kernel."""
        raise NotImplementedError

    def _seed(self) -> int | None:
        """That of the folds for probabilities, if it is to have them."""
        return None

    def _labels(self, y: Any, weights: Floats) -> tuple[Labelling, Indices]:
        """What gives data their labels, and each row's class."""
        return (lambda data: data), np.zeros(len(weights), np.intp)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "dual_coef_" in state and "_coefficients" not in state:
            # In a pickle of 0.2, `dual_coef_` holds the function's own coefficients.
            self._coefficients = dual_points(self.dual_coef_, self.n_support_, self.support_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "certificate_")

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Solves the problem, and certifies the answer in `certificate_`.

        X is an array, a sparse matrix or a data frame, a list of strings for a text kernel, or K if that is
        precomputed. `sample_weight` multiplies each row's C: 0 removes the row, and 2 repeats it.
        An answer that is not certified gives a ``ConvergenceWarning``.
        """
        self.__dict__.pop("certificate_", None)
        _options.check(**self.get_params(deep=False))
        limits = _options.limits(min(self.gap, self.tol), self.time_limit, self.max_iter, self.cache_size)
        samples = self._checked(X, reset=True)
        weights = weights_of(sample_weight, count(samples))
        labelled, of_row = self._labels(y, weights)
        problem = self._problem()
        data = self._bind(samples, weights)
        options = _options.to_json({**problem, "kernel": expression(self._kernel)})
        if data is None:
            if problem.get("nu") is not None:
                _native.check_labels(labelled(placeholder(len(weights))).with_weights(weights), options)
            data = as_data(seen_by(self._kernel, samples, samples))
        seed = self._seed()
        fitted = _native.fit(labelled(data).with_weights(weights), options, seed, self.solver, limits)
        # The copy of X is gone before the support vectors are copied.
        del data
        self._training = kept_for(self._kernel, samples)
        self._lay_out(samples, fitted["parts"], of_row)
        self._has_probabilities, self._cost = seed is not None, fitted["cost"]
        # For a given K the model would keep a whole row of it for each support vector, and the coefficients say as much.
        self._model = None if expression(self._kernel) == "precomputed" and seed is None else fitted["model"]
        parts = [(part["name"], part["certificate"]) for part in fitted["parts"]]
        self.certificate_ = certificate_of(fitted["certificate"], fitted["problem"], fitted["notes"], parts)
        self._report(fitted["advice"])
        return self

    def _checked(self, X: Any, reset: bool) -> Any:
        """A function of the user's takes X as it is."""
        if callable(self.kernel):
            return X
        samples = as_samples(X)
        if not isinstance(samples, list):
            validate_data(self, X if hasattr(X, "columns") else samples, reset=reset, skip_check_array=True)
        return samples

    def _bind(self, samples: Any, weights: Floats) -> _native.Data | None:
        """Settles the kernel, and gives the data that it is posed on, unless a function has yet to compute them."""
        data, self._gamma = None, 0.0
        if self.kernel in WITH_GAMMA:
            if isinstance(samples, list):
                raise ValueError(f"the kernel {self.kernel} takes numbers, but X holds texts; try 'normalize(bow)'")
            data = as_data(samples)
            if self.gamma == "scale":
                self._gamma = data.with_weights(weights).scale_gamma()
            else:
                self._gamma = 1 / samples.shape[1] if self.gamma == "auto" else float(self.gamma)
        self._kernel = translated(self.kernel, self._gamma, self.degree, self.coef0)
        if callable(self._kernel):
            return None
        return as_data(seen_by(self._kernel, samples, samples)) if data is None else data

    def _lay_out(self, samples: Any, parts: list["_native.Part"], of_row: Indices) -> None:
        """Sets the fitted attributes. Support vectors go class by class, and of many classes the earlier is positive."""
        classes = len(getattr(self, "classes_", [None]))
        rows_of = [np.array(part["dual"][0], np.intp) for part in parts]
        support = np.flatnonzero(np.bincount(np.concatenate(rows_of)))
        support = support[np.argsort(of_row[support], kind="stable")]
        column = np.zeros(len(of_row), np.intp)
        column[support] = np.arange(len(support))
        sign, coefficients = 1 if len(parts) == 1 else -1, np.zeros((max(classes - 1, 1), len(support)))
        for (first, second), part, rows in zip(pairs(classes), parts, rows_of, strict=True):
            coefficients[np.where(of_row[rows] == first, second - 1, first), column[rows]] = sign * part["dual"][1]

        is_sparse = sparse.issparse(samples) and not callable(self.kernel)
        self.support_ = support.astype(np.int32)
        self.n_support_ = np.bincount(of_row[support], minlength=classes).astype(np.int32)
        self.dual_coef_ = type(samples)(coefficients) if is_sparse else coefficients
        self.intercept_ = sign * np.array([part["bias"] for part in parts])
        self.shape_fit_ = getattr(samples, "shape", (len(of_row),))
        self.n_iter_ = np.array([part["iterations"] for part in parts]) if classes > 1 else parts[0]["iterations"]
        # The functions that were certified, which a primal route gives apart from its dual point.
        self._coefficients = [(np.array(part["coefficients"][0], np.intp), part["coefficients"][1]) for part in parts]
        self._weights = [(np.array(part["weights"][0], np.intp), part["weights"][1]) for part in parts]
        if callable(self.kernel) or self.kernel == "precomputed":
            self.support_vectors_ = np.empty((0, 0))
        elif isinstance(samples, list):
            self.support_vectors_ = np.array(take(samples, support), dtype=object)
        else:
            taken = take(samples, support)
            self.support_vectors_ = taken.astype(np.float64, copy=False) if is_sparse else floats(taken)

    def _report(self, advice: list[str]) -> None:
        found = self.certificate_
        self.fit_status_ = int(found.verdict != "certified")
        if self.verbose:
            print(found)
        if self.fit_status_:
            message = f"the fit is {found.verdict}"
            if found.verdict == "uncertified":
                message += f": its gap is {found.gap:.1e}, and {found.asked_gap:.1e} was asked"
            sentences = [sentence.rstrip(".") + "." for sentence in [message, *found.notes, *advice]]
            warnings.warn("\n".join(sentences), ConvergenceWarning, stacklevel=3)

    @property
    def coef_(self) -> Any:
        """Under the linear kernel, w: a row for each function, as it was certified."""
        if self.kernel != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel")
        check_is_fitted(self)
        columns, values = zip(*self._weights, strict=True)
        starts, sign = np.cumsum([0, *map(len, columns)]), 1 if len(columns) == 1 else -1
        shape = len(columns), self.shape_fit_[-1]
        weights = sparse.csr_array((sign * np.concatenate(values), np.concatenate(columns), starts), shape)
        if sparse.issparse(self.dual_coef_):
            return type(self.dual_coef_)(weights)
        dense = weights.toarray()
        dense.flags.writeable = False
        return dense

    def _from_values(self, X: Any, reduce: Callable[[Floats], NDArray[Any]]) -> NDArray[Any]:
        """`reduce` of the decision values, which have a column for each function with the later class positive."""
        check_is_fitted(self)
        samples, parts = self._checked(X, reset=False), len(self.intercept_)
        if expression(self._kernel) == "precomputed":
            matrix = seen_by(self._kernel, samples, self._training)
            as_data(matrix)  # refuses NaN
            matrix = matrix if sparse.issparse(matrix) else floats(matrix)
            values = np.column_stack([matrix[:, rows] @ coefficients for rows, coefficients in self._coefficients])
            return reduce(values + (1 if parts == 1 else -1) * self.intercept_)
        assert self._model is not None
        return np.concatenate([reduce(batch) for batch in self._in_batches(self._model.values, samples)])

    def _in_batches(self, columns_at: Callable[[_native.Data], Floats], samples: Any) -> Iterator[Floats]:
        rows = count(samples)
        for batch in slices(rows, _BATCH // max(len(self.intercept_), getattr(samples, "size", rows) // rows)):
            taken = take(samples, batch)
            yield columns_at(as_data(taken)).reshape(-1, count(taken)).T


def pairs(classes: int) -> list[tuple[int, int]]:
    """The classes of each function. A lone function stands as that of two."""
    return list(combinations(range(max(classes, 2)), 2))


def dual_points(dual_coef: Any, n_support: NDArray[Any], support: NDArray[Any]) -> list[tuple[Indices, Floats]]:
    """Each function's rows and coefficients, from LIBSVM's layout, with the later class positive."""
    coefficients, support = (
        floats(dual_coef.toarray() if sparse.issparse(dual_coef) else dual_coef),
        support.astype(np.intp),
    )
    if len(coefficients) == 1:
        return [(support, coefficients[0])]
    of_class = np.split(np.arange(len(support)), np.cumsum(n_support)[:-1])
    return [
        (
            support[np.concatenate([of_class[first], of_class[second]])],
            -np.concatenate([coefficients[second - 1, of_class[first]], coefficients[first, of_class[second]]]),
        )
        for first, second in pairs(len(of_class))
    ]


class Regressor(RegressorMixin, Machine):
    def _labels(self, y: Any, weights: Floats) -> tuple[Labelling, Indices]:
        responses = responses_of(y, len(weights))
        return (lambda data: data.with_responses(responses)), np.zeros(len(weights), np.intp)

    def predict(self, X: Any) -> Floats:
        """The function's value at each sample."""
        return self._from_values(X, np.ravel)


class Classifier(ClassifierMixin, Machine):
    class_weight: dict[Any, float] | str | None
    decision_function_shape: str
    break_ties: bool
    probability: bool | str
    random_state: Any

    classes_: NDArray[Any]
    class_weight_: Floats

    def _problem(self) -> dict[str, Any]:
        # Class weights go apart from the rows' own, since they are to move the boundary and not the probabilities.
        return {"task": "classes", "class_weights": self._class_weights}

    def _seed(self) -> int | None:
        return int(check_random_state(self.random_state).randint(2**31)) if self._wants_probabilities() else None

    def _wants_probabilities(self) -> bool:
        return self.probability != "deprecated" and bool(self.probability)

    def _class_factors(self, class_weights: Floats) -> Floats:
        """What the problem makes of `class_weight`."""
        return class_weights

    def _labels(self, y: Any, weights: Floats) -> tuple[Labelling, Indices]:
        classes, of_row = classes_of(y, len(weights))
        totals = np.bincount(of_row, weights)
        has_weight, class_weights = totals > 0, np.zeros(len(classes))
        if self.class_weight == "balanced":
            present = classes[has_weight]
            class_weights[has_weight] = compute_class_weight(
                "balanced", classes=present, y=present, sample_weight=totals[has_weight]
            )
        else:
            class_weights = compute_class_weight(self.class_weight, classes=classes, y=classes)
        if not (np.isfinite(class_weights) & (class_weights >= 0)).all():
            raise ValueError(f"each class_weight must be a finite number, 0 or above, but they are {class_weights}")
        factors = self._class_factors(class_weights)
        named = {str(label): float(factor) for label, factor in zip(classes, factors, strict=True) if factor != 1}
        self._class_weights = named or None
        # A class without weight is as good as absent.
        counts = has_weight & (factors > 0)
        self.classes_, self.class_weight_ = classes[counts], class_weights[counts]
        return (lambda data: with_classes(data, classes, of_row)), (np.cumsum(counts) - 1)[of_row]

    @property
    def probA_(self) -> Floats:
        """Each function's A in P(later class) = 1 / (1 + exp(A f - B)). Without probabilities there is none."""
        return self._sigmoids()[:, 0]

    @property
    def probB_(self) -> Floats:
        """Each function's B; see `probA_`."""
        return -self._sigmoids()[:, 1]

    def _sigmoids(self) -> Floats:
        check_is_fitted(self)
        return np.reshape([] if self._model is None else self._model.sigmoids(), (-1, 2))

    def _votes(self, values: Floats) -> Floats:
        return _native.votes(len(self.classes_), floats(values)).reshape(len(values), -1)

    def _against_the_rest(self, values: Floats) -> Floats:
        """scikit-learn's scores: the votes, and less than a third of one to break their ties by the pairs' values."""
        first, second = (
            sparse.eye_array(len(self.classes_), format="csr")[list(side)]
            for side in zip(*pairs(len(self.classes_)), strict=True)
        )
        sums = values @ (second - first)
        return self._votes(values) + sums / (3 * (np.abs(sums) + 1))

    def decision_function(self, X: Any) -> Floats:
        """For two classes, f(x), with the later positive. For more, a column as `decision_function_shape` says."""
        check_is_fitted(self)
        if len(self.classes_) == 2:
            return self._from_values(X, np.ravel)
        return self._from_values(X, self._against_the_rest if self.decision_function_shape == "ovr" else np.negative)

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the most votes. Of those that tie it is the first, unless `break_ties` is set."""
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False when decision_function_shape is 'ovo'")

        def winners(values: Floats) -> Indices:
            return (self._against_the_rest(values) if self.break_ties else self._votes(values)).argmax(1)

        places = self._from_values(X, winners)
        return self.classes_[places]

    @available_if(_wants_probabilities)
    def predict_proba(self, X: Any) -> Floats:
        """Each class's probability, by sigmoids that were fitted on folds. The certificate does not cover them."""
        check_is_fitted(self)
        if self._model is None or not self._has_probabilities:
            raise NotFittedError("predict_proba is not available when fitted with probability=False")
        samples = seen_by(self._kernel, self._checked(X, reset=False), self._training)
        return np.concatenate(list(self._in_batches(self._model.probabilities, samples)))

    @available_if(_wants_probabilities)
    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of `predict_proba`."""
        return np.log(self.predict_proba(X))
