"""LinearSVC and LinearSVR, against LIBLINEAR and against their objectives by definition."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from conftest import blobs, curve, data_for, program
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm
from sklearn.utils.estimator_checks import check_estimator

import dualgap
from dualgap import SVC, LinearSVC, LinearSVR, certify

NAMES = ["LinearSVC", "LinearSVR"]
CLOSE = {"tol": 1e-10, "max_iter": 10**7, "random_state": 0}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", NAMES)
def test_every_check_of_scikit_learn_passes(name: str) -> None:
    results = check_estimator(getattr(dualgap, name)(), on_fail=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


@pytest.mark.parametrize("name", NAMES)
def test_the_arguments_and_defaults_are_scikit_learns(name: str) -> None:
    assert getattr(dualgap, name)().get_params().items() > getattr(svm, name)().get_params().items()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"loss": "hinge", "C": 0.3},
        {"fit_intercept": False},
        {"class_weight": "balanced", "intercept_scaling": 3},
        {"class_weight": {"ash": 5, "birch": 0.2}, "loss": "hinge"},
    ],
)
def test_classes_have_liblinears_function(options: dict[str, Any], classes: int, form: Any, weights: Any) -> None:
    x, y = blobs(classes)
    ours = LinearSVC(gap=1e-11, **options).fit(form(x), y, weights + 1)
    peer = svm.LinearSVC(dual=True, **CLOSE, **options).fit(form(x), y, weights + 1)
    for attribute in ("coef_", "intercept_"):
        assert np.shape(getattr(ours, attribute)) == np.shape(getattr(peer, attribute))
        assert_allclose(getattr(ours, attribute), getattr(peer, attribute), atol=1e-4)
    assert_allclose(ours.decision_function(form(x)), peer.decision_function(x), atol=1e-3)
    is_clear = classes == 2 or np.diff(np.sort(peer.decision_function(x)))[:, -1] > 2e-3
    assert_array_equal(ours.predict(form(x))[is_clear], peer.predict(x)[is_clear])
    judged = certify(ours, form(x), y, sample_weight=weights + 1)
    assert judged.verdict == ours.certificate_.verdict == "certified"
    assert judged.upper == pytest.approx(ours.certificate_.upper, rel=1e-12)


def test_only_the_positive_class_of_a_problem_has_its_weight(tmp_path: Path) -> None:
    (x, y), factors = blobs(3), {"ash": 4.0, "birch": 1.0, "cedar": 0.25}
    model = LinearSVC(class_weight=factors).fit(x, y)
    for label, w, b in zip(model.classes_, model.coef_, model.intercept_, strict=True):
        losses = np.maximum(0, 1 - np.where(y == label, 1, -1) * (x @ w + b)) ** 2
        objective = (w @ w + b * b) / 2 + np.where(y == label, factors[label], 1) @ losses
        assert model.certificate_.parts[f"{label} against the rest"].upper == pytest.approx(objective, rel=1e-12)
    certify(model, x, y).save(tmp_path / "proof.json")
    assert program("verify", tmp_path / "proof.json").returncode == 0


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"epsilon": 0.2, "intercept_scaling": 2},
        {"loss": "squared_epsilon_insensitive", "fit_intercept": False},
        {"loss": "squared_epsilon_insensitive", "epsilon": 0.3},
    ],
)
def test_regression_has_liblinears_function(options: dict[str, Any]) -> None:
    x, y = curve()
    ours, peer = LinearSVR(gap=1e-11, **options).fit(x, y), svm.LinearSVR(dual=True, **CLOSE, **options).fit(x, y)
    assert (ours.coef_.shape, np.shape(ours.intercept_)) == (peer.coef_.shape, np.shape(peer.intercept_))
    assert_allclose(ours.predict(x), peer.predict(x), atol=1e-3)
    assert certify(ours, x, y).verdict == "certified"


def test_a_free_intercept_follows_a_shift_of_the_rows() -> None:
    x, y = blobs(2)
    free = LinearSVC(loss="hinge", free_intercept=True, gap=1e-10).fit(x + 100, y)
    due = SVC(kernel="linear", gap=1e-10).fit(x, y).decision_function(x)
    assert_allclose(free.decision_function(x + 100), due, atol=1e-3)
    assert certify(free, x + 100, y).verdict == "certified"


def test_it_converges_whatever_max_iter_is() -> None:
    x, y = blobs(3)
    assert LinearSVC(loss="hinge", C=1e3, max_iter=1).fit(x * [1, 10, 100, 1, 1], y).certificate_.verdict == "certified"


@pytest.mark.parametrize("options", [{"penalty": "l1"}, {"multi_class": "crammer_singer"}, {"loss": "log"}])
def test_another_problem_is_refused_by_name(options: dict[str, str]) -> None:
    with pytest.raises(ValueError, match=next(iter(options.values()))):
        LinearSVC(**options).fit(*blobs(3))  # type: ignore[arg-type]


@pytest.mark.parametrize("name", NAMES)
def test_a_pickle_holds_the_weights_once(name: str) -> None:
    x, y = np.random.default_rng(0).standard_normal((90, 4000)), data_for(name, 4)[1]
    model = getattr(dualgap, name)().fit(x, y)
    assert len(pickle.dumps(model)) < model.coef_.nbytes + 6000
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(x), model.predict(x))


@pytest.mark.parametrize("name", NAMES)
def test_a_pickle_leaves_out_the_weights_that_are_zero(name: str, tmp_path: Path) -> None:
    x, y = sparse.random_array((90, 4001), density=0.002, format="csr", rng=0), data_for(name, 4)[1]
    model = getattr(dualgap, name)().fit(x, y)
    saved = pickle.dumps(model)
    assert len(saved) < model.coef_.nbytes / 2
    loaded = pickle.loads(saved)
    assert_array_equal(loaded.coef_, model.coef_, strict=True)
    assert loaded.coef_.flags.f_contiguous
    loaded.save(tmp_path / "model.json")
    assert_array_equal(type(model).load(tmp_path / "model.json").predict(x), model.predict(x))
