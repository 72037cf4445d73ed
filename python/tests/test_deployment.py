"""A fitted model away from us: as scikit-learn's own, in ONNX, and in files."""

import json
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from conftest import blobs, curve, data_for, program
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm
from sklearn.base import clone
from sklearn.datasets import dump_svmlight_file
from sklearn.metrics.pairwise import laplacian_kernel, rbf_kernel

import dualgap
from dualgap import SVC, SVR, LinearSVC, NuSVC, certify

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

MACHINES = [("SVC", 2), ("SVC", 4), ("NuSVC", 2), ("NuSVC", 3), ("SVR", 2), ("NuSVR", 2), ("OneClassSVM", 2)]
LINEAR = [("LinearSVC", 2), ("LinearSVC", 4), ("LinearSVR", 2)]
FIRST_DEGREE = {"kernel": "poly", "degree": 1, "gamma": 0.3, "coef0": 2}


def values(model: Any, x: Any) -> Any:
    return getattr(model, "decision_function", model.predict)(x)


def fitted(name: str, classes: int, form: Any = np.asarray, **options: Any) -> tuple[Any, Any, Any]:
    x, y = data_for(name, classes)
    y = np.unique(y, return_inverse=True)[1] * 2 - 1 if name.endswith("SVC") else y
    options |= {"nu": 0.55} if name == "NuSVC" else {}
    return getattr(dualgap, name)(**options).fit(form(x), y), x, y


def assert_is_its_twin(model: Any, new: Any) -> None:
    saved = pickle.dumps(model.to_sklearn())
    plain = pickle.loads(saved)
    assert type(plain) is getattr(svm, type(model).__name__) and b"dualgap" not in saved
    assert_allclose(values(plain, new), values(model, new), atol=1e-9)
    assert_allclose(plain.predict(new), model.predict(new), atol=1e-9)


@pytest.mark.parametrize(("name", "classes"), MACHINES)
@pytest.mark.parametrize(
    ("options", "form"),
    [
        ({}, np.asarray),
        ({}, sparse.csr_array),
        ({"kernel": "linear"}, np.asarray),
        ({"kernel": "linear"}, sparse.csr_matrix),
        ({"kernel": "poly", "coef0": 1}, np.asarray),
        (FIRST_DEGREE, np.asarray),
        ({"kernel": "poly", "coef0": -0.1, "degree": 2}, np.asarray),
        ({"kernel": "sigmoid", "gamma": 0.02}, np.asarray),
        ({"kernel": "rbf(sigma=2) + 3"}, np.asarray),
        ({"kernel": laplacian_kernel}, np.asarray),
    ],
)
def test_to_sklearn_has_the_same_function(name: str, classes: int, options: dict[str, Any], form: Any) -> None:
    model, x, _ = fitted(name, classes, form, **options)
    assert_is_its_twin(model, form(x[::2] + 0.1))


@pytest.mark.parametrize(("name", "classes"), LINEAR)
def test_a_linear_estimator_has_a_twin_too(name: str, classes: int) -> None:
    model, x, _ = fitted(name, classes)
    assert_is_its_twin(model, x)


@pytest.mark.parametrize("kernel", ["rbf", "precomputed"])
def test_the_twin_has_the_certified_function_and_not_the_dual_points(kernel: str) -> None:
    form = rbf_kernel if kernel == "precomputed" else np.asarray
    model, x, _ = fitted("SVC", 3, form, kernel=kernel, solver="subgradient", gap=0.1, tol=0.1)
    assert_is_its_twin(model, form(x))


def test_the_twin_keeps_probabilities_names_and_the_scores_of_ties() -> None:
    x, y = blobs(3)
    frame = pd.DataFrame(x, columns=list("abcde"))
    model = SVC(probability=True, random_state=0).fit(frame, y)
    assert list(model.to_sklearn().feature_names_in_) == list("abcde")
    # LIBSVM ends its coupling of the pairs at a tolerance.
    assert_allclose(model.to_sklearn().predict_proba(frame), model.predict_proba(frame), atol=5e-3)
    # Far from equal classes every pair's value is exactly 0.
    assert_is_its_twin(SVC(gamma=1e6).fit([[0.0], [1.0], [2.0]], [0, 1, 2]), [[9.0]])


def test_a_kernel_that_scikit_learn_lacks_is_refused_by_name() -> None:
    with pytest.raises(ValueError, match="no kernel cosine"):
        SVC(kernel="cosine").fit(*blobs(2)).to_sklearn()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("name", "classes", "options"),
    [*((*it, kernel) for it in MACHINES for kernel in ({}, {"kernel": "linear"})), *((*it, {}) for it in LINEAR)],
)
def test_onnxruntime_serves_the_twin(name: str, classes: int, options: dict[str, Any]) -> None:
    runtime, converter = pytest.importorskip("onnxruntime"), pytest.importorskip("skl2onnx")
    model, x, _ = fitted(name, classes, **options)
    new = (x + 0.1).astype(np.float32)
    session = runtime.InferenceSession(converter.to_onnx(model.to_sklearn(), new[:1]).SerializeToString())
    assert_allclose(session.run(None, {"X": new})[0].ravel(), model.predict(new), atol=1e-4)


