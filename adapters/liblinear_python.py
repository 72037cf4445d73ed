"""LIBLINEAR as a dualgap solver. It needs liblinear-official. Settings: tol (its -e) and solver (its -s).

A penalised bias arrives as a constant feature among the samples, which is what its -B would add.
With `stock` or `tol` it runs once. Otherwise dualgap tightens its tolerance until it meets the asked gap.
"""

import ctypes
import json
import re
import sys
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

from liblinear import liblinear, liblinearutil

# For each loss, the values of -s that minimise it. The first is the default.
SOLVERS = {"hinge": [3], "squared-hinge": [1, 2], "epsilon-insensitive": [13], "squared": [11, 12]}


def refusal(problem: dict[str, Any]) -> str | None:
    if "nu" in problem:
        return "LIBLINEAR takes only the C form"
    if problem["kernel"]["type"] != "linear" or problem["C"] is None:
        return "LIBLINEAR takes only the linear kernel, with a finite C"
    if problem["bias"]:
        return "LIBLINEAR has no free bias; pose the problem with a penalised bias, or with none"
    by_class = set(zip(problem["targets"], problem["row_weights"], strict=True))
    if set(problem["row_weights"]) != {1} and ("hinge" not in problem["loss"] or len(by_class) > 2):
        return "LIBLINEAR takes a weight for each class, but none for each row"
    return None


def options(problem: dict[str, Any]) -> str:
    settings, solvers = problem["settings"], SOLVERS[problem["loss"]]
    if unknown := settings.keys() - {"stock", "tol", "solver"}:
        sys.exit(f"unknown setting {min(unknown)}; expected stock, tol or solver")
    flags = {"-s": settings.get("solver", solvers[0]), "-c": problem["C"], "-p": problem["epsilon"]}
    if flags["-s"] not in solvers:
        sys.exit(f"the {problem['loss']} loss needs a solver among {solvers}")
    if tolerance := settings.get("tol", problem.get("tolerance")):
        flags["-e"] = tolerance
    if "hinge" in problem["loss"]:
        flags |= {f"-w{int(label)}": weight for label, weight in zip(problem["targets"], problem["row_weights"])}
    return " ".join(f"{flag} {value}" for flag, value in flags.items())


def solve(folder: Path, problem: dict[str, Any]) -> dict[str, Any]:
    parameters = liblinear.parameter(options(problem))
    data = liblinear.problem(*liblinearutil.svm_read_problem(str(folder / "samples.svm")))
    printed: list[bytes] = []
    listener = liblinear.PRINT_STRING_FUN(printed.append)
    liblinear.liblinear.set_print_string_function(listener)
    # Its order of rows comes from C's rand(), whose seed is 1 unless it is set.
    ctypes.CDLL(None).srand(problem.get("seed", 0) % 2**30 + 1)
    print("dualgap: start", flush=True)
    started = time.perf_counter()
    found = liblinear.liblinear.train(data, parameters)
    seconds = time.perf_counter() - started
    print("dualgap: stop", flush=True)

    model, log = liblinear.toPyModel(found), b"".join(printed).decode()
    # The function is positive on the first label that it lists.
    sign = model.get_labels()[0] if "hinge" in problem["loss"] else 1
    weights = [sign * weight for weight in model.get_decfun()[0]]
    # A dual solver that runs out of iterations may hand over to Newton's method.
    is_spent = "max number of" in log.rpartition("Switching to")[2]
    is_fixed = problem["settings"].get("stock") or "tol" in problem["settings"]
    return {
        "weights": weights + [0.0] * (problem["features"] - len(weights)),
        "status": "iteration_limit" if is_spent else "converged",
        "iterations": sum(map(int, re.findall(r"#iter = (\d+)", log))) + len(re.findall(r"iter +\d+ f", log)),
        "seconds": seconds,
        "tolerance": None if is_fixed else parameters.eps,
        "version": f"LIBLINEAR {version('liblinear-official')}",
    }


def main() -> None:
    folder = Path(sys.argv[-1])
    problem = json.loads((folder / "problem.json").read_text())
    if problem["protocol"] > 2:
        sys.exit(f"this adapter speaks protocols 1 and 2, not {problem['protocol']}")
    reason = refusal(problem)
    (folder / "answer.json").write_text(json.dumps({"declined": reason} if reason else solve(folder, problem)))


if __name__ == "__main__":
    main()
