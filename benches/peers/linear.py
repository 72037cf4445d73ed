"""Linear problems across C, beside LIBLINEAR's Newton method and ReHLine. See docs/performance.md.

    pip install numpy scipy scikit-learn liblinear-official rehline
    OMP_NUM_THREADS=2 DUALGAP_DATA=FOLDER python benches/peers/linear.py [squared-hinge] [hinge]

Both sides solve one problem, whose bias is the weight of a constant feature. A peer runs at the loosest tolerance at
which its objective is within the gap of our proved lower bound, and only that run is timed. With the package
liblinear-multicore in the place of liblinear-official, LIBLINEAR gets two threads too.
"""

import importlib.metadata
import importlib.util
import multiprocessing
import statistics
import sys
import warnings
from collections.abc import Callable
from dataclasses import replace
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
from common import ours, timed
from speed import GAP, header, row, seconds_of
from speed_cases import LINEAR, THREADS, Case

COSTS = (0.01, 1, 100, 1e4)
TOLERANCES = (1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8)
PEER_SECONDS = 10

# A peer's seconds at a tolerance, and its weights with the bias last.
Peer = Callable[[Case, float], tuple[float, Any]]


def liblinear_newton(case: Case, tolerance: float) -> tuple[float, Any]:
    from liblinear import liblinearutil

    x, y = case.data
    problem = liblinearutil.problem(y, x)
    problem.set_bias(1)
    is_multicore = "liblinear-multicore" in importlib.metadata.packages_distributions()["liblinear"][0].replace(
        "_", "-"
    )
    flags = liblinearutil.parameter(f"-q -s 2 -B 1 -c {case.c} -e {tolerance}" + f" -m {THREADS}" * is_multicore)
    seconds, model = timed(lambda: liblinearutil.train(problem, flags))
    weights, bias = model.get_decfun()
    return seconds, np.append(weights, bias) * model.get_labels()[0]


def rehline(case: Case, tolerance: float) -> tuple[float, Any]:
    from rehline import plqERM_Ridge

    x, y = case.data
    x = np.column_stack([x.toarray(), np.ones(len(y))])
    model = plqERM_Ridge(loss={"name": "svm"}, C=case.c, tol=tolerance, max_iter=1_000_000)
    return timed(lambda: model.fit(x, y))[0], model.coef_


def objective(case: Case, w: Any, power: int) -> float:
    x, y = case.data
    return float(w @ w / 2 + case.c * (np.maximum(0, 1 - y * (x @ w[:-1] + w[-1])) ** power).sum())


def send_run(pipe: Connection, peer: Peer, case: Case, tolerance: float) -> None:
    warnings.simplefilter("ignore")
    runs = [peer(case, tolerance)]
    while len(runs) < 3 and sum(run[0] for run in runs) < 0.5:
        runs.append(peer(case, tolerance))
    pipe.send((statistics.median(run[0] for run in runs), runs[0][1]))


def to_the_gap(peer: Peer, case: Case, power: int, lower: float) -> float | None:
    """The peer's seconds, unless it runs out of time or of tolerances."""
    for tolerance in TOLERANCES:
        mine, theirs = multiprocessing.Pipe()
        child = multiprocessing.get_context("fork").Process(target=send_run, args=(theirs, peer, case, tolerance))
        child.start()
        theirs.close()
        found = mine.recv() if mine.poll(PEER_SECONDS) else None
        child.kill()
        child.join()
        if found is None:
            break
        if 1 - lower / objective(case, found[1], power) <= GAP:
            return float(found[0])
    return None


def race(loss: str, name: str, peer: Peer, cases: list[Case]) -> None:
    header("Data", *(f"C = {c:g}: ours, s; {name}'s over it" for c in COSTS))
    ratios = []
    for base in cases:
        cells = []
        for c in COSTS:
            case = replace(base, c=c)
            case.data = base.data
            options = ["--loss", loss, "--penalised-bias", 1, "--gap", GAP, "--threads", THREADS, "--time-limit", 60]
            runs = [ours("solve", base.arguments[0], "-C", c, *options)[1] for _ in range(3)]
            if any(run["verdict"] != "certified" for run in runs):
                raise SystemExit(f"{case.name} at C = {c:g} was not certified")
            own = statistics.median(map(seconds_of, runs))
            theirs = to_the_gap(peer, case, 2 if loss == "squared-hinge" else 1, runs[0]["proved"]["lower"])
            ratios += [theirs / own] if theirs else []
            cells.append(f"{own:.3g}; " + (f"×{theirs / own:.1f}" if theirs else f"not within {PEER_SECONDS} s"))
        row(base.name, *cells)
    print(
        f"\nWhere the peer gets there: ×{statistics.geometric_mean(ratios):.1f}, and ×{min(ratios):.1f} at the least."
    )


if __name__ == "__main__":
    parts = sys.argv[1:] or ["squared-hinge", "hinge"]
    if "squared-hinge" in parts:
        race("squared-hinge", "LIBLINEAR", liblinear_newton, LINEAR)
    # ReHLine takes dense rows only.
    if "hinge" in parts and importlib.util.find_spec("rehline"):
        race("hinge", "ReHLine", rehline, [case for case in LINEAR if case.data[0].shape[1] <= 2000])
