"""scikit-learn's SVC, SVR, NuSVC, NuSVR and OneClassSVM as a dualgap solver. Settings are the estimator's arguments.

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
from sklearn.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM

# Each with the arguments that it takes from the problem.
ESTIMATORS = {
    "hinge": (SVC, ["C"]),
    "epsilon-insensitive": (SVR, ["C", "epsilon"]),
    "nu-svc": (NuSVC, ["nu"]),
    "nu-svr": (NuSVR, ["C", "nu"]),
    "one-class": (OneClassSVM, ["nu"]),
}


def refusal(problem: dict[str, Any]) -> str | None:
    if problem["loss"] not in ESTIMATORS or problem["C"] is None or not problem["bias"]:
        return "scikit-learn takes only LIBSVM's five problems, with a free bias and a finite C"
    return None


def samples(folder: Path, problem: dict[str, Any]) -> Any:
    """K or the samples. LIBSVM's dense code is the faster one, unless the samples are mostly zeros."""
    if problem["kernel"]["type"] == "precomputed":
        return np.fromfile(folder / "kernel.f64", "<f8").reshape(problem["rows"], problem["rows"])
    x, _ = load_svmlight_file(folder / "samples.svm", n_features=max(problem["features"], 1), zero_based=False)
    x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)
    return x.toarray() if 20 * x.nnz > x.shape[0] * x.shape[1] else x


def solve(folder: Path, problem: dict[str, Any]) -> dict[str, Any]:
    settings = dict(problem["settings"])
    is_fixed = settings.pop("stock", False) or "tol" in settings
    kernel = dict(problem["kernel"])
    options = {"kernel": kernel.pop("type"), **kernel, "cache_size": problem["cache_mb"]}
    options |= {"tol": problem.get("tolerance") or 1e-3}
    options |= {"max_iter": min(problem["max_iterations"] or -1, 2**31 - 1)}
    estimator, own = ESTIMATORS[problem["loss"]]
    model = estimator(**{key: problem[key] for key in own} | options | settings)

    # With rows of weight zero, the estimator's support_ would count only the others.
    y, weights = np.array(problem["targets"]), np.array(problem["row_weights"])
    rows = np.flatnonzero(weights)
    x = samples(folder, problem)[rows]
    if options["kernel"] == "precomputed":
        x = np.ascontiguousarray(x[:, rows])
    print("dualgap: start", flush=True)
    started = time.perf_counter()
    model.fit(x, y[rows], sample_weight=None if (weights[rows] == 1).all() else weights[rows])
    seconds = time.perf_counter() - started
    print("dualgap: stop", flush=True)

    beta, found = np.zeros(len(y)), model.dual_coef_
    beta[rows[model.support_]] = (found if isinstance(found, np.ndarray) else found.toarray()).ravel()
    # LIBSVM divides the function of nu-SVC by the margin. Its alphas sum to nu l before that.
    rho = problem["nu"] * weights.sum() / np.abs(beta).sum() if problem["loss"] == "nu-svc" else 1
    iterations = int(np.sum(model.n_iter_))
    return {
        "alpha": (rho * beta * y if problem["loss"] in ("hinge", "nu-svc") else beta).tolist(),
        "bias": float(rho * model.intercept_[0]),
        "status": "iteration_limit" if 0 < model.max_iter <= iterations else "converged",
        "iterations": iterations,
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
