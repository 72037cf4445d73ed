"""LIBSVM's svm-train as a dualgap solver. It needs only Python's standard library.

Settings: program (default "svm-train"), tol (its -e) and shrinking (its -h).
With `stock` or `tol` it runs once. Otherwise dualgap tightens its tolerance until it meets the asked gap.
Its time is the whole of svm-train's run, with the reading and writing that libsvm_python.py leaves out.
"""

import hashlib
import json
import re
import shutil
import struct
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

KERNELS = {"linear": 0, "poly": 1, "rbf": 2, "precomputed": 4}
TYPES = {"hinge": 0, "nu-svc": 1, "one-class": 2, "epsilon-insensitive": 3, "nu-svr": 4}
KERNEL_FLAGS = {"degree": "-d", "gamma": "-g", "coef0": "-r"}
SETTINGS = ("program", "stock", "tol", "shrinking")


def training_lines(folder: Path, problem: dict[str, Any]) -> Iterator[str]:
    """A model lists support vectors without their rows, so each row gets a mark that changes no kernel value."""
    n = problem["rows"]
    if problem["kernel"]["type"] == "precomputed":
        with (folder / "kernel.f64").open("rb") as file:
            for i, target in enumerate(problem["targets"]):
                row = struct.unpack(f"<{n}d", file.read(8 * n))
                yield f"{target} 0:{i + 1} " + " ".join(f"{j + 1}:{k!r}" for j, k in enumerate(row)) + "\n"
    else:
        with (folder / "samples.svm").open() as lines:
            for i, line in enumerate(lines):
                yield f"{line.rstrip()} {problem['features'] + 1 + i}:0\n"


def row_of(mark: str, problem: dict[str, Any]) -> int:
    index, value = mark.split(":")
    return int(value) - 1 if problem["kernel"]["type"] == "precomputed" else int(index) - 1 - int(problem["features"])


def refusal(problem: dict[str, Any]) -> str | None:
    if problem["loss"] not in TYPES or problem["C"] is None or not problem["bias"]:
        return "svm-train takes only its own five problems, with a free bias and a finite C"
    by_class = set(zip(problem["targets"], problem["row_weights"], strict=True))
    if set(problem["row_weights"]) != {1} and ("hinge" not in problem["loss"] or len(by_class) > 2):
        return "svm-train takes a weight for each class in C-SVC, and no other weights"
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


def version_of(program: str) -> str:
    """svm-train does not print its version, so its file's digest stands for that."""
    digest = hashlib.sha256(Path(shutil.which(program) or program).read_bytes()).hexdigest()
    return f"svm-train, SHA-256 {digest[:12]}"


def solve(folder: Path, problem: dict[str, Any]) -> dict[str, Any]:
    settings = problem["settings"]
    tolerance = settings.get("tol", problem.get("tolerance") or 1e-3)
    data, model = folder / "train.svm", folder / "libsvm.model"
    command = [settings.get("program", "svm-train"), *options(problem, tolerance), str(data), str(model)]
    with data.open("w") as file:
        file.writelines(training_lines(folder, problem))
    print("dualgap: start", flush=True)
    started = time.perf_counter()
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    except OSError as error:
        sys.exit(f"cannot run {command[0]}: {error}")
    seconds = time.perf_counter() - started
    print("dualgap: stop", flush=True)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed: {done.stderr.strip()}")

    head, _, vectors = model.read_text().partition("\nSV\n")
    header = {key: values for key, *values in map(str.split, head.splitlines())}
    # LIBSVM's function is positive on the first label that it lists.
    sign = float(header.get("label", ["1"])[0])
    alpha = [0.0] * problem["rows"]
    for words in map(str.split, vectors.splitlines()):
        coefficient = float(words[0])
        alpha[row_of(words[-1], problem)] = abs(coefficient) if "label" in header else coefficient
    # LIBSVM divides the function of nu-SVC by the margin. Its alphas sum to nu l before that.
    rho = problem["nu"] * problem["rows"] / sum(alpha) if problem["loss"] == "nu-svc" else 1
    return {
        "alpha": [rho * entry for entry in alpha],
        "bias": -sign * float(header["rho"][0]) * rho,
        "status": "iteration_limit" if "max number of iterations" in done.stderr else "converged",
        "iterations": sum(map(int, re.findall(r"#iter = (\d+)", done.stdout))),
        "seconds": seconds,
        "tolerance": None if settings.get("stock") or "tol" in settings else tolerance,
        "version": version_of(command[0]),
    }


def main() -> None:
    folder = Path(sys.argv[-1])
    problem = json.loads((folder / "problem.json").read_text())
    if problem["protocol"] > 3:
        sys.exit(f"this adapter speaks protocols 1 to 3, not {problem['protocol']}")
    reason = refusal(problem)
    (folder / "answer.json").write_text(json.dumps({"declined": reason} if reason else solve(folder, problem)))


if __name__ == "__main__":
    main()
