"""The two linear estimators, which solve LIBLINEAR's problems and keep only their weights."""

import copy
import zlib
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn import svm
from sklearn.utils import assert_all_finite

from . import _native, _options
from ._estimators import public
from ._fitting import Classifying, Estimator, Regressing, Start
from ._layout import Terms
from ._losses import AGAINST_THE_REST, OF_REGRESSION, bias_options, loss_arguments, loss_options
from ._samples import as_data, count, floats, weights_of
from ._types import Floats

_SHARED = """

    It has the arguments, defaults, problem and fitted attributes of ``sklearn.svm.{name}``, and these.
    It runs until the gap is proved, so `max_iter`, `dual` and `random_state` have no effect.

    Parameters
    ----------
    free_intercept : bool, default=False
        Leaves the intercept out of the penalty, as ``SVC`` does. `intercept_scaling` then has no effect.
    solver, gap, time_limit, warm_start
        As in ``SVC``.

    Attributes
    ----------
    certificate_ : Certificate
        The proved bounds and the verdict, for `coef_` and `intercept_` as the fit left them.
    """


class Linear(Estimator):
    C: float
    loss: str
    fit_intercept: bool
    intercept_scaling: float
    free_intercept: bool

    coef_: Any
    _start: Start | None = None
    _losses: tuple[str, ...]

    def _problem(self) -> dict[str, Any]:
        return {"C": self.C, **loss_options(self, self._losses), **bias_options(self)}

    def __getstate__(self) -> dict[str, Any]:
        # The dual points may be far larger than the weights.
        state: dict[str, Any] = {**super().__getstate__(), **({} if self.warm_start else {"_start": None})}
        coef = state.get("coef_")
        if type(coef) is np.ndarray and coef.dtype == np.float64:
            # A feature that no support vector has gets the weight 0, as most words do in a model of texts.
            is_kept = coef.T.view(np.uint64) != 0
            if is_kept.sum() < 0.9 * coef.size:
                state["_packed"] = is_kept.shape, np.packbits(is_kept), state.pop("coef_").T[is_kept]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({name: value for name, value in state.items() if name != "_packed"})
        if "_packed" in state:
            shape, bits, values = state["_packed"]
            weights = np.zeros(shape)
            weights[np.unpackbits(bits, count=weights.size).reshape(shape) == 1] = values
            self.coef_ = weights.T

    def _last_dual(self) -> Start | None:
        return None if self._start is None else (self._start[0], self._start[1].unsigned())

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Solves the problem, and certifies the answer in `certificate_`.

        X is an array, a sparse matrix or a data frame. `sample_weight` multiplies each row's C.
        An answer that is not certified gives a ``ConvergenceWarning``.
        """
        start = self._begin()
        limits = _options.limits(min(self.gap, self.tol), self.time_limit)
        samples = self._checked(X, reset=True)
        weights = weights_of(sample_weight, count(samples))
        labelled, _ = self._labels(y, weights)
        options, data = _options.to_json(self._problem()), labelled(as_data(samples)).with_weights(weights)
        fitted = _native.fit(data, options, None, self.solver, limits, start, self._watcher())
        self._take_weights(fitted["model"])
        self._start, self.n_iter_ = (fitted["cost"], Terms(*fitted["duals"])), int(fitted["iterations"].max())
        self._conclude(fitted)
        return self

    def _checked(self, X: Any, reset: bool) -> Any:
        samples = super()._checked(X, reset)
        if isinstance(samples, list):
            raise ValueError(f"{type(self).__name__} takes numbers, but X holds texts")  # noqa: TRY004
        return samples

    def _take_weights(self, model: _native.Model) -> None:
        """`coef_` is their only copy. The model stays without them, for its file."""
        feature, biases = bias_options(self).get("penalised_bias"), model.biases()
        terms, first = Terms(*model.weights()), int(feature is not None)
        weights = np.zeros((len(biases), first + self.n_features_in_))
        weights[terms.functions(), terms.places] = terms.values
        self._of_constant, self._bare_model = weights[:, :first].copy(), model.with_weights(None)
        # Column by column, since that is how a product with sparse rows reads it.
        coef = np.asfortranarray(weights[:, first:])
        self.coef_ = coef if isinstance(self, Classifying) else coef.ravel()
        self.intercept_ = (feature * weights[:, 0] if feature else biases) if self.fit_intercept else 0.0
        self._checksum = self._checksum_now()

    def _dense_weights(self) -> Floats:
        return np.atleast_2d(self.coef_.toarray() if sparse.issparse(self.coef_) else self.coef_)

    def _checksum_now(self) -> int:
        return zlib.crc32(floats(self._dense_weights().T).data, zlib.crc32(floats(self.intercept_).tobytes()))

    def _whole_model(self) -> _native.Model:
        if self._checksum_now() != self._checksum:
            raise ValueError(
                "coef_ or intercept_ has changed since the fit, so its certificate cannot be saved with it"
            )
        weights = sparse.csr_array(np.hstack([self._of_constant, self._dense_weights()]))
        return self._bare_model.with_weights(Terms(weights.indptr, weights.indices, weights.data).unsigned())

    @classmethod
    def _arguments_for(cls, options: dict[str, Any]) -> dict[str, Any]:
        return {
            "C": options.get("C", 1.0),
            **loss_arguments(options, cls._losses),
            "fit_intercept": options["bias"],
            "intercept_scaling": options.get("penalised_bias", 1),
            "free_intercept": options["bias"] and "penalised_bias" not in options,
        }

    def _adopt(self, model: _native.Model, record: "_native.Record") -> None:
        self.n_features_in_, self.n_iter_ = record["width"], 0
        self._take_weights(model)

    def _values(self, X: Any) -> Floats:
        self._check_fitted()
        samples = self._checked(X, reset=False)
        if not sparse.issparse(samples):
            samples = np.asarray(samples)
        entries = samples.data if sparse.issparse(samples) else samples
        # For a few rows, scikit-learn's own look costs more than the product.
        if entries.size > 1000 or not np.isfinite(entries).all():
            assert_all_finite(entries, input_name="X", estimator_name=type(self).__name__)
        values = samples @ self.coef_.T
        return floats((values.toarray() if sparse.issparse(values) else values) + self.intercept_)

    def to_sklearn(self) -> Any:
        """scikit-learn's own fitted estimator with the same function, which needs no dualgap."""
        twin = self._plain_twin(svm.LinearSVC if isinstance(self, Classifying) else svm.LinearSVR)
        twin.coef_, twin.intercept_ = copy.deepcopy(self.coef_), copy.copy(self.intercept_)
        return twin


