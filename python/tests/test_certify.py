"""`certify` poses the problem that an estimator solved: a close solve is certified, and a solve of any other is not."""

import json
import pickle
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from conftest import blobs, curve, data_for, program
from scipy import sparse
from sklearn import svm
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, SGDClassifier, SGDRegressor
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder

import dualgap
from dualgap import certify

CLOSE: dict[str, Any] = {"tol": 1e-10, "max_iter": 10**6, "random_state": 0}
KERNEL_MACHINES: list[tuple[str, dict[str, Any]]] = [
    ("SVC", {"C": 3}),
    ("SVC", {"kernel": "linear", "class_weight": "balanced"}),
    ("SVC", {"kernel": "poly", "degree": 2, "coef0": 0.5, "class_weight": {"ash": 3}}),
    ("SVR", {"C": 2, "epsilon": 0.3}),
    ("NuSVC", {"nu": 0.3}),
    ("NuSVC", {"nu": 0.3, "class_weight": {"ash": 1.5}}),
    ("NuSVR", {"nu": 0.3, "C": 2}),
    ("OneClassSVM", {"nu": 0.2}),
]
ESTIMATORS = [
    *(getattr(svm, name)(tol=1e-9, **options) for name, options in KERNEL_MACHINES),
    *(getattr(dualgap, name)(gap=1e-8, **options) for name, options in KERNEL_MACHINES),
    svm.LinearSVC(**CLOSE),
    svm.LinearSVC(C=0.3, loss="hinge", intercept_scaling=3, class_weight="balanced", **CLOSE),
    svm.LinearSVC(fit_intercept=False, class_weight={"ash": 3}, **CLOSE),
    svm.LinearSVR(epsilon=0.2, C=0.5, **CLOSE),
    svm.LinearSVR(loss="squared_epsilon_insensitive", intercept_scaling=0.3, **CLOSE),
    svm.LinearSVR(loss="squared_epsilon_insensitive", epsilon=0.2, **CLOSE),
]
if find_spec("sklearnex"):
    from sklearnex import svm as onedal

    ESTIMATORS += [getattr(onedal, name)(tol=1e-9, **options) for name, options in KERNEL_MACHINES[:-1]]


@pytest.mark.filterwarnings("ignore:class_weight has no effect")
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda it: f"{it.__module__.split('.')[0]}.{type(it).__name__}")
def test_a_close_solve_is_certified_on_its_problem_alone(estimator: Any, classes: int, form: Any, weights: Any) -> None:
    x, y = data_for(type(estimator).__name__, classes)
    for given in (None, weights + 0.5, weights):
        fitted = clone(estimator).fit(form(x), y, sample_weight=given)
        found = certify(fitted, form(x), y, sample_weight=given, gap=1e-5)
        assert found.verdict == "certified" and found.lower <= found.upper, found
    fitted = clone(estimator).fit(form(x), y, sample_weight=weights + 0.5)
    assert certify(fitted, form(x), y, gap=1e-5).verdict == "uncertified"
    name = "nu" if "nu" in fitted.get_params() else "C"
    fitted.set_params(**{name: 0.1 * getattr(fitted, name)})
    assert certify(fitted, form(x), y, sample_weight=weights + 0.5, gap=1e-5).verdict == "uncertified"


def test_the_bounds_enclose_the_objective_by_its_definition(weights: Any) -> None:
    x, y = blobs(2)
    sign, factor = np.where(y == "birch", 1, -1), weights * np.where(y == "ash", 2, 1)
    linear = svm.LinearSVC(C=0.5, intercept_scaling=4, class_weight={"ash": 2}, tol=0.1).fit(x, y, weights)
    losses = np.maximum(0, 1 - sign * linear.decision_function(x)) ** 2
    objective = ((linear.coef_**2).sum() + (linear.intercept_[0] / 4) ** 2) / 2 + 0.5 * factor @ losses
    found = certify(linear, x, y, sample_weight=weights, gap=1e-12)
    assert found.upper == pytest.approx(objective, rel=1e-12) and found.dual_source == "referee"

    sgd = SGDClassifier(alpha=0.02, class_weight={"ash": 2}, random_state=0).fit(x, y, sample_weight=weights)
    objective = 0.02 * (sgd.coef_**2).sum() / 2 + np.mean(factor * np.maximum(0, 1 - sign * sgd.decision_function(x)))
    found = certify(sgd, x, y, sample_weight=weights)
    assert found.upper == pytest.approx(objective / 0.02, rel=1e-12) and found.verdict == "uncertified"


