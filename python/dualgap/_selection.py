"""`SVCCV` and `SVRCV`: the core's cross-validation over C and gamma, in scikit-learn's conventions."""

import json
import warnings
from collections.abc import Sequence
from numbers import Integral
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import LeaveOneOut, check_cv
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from . import _native, _options
from ._estimators import SVC, SVR
from ._kernels import WITH_GAMMA, Kernel, expression, seen_by, translated
from ._samples import as_data, count, weights_of

Floats = NDArray[np.float64]
# The values themselves, or how many to take from the default range.
Values = int | Sequence[float] | Floats


class Grid(NamedTuple):
    """For the core, whose cells go kernel by kernel and then along `costs`."""

    costs: list[float]
    kernels: list[str]
    splits: list[tuple[list[int], list[int]]] | None
    metric: str
    positive: str | None
    in_full: bool


def _values(name: str, given: Any, least: float, greatest: float) -> list[float]:
    if isinstance(given, Integral) and int(given) > 0:
        spread = np.geomspace(least, greatest, int(given)) if given != 1 else [np.sqrt(least) * np.sqrt(greatest)]
        return [float(value) for value in spread]
    try:
        values = np.asarray(given, float)
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.ndim != 1 or not values.size or not (values > 0).all():
        raise _options.BadArgument(f"{name} must be a count, or a list of numbers above 0, but is {given!r:.80}")
    return [float(value) for value in values]


