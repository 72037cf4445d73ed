"""LIBSVM as a dualgap solver. It needs libsvm-official. Settings: tol (its -e) and shrinking (its -h).

With `stock` or `tol` it runs once. Otherwise dualgap tightens its tolerance until it meets the asked gap.
"""

import json
import re
import struct
import sys
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

from libsvm import svm, svmutil

KERNELS = {"linear": 0, "poly": 1, "rbf": 2, "precomputed": 4}
TYPES = {"hinge": 0, "nu-svc": 1, "one-class": 2, "epsilon-insensitive": 3, "nu-svr": 4}
KERNEL_FLAGS = {"degree": "-d", "gamma": "-g", "coef0": "-r"}
SETTINGS = ("stock", "tol", "shrinking")


def refusal(problem: dict[str, Any]) -> str | None:
    if problem["loss"] not in TYPES or problem["C"] is None or not problem["bias"]:
        return "LIBSVM takes only its own five problems, with a free bias and a finite C"
    by_class = set(zip(problem["targets"], problem["row_weights"], strict=True))
    if set(problem["row_weights"]) != {1} and ("hinge" not in problem["loss"] or len(by_class) > 2):
        return "LIBSVM takes a weight for each class in C-SVC, and no other weights"
    return None


def options(problem: dict[str, Any], tolerance: float) -> list[str]:
    settings, kernel = problem["settings"], problem["kernel"]
    if unknown := settings.keys() - set(SETTINGS):
        sys.exit(f"unknown setting {min(unknown)}; expected one of {', '.join(SETTINGS)}")
    flags = {"-t": KERNELS[kernel["type"]], "-c": problem["C"], "-m": problem["cache_mb"]}
    flags |= {flag: kernel[key] for key, flag in KERNEL_FLAGS.items() if key in kernel}
    flags |= {"-e": tolerance, "-h": int(settings.get("shrinking", True))}
    flags |= {"-s": TYPES[problem["loss"]], "-p": problem["epsilon"], "-n": problem.get("nu", 0.5)}
    if problem["loss"] == "hinge":
        flags |= {f"-w{int(label)}": weight for label, weight in zip(problem["targets"], problem["row_weights"])}
    return [str(word) for pair in flags.items() for word in pair]


def training_set(folder: Path, problem: dict[str, Any]) -> Any:
    if problem["kernel"]["type"] != "precomputed":
        return svm.svm_problem(*svmutil.svm_read_problem(str(folder / "samples.svm")))
    rows = struct.iter_unpack(f"<{problem['rows']}d", (folder / "kernel.f64").read_bytes())
    return svm.svm_problem(problem["targets"], [[i, *row] for i, row in enumerate(rows, 1)], isKernel=True)


def solve(folder: Path, problem: dict[str, Any]) -> dict[str, Any]:
    settings = problem["settings"]
    tolerance = settings.get("tol", problem.get("tolerance") or 1e-3)
    parameters, data = svm.svm_parameter(options(problem, tolerance)), training_set(folder, problem)
    printed: list[bytes] = []
    listener = svm.PRINT_STRING_FUN(printed.append)
    svm.libsvm.svm_set_print_string_function(listener)
    print("dualgap: start", flush=True)
    started = time.perf_counter()
    found = svm.libsvm.svm_train(data, parameters)
    seconds = time.perf_counter() - started
    print("dualgap: stop", flush=True)

    model, has_classes = svm.toPyModel(found), problem["loss"] in ("hinge", "nu-svc")
    alpha = [0.0] * problem["rows"]
    for row, (coefficient,) in zip(model.get_sv_indices(), model.get_sv_coef(), strict=True):
        alpha[row - 1] = abs(coefficient) if has_classes else coefficient
    # LIBSVM divides the function of nu-SVC by the margin. Its alphas sum to nu l before that.
    rho = problem["nu"] * problem["rows"] / sum(alpha) if problem["loss"] == "nu-svc" else 1
    iterations = sum(map(int, re.findall(rb"#iter = (\d+)", b"".join(printed))))
    # LIBSVM ends after so many steps, whatever it has reached.
    most = max(10**7, 100 * problem["rows"] * (2 if TYPES[problem["loss"]] > 2 else 1))
    return {
        "alpha": [rho * entry for entry in alpha],
        # The function is positive on the first label that it lists.
        "bias": -(model.get_labels()[0] if has_classes else 1) * model.rho[0] * rho,
        "status": "iteration_limit" if iterations >= most else "converged",
        "iterations": iterations,
        "seconds": seconds,
        "tolerance": None if settings.get("stock") or "tol" in settings else tolerance,
        "version": f"LIBSVM {version('libsvm-official')}",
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