@pytest.mark.parametrize(
    "estimator",
    [
        SGDClassifier(loss="hinge", class_weight="balanced"),
        SGDClassifier(loss="squared_hinge", fit_intercept=False, class_weight={"ash": 2}),
        SGDClassifier(loss="squared_error"),
        SGDRegressor(),
        SGDRegressor(loss="huber", epsilon=0.7),
        SGDRegressor(loss="squared_epsilon_insensitive", epsilon=0.3),
        SGDRegressor(loss="epsilon_insensitive", epsilon=0.3),
    ],
)
def test_sgd_tends_to_the_optimum_of_the_problem_that_is_posed(estimator: Any, weights: Any) -> None:
    x, y = data_for(type(estimator).__name__, 3)
    long = {"alpha": 0.3, "tol": None, "max_iter": 3000, "learning_rate": "invscaling", "eta0": 0.02, "power_t": 0.5}
    estimator.set_params(random_state=0, **long).fit(x, y, sample_weight=weights)
    assert certify(estimator, x, y, sample_weight=weights, gap=1e-3).verdict == "certified"
    assert certify(estimator.set_params(alpha=0.6), x, y, sample_weight=weights, gap=1e-3).verdict == "uncertified"


def test_a_loose_solve_is_measured_against_the_true_optimum() -> None:
    x, y = blobs(2)
    loose, close = (certify(svm.SVC(tol=tol).fit(x, y), x, y) for tol in (0.5, 1e-9))
    assert (loose.verdict, close.verdict) == ("uncertified", "certified")
    assert loose.lower <= close.upper < loose.upper
    assert loose.gap == pytest.approx(1 - close.upper / loose.upper, rel=1e-2)
    assert certify(svm.SVC(tol=0.5).fit(x, y), x, y, referee_limit=0).dual_source == "answer"


def test_other_kernels_and_wrappers_are_read() -> None:
    x, y = blobs(3)
    frame, matrix, texts = (
        pd.DataFrame(x, columns=list("abcde")),
        laplacian_kernel(x),
        [f"{it} tree {i % 7}" for i, it in enumerate(y)],
    )
    cases: list[tuple[Any, Any]] = [
        (svm.SVC(kernel="precomputed", tol=1e-9), matrix),
        (svm.SVC(kernel=laplacian_kernel, tol=1e-9), x),
        (svm.SVC(tol=1e-9), x.astype(np.float32)),
        (svm.SVC(tol=1e-9), frame),
        (svm.SVC(tol=1e-9, C=np.inf, gamma=2), x),
        (dualgap.SVC(kernel="normalize(bow(idf=true))"), texts),
        (dualgap.SVC(kernel="subsequence"), texts),
        (make_pipeline(StandardScaler(), "passthrough", make_pipeline(PCA(3), svm.SVC(tol=1e-9))), frame),
        (GridSearchCV(make_pipeline(StandardScaler(), svm.LinearSVC(**CLOSE)), {"linearsvc__C": [0.1, 2]}), x),
        (type("Mine", (svm.SVC,), {})(tol=1e-9), x),
    ]
    for estimator, given in cases:
        assert certify(estimator.fit(given, y), given, y, gap=1e-5).verdict == "certified", estimator
    assert certify(svm.LinearSVC(**CLOSE).fit(x, y).sparsify(), x, y).verdict == "certified"
    assert certify(svm.SVC(kernel="sigmoid").fit(x, y), x, y).verdict == "not_psd"
    x, y = curve()
    assert certify(svm.SVR(epsilon=100).fit(x, y), x, y).verdict == "certified"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (LogisticRegression(), "cannot judge a LogisticRegression"),
        (type("Mine", (svm.SVC,), {"fit": lambda self, x, y: svm.SVC.fit(self, x, y)})(), "cannot judge a Mine"),
        (type("Mine", (svm.SVC,), {"decision_function": lambda _, x: x[:, 0]})(), "its decision values are not"),
        (svm.LinearSVC(penalty="l1"), "its penalty is l1"),
        (svm.LinearSVC(multi_class="crammer_singer"), "Crammer"),
        (SGDClassifier(loss="log_loss"), "the loss log_loss"),
        (SGDClassifier(penalty="elasticnet"), "its penalty is elasticnet"),
        (SGDClassifier(early_stopping=True), "early_stopping"),
        (make_pipeline(TargetEncoder(), svm.LinearSVC()), "TargetEncoder"),
    ],
)
def test_what_cannot_be_judged_is_named(estimator: Any, message: str) -> None:
    x, y = data_for(type(estimator).__name__)
    with pytest.raises((TypeError, ValueError), match=message):
        certify(estimator.fit(x, y), x, y)


