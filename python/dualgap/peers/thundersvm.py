"""ThunderSVM on the CPU. Its one setting is tol."""

import os

import numpy as np
import thundersvm

from .protocol import Answer, Declined, Question

_KERNELS = {"linear": "linear", "poly": "polynomial", "rbf": "rbf"}
# Each with the arguments that it takes from the problem.
_ESTIMATORS = {
    "hinge": ("SVC", ["C"]),
    "epsilon-insensitive": ("SVR", ["C", "epsilon"]),
    "nu-svc": ("NuSVC", ["nu"]),
    "nu-svr": ("NuSVR", ["C", "nu"]),
    "one-class": ("OneClassSVM", ["nu"]),
}


def solve(question: Question) -> Answer:
    kernel = dict(question["kernel"])
    if question.loss not in _ESTIMATORS or question["C"] is None or not question["bias"]:
        raise Declined("ThunderSVM takes only LIBSVM's five problems, with a free bias and a finite C")
    if kernel["type"] not in _KERNELS:
        raise Declined("ThunderSVM takes only the linear, poly and rbf kernels")
    question.only_settings("tol")
    name, own = _ESTIMATORS[question.loss]
    options = {"kernel": _KERNELS[kernel.pop("type")], **kernel, **{key: question[key] for key in own}}
    if class_weights := question.class_weights("ThunderSVM"):
        options["class_weight"] = class_weights
    tolerance, threads = question.tolerance(1e-3), int(os.environ.get("OMP_NUM_THREADS", "-1"))
    model = getattr(thundersvm, name)(
        tol=tolerance, n_jobs=threads, max_iter=question["max_iterations"] or -1, **options
    )
    # Its build for the CPU misreads the labels of sparse samples.
    samples = question.dense_samples()
    with question.clock():
        model.fit(samples, question.targets)

    beta = np.zeros(question["rows"])
    beta[model.support_] = np.ravel(model.dual_coef_)
    # The function is positive on the class of the first row.
    sign = question.targets[0] if question.has_classes else 1
    return question.from_libsvm(sign * beta, -sign * model.intercept_[0]) | {
        "status": "converged",
        "tolerance": tolerance,
    }
