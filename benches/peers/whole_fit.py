"""What a user waits for: the whole `SVC.fit` with its certificate, beside a peer's `fit` at its stock settings.

    OMP_NUM_THREADS=2 DUALGAP_DATA=FOLDER python benches/peers/whole_fit.py [SET...]

  usual     the RBF problems of speed.py, beside oneDAL
  wide      embeddings and images, beside oneDAL. Fashion-MNIST is Debian's package dataset-fashion-mnist
  small     a tiny fit, one predicted row, many tiny classes and the sigmoid kernel, beside scikit-learn
  given     a precomputed K, with our proof that it is PSD, beside scikit-learn
  million   a million noisy rows to a gap of 1e-3, beside ten fits of oneDAL on 50,000 of them
  tuning    a 10 by 10 grid with 5 folds by SVCCV, beside GridSearchCV over our own SVC
  loo       exact leave-one-out by SVCCV, beside 100 fits of our own SVC
  products  no fit: predictions on wide rows, beside oneDAL's and beside NumPy's bare matrix product

Ours proves a gap of 1e-6 unless the set names another, and the peers prove nothing. Each time is the least of a few runs.
"""

import gzip
import sys
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
from common import DATA, tell, timed
from sklearn import datasets, svm
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, LeaveOneOut, StratifiedKFold
from sklearn.preprocessing import scale
from sklearnex import svm as onedal
from speed_cases import RBF

from dualgap import SVC, SVCCV

CACHE_MB, WIDEST_DENSE = 2000, 2000
RUNS, FEWEST_SECONDS, ENOUGH_SECONDS = 3, 0.3, 4
FASHION = Path("/usr/share/datasets/fashion-mnist")

# A name, our seconds, and the peer's.
Row = tuple[str, float, float]


def least_seconds(work: Callable[..., object], *arguments: Any) -> float:
    seconds: list[float] = []
    while sum(seconds) < FEWEST_SECONDS or (len(seconds) < RUNS and sum(seconds) <= ENOUGH_SECONDS):
        seconds.append(timed(lambda: work(*arguments))[0])
    return min(seconds)


def race(name: str, peer: Any, x: Any, y: Any, verdict: str = "certified", **options: Any) -> Row:
    ours, theirs = SVC(cache_size=CACHE_MB, **options), peer.SVC(cache_size=CACHE_MB, **options)
    row = name, least_seconds(ours.fit, x, y), least_seconds(theirs.fit, x, y)
    if ours.certificate_.verdict != verdict:
        raise RuntimeError(f"{name} is {ours.certificate_.verdict}")
    if peer is onedal and not hasattr(theirs, "_onedal_estimator"):
        raise RuntimeError("scikit-learn ran in oneDAL's place")
    return row


def embeddings(rows: int) -> tuple[Any, Any]:
    """A smooth image of 24 hidden factors, with noise, in f32 as a neural network gives it."""
    random = np.random.default_rng(0)
    z = random.standard_normal((rows, 24))
    x = np.tanh(z @ random.standard_normal((24, 768)) / 4) + 0.3 * random.standard_normal((rows, 768))
    return x.astype(np.float32), z[:, 0] * z[:, 1] + z[:, 2] + 0.3 * random.standard_normal(rows) > 0


def fashion(rows: int) -> tuple[Any, Any]:
    def values(name: str, header: int) -> Any:
        return np.frombuffer(gzip.decompress((FASHION / name).read_bytes()), np.uint8, offset=header)

    images, labels = values("train-images-idx3-ubyte.gz", 16), values("train-labels-idx1-ubyte.gz", 8)
    return images.reshape(-1, 784)[:rows] / 255, labels[:rows]


def usual() -> Iterator[Row]:
    for case in RBF:
        x, y = case.data
        yield race(case.name, onedal, x.toarray() if x.shape[1] <= WIDEST_DENSE else x, y, C=case.c, gamma=case.gamma)


def wide() -> Iterator[Row]:
    yield race("embeddings, 12,000 by 768", onedal, *embeddings(12000), C=10)
    digits = np.loadtxt(DATA / "tables/mnist5k.csv.gz", delimiter=",", skiprows=1)
    yield race("mnist5k, 10 classes", onedal, digits[:, :-1] / 255, digits[:, -1], C=10, gamma=0.02)
    yield race("fashion, 20,000, 10 classes", onedal, *fashion(20000), C=10)


