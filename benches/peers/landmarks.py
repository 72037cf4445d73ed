"""The true gap of a function on landmarks, against their number and the time, beside scikit-learn's `Nystroem`.

    OMP_NUM_THREADS=2 DUALGAP_DATA=FOLDER python benches/peers/landmarks.py [ROWS [OUT]]

It writes the report to OUT, by default reports/landmarks. ROWS is 50,000 by default.
"""

import platform
import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from common import DATA, ours, timed
from sklearn.datasets import dump_svmlight_file
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import scale
from sklearn.svm import LinearSVC
from sklearn.utils.class_weight import compute_sample_weight

GAMMA, RANKS, ASKED_GAP, REFERENCE_GAP = 0.25, (50, 100, 200, 400, 800), 1e-5, 1e-7
COLOURS = {"landmarks": "#0072b2", "Nystroem": "#d55e00"}


class Point(NamedTuple):
    rank: int
    seconds: float
    # Of the function's objective over the proved lower bound of the optimum.
    excess: float
    # What the method proves by itself.
    proved: float | None


def solved(file: Path, *options: object) -> tuple[float, Any]:
    """The seconds of a solve with its proof, and what it found. No referee lends it a dual point."""
    problem = ["--kernel", f"rbf(gamma={GAMMA})", "--class-weights", "balanced", "--referee-limit", 0]
    found = ours("solve", file, *problem, *options)[1]
    return found["seconds"]["solve"] + found["seconds"]["certify"], found


def on_landmarks(file: Path, rank: int, lower: float) -> Point:
    settings = ["--set", f"max_rank={rank}", "--set", "hand_over=false"]
    seconds, found = solved(file, "--solver", "landmarks", "--gap", ASKED_GAP, *settings)
    taken = int(np.count_nonzero(found["solution"]["coefficients"]))
    return Point(taken, seconds, 1 - lower / found["proved"]["upper"], found["gap"])


def nystroem(x: Any, y: Any, weights: Any, rank: int, lower: float) -> Point:
    features, machine = (
        Nystroem(gamma=GAMMA, n_components=rank, random_state=0),
        LinearSVC(loss="hinge", random_state=0),
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        seconds, _ = timed(lambda: machine.fit(features.fit_transform(x), y, sample_weight=weights))
    coefficients = features.normalization_.T @ machine.coef_[0]
    values = rbf_kernel(x, features.components_, gamma=GAMMA) @ coefficients
    losses = np.maximum(0, 1 - y * (values + machine.intercept_[0]))
    objective = coefficients @ values[features.component_indices_] / 2 + weights @ losses
    return Point(rank, seconds, 1 - lower / objective, None)


def draw(curves: dict[str, list[Point]], path: Path) -> None:
    figure, axes = plt.subplots(1, 2, figsize=(9, 3.6), sharey=True, layout="constrained")
    for ax, (field, label) in zip(axes, {"rank": "landmarks", "seconds": "seconds"}.items(), strict=True):
        for name, points in curves.items():
            along = [getattr(point, field) for point in points]
            ax.loglog(along, [point.excess for point in points], "o-", color=COLOURS[name], label=f"{name}: true")
            if points[0].proved is not None:
                ax.loglog(along, [it.proved for it in points], "s--", color=COLOURS[name], label=f"{name}: proved")
        ax.set_xlabel(label)
        ax.grid(alpha=0.3)
    axes[0].set_xticks(RANKS, map(str, RANKS))
    axes[0].set_xticks([], minor=True)
    axes[0].set_ylabel("relative distance from the optimum")
    axes[0].legend()
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, metadata={"Date": None})


def page(curves: dict[str, list[Point]], rows: int, exact: Any, exact_seconds: float) -> str:
    lines = [
        f"| {own.rank} | {own.proved:.1e} | {own.excess:.1e} | {own.seconds:.2f} "
        f"| {peer.rank} | {peer.excess:.1e} | {peer.seconds:.2f} |"
        for own, peer in zip(*curves.values(), strict=True)
    ]
    support = np.count_nonzero(exact["solution"]["alpha"])
    table = "\n".join(lines)
    return f"""# Landmarks

**Question.** How far from the true optimum is a function on few landmarks, and what does it cost?

The problem has {rows:,} standardised flights, `rbf(gamma={GAMMA})`, C = 1 and balanced class weights. `smo` proves its optimum to
{REFERENCE_GAP:.0e} in {exact_seconds:.1f} s, with {support:,} support vectors. The true distance is from that lower bound.

| `landmarks`: rank | proved gap | true distance | seconds | `Nystroem`: rank | true distance | seconds |
|--:|--:|--:|--:|--:|--:|--:|
{table}

![The distance from the optimum against the rank and the time](figures/gap.svg)

Our time includes the proof. The peer is scikit-learn's `Nystroem` with `LinearSVC(loss="hinge")`, both at their stock settings. It
draws its landmarks at random, penalises the bias, and gives no bound.

Made by `benches/peers/landmarks.py` on {platform.machine()}. The flights are from the U.S. Bureau of
Transportation Statistics, by way of vega-datasets.
"""


def main(rows: str = "50000", out: str = str(Path(__file__).resolve().parents[2] / "reports/landmarks")) -> None:
    table = pd.read_csv(DATA / "tables/flights.csv.gz", nrows=int(rows)).to_numpy(float)
    x, y = scale(table[:, :-1]), table[:, -1]
    weights = compute_sample_weight("balanced", y)
    with TemporaryDirectory() as folder:
        file = Path(folder) / "flights.svm"
        dump_svmlight_file(x, y, str(file), zero_based=False)
        exact_seconds, exact = solved(file, "--solver", "smo", "--gap", REFERENCE_GAP)
        if exact["verdict"] != "certified":
            sys.exit(f"the reference is {exact['verdict']}")
        lower = exact["proved"]["lower"]
        curves = {
            "landmarks": [on_landmarks(file, rank, lower) for rank in RANKS],
            "Nystroem": [nystroem(x, y, weights, rank, lower) for rank in RANKS],
        }
    draw(curves, Path(out) / "figures/gap.svg")
    text = page(curves, len(y), exact, exact_seconds)
    (Path(out) / "README.md").write_text(text)
    print(text)


if __name__ == "__main__":
    main(*sys.argv[1:])
