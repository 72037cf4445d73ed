"""Estimators with scikit-learn's interface: its own, oneDAL's, and any that a benchmark is given.

Settings are the estimator's own arguments. A penalised bias arrives as a constant feature among the samples, which is
what `intercept_scaling` would add.
"""

import os
from typing import Any

import numpy as np
from sklearn import linear_model, svm
from sklearn.base import clone

from .protocol import Answer, Declined, Question

_MOST_ITERATIONS = 2**31 - 1
# SGD's stopping rule does not tighten, so a tolerance t stands for 1 / t passes, up to this many steps in all.
_MOST_SGD_STEPS = 10**8
# Each with the loss that it solves, and the arguments that it takes from the problem.
_KERNEL_MACHINES = {
    "SVC": ("hinge", ["C"]),
    "SVR": ("epsilon-insensitive", ["C", "epsilon"]),
    "NuSVC": ("nu-svc", ["nu"]),
    "NuSVR": ("nu-svr", ["C", "nu"]),
    "OneClassSVM": ("one-class", ["nu"]),
}
_TUBES = {"epsilon-insensitive": "epsilon_insensitive", "squared-epsilon-insensitive": "squared_epsilon_insensitive"}
# Each with its own name for the losses that it takes.
_LINEAR_MODELS = {
    "LinearSVC": {"hinge": "hinge", "squared-hinge": "squared_hinge"},
    "LinearSVR": {**_TUBES, "squared": "squared_epsilon_insensitive"},
    "SGDClassifier": {"hinge": "hinge", "squared-hinge": "squared_hinge"},
    "SGDRegressor": {**_TUBES, "squared": "squared_error", "huber": "huber"},
}


def kind_of(estimator: Any) -> str:
    """The name of the scikit-learn estimator that it is, or derives from."""
    known = [*_KERNEL_MACHINES, *_LINEAR_MODELS]
    for kind in type(estimator).__mro__:
        if kind.__name__ in known:
            return kind.__name__
    raise TypeError(f"a {type(estimator).__name__} cannot be posed an SVM problem; these can: {', '.join(known)}")


def solve_as_it_is(question: Question, estimator: Any) -> Answer:
    """The estimator keeps its own tolerance, and all else that is no part of the problem."""
    kind, question.is_fixed = kind_of(estimator), True
    model = clone(estimator).set_params(**question.settings)
    if question["max_iterations"]:
        model.set_params(max_iter=min(question["max_iterations"], _MOST_ITERATIONS))
    if "class_weight" in model.get_params():
        model.set_params(class_weight=None)
    answer = (_fit_kernel_machine if kind in _KERNEL_MACHINES else _fit_linear_model)(question, model, kind)
    library = __import__(type(model).__module__.partition(".")[0])
    return answer | {"version": f"{library.__name__} {getattr(library, '__version__', '')}".strip()}


def solve_by_svc(question: Question) -> Answer:
    return _solve_by_kernel_machine_of(svm, question, {})


def solve_by_onedal(question: Question) -> Answer:
    from sklearnex import svm as onedal

    if question["kernel"]["type"] == "precomputed" or question.loss == "one-class":
        raise Declined("oneDAL takes only the linear, poly and rbf kernels, and has no one-class SVM")
    # oneDAL does not read OMP_NUM_THREADS by itself, and has a limit of iterations unless it is given another.
    options = {"n_jobs": int(os.environ.get("OMP_NUM_THREADS", "-1"))}
    return _solve_by_kernel_machine_of(onedal, question, options | _iterations(question, _MOST_ITERATIONS))


def solve_by_linear_svc(question: Question) -> Answer:
    kind = "LinearSVC" if question.has_classes else "LinearSVR"
    options = {"tol": question.tolerance(1e-4), "random_state": _seed(question), **_iterations(question, 100_000)}
    model = getattr(svm, kind)(**options | question.settings)
    return _fit_linear_model(question, model, kind) | {"tolerance": model.tol}