def small() -> Iterator[Row]:
    flowers, kinds = datasets.load_iris(return_X_y=True)
    yield race("iris", svm, flowers, kinds)
    ours, theirs = (least_seconds(kind().fit(flowers, kinds).predict, flowers[:1]) for kind in (SVC, svm.SVC))
    yield "iris, one row predicted", ours, theirs
    random, labels = np.random.default_rng(0), np.arange(6000) % 300
    x = 2 * random.standard_normal((300, 10))[labels] + random.standard_normal((6000, 10))
    yield race("300 classes", svm, x, labels, gamma=0.05)
    x, y = datasets.make_classification(4000, 20, random_state=0)
    yield race("sigmoid", svm, x, y, "not_psd", kernel="sigmoid")


def given() -> Iterator[Row]:
    x, y = datasets.make_classification(4000, 20, random_state=0)
    yield race("precomputed, 4,000 rows", svm, rbf_kernel(x), y, kernel="precomputed")


def million() -> Iterator[Row]:
    flights = np.loadtxt(DATA / "tables/flights.csv.gz", delimiter=",", skiprows=1)
    x, y = scale(flights[:, :-1]), flights[:, -1]
    options: dict[str, Any] = {"gamma": 0.25, "class_weight": "balanced", "cache_size": CACHE_MB}
    ours, theirs = SVC(gap=1e-3, **options), onedal.SVC(**options)
    row = "flights", least_seconds(ours.fit, x, y), 10 * least_seconds(theirs.fit, x[:50000], y[:50000])
    if ours.certificate_.verdict != "certified":
        raise RuntimeError(f"the flights are {ours.certificate_.verdict}")
    yield row


def searched() -> Iterator[tuple[str, Any, Any, float, float]]:
    """5,000 rows of each of three problems, with its C and its gamma."""
    for case in RBF:
        if case.name in ("magic", "a9a", "usps") and case.gamma:
            x, y = case.data
            kept = np.random.default_rng(0).permutation(len(y))[:5000]
            yield case.name, x[kept].toarray(), y[kept], case.c, case.gamma


def tuning() -> Iterator[Row]:
    for name, x, y, _, gamma in searched():
        costs, gammas, folds = list(np.logspace(-1.5, 3, 10)), list(gamma * np.logspace(-2, 1, 10)), StratifiedKFold(5)
        ours, theirs = (
            SVCCV(Cs=costs, gammas=gammas, cv=folds),
            GridSearchCV(SVC(), {"C": costs, "gamma": gammas}, cv=folds),
        )
        yield name, least_seconds(ours.fit, x, y), least_seconds(theirs.fit, x, y)


def loo() -> Iterator[Row]:
    for name, x, y, c, gamma in searched():
        ours, plain = SVCCV(Cs=[c], gammas=[gamma], cv=LeaveOneOut()), SVC(C=c, gamma=gamma, cache_size=CACHE_MB)
        yield name, least_seconds(ours.fit, x, y), 100 * least_seconds(plain.fit, x, y)


def products() -> Iterator[Row]:
    singles, y = embeddings(12000)
    ours = SVC(C=10).fit(singles[:6000], y[:6000])
    for x in (singles, singles.astype(np.float64)):
        seconds = least_seconds(ours.predict, x)
        theirs = onedal.SVC(C=10).fit(x[:6000], y[:6000])
        yield f"predict, from {x.dtype}", seconds, least_seconds(theirs.predict, x)
    billions = 2e-9 * x.size * len(ours.support_)
    yield f"a product of {billions:.0f} GFLOP in float64", seconds, least_seconds(np.dot, x, ours.support_vectors_.T)


def main() -> None:
    sets = {rows.__name__: rows for rows in (usual, wide, small, given, million, tuning, loo, products)}
    for name in set(sys.argv[1:]) - set(sets):
        sys.exit(f"there is no set {name}; there are {', '.join(sets)}")
    warnings.filterwarnings("ignore", "the fit is not_psd")
    onedal.SVC().fit(np.eye(4), [0, 1, 0, 1])  # loads the library and starts its threads
    for name in sys.argv[1:] or sets:
        ratios = []
        for case, ours, theirs in sets[name]():
            tell(case, ours, theirs, name)
            ratios.append(theirs / ours)
        print(f"{name}: x{geometric_mean(ratios):.2f} in the geometric mean, and x{min(ratios):.2f} at the least")


if __name__ == "__main__":
    main()
