"""Times the Python package's `SVC.fit` beside the program and beside scikit-learn, and counts its copies of the input.

    DUALGAP_DATA=FOLDER python benches/peers/estimators.py [copies] [CASE...]

The cases are the RBF problems of speed.py. Both estimators have their stock settings but for C and gamma, so ours
proves a gap of 1e-6 on all cores, and scikit-learn's proves nothing on one. The program gets the same cache, and
its time is what it reports for the solve and the certificate. Ours are medians, and scikit-learn's is one run.
The exit status is 1 if a goal is missed.
"""

import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import numpy as np
import pandas as pd
from common import ours, tell, timed
from scipy import sparse
from sklearn import svm
from speed_cases import RBF, Case

from dualgap import SVC

REPEATS = 5
MOST_OVERHEAD, LEAST_SPEED_UP, MOST_COPIES = 1.1, 5, 1.25
ROWS, WIDTH = 10_000, 1000
LAYOUTS: dict[str, Callable[[Any], Any]] = {
    "rows": np.asarray,
    "columns": np.asfortranarray,
    "float32": lambda x: x.astype(np.float32),
    "strided": lambda x: x.repeat(2, 1)[:, ::2],
    "mixed frame": lambda x: pd.DataFrame(x).astype({1: np.float32}),
    "CSR": lambda x: sparse.csr_array(x * (np.abs(x) > 1)),
}


def race(case: Case) -> tuple[float, float]:
    """The fit's time over the program's, and scikit-learn's over the fit's."""
    x, y = case.data
    # As their users hold them: tables dense, and LIBSVM's files sparse.
    x = x.toarray() if ".csv" in case.source else x
    model, fits, solves = SVC(C=case.c, gamma=case.gamma or "scale"), [], []
    for _ in range(REPEATS):
        fits.append(timed(lambda: model.fit(x, y))[0])
        answer = ours("solve", *case.arguments, "--cache-mb", model.cache_size)[1]
        solves.append(answer["seconds"]["solve"] + answer["seconds"]["certify"])
        if {model.certificate_.verdict, answer["verdict"]} != {"certified"}:
            raise RuntimeError(f"{case.name} is not certified")
    fit, solve = median(fits), median(solves)
    theirs, _ = timed(lambda: svm.SVC(C=case.c, gamma=case.gamma).fit(x, y))
    tell(case.name, fit, theirs, f"{fit / solve:.2f} times the program's {solve:.4g} s")
    return fit / solve, theirs / fit


def kilobytes(field: str) -> int:
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0])


def copies(layout: str) -> tuple[float, float]:
    """How far the peak of memory rises before the solver starts, and in the whole fit, over the size of X in doubles."""
    x, y = np.random.default_rng(0).standard_normal((ROWS, WIDTH)), np.arange(ROWS) % 2
    x[:, 0] += 100 * y
    x = LAYOUTS[layout](x)
    model = SVC(gamma=1e-5, cache_size=1).fit(x[:100], y[:100])
    size = (12 * x.nnz if sparse.issparse(x) else 8 * ROWS * WIDTH) / 1024
    Path("/proc/self/clear_refs").write_text("5")
    before = kilobytes("VmRSS")
    try:
        # This solver declines the RBF kernel, once the problem is posed.
        model.set_params(solver="coordinate").fit(x, y)
    except ValueError as refusal:
        assert "coordinate" in str(refusal)
    posed = kilobytes("VmHWM")
    model.set_params(solver="auto").fit(x, y)
    return (posed - before) / size, (kilobytes("VmHWM") - before) / size


def main() -> int:
    cases = {case.name: case for case in RBF}
    names, is_met = sys.argv[1:] or ["copies", *cases], True
    for name in set(names) - {"copies", *cases}:
        sys.exit(f"there is no case {name}; there are copies, {', '.join(cases)}")
    if "copies" in names:
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
            for layout, (posed, whole) in zip(LAYOUTS, fresh.map(copies, LAYOUTS), strict=True):
                print(f"{layout}: {posed:.2f} copies of X, and {whole:.2f} with the solver's own panels", flush=True)
                is_met &= posed <= MOST_COPIES
    if ratios := [race(cases[name]) for name in names if name in cases]:
        overhead, speed_up = map(geometric_mean, zip(*ratios, strict=True))
        print(f"geometric means: {overhead:.2f} times the program's time, {speed_up:.1f} times scikit-learn's speed")
        is_met &= overhead <= MOST_OVERHEAD and speed_up >= LEAST_SPEED_UP
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
