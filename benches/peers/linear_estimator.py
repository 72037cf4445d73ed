"""`LinearSVC` with its certificate, beside scikit-learn's at its stock settings: the fit, one row, and the pickle.

    OMP_NUM_THREADS=2 DUALGAP_DATA=FOLDER python benches/peers/linear_estimator.py

FOLDER holds libsvm/news20.bz2, which has 20 classes, and libsvm/a9a. Ours proves a gap of 1e-6.
"""

import pickle
import timeit
from functools import partial
from typing import Any

import numpy as np
from common import DATA, tell, timed
from sklearn import svm
from sklearn.datasets import load_svmlight_file

from dualgap import LinearSVC

FITS, PREDICTIONS = 3, 200


def least_fit(model: Any, x: Any, y: Any) -> float:
    return min(timed(lambda: model.fit(x, y))[0] for _ in range(FITS))


def least_prediction(model: Any, row: Any) -> float:
    """The seconds of a thousand calls."""
    return 1000 * min(timeit.repeat(partial(model.predict, row), number=PREDICTIONS)) / PREDICTIONS


def race(name: str) -> None:
    x, y = load_svmlight_file(str(DATA / "libsvm" / name))
    x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)
    ours, theirs = LinearSVC(), svm.LinearSVC(random_state=0)
    seconds = least_fit(ours, x, y), least_fit(theirs, x, y)
    if ours.certificate_.verdict != "certified":
        raise RuntimeError(f"{name} is not certified")
    tell(f"{name}: fit", *seconds, "ours with its certificate")
    for form, row in [("sparse", x[:1]), ("dense", x[:1].toarray())]:
        tell(f"{name}: 1,000 times one {form} row", least_prediction(ours, row), least_prediction(theirs, row))
    print(f"{name}: a pickle of {len(pickle.dumps(ours)):,} bytes, against {len(pickle.dumps(theirs)):,}")


if __name__ == "__main__":
    for name in ("news20.bz2", "a9a"):
        race(name)
