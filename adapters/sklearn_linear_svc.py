"""scikit-learn's LinearSVC and LinearSVR as a dualgap solver. Settings are the estimator's own arguments.

A penalised bias arrives as a constant feature among the samples, which is what `intercept_scaling` would add.
With `stock` or `tol` it runs once. Otherwise dualgap tightens its tolerance until it meets the asked gap.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
from sklearn.datasets import load_svmlight_file
from sklearn.svm import LinearSVC, LinearSVR


def refusal(problem: dict[str, Any]) -> str | None:
    if "nu" in problem:
        return "LinearSVC takes only the C form"
    if problem["kernel"]["type"] != "linear" or problem["C"] is None:
        return "LinearSVC takes only the linear kernel, with a finite C"
    if problem["bias"]:
        return "LinearSVC has no free bias; pose the problem with a penalised bias, or with none"
    return None


def solve(folder: Path, problem: dict[str, Any]) -> dict[str, Any]:
    settings = dict(problem["settings"])
    is_fixed = settings.pop("stock", False) or "tol" in settings
    options = {"C": problem["C"], "fit_intercept": False, "random_state": problem.get("seed", 0) % 2**32}
    options |= {"tol": problem.get("tolerance") or 1e-4}
    if problem["max_iterations"] or not is_fixed:
        options |= {"max_iter": min(problem["max_iterations"] or 100_000, 2**31 - 1)}
    options |= settings
    if "hinge" in problem["loss"]:
        model = LinearSVC(loss=problem["loss"].replace("-", "_"), **options)
    else:
        loss = "squared_epsilon_insensitive" if problem["loss"] == "squared" else "epsilon_insensitive"
        model = LinearSVR(loss=loss, epsilon=problem["epsilon"], **options)
    x, _ = load_svmlight_file(folder / "samples.svm", n_features=max(problem["features"], 1), zero_based=False)
    x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)
    y, weights = np.array(problem["targets"]), np.array(problem["row_weights"])
    print("dualgap: start", flush=True)
    started = time.perf_counter()
    model.fit(x, y, sample_weight=weights)
    seconds = time.perf_counter() - started
    print("dualgap: stop", flush=True)
    return {
        "weights": model.coef_.ravel()[: problem["features"]].tolist(),
        "status": "iteration_limit" if model.n_iter_ >= model.max_iter else "converged",
        "iterations": int(model.n_iter_),
        "seconds": seconds,
        "tolerance": None if is_fixed else model.tol,
        "version": f"scikit-learn {sklearn.__version__}",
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
