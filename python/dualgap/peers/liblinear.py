"""LIBLINEAR. Settings: tol (its -e) and solver (its -s).

A penalised bias arrives as a constant feature among the samples, which is what its -B would add.
"""

import ctypes
import re
import sys

from liblinear import liblinear

from .protocol import Answer, Declined, Question

# For each loss, the values of -s that minimise it. The first is the default.
_SOLVERS = {
    "hinge": [3],
    "squared-hinge": [1, 2],
    "epsilon-insensitive": [13],
    "squared": [11, 12],
    "squared-epsilon-insensitive": [11, 12],
}


def solve(question: Question) -> Answer:
    if question.loss not in _SOLVERS:
        raise Declined(f"LIBLINEAR takes only the C form, with the {' or '.join(_SOLVERS)} loss")
    if question["kernel"]["type"] != "linear" or question["C"] is None:
        raise Declined("LIBLINEAR takes only the linear kernel, with a finite C")
    if question["bias"]:
        raise Declined("LIBLINEAR has no free bias; pose the problem with a penalised bias, or with none")
    question.only_settings("tol", "solver")
    solvers = _SOLVERS[question.loss]
    flags = {"-s": question.settings.get("solver", solvers[0]), "-c": question["C"], "-p": question["epsilon"]}
    if flags["-s"] not in solvers:
        sys.exit(f"the {question.loss} loss needs a solver among {solvers}")
    # Its stock tolerance depends on the solver.
    if tolerance := question.tolerance(0):
        flags["-e"] = tolerance
    flags |= {f"-w{label}": weight for label, weight in question.class_weights("LIBLINEAR").items()}
    parameters = liblinear.parameter([str(word) for pair in flags.items() for word in pair])
    data = liblinear.problem(question.targets, question.sparse_samples())
    printed: list[bytes] = []
    listener = liblinear.PRINT_STRING_FUN(printed.append)
    liblinear.liblinear.set_print_string_function(listener)
    # Its order of rows comes from C's rand(), whose seed is 1 unless it is set.
    ctypes.CDLL(None).srand((question["seed"] or 0) % 2**30 + 1)
    with question.clock():
        found = liblinear.liblinear.train(data, parameters)

    model, log = liblinear.toPyModel(found), b"".join(printed).decode()
    # The function is positive on the first label that it lists.
    sign = model.get_labels()[0] if question.has_classes else 1
    weights = [sign * weight for weight in model.get_decfun()[0]] + [0.0] * question["features"]
    # A dual solver that runs out of iterations may hand over to Newton's method.
    is_spent = "max number of" in log.rpartition("Switching to")[2]
    return {
        "weights": weights[: question["features"]],
        "status": "iteration_limit" if is_spent else "converged",
        "iterations": sum(map(int, re.findall(r"#iter = (\d+)", log))) + len(re.findall(r"iter +\d+ f", log)),
        "tolerance": parameters.eps,
    }
