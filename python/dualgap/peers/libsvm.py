"""LIBSVM. Settings: tol (its -e) and shrinking (its -h)."""

import re

import numpy as np
from libsvm import svm

from .protocol import Answer, Declined, Question

_KERNELS = {"linear": 0, "poly": 1, "rbf": 2, "precomputed": 4}
_KERNEL_FLAGS = {"degree": "-d", "gamma": "-g", "coef0": "-r"}
_TYPES = {"hinge": 0, "nu-svc": 1, "one-class": 2, "epsilon-insensitive": 3, "nu-svr": 4}


def solve(question: Question) -> Answer:
    if question.loss not in _TYPES or question["C"] is None or not question["bias"]:
        raise Declined("LIBSVM takes only its own five problems, with a free bias and a finite C")
    question.only_settings("tol", "shrinking")
    kernel, rows, tolerance = question["kernel"], question["rows"], question.tolerance(1e-3)
    flags = {"-s": _TYPES[question.loss], "-t": _KERNELS[kernel["type"]], "-m": question["cache_mb"]}
    flags |= {"-c": question["C"], "-p": question["epsilon"], "-n": question["nu"] or 0.5}
    flags |= {"-e": tolerance, "-h": int(question.settings.get("shrinking", True))}
    flags |= {flag: kernel[key] for key, flag in _KERNEL_FLAGS.items() if key in kernel}
    flags |= {f"-w{label}": weight for label, weight in question.class_weights("LIBSVM").items()}
    parameters = svm.svm_parameter([str(word) for pair in flags.items() for word in pair])
    if kernel["type"] == "precomputed":
        numbered = np.column_stack([np.arange(1, rows + 1), question.samples()])
        data = svm.svm_problem(question.targets, numbered.tolist(), isKernel=True)
    else:
        data = svm.svm_problem(question.targets, question.sparse_samples())
    printed: list[bytes] = []
    listener = svm.PRINT_STRING_FUN(printed.append)
    svm.libsvm.svm_set_print_string_function(listener)
    with question.clock():
        found = svm.libsvm.svm_train(data, parameters)

    model, beta = svm.toPyModel(found), np.zeros(rows)
    beta[np.array(model.get_sv_indices(), int) - 1] = np.ravel(model.get_sv_coef())
    # The function is positive on the first label that it lists.
    sign = model.get_labels()[0] if question.has_classes else 1
    iterations = sum(map(int, re.findall(rb"#iter = (\d+)", b"".join(printed))))
    # LIBSVM ends after so many steps, whatever it has reached.
    most = max(10**7, 100 * rows * (2 if _TYPES[question.loss] > 2 else 1))
    return question.from_libsvm(sign * beta, -sign * model.rho[0]) | {
        "status": "iteration_limit" if iterations >= most else "converged",
        "iterations": iterations,
        "tolerance": tolerance,
    }
