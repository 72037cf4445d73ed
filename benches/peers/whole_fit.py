"""What a user waits for: the whole `SVC.fit` with its certificate, beside oneDAL's `fit` at its stock settings.

    OMP_NUM_THREADS=2 DUALGAP_DATA=FOLDER python benches/peers/whole_fit.py [CASE...]

The cases are the RBF problems of speed.py. Ours proves a gap of 1e-6, and oneDAL proves nothing.
"""

import sys
from statistics import geometric_mean
from typing import Any

import numpy as np
from common import tell, timed
from sklearnex import svm
from speed_cases import RBF, Case

from dualgap import SVC

CACHE_MB, RUNS, ENOUGH_SECONDS, WIDEST_DENSE = 2000, 3, 4, 2000


def least_seconds(model: Any, x: Any, y: Any) -> float:
    seconds: list[float] = []
    while len(seconds) < RUNS and sum(seconds) <= ENOUGH_SECONDS:
        seconds.append(timed(lambda: model.fit(x, y))[0])
    return min(seconds)


def race(case: Case) -> float:
    """oneDAL's time over ours."""
    x, y = case.data
    x = x.toarray() if x.shape[1] <= WIDEST_DENSE else x
    options: dict[str, Any] = {"C": case.c, "gamma": case.gamma, "cache_size": CACHE_MB}
    ours, theirs = SVC(**options), svm.SVC(**options)
    our_seconds, their_seconds = least_seconds(ours, x, y), least_seconds(theirs, x, y)
    if ours.certificate_.verdict != "certified":
        raise RuntimeError(f"{case.name} is not certified")
    if not hasattr(theirs, "_onedal_estimator"):
        raise RuntimeError("scikit-learn ran in oneDAL's place")
    tell(case.name, our_seconds, their_seconds, "ours with its certificate")
    return their_seconds / our_seconds


def main() -> None:
    cases = {case.name: case for case in RBF}
    for name in set(sys.argv[1:]) - set(cases):
        sys.exit(f"there is no case {name}; there are {', '.join(cases)}")
    svm.SVC().fit(np.eye(4), [0, 1, 0, 1])  # loads the library and starts its threads
    ratios = [race(cases[name]) for name in sys.argv[1:] or cases]
    print(f"x{geometric_mean(ratios):.1f} in the geometric mean, and x{min(ratios):.1f} at the least")


if __name__ == "__main__":
    main()
