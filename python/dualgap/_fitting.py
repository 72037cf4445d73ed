"""What all estimators share: their arguments and labels, the certified solve, and the model's files."""

import copy
import warnings
from collections.abc import Callable
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _native, _options, _records
from ._certificate import Certificate, certificate_of
from ._layout import Terms
from ._samples import as_samples, classes_of, is_plain, responses_of, with_classes
from ._types import Floats, Indices

Labelling = Callable[[_native.Data], _native.Data]
# A fit's C, and each function's dual point.
Start = tuple[float, Terms]


class Estimator(BaseEstimator):
    """An estimator whose fit is certified."""

    tol: float
    verbose: bool | int
    solver: str
    gap: float
    time_limit: float | None
    # A pickle of 0.2 lacks it.
    warm_start: bool = False

    certificate_: Certificate
    n_features_in_: int
    intercept_: Any
    n_iter_: Any

    def _keep(self, arguments: dict[str, Any]) -> None:
        """Stores a constructor's `locals()` as they are, as scikit-learn asks."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    def _problem(self) -> dict[str, Any]:
        """The core's options, but for the kernel."""
        raise NotImplementedError

    def _labels(self, y: Any, weights: Floats) -> tuple[Labelling, Indices]:
        """What gives data their labels, and each row's class."""
        return (lambda data: data), np.zeros(len(weights), np.intp)

    def _last_dual(self) -> Start | None:
        raise NotImplementedError

    def _whole_model(self) -> _native.Model:
        """What its file holds."""
        raise NotImplementedError

    @classmethod
    def _arguments_for(cls, options: dict[str, Any]) -> dict[str, Any]:
        """The arguments that come nearest to the core's options. Those that the class lacks are passed over."""
        raise NotImplementedError

    def _adopt(self, model: _native.Model, record: "_native.Record") -> None:
        """Sets the fitted attributes from a model's file."""
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "certificate_" in self.__dict__

    def _check_fitted(self) -> None:
        # scikit-learn's own check takes as long as to predict a row.
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)

    def _begin(self) -> Start | None:
        """Checks the arguments, forgets that it is fitted, and gives what a warm start begins at."""
        start = self._last_dual() if self.warm_start and self.__sklearn_is_fitted__() else None
        self.__dict__.pop("certificate_", None)
        _options.check(**vars(self))
        return start

    def _checked(self, X: Any, reset: bool) -> Any:
        if is_plain(X) and "feature_names_in_" not in self.__dict__:
            if reset:
                self.n_features_in_ = X.shape[1]
            if X.shape[1] == self.__dict__.get("n_features_in_"):
                return X
        samples = as_samples(X)
        if not isinstance(samples, list):
            validate_data(self, X if hasattr(X, "columns") else samples, reset=reset, skip_check_array=True)
        return samples

    def _watcher(self) -> Callable[[str, int, float, float], None] | None:
        def show(part: str, iteration: int, seconds: float, gap: float) -> None:
            print(f"{part}: gap {gap:.1e} at iteration {iteration}, after {seconds:.2f} s", flush=True)

        return show if self.verbose else None

    def _conclude(self, fitted: "_native.Fitted") -> None:
        """Sets the certificate, and says what there is to say."""
        whole, parts = fitted["model"].certificates()
        found = self.certificate_ = certificate_of(whole, fitted["problem"], fitted["notes"], parts)
        self.fit_status_ = int(found.verdict != "certified")
        if self.verbose:
            print(found)
        if self.fit_status_:
            message = f"the fit is {found.verdict}"
            if found.verdict == "uncertified":
                message += f": its gap is {found.gap:.1e}, and {found.asked_gap:.1e} was asked"
            sentences = [sentence.rstrip(".") + "." for sentence in [message, *found.notes, *fitted["advice"]]]
            warnings.warn("\n".join(sentences), ConvergenceWarning, stacklevel=3)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes dualgap's model file, which `load`, the program and the Rust library read.

        It holds the labels as text, and the features by number.
        """
        self._check_fitted()
        self._whole_model().save(path)

    def save_libsvm(self, path: str | PathLike[str]) -> None:
        """Writes the model for LIBSVM's ``svm-predict``. It is a ``ValueError`` if that format cannot express it."""
        self._check_fitted()
        self._whole_model().save_libsvm(path)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """A fitted estimator from dualgap's model file, with the arguments of the file's problem.

        Labels that all read as numbers come back as numbers. `certificate_` is the file's word, which `certify` checks.
        It is a ``ValueError`` if this class has no arguments that pose that problem.
        """
        model = _native.Model.load(path)
        record = model.record()
        options = _records.options_of(record)
        own = cls().get_params()
        estimator = cls(**{name: value for name, value in cls._arguments_for(options).items() if name in own})
        posed = estimator._problem() | {"kernel": getattr(estimator, "kernel", "linear")}
        if difference := _records.difference(options, posed):
            raise ValueError(f"{path}: {cls.__name__} has no arguments for this model, whose {difference}")
        estimator._adopt(model, record)
        if record["feature_names"] and hasattr(estimator, "n_features_in_"):
            estimator.feature_names_in_ = np.array(record["feature_names"], object)
        whole, parts = model.certificates()
        notes = [*record["notes"], "This was read from a file, and has not been checked again."]
        found = estimator.certificate_ = certificate_of(whole, record["problem"], notes, parts)
        estimator.gap, estimator.fit_status_ = found.asked_gap, int(found.verdict != "certified")
        return estimator

    def _plain_twin(self, kind: Any, **arguments: Any) -> Any:
        """scikit-learn's estimator of this kind, with our arguments and what we know of X."""
        self._check_fitted()
        twin = kind(**{name: vars(self)[name] for name in kind().get_params()} | arguments)
        for name in ("n_features_in_", "feature_names_in_", "classes_", "n_iter_"):
            if name in self.__dict__:
                setattr(twin, name, copy.copy(self.__dict__[name]))
        return twin