class _Search(BaseEstimator):
    """A search over the arguments of the estimator `_kind`, whose fitted attributes it shows as its own."""

    _kind: ClassVar[type[SVC] | type[SVR]]
    # scikit-learn's name for each of the core's metrics. The first is the default.
    _metrics: ClassVar[dict[str, str]]

    Cs: Values
    gammas: Values
    cv: Any
    scoring: str | None
    in_full: bool
    kernel: Kernel
    verbose: bool | int

    best_estimator_: Any
    best_index_: int
    best_params_: dict[str, float]
    best_score_: float
    cv_results_: dict[str, Any]
    rivals_: NDArray[np.intp]
    n_splits_: int

    def _keep(self, arguments: dict[str, Any]) -> None:
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "best_estimator_" in self.__dict__

    def __getattr__(self, name: str) -> Any:
        if name.endswith("_") and not name.startswith("_") and self.__sklearn_is_fitted__():
            return getattr(self.best_estimator_, name)
        # A method that is hidden for a reason says so itself.
        return object.__getattribute__(self, name)

    def _estimator(self, **point: float) -> Any:
        own = self._kind().get_params()
        shared: dict[str, Any] = {name: value for name, value in self.get_params(deep=False).items() if name in own}
        shared.update(point)
        return self._kind(**shared)

    def _default_scoring(self) -> str:
        return next(iter(self._metrics))

    def _cost_scale(self, y: Any, weights: Floats) -> float:
        """What the default values of C are multiples of."""
        return 1.0

    def _scored_problem(self, model: Any) -> tuple[dict[str, Any], str | None]:
        """The core's options for a fold, but for the kernel, and the class whose figure is the score."""
        return model._problem(), None

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        """Chooses C and gamma, and fits `best_estimator_` with them on all rows.

        `sample_weight` counts in training and in the score. `groups` go to the splitter.
        After Ctrl-C, `cv_results_` has the bounds so far, if any fold was scored.
        """
        for name in [name for name in self.__dict__ if name.endswith("_") and not name.startswith("_")]:
            del self.__dict__[name]
        model = self._estimator()
        _options.check(**model.get_params(deep=False))
        scoring = self._default_scoring() if self.scoring is None else self.scoring
        if not (isinstance(scoring, str) and scoring in self._metrics):
            raise _options.BadArgument(
                f"scoring must be one of {', '.join(self._metrics)}, but is {scoring!r:.80}; "
                "GridSearchCV takes any other, without proved bounds"
            )
        limits = _options.limits(min(model.gap, model.tol), model.time_limit, model.max_iter, model.cache_size)
        samples = model._checked(X, reset=True)
        weights = weights_of(sample_weight, count(samples))
        labelled, _ = model._labels(y, weights)
        problem, positive = self._scored_problem(model)
        data = model._bind(samples, weights)

        scale = self._cost_scale(y, weights)
        costs = _values("Cs", self.Cs, 0.01 * scale, 1000 * scale)
        gammas = [model._gamma]
        if self.kernel in WITH_GAMMA:
            gammas = _values("gammas", self.gammas, 0.01 * model._gamma, 10 * model._gamma)
        kernels = {gamma: translated(self.kernel, gamma, model.degree, model.coef0) for gamma in gammas}
        if data is None:
            if len(kernels) > 1:
                raise ValueError(
                    "with this degree and coef0 the kernel is a given matrix, so gammas must hold one value"
                )
            data = as_data(seen_by(kernels[gammas[0]], samples, samples))
        grid = Grid(
            costs=sorted(set(costs)),
            kernels=[expression(kernel) for kernel in kernels.values()],
            splits=self._splits(samples, y, groups),
            metric=self._metrics[scoring],
            positive=positive,
            in_full=bool(self.in_full),
        )
        points = [{"C": cost, "gamma": gamma} for cost in costs for gamma in gammas]
        cells = [
            list(kernels).index(point["gamma"]) * len(grid.costs) + grid.costs.index(point["C"]) for point in points
        ]
        if self.kernel not in WITH_GAMMA:
            points = [{"C": point["C"]} for point in points]

        def keep(found: str) -> None:
            self._lay_out(json.loads(found), points, cells, -1 if scoring.startswith("neg_") else 1)

        def progress(percent: int) -> None:
            print(f"{type(self).__name__}: {percent}% of the folds are solved or ruled out", flush=True)

        options = _options.to_json({**problem, "kernel": grid.kernels[0]})
        data = labelled(data).with_weights(weights)
        _native.tune(data, options, grid, model.solver, limits, keep, progress if self.verbose else None)
        del data
        if short := sorted(set(self.cv_results_["verdict"]) - {"certified"}):
            message = f"some solves on the folds are {' or '.join(short)}; cv_results_['verdict'] says in which cells"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        # The labels' warnings have been given once.
        labels = np.ravel(y) if np.ndim(np.asarray(y)) > 1 else y
        self.best_estimator_ = self._estimator(**self.best_params_).fit(X, labels, sample_weight)
        return self

    def _splits(self, samples: Any, y: Any, groups: Any) -> list[tuple[list[int], list[int]]] | None:
        if type(self.cv) is LeaveOneOut:
            return None
        labels, rows = np.ravel(np.asarray(y)), np.arange(count(samples))
        splitter = check_cv(self.cv, labels, classifier=is_classifier(self))
        splits = splitter.split(samples, labels, groups)
        return [(rows[list(train)].tolist(), rows[list(test)].tolist()) for train, test in splits]

    def _lay_out(self, found: dict[str, Any], points: list[dict[str, float]], cells: list[int], sign: int) -> None:
        trials = [found["grid"][cell] for cell in cells]

        def bounds(trial: dict[str, Any]) -> list[float]:
            if trial["proved"] is None:
                return [np.nan, np.nan]
            lower, upper = trial["proved"]["lower"], trial["proved"]["upper"]
            # JSON has no infinity.
            return sorted([sign * (-np.inf if lower is None else lower), sign * (np.inf if upper is None else upper)])

        means = sign * np.array([trial["score"] for trial in trials], float)
        by_fold = sign * np.array([trial["fold_scores"] for trial in trials], float)
        lower, upper = np.array([bounds(trial) for trial in trials]).T
        self.cv_results_ = {
            "params": points,
            **{f"param_{name}": np.array([point[name] for point in points]) for name in points[0]},
            **{f"split{fold}_test_score": scores for fold, scores in enumerate(by_fold.T)},
            "mean_test_score": means,
            "std_test_score": np.ma.masked_invalid(by_fold).std(axis=1).filled(np.nan),
            "rank_test_score": rankdata(-np.nan_to_num(means, nan=-np.inf), method="min").astype(np.int32),
            "lower_test_score": lower,
            "upper_test_score": upper,
            "stopped_early": np.array([trial["stopped_early"] for trial in trials]),
            "verdict": np.array([trial["verdict"] for trial in trials]),
        }
        self.n_splits_ = found["folds"]
        self.best_index_ = cells.index(found["best_index"])
        self.best_params_ = points[self.best_index_]
        self.best_score_ = float(means[self.best_index_])
        self.rivals_ = np.flatnonzero(np.isin(cells, found["rivals"]))
        self.diagonal_shift_ = found["diagonal_shift"]

    def predict(self, X: Any) -> Any:
        """That of `best_estimator_`."""
        check_is_fitted(self)
        return self.best_estimator_.predict(X)


_SHARED = """

    Each cell of the grid gets bounds on the mean score of the exactly optimal models, whichever optimal bias they have.
    The bounds prove the arithmetic of the score, and not how a model will do on new data. A cell stops once it is proved
    worse than another. Of equal cells, the one with the least C is chosen.

    Beside these, it takes the arguments of ``{kind}``.

    Parameters
    ----------
    Cs : int or list of float, default=6
        The values of C, or how many to take from 0.01 to 1000{cost_scale}, evenly in the logarithm.
    gammas : int or list of float, default=7
        Likewise, from 0.01 to 10 times ``gamma="scale"``. A kernel without a gamma passes over them.
    cv : int, splitter or list of index pairs, default=5
        As in ``GridSearchCV``. ``LeaveOneOut()`` takes one solve and some work for each row in doubt.
    scoring : str or None, default=None
        One of {metrics}. The first is the default.
    in_full : bool, default=False
        Whether every cell is solved to the end.
    cache_size : float, default=1000
        Megabytes for kernel values, which all folds share.

    Attributes
    ----------
    best_estimator_, best_index_, best_params_, best_score_, n_splits_
        As in ``GridSearchCV``. The fitted attributes of `best_estimator_`, such as `certificate_`, are also the search's.
    cv_results_ : dict
        As in ``GridSearchCV``, with the bounds ``lower_test_score`` and ``upper_test_score``, which are NaN where a fold
        has no model. Where ``stopped_early`` is true, some splits have no score and the mean is an estimate within the bounds.
    rivals_ : array of int
        The other cells that could score higher. If it is empty the choice is proved.
    diagonal_shift_ : float
        The bounds are for K + shift Diag(K). It is 0 unless a check could not prove a given matrix itself PSD.
    """


