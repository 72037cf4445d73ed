"""A whole solver to copy: accelerated projected gradient ascent on the hinge loss's dual."""

import json
import sys
import time
from pathlib import Path

import numpy as np

folder = Path(sys.argv[-1])
problem = json.loads((folder / "problem.json").read_text())
if problem["loss"] != "hinge" or problem["C"] is None or problem["rows"] > 5000:
    declined = {"declined": "it takes the hinge loss with a finite C, on up to 5,000 rows"}
    (folder / "answer.json").write_text(json.dumps(declined))
    sys.exit()
y, kernel = np.array(problem["targets"]), problem["kernel"]
caps = problem["C"] * np.array(problem["row_weights"])
if kernel["type"] == "precomputed":
    x = np.fromfile(folder / "kernel.f64", "<f8").reshape(len(y), len(y))
else:
    x = np.zeros((len(y), problem["features"]))
    for row, line in zip(x, (folder / "samples.svm").read_text().splitlines(), strict=True):
        for index, value in (word.split(":") for word in line.split()[1:]):
            row[int(index) - 1] = float(value)

print("dualgap: start", flush=True)
started = time.perf_counter()
matrix = x if kernel["type"] == "precomputed" else x @ x.T
if kernel["type"] == "poly":
    matrix = (kernel["gamma"] * matrix + kernel["coef0"]) ** kernel["degree"]
elif kernel["type"] == "rbf":
    matrix = np.exp(-kernel["gamma"] * (matrix.diagonal() + matrix.diagonal()[:, None] - 2 * matrix))
q = matrix * np.outer(y, y)

# Replace what follows with your own method.
alpha, previous, step = np.zeros(len(y)), np.zeros(len(y)), 1 / np.linalg.norm(q)
status = "iteration_limit"
for k in range(problem["max_iterations"] or problem["settings"].get("iterations", 1000)):
    ahead = alpha + k / (k + 3) * (alpha - previous)  # Nesterov's momentum
    wish, previous = ahead + step * (1 - q @ ahead), alpha
    high = np.abs(wish).max() + caps.max() if problem["bias"] else 0
    low = -high
    for _ in range(60):  # bisection for the shift that makes sum(y alpha) zero
        shift = (low + high) / 2
        alpha = np.clip(wish - shift * y, 0, caps)
        low, high = (shift, high) if y @ alpha > 0 else (low, shift)
    if time.perf_counter() - started > (problem["time_limit"] or np.inf):
        status = "time_limit"
        break
print("dualgap: stop", flush=True)
(folder / "answer.json").write_text(json.dumps({"alpha": alpha.tolist(), "status": status, "iterations": k + 1}))