def test_a_pipeline_is_judged_on_what_fit_transform_gave() -> None:
    x = np.random.default_rng(0).standard_normal((200, 150))
    y = x[:, 0] > 0
    for last in (svm.LinearSVC(**CLOSE), svm.SVC(tol=1e-9)):
        seeded = make_pipeline(PCA(20, svd_solver="randomized", random_state=0), last).fit(x, y)
        assert certify(seeded, x, y).verdict == "certified"
        with pytest.raises(ValueError, match="fit_transform of its PCA differs"):
            certify(seeded.set_params(pca__random_state=None).fit(x, y), x, y)


def test_onedals_nu_svc_is_libsvms_where_it_falls_back_on_it() -> None:
    x, y = blobs(2)
    matrix = laplacian_kernel(x)
    options = {"nu": 0.3, "class_weight": {"ash": 1.5}, "kernel": "precomputed", "tol": 1e-9}
    fitted = pytest.importorskip("sklearnex.svm").NuSVC(**options).fit(matrix, y)
    assert certify(fitted, matrix, y, gap=1e-5).verdict == "certified"


def test_other_data_than_the_fits_are_refused() -> None:
    x, y = blobs(3)
    fitted = svm.SVC().fit(x, y)
    for other_x, other_y, message in [
        (x + 1e-9, y, "support vectors are not the rows"),
        (x[::-1], y[::-1], "support vectors are not the rows"),
        (x[:50], y[:50], "fitted on 90 rows"),
        (x[:, :4], y, "4 features"),
        (x, np.roll(y, 1), "has no part in that problem"),
        (x, np.where(y == "ash", "oak", y), "oak, which is none of its classes"),
        (x, None, "y is None"),
    ]:
        with pytest.raises(ValueError, match=message):
            certify(fitted, other_x, other_y)
    with pytest.raises(NotFittedError):
        certify(svm.SVC(), x, y)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "estimator", [svm.SVC(), svm.NuSVC(), svm.OneClassSVM(), svm.NuSVR(), svm.LinearSVC(class_weight={"ash": 2})]
)
def test_the_independent_checker_accepts_the_proof(estimator: Any, classes: int, tmp_path: Path) -> None:
    x, y = data_for(type(estimator).__name__, classes)
    found = certify(estimator.fit(x, y), x, y, gap=1e-2)
    found.save(tmp_path / "proof.json")
    assert program("verify", tmp_path / "proof.json").returncode == 0
    written = json.loads((tmp_path / "proof.json").read_text())
    for stated, part in zip(written.get("parts", [written]), found.parts.values() or [found], strict=True):
        assert stated["lower"] <= part.lower <= part.upper <= stated["upper"]
        assert stated["upper"] == pytest.approx(part.upper, rel=1e-2)
    with pytest.raises(OSError, match="absent"):
        found.save(tmp_path / "proof.json" / "absent.json")
    with pytest.raises(ValueError, match="holds the data"):
        pickle.loads(pickle.dumps(found)).save(tmp_path / "proof.json")


def test_a_certificate_prints_and_keeps_labels_as_text() -> None:
    x, y = blobs(3)
    found = dualgap.SVC().fit(x, np.where(y == "ash", "<b>", y)).certificate_
    assert repr(found).splitlines()[0].split() == ["verdict", "certified"] and repr(found.lower) in repr(found)
    assert "against &lt;b&gt;" in found._repr_html_() and "<b>" not in found._repr_html_()
    assert found.lower < sum(part.lower for part in found.parts.values()) + 1e-12 < found.upper + 1e-12