@pytest.mark.parametrize(
    ("name", "classes", "options"),
    [
        *((*it, kernel) for it in MACHINES for kernel in ({}, {"kernel": "linear"})),
        *((*it, {"C": 2, "intercept_scaling": 3}) for it in LINEAR),
        ("SVC", 3, {"class_weight": {1: 3}, "probability": True}),
        ("LinearSVC", 3, {"class_weight": {1: 3}, "loss": "hinge", "free_intercept": True}),
        ("LinearSVR", 2, {"loss": "squared_epsilon_insensitive", "fit_intercept": False}),
    ],
)
def test_a_file_keeps_the_function_and_the_problem(name: str, classes: int, options: Any, tmp_path: Path) -> None:
    model, x, y = fitted(name, classes, **options)
    pickle.loads(pickle.dumps(model)).save(tmp_path / "model.json")
    loaded = type(model).load(tmp_path / "model.json")
    assert_array_equal(values(loaded, x), values(model, x))
    assert_array_equal(loaded.predict(x), model.predict(x))
    assert_is_its_twin(loaded, x)
    for other in (loaded.certificate_, clone(loaded).fit(x, y).certificate_, certify(loaded, x, y)):
        assert other.verdict == "certified" and other.upper == pytest.approx(model.certificate_.upper, rel=1e-5)
    dump_svmlight_file(x, y if name != "OneClassSVM" else np.ones(len(x)), str(tmp_path / "x.svm"), zero_based=False)
    answer = program("predict", tmp_path / "model.json", tmp_path / "x.svm", "--json")
    assert_allclose(np.array(json.loads(answer.stdout)["predictions"], float), model.predict(x), atol=1e-9)


def test_a_model_of_texts_is_read_back(tmp_path: Path) -> None:
    texts = ["a fine film", "a dull film", "fine acting", "dull and long"]
    SVC(kernel="normalize(spectrum(length=3))").fit(texts, ["good", "bad"] * 2).save(tmp_path / "model.json")
    assert list(SVC.load(tmp_path / "model.json").predict(["so fine", "so dull"])) == ["good", "bad"]


def test_the_programs_model_is_read_if_the_arguments_can_pose_its_problem(tmp_path: Path) -> None:
    (x, y), data, path = blobs(3), tmp_path / "trees.csv", tmp_path / "model.json"
    frame = pd.DataFrame(x, columns=list("abcde"))
    frame.assign(label=y).to_csv(data, index=False)
    program("train", data, "--kernel", "rbf(gamma=0.2)", "-C", 3, "--model", path)
    loaded = SVC.load(path)
    assert_allclose(loaded.decision_function(frame), SVC(C=3, gamma=0.2).fit(x, y).decision_function(x), atol=1e-2)
    with pytest.raises(ValueError, match="feature names"):
        loaded.predict(frame[list("edcba")])
    others: dict[Any, str] = {SVR: "task is classes", NuSVC: "nu is not set", LinearSVC: "kernel is rbf"}
    for kind, cause in others.items():
        with pytest.raises(ValueError, match=cause):
            kind.load(path)
    for option, value in [("scale", "standard"), ("loss", "squared-hinge"), ("multiclass", "one-vs-rest")]:
        program("train", data, f"--{option}", value, "--model", path)
        with pytest.raises(ValueError, match=f"{option} is {value}"):
            SVC.load(path)


def test_no_file_holds_a_certificate_of_another_function(tmp_path: Path) -> None:
    model = LinearSVC().fit(*blobs(2))
    model.sparsify().save(tmp_path / "model.json")
    model.densify().coef_[0, 1] += 1e-9
    with pytest.raises(ValueError, match="changed since the fit"):
        model.save(tmp_path / "other.json")
    with pytest.raises(ValueError, match="cannot hold the kernel a function"):
        SVR(kernel=laplacian_kernel).fit(*curve()).save(tmp_path / "other.json")
    assert not (tmp_path / "other.json").exists()


@pytest.mark.parametrize(
    ("name", "classes", "options"),
    [("SVC", 4, {}), ("SVC", 3, FIRST_DEGREE), ("NuSVR", 2, FIRST_DEGREE), ("LinearSVC", 2, {}), ("LinearSVR", 2, {})],
)
def test_libsvm_predicts_the_same(name: str, classes: int, options: dict[str, Any], tmp_path: Path) -> None:
    svmutil = pytest.importorskip("libsvm.svmutil")
    model, x, y = fitted(name, classes, **options)
    model.save_libsvm(tmp_path / "model")
    theirs = svmutil.svm_predict(y, sparse.csr_matrix(x), svmutil.svm_load_model(str(tmp_path / "model")), "-q")[0]
    assert_allclose(theirs, model.predict(x), atol=1e-9)