@public(_SHARED)
class LinearSVC(Classifying, Linear):
    """Linear support vector classification, one class against the rest, certified."""

    penalty: str
    multi_class: str
    _losses = ("hinge", "squared_hinge")

    def __init__(
        self,
        penalty: str = "l2",
        loss: str = "squared_hinge",
        *,
        dual: bool | str = "auto",
        tol: float = 1e-4,
        C: float = 1.0,
        multi_class: str = "ovr",
        fit_intercept: bool = True,
        intercept_scaling: float = 1,
        class_weight: dict[Any, float] | str | None = None,
        verbose: bool | int = 0,
        random_state: Any = None,
        max_iter: int = 1000,
        free_intercept: bool = False,
        solver: str = "auto",
        gap: float = 1e-6,
        time_limit: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self._keep(locals())

    def _problem(self) -> dict[str, Any]:
        if self.penalty == "l1":
            raise ValueError("penalty='l1' is no QP of ours; the L1 penalty needs sklearn.svm.LinearSVC")
        if self.multi_class == "crammer_singer":
            raise ValueError("multi_class='crammer_singer' is none of our problems; it needs sklearn.svm.LinearSVC")
        return Linear._problem(self) | super()._problem() | AGAINST_THE_REST

    def _adopt(self, model: _native.Model, record: "_native.Record") -> None:
        self._adopt_classes(record)
        super()._adopt(model, record)

    def decision_function(self, X: Any) -> Floats:
        """For two classes, f(x), with the later positive. For more, a column for each class."""
        values = self._values(X)
        return values.ravel() if values.shape[1] == 1 else values

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the greatest value. Of those that tie it is the first."""
        values = self._values(X)
        return self.classes_[(values[:, 0] > 0).astype(np.intp) if values.shape[1] == 1 else values.argmax(1)]

    def sparsify(self) -> Self:
        """Makes `coef_` a sparse matrix."""
        self._check_fitted()
        self.coef_ = sparse.csr_matrix(self.coef_)
        return self

    def densify(self) -> Self:
        """Makes `coef_` an array again."""
        self._check_fitted()
        self.coef_ = self._dense_weights()
        return self


@public(_SHARED)
class LinearSVR(Regressing, Linear):
    """Linear support vector regression, certified.

    `loss` may also be ``"huber"`` or ``"quantile"``, with `delta` and `quantile` as in ``SVR``."""

    epsilon: float
    _losses = OF_REGRESSION

    def __init__(
        self,
        *,
        epsilon: float = 0.0,
        tol: float = 1e-4,
        C: float = 1.0,
        loss: str = "epsilon_insensitive",
        delta: float = 1.0,
        quantile: float = 0.5,
        fit_intercept: bool = True,
        intercept_scaling: float = 1.0,
        dual: bool | str = "auto",
        verbose: bool | int = 0,
        random_state: Any = None,
        max_iter: int = 1000,
        free_intercept: bool = False,
        solver: str = "auto",
        gap: float = 1e-6,
        time_limit: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self._keep(locals())

    def _problem(self) -> dict[str, Any]:
        return {"task": "regression"} | super()._problem()

    def predict(self, X: Any) -> Floats:
        """The function's value at each sample."""
        return self._values(X)
