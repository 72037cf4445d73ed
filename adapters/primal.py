"""A primal solver to copy, with a clock and a curve: Nesterov's method on the squared hinge with the linear kernel."""

import json
import sys
import time
from pathlib import Path

import numpy as np

folder = Path(sys.argv[-1])
problem = json.loads((folder / "problem.json").read_text())
if (problem["kernel"]["type"], problem["loss"]) != ("linear", "squared-hinge") or problem["C"] is None:
    (folder / "answer.json").write_text(json.dumps({"declined": "it takes the linear kernel and the squared hinge"}))
    sys.exit()
y, costs = np.array(problem["targets"]), problem["C"] * np.array(problem["row_weights"])
x = np.zeros((problem["rows"], problem["features"] + 1))
x[:, -1] = problem["bias"]
for row, line in zip(x, (folder / "samples.svm").read_text().splitlines(), strict=True):
    for index, value in (word.split(":") for word in line.split()[1:]):
        row[int(index) - 1] = float(value)

print("dualgap: start", flush=True)
iterates: list[tuple[np.ndarray, int, float]] = []
started = time.perf_counter()
# Replace what follows with your own method. The last entry of w is the bias, which is not penalised.
w, previous, momentum = np.zeros(x.shape[1]), np.zeros(x.shape[1]), 0
step = 1 / (1 + 2 * np.linalg.norm(x * np.sqrt(costs)[:, None], 2) ** 2)
for k in range(1, 1 + (problem["max_iterations"] or problem["settings"].get("iterations", 2000))):
    ahead = w + momentum / (momentum + 3) * (w - previous)
    gradient = np.append(ahead[:-1], 0) - 2 * x.T @ (costs * y * np.maximum(1 - y * (x @ ahead), 0))
    w, previous = ahead - step * gradient, w
    momentum = 0 if gradient @ (w - previous) > 0 else momentum + 1
    seconds = time.perf_counter() - started
    if problem["trace"] and (not iterates or k > 1.2 * iterates[-1][1]):
        iterates.append((w, k, seconds))
    if seconds > (problem["time_limit"] or np.inf):
        break
print("dualgap: stop", flush=True)


def as_json(w: np.ndarray, iterations: int, seconds: float) -> str:
    function = {"weights": w[:-1].tolist(), "bias": w[-1]}
    return json.dumps({**function, "iterations": iterations, "seconds": seconds, "version": "mine 1.0"}) + "\n"


(folder / "trace.jsonl").write_text("".join(as_json(*iterate) for iterate in iterates))
(folder / "answer.json").write_text(as_json(w, k, seconds))
