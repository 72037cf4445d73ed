"""scikit-learn's SGDClassifier as a dualgap solver. Settings are the estimator's own arguments.

Its stopping rule does not tighten, so a tolerance t stands for 1/t epochs, up to MOST_STEPS in all.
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
from sklearn.linear_model import SGDClassifier

MOST_STEPS = 10**8


def refusal(problem: dict[str, Any]) -> str | None:
    if problem["kernel"]["type"] != "linear" or "hinge" not in problem["loss"] or problem["C"] is None:
        return "SGDClassifier takes only the two hinges with the linear kernel and a finite C"
    return None


def solve(folder: Path, problem: dict[str, Any]) -> dict[str, Any]:
    settings = dict(problem["settings"])
    is_fixed = settings.pop("stock", False) or "tol" in settings or "max_iter" in settings
    options = {"loss": problem["loss"].replace("-", "_"), "alpha": 1 / (problem["C"] * problem["rows"])}
    options |= {"fit_intercept": problem["bias"], "random_state": problem.get("seed", 0) % 2**32}
    tolerance = problem.get("tolerance") or 0.1
    most = min(problem["max_iterations"] or max(MOST_STEPS // problem["rows"], 1), 2**31 - 1)
    if not is_fixed:
        options |= {"tol": None, "max_iter": min(max(round(1 / tolerance), 1), most)}
    elif problem["max_iterations"]:
        options |= {"max_iter": most}
    model = SGDClassifier(**options | settings)
    x, _ = load_svmlight_file(folder / "samples.svm", n_features=max(problem["features"], 1), zero_based=False)
    x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)
    # On sparse samples it would slow the bias's steps a hundredfold.
    x = x.toarray() if 20 * x.nnz > x.shape[0] * x.shape[1] else x
    y, weights = np.array(problem["targets"]), np.array(problem["row_weights"])
    print("dualgap: start", flush=True)
    started = time.perf_counter()
    model.fit(x, y, sample_weight=weights)
    seconds = time.perf_counter() - started
    print("dualgap: stop", flush=True)
    is_spent = model.n_iter_ >= (model.max_iter if is_fixed else most)
    return {
        "weights": model.coef_.ravel()[: problem["features"]].tolist(),
        "bias": float(model.intercept_[0]),
        "status": "iteration_limit" if is_spent else "converged" if is_fixed else "unknown",
        "iterations": int(model.n_iter_),
        "seconds": seconds,
        "tolerance": None if is_fixed else tolerance,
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
