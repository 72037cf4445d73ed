"""The five kernel machines: each is its arguments, and the problem that they pose."""

import warnings
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import OutlierMixin

from ._base import Classifier, Machine, Regressor
from ._kernels import Kernel
from ._losses import OF_REGRESSION, loss_arguments, loss_options
from ._types import Floats

_SHARED = """

    It has the arguments, defaults, fitted attributes and signs of ``sklearn.svm.{name}``, and these.

    Parameters
    ----------
    kernel : str or callable, default="rbf"
        Also an expression of dualgap's kernel language, such as ``"normalize(spectrum(length=4))"``.
    solver : str, default="auto"
        The backend, such as ``"smo"``, ``"clarabel-dual"`` or ``"osqp-primal"``.
    gap : float, default=1e-6
        The relative duality gap that is to be proved. `tol` counts only where it is smaller, and then in its place.
    time_limit : float or None, default=None
        Seconds for each solve, after which its best answer is kept.
    warm_start : bool, default=False
        Starts a fit from the last one's dual point, row for row. It changes only the time that the fit takes.
    verbose : bool, default=False
        Prints the gap as it falls, and then the certificate.

    Attributes
    ----------
    certificate_ : Certificate
        The proved bounds and the verdict, for the very function that predicts.
    """

Kind = TypeVar("Kind", bound=type)


def public(shared: str) -> Callable[[Kind], Kind]:
    """Completes an estimator's docstring, and has pickles name it as users do."""

    def completed(estimator: Kind) -> Kind:
        estimator.__doc__ = f"{estimator.__doc__}{shared.format(name=estimator.__name__)}"
        estimator.__module__ = "dualgap"
        return estimator

    return completed


@public(_SHARED)
class SVC(Classifier):
    """C-support vector classification, certified."""

    C: float

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: Kernel = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = 200,
        verbose: bool | int = False,
        max_iter: int = -1,
        probability: bool | str = "deprecated",
        class_weight: dict[Any, float] | str | None = None,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
        solver: str = "auto",
        gap: float = 1e-6,
        time_limit: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self._keep(locals())

    def _problem(self) -> dict[str, Any]:
        return super()._problem() | {"C": self.C}


@public(_SHARED)
class NuSVC(Classifier):
    """Nu-support vector classification, certified."""

    nu: float

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: Kernel = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = 200,
        verbose: bool | int = False,
        max_iter: int = -1,
        probability: bool | str = "deprecated",
        class_weight: dict[Any, float] | str | None = None,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
        solver: str = "auto",
        gap: float = 1e-6,
        time_limit: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self._keep(locals())

    def _problem(self) -> dict[str, Any]:
        if self.class_weight is not None:
            warnings.warn("class_weight has no effect on NuSVC, as in scikit-learn; use sample_weight", stacklevel=3)
        return {"task": "classes", "nu": self.nu}

    def _class_factors(self, class_weights: Floats) -> Floats:
        return np.ones_like(class_weights)


@public(_SHARED)
class SVR(Regressor):
    """Epsilon-support vector regression, certified.

    `loss` may also be ``"squared_epsilon_insensitive"``; ``"huber"``, which is linear for residuals beyond `delta`; or
    ``"quantile"``, which leaves the share `quantile` of the targets below the function."""

    C: float
    epsilon: float
    # A pickle of 0.2 lacks these.
    loss: str = "epsilon_insensitive"
    delta: float = 1.0
    quantile: float = 0.5

    def __init__(
        self,
        *,
        C: float = 1.0,
        epsilon: float = 0.1,
        loss: str = "epsilon_insensitive",
        delta: float = 1.0,
        quantile: float = 0.5,
        kernel: Kernel = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = 200,
        verbose: bool | int = False,
        max_iter: int = -1,
        solver: str = "auto",
        gap: float = 1e-6,
        time_limit: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self._keep(locals())

    def _problem(self) -> dict[str, Any]:
        return {"task": "regression", **loss_options(self, OF_REGRESSION), "C": self.C}

    @classmethod
    def _arguments_for(cls, options: dict[str, Any]) -> dict[str, Any]:
        return super()._arguments_for(options) | loss_arguments(options, OF_REGRESSION)


@public(_SHARED)
class NuSVR(Regressor):
    """Nu-support vector regression, certified."""

    nu: float
    C: float

    def __init__(
        self,
        *,
        nu: float = 0.5,
        C: float = 1.0,
        kernel: Kernel = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = 200,
        verbose: bool | int = False,
        max_iter: int = -1,
        solver: str = "auto",
        gap: float = 1e-6,
        time_limit: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self._keep(locals())

    def _problem(self) -> dict[str, Any]:
        return {"task": "regression", "loss": "epsilon-insensitive", "C": self.C, "nu": self.nu}


@public(_SHARED)
class OneClassSVM(OutlierMixin, Machine):
    """Schölkopf's one-class SVM, certified."""

    nu: float

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: Kernel = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = 200,
        verbose: bool | int = False,
        max_iter: int = -1,
        solver: str = "auto",
        gap: float = 1e-6,
        time_limit: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self._keep(locals())

    def _problem(self) -> dict[str, Any]:
        return {"task": "one-class", "nu": self.nu}

    @property
    def offset_(self) -> Floats:
        """The threshold on `score_samples`."""
        return -self.intercept_

    def decision_function(self, X: Any) -> Floats:
        """Positive for an inlier, and negative for an outlier."""
        return self._from_values(X, np.ravel)

    def score_samples(self, X: Any) -> Floats:
        """The decision function without its threshold."""
        return self.decision_function(X) + self.offset_

    def predict(self, X: Any) -> NDArray[np.intp]:
        """1 for an inlier, and -1 for an outlier."""
        return np.where(self.decision_function(X) >= 0, 1, -1)