class Regressing(RegressorMixin, Estimator):
    def _labels(self, y: Any, weights: Floats) -> tuple[Labelling, Indices]:
        responses = responses_of(y, len(weights))
        return (lambda data: data.with_responses(responses)), np.zeros(len(weights), np.intp)


class Classifying(ClassifierMixin, Estimator):
    class_weight: dict[Any, float] | str | None

    classes_: NDArray[Any]
    class_weight_: Floats
    _class_weights: dict[str, float] | None = None

    def _problem(self) -> dict[str, Any]:
        # Class weights go apart from the rows' own, since they are to move the boundary and not the probabilities.
        return {"task": "classes", "class_weights": self._class_weights}

    def _class_factors(self, class_weights: Floats) -> Floats:
        """What the problem makes of `class_weight`."""
        return class_weights

    def _labels(self, y: Any, weights: Floats) -> tuple[Labelling, Indices]:
        classes, of_row = classes_of(y, len(weights))
        totals = np.bincount(of_row, weights)
        has_weight, class_weights = totals > 0, np.ones(len(classes))
        if self.class_weight == "balanced":
            present = classes[has_weight]
            class_weights[has_weight] = compute_class_weight(
                "balanced", classes=present, y=present, sample_weight=totals[has_weight]
            )
        elif self.class_weight is not None:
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

    def _adopt_classes(self, record: "_native.Record") -> None:
        self.classes_ = _records.labels_of(record["classes"])
        given = _records.options_of(record)["class_weights"]
        if isinstance(given, dict):
            self.class_weight = _records.by_label(given, record["classes"], self.classes_)
            self.class_weight_ = np.array([self.class_weight.get(label, 1.0) for label in self.classes_.tolist()])
        elif given == "balanced":
            self.class_weight = given
        else:
            self.class_weight_ = np.ones(len(self.classes_))