def solve_by_sgd(question: Question) -> Answer:
    question.is_fixed |= "max_iter" in question.settings
    kind = "SGDClassifier" if question.has_classes else "SGDRegressor"
    most = min(question["max_iterations"] or max(_MOST_SGD_STEPS // question["rows"], 1), _MOST_ITERATIONS)
    options: dict[str, Any] = {"random_state": _seed(question), **_iterations(question, most)}
    tolerance = question["tolerance"] or 0.1
    if not question.is_fixed:
        options |= {"tol": None, "max_iter": min(max(round(1 / tolerance), 1), most)}
    answer = _fit_linear_model(question, getattr(linear_model, kind)(**options | question.settings), kind)
    if not question.is_fixed and answer["iterations"] < most:
        answer["status"] = "unknown"
    return answer | {"tolerance": tolerance}


def _seed(question: Question) -> int:
    return int(question["seed"] or 0) % 2**32


def _iterations(question: Question, when_tightened: int) -> dict[str, int]:
    most = question["max_iterations"] or (None if question.is_fixed else when_tightened)
    return {"max_iter": min(most, _MOST_ITERATIONS)} if most else {}


def _solve_by_kernel_machine_of(library: Any, question: Question, options: dict[str, Any]) -> Answer:
    kind = next((name for name, (loss, _) in _KERNEL_MACHINES.items() if loss == question.loss), "SVC")
    options = {
        "tol": question.tolerance(1e-3),
        "cache_size": question["cache_mb"],
        **_iterations(question, 0),
        **options,
    }
    model = getattr(library, kind)(**options | question.settings)
    answer = _fit_kernel_machine(question, model, kind)
    if library is not svm and not hasattr(model, "_onedal_estimator"):
        raise Declined("with these settings, scikit-learn-intelex falls back on scikit-learn")
    return answer | {"tolerance": model.tol}


def _claim(model: Any) -> Answer:
    iterations = int(np.sum(model.n_iter_))
    return {"status": "iteration_limit" if 0 < model.max_iter <= iterations else "converged", "iterations": iterations}


def _flat(matrix: Any) -> Any:
    return np.ravel(matrix if isinstance(matrix, np.ndarray) else matrix.toarray())


def _fit_kernel_machine(question: Question, model: Any, kind: str) -> Answer:
    loss, own = _KERNEL_MACHINES[kind]
    if question.loss != loss or question["C"] is None or not question["bias"]:
        raise Declined(f"{kind} takes only the {loss} problem, with a free bias and a finite C")
    kernel = dict(question["kernel"])
    model.set_params(kernel=kernel.pop("type"), **kernel, **{key: question[key] for key in own})
    # With rows of weight zero, the estimator's support_ would count only the others.
    rows = np.flatnonzero(question.weights)
    samples, weights = question.samples()[rows], question.weights[rows]
    if model.kernel == "precomputed":
        samples = np.ascontiguousarray(samples[:, rows])
    # A first fit loads the library, which is start-up.
    clone(model).set_params(kernel="linear").fit(np.eye(2), [-1.0, 1.0])
    with question.clock():
        model.fit(samples, question.targets[rows], sample_weight=None if (weights == 1).all() else weights)
    beta = np.zeros(question["rows"])
    beta[rows[model.support_]] = _flat(model.dual_coef_)
    return question.from_libsvm(beta, float(model.intercept_[0])) | _claim(model)


def _fit_linear_model(question: Question, model: Any, kind: str) -> Answer:
    losses, is_sgd = _LINEAR_MODELS[kind], kind.startswith("SGD")
    if question.loss not in losses or question["kernel"]["type"] != "linear" or question["C"] is None:
        raise Declined(f"{kind} takes only the linear kernel, a finite C and the {' or '.join(losses)} loss")
    if question["bias"] and not is_sgd:
        raise Declined(f"{kind} has no free bias; pose the problem with a penalised bias, or with none")
    posed = {"loss": losses[question.loss], "fit_intercept": question["bias"], "penalty": "l2"}
    # SGD's name for Huber's delta is epsilon too.
    posed |= {"epsilon": question.loss_parameter or 0.0, "C": question["C"]}
    if is_sgd:
        # It minimises the mean loss, and its squared error and its Huber loss have a factor of a half.
        posed["alpha"] = (0.5 if question.loss in ("squared", "huber") else 1) / (question["C"] * question["rows"])
    model.set_params(**{name: value for name, value in posed.items() if name in model.get_params()})
    # On sparse samples SGD slows the bias's steps a hundredfold.
    samples = question.samples() if is_sgd else question.sparse_samples()
    with question.clock():
        model.fit(samples, question.targets, sample_weight=question.weights)
    function = {"weights": _flat(model.coef_)[: question["features"]], "bias": float(np.sum(model.intercept_))}
    return function | _claim(model)
