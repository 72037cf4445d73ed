"""What the five kernel machines share: the fit, its attributes, and prediction."""

import copy
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn import svm
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, check_random_state
from sklearn.utils.metaestimators import available_if

from . import _native, _options, _plain
from ._fitting import Classifying, Estimator, Regressing, Start
from ._kernels import WITH_GAMMA, Kernel, expression, kept_for, seen_by, translated
from ._layout import Terms, laid_out, sign_of, terms_of
from ._samples import as_data, count, floats, is_plain, numbered, placeholder, slices, take, weights_of
from ._types import Floats

# The entries of new samples, or of their decision values, that are held at a time.
_BATCH = 1 << 22


class Machine(Estimator):
    """A support vector machine with a certificate."""

    kernel: Kernel
    degree: int
    gamma: float | str
    coef0: float
    cache_size: float
    max_iter: int

    support_: NDArray[np.int32]
    support_vectors_: Any
    n_support_: NDArray[np.int32]
    dual_coef_: Any

    # It holds the functions that were certified, which a primal route gives apart from its dual point. For a given K it
    # would keep a whole row for each support vector, so there `_terms` has their coefficients.
    _model: _native.Model | None
    _terms: Terms | None = None
    _cost = 1.0

    def _seed(self) -> int | None:
        """That of the folds for probabilities, if it is to have them."""
        return None

    def _wants_probabilities(self) -> bool:
        return False

    def __setstate__(self, state: dict[str, Any]) -> None:
        # In a pickle of 0.2, `_weights` repeats the model's, and `dual_coef_` holds the function's own coefficients.
        super().__setstate__({name: value for name, value in state.items() if name != "_weights"})
        if "dual_coef_" in state and "_terms" not in state:
            is_given = expression(self._kernel) == "precomputed"
            self._terms = terms_of(self.dual_coef_, self.n_support_, self.support_) if is_given else None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Solves the problem, and certifies the answer in `certificate_`.

        X is an array, a sparse matrix or a data frame, a list of strings for a text kernel, or K if that is
        precomputed. `sample_weight` multiplies each row's C: 0 removes the row, and 2 repeats it.
        An answer that is not certified gives a ``ConvergenceWarning``.
        """
        start = self._begin()
        limits = _options.limits(min(self.gap, self.tol), self.time_limit, self.max_iter, self.cache_size)
        samples = self._checked(X, reset=True)
        weights = weights_of(sample_weight, count(samples))
        labelled, _ = self._labels(y, weights)
        problem = self._problem()
        data = self._bind(samples, weights)
        options = _options.to_json({**problem, "kernel": expression(self._kernel)})
        if data is None:
            if problem.get("nu") is not None:
                _native.check_labels(labelled(placeholder(len(weights))).with_weights(weights), options)
            data = self._data(samples)
        seed, data = self._seed(), labelled(data).with_weights(weights)
        fitted = _native.fit(data, options, seed, self.solver, limits, start, self._watcher())
        # The copy of X is gone before the support vectors are copied.
        del data
        self._training = kept_for(self._kernel, samples)
        self._has_probabilities, self._cost = seed is not None, fitted["cost"]
        self._model, self._terms = fitted["model"], None
        self._lay_out(Terms(*fitted["duals"]), fitted["model"].biases(), fitted["iterations"])
        self._keep_support(samples, self.support_)
        self.shape_fit_ = getattr(samples, "shape", (len(weights),))
        if expression(self._kernel) == "precomputed":
            self._terms = self._coefficients()
            self._model = None if seed is None else self._model
        self._conclude(fitted)
        return self

    def _checked(self, X: Any, reset: bool) -> Any:
        """A function of the user's takes X as it is."""
        return X if callable(self.kernel) else super()._checked(X, reset)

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
        return self._data(samples) if data is None else data

    def _data(self, samples: Any) -> _native.Data:
        seen = seen_by(self._kernel, samples, samples)
        # Only a model with probabilities keeps rows of a given K, and must take new ones of the same width.
        is_given = expression(self._kernel) == "precomputed" and not self._wants_probabilities()
        return numbered(seen) if is_given and is_plain(seen) else as_data(seen)

    def _class_count(self) -> int:
        return len(self.__dict__.get("classes_", [None]))

    def _lay_out(self, duals: Terms, biases: Floats, iterations: NDArray[Any]) -> None:
        self.support_, self.n_support_, self.dual_coef_ = laid_out(duals, self._class_count())
        self.intercept_ = sign_of(len(biases)) * biases
        self.n_iter_ = iterations if self._class_count() > 1 else int(iterations[0])

    def _keep_support(self, samples: Any, rows: NDArray[Any]) -> None:
        if callable(self.kernel) or self.kernel == "precomputed":
            self.support_vectors_ = np.empty((0, 0))
        elif isinstance(samples, list):
            self.support_vectors_ = np.array([samples[row] for row in rows], dtype=object)
        elif sparse.issparse(samples):
            self.support_vectors_ = take(samples, rows).astype(np.float64, copy=False)
        else:
            self.support_vectors_ = floats(take(samples, rows))
        if sparse.issparse(samples) and not callable(self.kernel):
            self.dual_coef_ = type(samples)(self.dual_coef_)

    def _last_dual(self) -> Start:
        return self._cost, terms_of(self.dual_coef_, self.n_support_, self.support_).unsigned()

    def _biases(self) -> Floats:
        return floats(sign_of(len(self.intercept_)) * self.intercept_)

    def _coefficients(self) -> Terms:
        """Those of the certified functions, on the training rows. A function that has weights has none."""
        if self._terms is not None:
            return self._terms
        assert self._model is not None
        starts, places, values = self._model.coefficients()
        return Terms(starts, self._model.rows()[places], values)

    def _sigmoids(self) -> Floats:
        self._check_fitted()
        return np.reshape([] if self._model is None else self._model.sigmoids(), (-1, 2))

    @property
    def coef_(self) -> Any:
        """Under the linear kernel, w: a row for each function, as it was certified."""
        if self.kernel != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel")
        self._check_fitted()
        weights = Terms(*self._whole_model().weights()).matrix(self.shape_fit_[-1]) * sign_of(len(self.intercept_))
        if sparse.issparse(self.dual_coef_):
            weights = type(self.dual_coef_)(weights)
            weights.data.flags.writeable = False
            return weights
        dense = weights.toarray()
        dense.flags.writeable = False
        return dense

    def _from_values(self, X: Any, reduce: Callable[[Floats], NDArray[Any]]) -> NDArray[Any]:
        """`reduce` of the decision values, which have a column for each function with the later class positive."""
        self._check_fitted()
        samples = self._checked(X, reset=False)
        if self._terms is None:
            return _joined([reduce(batch) for batch in self._in_batches(self._whole_model().values, samples)])
        matrix = seen_by(self._kernel, samples, self._training)
        as_data(matrix)  # refuses NaN
        values = (matrix if sparse.issparse(matrix) else floats(matrix)) @ self._terms.matrix(matrix.shape[1]).T
        return reduce((values.toarray() if sparse.issparse(values) else values) + self._biases())

    def _in_batches(self, columns_at: Callable[[_native.Data], NDArray[Any]], samples: Any) -> Iterator[NDArray[Any]]:
        rows = count(samples)
        step = _BATCH // max(len(self.intercept_), getattr(samples, "size", rows) // rows)
        for taken in [samples] if rows <= step else (take(samples, batch) for batch in slices(rows, step)):
            yield columns_at(as_data(taken)).reshape(-1, count(taken)).T

    def _whole_model(self) -> _native.Model:
        if self._model is None or self._terms is not None:
            kernel = "a function" if callable(self.kernel) else repr(self.kernel)
            reason = " with these parameters" if self.kernel in WITH_GAMMA else ""
            raise ValueError(f"a model's file cannot hold the kernel {kernel}{reason}; pickle the estimator")
        return self._model

    @classmethod
    def _arguments_for(cls, options: dict[str, Any]) -> dict[str, Any]:
        return {name: options[name] for name in ("kernel", "C", "nu") if name in options}

    def _adopt(self, model: _native.Model, record: "_native.Record") -> None:
        """A file has no dual points, so the functions' own coefficients stand in."""
        self._model, self._terms, self._kernel, self._gamma = model, None, self.kernel, 0.0
        self._training, self._has_probabilities = range(record["rows"]), record["has_probabilities"]
        self._cost = getattr(self, "C", 1.0)
        biases, vectors = model.biases(), model.vectors()
        self._lay_out(Terms(*model.coefficients()), biases, np.zeros(len(biases), np.intp))
        if vectors is not None:
            self.n_features_in_, self.shape_fit_ = record["width"], (record["rows"], record["width"])
            samples = Terms(*vectors).matrix(record["width"])
            is_dense = samples.shape[0] * record["width"] <= max(4 * samples.nnz, _BATCH)
            self._keep_support(samples.toarray() if is_dense else samples, self.support_)
        elif (texts := model.texts()) is not None:
            self.shape_fit_ = (record["rows"],)
            self._keep_support(texts, self.support_)
        else:
            raise ValueError("this is a model of graphs, which no estimator takes")
        self.support_ = model.rows()[self.support_].astype(np.int32)

    def to_sklearn(self) -> Any:
        """scikit-learn's own fitted estimator with the function that was certified, which needs no dualgap.

        Its support vectors are those of that function: under the linear kernel, one for each w.
        It is a ``ValueError`` if scikit-learn lacks the kernel.
        """
        self._check_fitted()
        kind = next(getattr(svm, own.__name__) for own in type(self).__mro__ if own.__module__ == "dualgap")
        arguments: dict[str, Any] = {"gamma": self._gamma} if self.kernel in WITH_GAMMA else {}
        biases, width = self._biases(), self.shape_fit_[-1]
        if self._terms is not None:
            layout = laid_out(self._terms, self._class_count())
            rows = layout.support.astype(np.intp)
            vectors = take(self._training, rows) if self.kernel in WITH_GAMMA else np.empty((0, 0))
        else:
            model = self._whole_model()
            plain = model.plain()
            if plain is None and self.kernel != "sigmoid":
                raise ValueError(f"scikit-learn has no kernel {self.kernel}; it has linear, poly, rbf and sigmoid")
            terms = Terms(*model.coefficients())
            if plain is not None:
                terms, biases = Terms(*plain["terms"]), plain["biases"]
                if self.kernel != plain["kernel"]:
                    arguments = {name: plain[name] for name in ("kernel", "gamma", "degree", "coef0")}  # type: ignore[literal-required]
            if plain is not None and plain["has_weights"]:
                each = np.arange(len(biases) + 1)
                layout = laid_out(Terms(each, each[:-1], np.ones(len(biases))), self._class_count())
                vectors = terms.matrix(width)[layout.support]
            else:
                layout = laid_out(terms, self._class_count())
                vectors = Terms(*model.vectors() or ()).matrix(width)[layout.support]
                layout = layout._replace(support=model.rows()[layout.support].astype(np.int32))
            vectors = vectors if sparse.issparse(self.dual_coef_) else vectors.toarray()
        twin = self._plain_twin(kind, **arguments)
        _plain.fill(twin, layout, vectors, biases, self._sigmoids())
        twin.shape_fit_, twin.fit_status_ = self.shape_fit_, self.fit_status_
        if callable(self.kernel):
            twin._BaseLibSVM__Xfit = copy.deepcopy(self._training)
        if kind is svm.OneClassSVM:
            twin.offset_ = -twin.intercept_
        elif self._class_count() > 1:
            twin.class_weight_ = floats(getattr(self, "class_weight_", np.ones(self._class_count()))).copy()
        return twin


