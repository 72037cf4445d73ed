"""nu-SVC and the one-class SVM beside LIBSVM, to the same certified gap. See docs/performance.md.

    pip install numpy scipy scikit-learn libsvm-official
    OMP_NUM_THREADS=2 DUALGAP_DATA=FOLDER python benches/peers/forms.py [--limit SECONDS] [--only KIND] [DATA ...]

The data, their kernels, the cache and our runs are those of speed.py. nu-SVC has the nu that the case's C implies, to
two digits, so it is nearly the same classifier. LIBSVM is timed at the loosest power of ten at which `dualgap certify`
passes its alpha, with the best bias. A run is ended at the limit, and the ratio is then a lower bound.
"""

import argparse
import json
import math
import multiprocessing
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from common import ours, timed
from speed import CACHE_MB, GAP, header, row, seconds_of
from speed_cases import RBF, SCRATCH, THREADS, Case

ONE_CLASS_NU = 0.1
FINEST_POWER = -8


@dataclass
class Problem:
    case: Case
    kind: str
    nu: float

    @property
    def arguments(self) -> list[object]:
        task = ["--task", "one-class"] if self.kind == "one-class" else []
        return [*self.case.arguments[:3], *task, "--nu", self.nu, "--gap", GAP]


def implied_nu(case: Case) -> float:
    alpha = ours("solve", *case.arguments, "--gap", 1e-3)[1]["solution"]["alpha"]
    return float(f"{np.mean(alpha) / case.c:.2g}")


def our_run(problem: Problem) -> Any:
    options = [*problem.arguments, "--solver", "smo", "--threads", THREADS, "--cache-mb", CACHE_MB]
    run = sorted((ours("solve", *options)[1] for _ in range(3)), key=seconds_of)[1]
    if run["verdict"] != "certified":
        raise SystemExit(f"{problem.case.name}, {problem.kind}: {run['verdict']} at gap {run['gap']}")
    return run


def libsvm(x: Any, y: Any, flags: str) -> tuple[float, Any]:
    """Its seconds and its alpha, on its own scale."""
    from libsvm import svmutil

    data, parameters = svmutil.svm_problem(y, x), svmutil.svm_parameter(flags)
    seconds, model = timed(lambda: svmutil.svm_train(data, parameters))
    alpha = np.zeros(len(y))
    alpha[np.array(model.get_sv_indices()) - 1] = np.abs(model.get_sv_coef())[:, 0]
    return seconds, alpha


def their_run(problem: Problem, tolerance: float, limit: float) -> tuple[float, float] | None:
    """LIBSVM's seconds and its gap, unless it passes the limit. Only a process of its own can be stopped."""
    (x, y), kind = problem.case.data, 2 if problem.kind == "one-class" else 1
    flags = f"-q -s {kind} -n {problem.nu} -t 2 -g {problem.case.gamma} -e {tolerance} -m {CACHE_MB}"
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            # The extra seconds are for handing it the data.
            seconds, alpha = pool.apply_async(libsvm, (x, y, flags)).get(limit + 10)
        except multiprocessing.TimeoutError:
            return None
    solution = Path(SCRATCH.name) / "solution.json"
    solution.write_text(json.dumps({"alpha": (alpha * problem.nu * len(y) / alpha.sum()).tolist()}))
    return seconds, ours("certify", *problem.arguments, "--solution", solution, "--referee-limit", 0)[1]["gap"]


def their_time(problem: Problem, margin: float, limit: float) -> tuple[float, str]:
    """LIBSVM's tolerance is absolute, so the search starts at a power of ten that is small beside the margin."""
    power = round(math.log10(30 * GAP * margin))
    run = their_run(problem, 10.0**power, limit)
    while run and run[1] <= GAP and (looser := their_run(problem, 10.0 ** (power + 1), limit)) and looser[1] <= GAP:
        power, run = power + 1, looser
    while run and run[1] > GAP and power > FINEST_POWER:
        power, run = power - 1, their_run(problem, 10.0 ** (power - 1), limit)
    if run is None:
        return limit, ", ended at the limit"
    return run[0], f", -e 1e{power}" if run[1] <= GAP else f", stops at {run[1]:.0e}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", nargs="*", help=f"by default all of {', '.join(case.name for case in RBF)}")
    parser.add_argument("--only", choices=["nu-svc", "one-class"], help="one of the two kinds")
    parser.add_argument("--limit", type=float, default=60, help="the seconds for one run of LIBSVM (default: 60)")
    arguments = parser.parse_args()
    if unknown := set(arguments.data) - {case.name for case in RBF}:
        parser.error(f"unknown data {min(unknown)}")
    for kind in [arguments.only] if arguments.only else ["nu-svc", "one-class"]:
        header(kind, "Rows", "ν", "`smo`, s", "LIBSVM, s")
        ratios = []
        for case in (case for case in RBF if case.name in arguments.data or not arguments.data):
            problem = Problem(case, kind, ONE_CLASS_NU if kind == "one-class" else implied_nu(case))
            run = our_run(problem)
            own, margin = seconds_of(run), run["solution"].get("rho", -run["solution"]["bias"])
            theirs, note = their_time(problem, margin, arguments.limit)
            ratios.append(theirs / own)
            row(case.name, len(case.data[1]), problem.nu, own, f"{theirs:.3g} (×{theirs / own:.1f}{note})")
        row("geometric mean", "", "", "", f"×{statistics.geometric_mean(ratios):.1f}")


if __name__ == "__main__":
    main()
