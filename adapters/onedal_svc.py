"""oneDAL's SVC and SVR as a dualgap solver. It needs scikit-learn-intelex. Settings are the estimator's own arguments.

With `stock` or `tol` it runs once. Otherwise dualgap tightens its tolerance until it meets the asked gap.
"""

import json
import os
import sys
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.datasets import load_svmlight_file
from sklearnex.svm import SVC, SVR


def refusal(problem: dict[str, Any]) -> str | None:
    if problem["loss"] not in ("hinge", "epsilon-insensitive") or problem["C"] is None or not problem["bias"]:
        return "oneDAL takes only the hinge and epsilon-insensitive losses, with a free bias and a finite C"
    if problem["kernel"]["type"] == "precomputed":
        return "oneDAL takes only the linear, poly and rbf kernels"
    return None


def samples(folder: Path, problem: dict[str, Any]) -> Any:
    """The dense code is the faster one, unless the samples are mostly zeros."""
    x, _ = load_svmlight_file(folder / "samples.svm", n_features=max(problem["features"], 1), zero_based=False)
    x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)
    return x.toarray() if 20 * x.nnz > x.shape[0] * x.shape[1] else x


def solve(folder: Path, problem: dict[str, Any]) -> dict[str, Any]:
    settings = dict(problem["settings"])
    is_fixed = settings.pop("stock", False) or "tol" in settings
    kernel = dict(problem["kernel"])
    options = {"kernel": kernel.pop("type"), **kernel, "C": problem["C"], "cache_size": problem["cache_mb"]}
    options |= {"tol": problem.get("tolerance") or 1e-3}
    # oneDAL does not read OMP_NUM_THREADS by itself.
    options |= {"n_jobs": int(os.environ.get("OMP_NUM_THREADS", "-1"))}
    if problem["max_iterations"] or not is_fixed:
        options |= {"max_iter": min(problem["max_iterations"] or 2**31, 2**31 - 1)}
    options |= settings
    model = SVC(**options) if problem["loss"] == "hinge" else SVR(epsilon=problem["epsilon"], **options)

    # With rows of weight zero, the estimator's support_ would count only the others.
    y, weights = np.array(problem["targets"]), np.array(problem["row_weights"])
    rows = np.flatnonzero(weights)
    x = samples(folder, problem)[rows]
    # The first fit loads the library, which is start-up.
    clone(model).fit(np.eye(2), [-1.0, 1.0])
    print("dualgap: start", flush=True)
    started = time.perf_counter()
    model.fit(x, y[rows], sample_weight=None if (weights[rows] == 1).all() else weights[rows])
    seconds = time.perf_counter() - started
    print("dualgap: stop", flush=True)
    if not hasattr(model, "_onedal_estimator"):
        return {"declined": "with these settings, scikit-learn-intelex falls back on scikit-learn"}

    beta, found = np.zeros(len(y)), model.dual_coef_
    beta[rows[model.support_]] = (found if isinstance(found, np.ndarray) else found.toarray()).ravel()
    iterations = int(np.sum(model.n_iter_))
    return {
        "alpha": (beta * y if problem["loss"] == "hinge" else beta).tolist(),
        "bias": float(model.intercept_[0]),
        "status": "iteration_limit" if 0 < model.max_iter <= iterations else "converged",
        "iterations": iterations,
        "seconds": seconds,
        "tolerance": None if is_fixed else model.tol,
        "version": f"scikit-learn-intelex {version('scikit-learn-intelex')}",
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