class SVCCV(ClassifierMixin, _Search):
    """`SVC`, with C and gamma chosen by a cross-validation whose scores are proved."""

    _kind = SVC
    _metrics: ClassVar[dict[str, str]] = {
        "accuracy": "accuracy",
        "balanced_accuracy": "balanced-accuracy",
        "f1": "f1",
        "f1_macro": "f1",
        "roc_auc": "auc",
        "average_precision": "average-precision",
    }

    def __init__(
        self,
        *,
        Cs: Values = 6,
        gammas: Values = 7,
        cv: Any = 5,
        scoring: str | None = None,
        in_full: bool = False,
        kernel: Kernel = "rbf",
        degree: int = 3,
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = 1000,
        verbose: bool | int = False,
        max_iter: int = -1,
        probability: bool = False,
        class_weight: dict[Any, float] | str | None = None,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
        solver: str = "auto",
        gap: float = 1e-6,
        time_limit: float | None = None,
    ) -> None:
        self._keep(locals())

    def _scored_problem(self, model: Any) -> tuple[dict[str, Any], str | None]:
        problem, classes = model._problem(), model.classes_.tolist()
        if model.class_weight == "balanced":
            # Each fold balances its own rows.
            problem["class_weights"] = "balanced"
        if len(classes) > 2 and model.break_ties:
            raise ValueError(
                "the scores are those of the votes, so with more than two classes break_ties must be False"
            )
        is_of_one_class = self.scoring in ("f1", "roc_auc", "average_precision")
        if is_of_one_class and len(classes) > 2:
            raise ValueError(f"scoring={self.scoring!r} is for two classes, but there are {len(classes)}")
        if self.scoring == "f1_macro" and len(classes) == 2:
            raise ValueError("scoring='f1_macro' is for more than two classes; use 'f1' or 'balanced_accuracy'")
        # scikit-learn's positive class is 1. Without one it is the later.
        has_one = is_of_one_class and 1 in classes
        return problem, str(model.classes_[classes.index(1)]) if has_one else None

    def decision_function(self, X: Any) -> Any:
        """That of `best_estimator_`."""
        check_is_fitted(self)
        return self.best_estimator_.decision_function(X)

    @available_if(lambda search: bool(search.probability))
    def predict_proba(self, X: Any) -> Any:
        """That of `best_estimator_`. No certificate covers it."""
        check_is_fitted(self)
        return self.best_estimator_.predict_proba(X)

    @available_if(lambda search: bool(search.probability))
    def predict_log_proba(self, X: Any) -> Any:
        """The logarithm of `predict_proba`."""
        return np.log(self.predict_proba(X))


class SVRCV(RegressorMixin, _Search):
    """`SVR`, with C and gamma chosen by a cross-validation whose scores are proved.

    Under the quantile loss, the default score is the pinball loss at that quantile."""

    loss: str
    _kind = SVR
    _metrics: ClassVar[dict[str, str]] = {
        "r2": "r2",
        "neg_mean_squared_error": "mse",
        "neg_root_mean_squared_error": "rmse",
        "neg_mean_absolute_error": "mae",
        "neg_mean_pinball_loss": "pinball",
    }

    def __init__(
        self,
        *,
        Cs: Values = 6,
        gammas: Values = 7,
        cv: Any = 5,
        scoring: str | None = None,
        in_full: bool = False,
        epsilon: float = 0.1,
        loss: str = "epsilon_insensitive",
        delta: float = 1.0,
        quantile: float = 0.5,
        kernel: Kernel = "rbf",
        degree: int = 3,
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = 1000,
        verbose: bool | int = False,
        max_iter: int = -1,
        solver: str = "auto",
        gap: float = 1e-6,
        time_limit: float | None = None,
    ) -> None:
        self._keep(locals())

    def _default_scoring(self) -> str:
        return "neg_mean_pinball_loss" if self.loss == "quantile" else super()._default_scoring()

    def _cost_scale(self, y: Any, weights: Floats) -> float:
        # A squared residual has the units of |w|^2, which leaves C without any.
        if not weights.any() or self.loss in ("huber", "squared_epsilon_insensitive"):
            return 1.0
        responses = np.ravel(np.asarray(y, float))
        deviations = np.abs(responses - np.average(responses, weights=weights))
        return float(np.average(deviations, weights=weights)) or 1.0


def _document(search: type[_Search], cost_scale: str) -> None:
    metrics = ", ".join(f'``"{name}"``' for name in search._metrics)
    shared = _SHARED.format(kind=search._kind.__name__, metrics=metrics, cost_scale=cost_scale)
    search.__doc__, search.__module__ = f"{search.__doc__}{shared}", "dualgap"


_document(SVCCV, "")
_document(SVRCV, " times the responses' mean deviation (or 1, for a loss with squares)")