def _joined(batches: list[NDArray[Any]]) -> NDArray[Any]:
    return batches[0] if len(batches) == 1 else np.concatenate(batches)


class Regressor(Regressing, Machine):
    def predict(self, X: Any) -> Floats:
        """The function's value at each sample."""
        return self._from_values(X, np.ravel)


class Classifier(Classifying, Machine):
    decision_function_shape: str
    break_ties: bool
    probability: bool | str
    random_state: Any

    def _seed(self) -> int | None:
        return int(check_random_state(self.random_state).randint(2**31)) if self._wants_probabilities() else None

    def _wants_probabilities(self) -> bool:
        return self.probability != "deprecated" and bool(self.probability)

    def _adopt(self, model: _native.Model, record: "_native.Record") -> None:
        self._adopt_classes(record)
        self.probability = record["has_probabilities"] or self.probability
        super()._adopt(model, record)

    @property
    def probA_(self) -> Floats:
        """Each function's A in P(later class) = 1 / (1 + exp(A f - B)). Without probabilities there is none."""
        return self._sigmoids()[:, 0]

    @property
    def probB_(self) -> Floats:
        """Each function's B; see `probA_`."""
        return -self._sigmoids()[:, 1]

    def _against_the_rest(self, values: Floats) -> Floats:
        return _native.scores_against_the_rest(len(self.classes_), floats(values)).reshape(len(values), -1)

    def decision_function(self, X: Any) -> Floats:
        """For two classes, f(x), with the later positive. For more, a column as `decision_function_shape` says."""
        self._check_fitted()
        if len(self.classes_) == 2:
            return self._from_values(X, np.ravel)
        return self._from_values(X, self._against_the_rest if self.decision_function_shape == "ovr" else np.negative)

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the most votes. Of those that tie it is the first, unless `break_ties` is set."""
        self._check_fitted()
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False when decision_function_shape is 'ovo'")
        classes = len(self.classes_)
        if self.break_ties and classes > 2:
            places = self._from_values(X, lambda values: self._against_the_rest(values).argmax(1))
        elif self._terms is not None:
            places = self._from_values(X, lambda it: _native.votes(classes, floats(it)).reshape(-1, classes).argmax(1))
        else:
            places = _joined(list(self._in_batches(self._whole_model().winners, self._checked(X, reset=False))))[:, 0]
        return self.classes_[places]

    @available_if(_wants_probabilities)
    def predict_proba(self, X: Any) -> Floats:
        """Each class's probability, by sigmoids that were fitted on folds. The certificate does not cover them."""
        self._check_fitted()
        if self._model is None or not self._has_probabilities:
            raise NotFittedError("predict_proba is not available when fitted with probability=False")
        samples = seen_by(self._kernel, self._checked(X, reset=False), self._training)
        return _joined(list(self._in_batches(self._model.probabilities, samples)))

    @available_if(_wants_probabilities)
    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of `predict_proba`."""
        return np.log(self.predict_proba(X))
