"""How far the cross-validation scores of LIBSVM and oneDAL, at stock settings, lie from the proved ones.

    DUALGAP_DATA=FOLDER python benches/peers/stock_scores.py [CASE...]

Each case is 1,000 rows of a problem of speed.py, on a grid about its usual gamma, with five folds. A distance is the
number of held-out rows by which a peer's score lies outside the proved bounds. A peer's winner is wrong if another cell
is proved to score higher.
"""

import sys
from typing import Any

import numpy as np
import sklearn.svm
import sklearnex.svm
from sklearn.model_selection import GridSearchCV, KFold
from speed import header, row
from speed_cases import RBF, Case

from dualgap import SVCCV

ROWS = 1000
COSTS = [0.1, 1.0, 10.0, 100.0, 1000.0, 10000.0]
GAMMA_FACTORS = [0.001, 0.01, 0.1, 1.0, 10.0]
USUAL = ["magic", "cod-rna", "a9a", "usps"]
# scikit-learn's SVC is LIBSVM.
PEERS = {"LIBSVM": sklearn.svm.SVC, "oneDAL": sklearnex.svm.SVC}


def beside(peer: Any, ours: SVCCV, x: Any, y: Any) -> list[object]:
    """The cells that are off, the greatest distance, and what became of the winner."""
    theirs = GridSearchCV(peer(), {"C": ours.Cs, "gamma": ours.gammas}, cv=ours.cv).fit(x, y)
    if peer is sklearnex.svm.SVC and not hasattr(theirs.best_estimator_, "_onedal_estimator"):
        raise RuntimeError("scikit-learn ran in oneDAL's place")
    # The folds are equally large, so every score is a count of rows.
    scores = np.rint(ROWS * theirs.cv_results_["mean_test_score"])
    lower, upper = (np.rint(ROWS * ours.cv_results_[f"{end}_test_score"]) for end in ("lower", "upper"))
    distances = np.abs(scores - np.clip(scores, lower, upper))
    lost = lower.max() - upper[theirs.best_index_]
    return [np.count_nonzero(distances), int(distances.max()), f"wrong, by {lost:.0f}" if lost > 0 else "stands"]


def compare(case: Case) -> None:
    x, y = case.data
    kept = np.random.default_rng(0).permutation(len(y))[:ROWS]
    x, y = x[kept].toarray(), y[kept]
    gammas = [factor * (case.gamma or 1) for factor in GAMMA_FACTORS]
    ours = SVCCV(Cs=COSTS, gammas=gammas, cv=KFold(5), in_full=True).fit(x, y)
    exact = np.count_nonzero(ours.cv_results_["lower_test_score"] == ours.cv_results_["upper_test_score"])
    row(case.name, exact, *(entry for peer in PEERS.values() for entry in beside(peer, ours, x, y)))


def main() -> None:
    cases = {case.name: case for case in RBF}
    for name in set(sys.argv[1:]) - set(cases):
        sys.exit(f"there is no case {name}; there are {', '.join(cases)}")
    columns = ["Data", f"Exact cells, of {len(COSTS) * len(GAMMA_FACTORS)}"]
    columns += [title for peer in PEERS for title in (f"{peer}: cells off", "rows, at most", "winner")]
    header(*columns)
    for name in sys.argv[1:] or USUAL:
        compare(cases[name])


if __name__ == "__main__":
    main()
