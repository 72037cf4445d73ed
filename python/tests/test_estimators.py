"""Changing the import is enough."""

import copy
import inspect
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from conftest import blobs, curve, data_for
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import dualgap
from dualgap import SVC, SVR

NAMES = ["SVC", "SVR", "NuSVC", "NuSVR", "OneClassSVM"]


def dense(matrix: Any) -> Any:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def values(model: Any, x: Any) -> Any:
    return getattr(model, "decision_function", model.predict)(x)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", NAMES)
def test_every_check_of_scikit_learn_passes(name: str) -> None:
    # The checks on sample weights have a class too small for nu = 0.5.
    results = check_estimator(getattr(dualgap, name)(**{"nu": 0.3} if name == "NuSVC" else {}), on_fail=None)
    failed = {result["check_name"] for result in results if result["status"] == "failed"}
    # As in scikit-learn, class weights do not count in NuSVC.
    assert failed == ({"check_class_weight_classifiers"} if name == "NuSVC" else set())
    assert "check_sample_weight_equivalence_on_sparse_data" in {result["check_name"] for result in results}


@pytest.mark.parametrize("name", NAMES)
def test_the_arguments_and_defaults_are_scikit_learns(name: str) -> None:
    own = {"solver": "auto", "gap": 1e-6, "time_limit": None, "warm_start": False}
    own |= {"loss": "epsilon_insensitive", "delta": 1.0, "quantile": 0.5} if name == "SVR" else {}
    assert getattr(dualgap, name)().get_params() == getattr(svm, name)().get_params() | own
    assert "certificate_" in str(inspect.getdoc(getattr(dualgap, name)))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, sparse.csr_array])
@pytest.mark.parametrize("kernel", [{}, {"kernel": "linear"}, {"kernel": "poly", "coef0": 1, "gamma": "auto"}])
@pytest.mark.parametrize(("name", "classes"), [*((name, 2) for name in NAMES), ("SVC", 4), ("NuSVC", 4)])
def test_the_fitted_attributes_are_scikit_learns(name: str, classes: int, kernel: dict[str, Any], form: Any) -> None:
    x, y = data_for(name, classes)
    kernel = kernel | ({"nu": 0.35} if name == "NuSVC" else {})
    ours = pickle.loads(pickle.dumps(getattr(dualgap, name)(gap=1e-10, **kernel).fit(form(x), y)))
    peer = getattr(svm, name)(tol=1e-9, **kernel).fit(form(x), y)
    assert ours.certificate_.verdict == "certified"
    for attribute in [name for name in dir(peer) if name[0] != "_" and name[-1] == "_" and "prob" not in name]:
        assert hasattr(ours, attribute) == hasattr(peer, attribute), attribute
        if hasattr(peer, attribute):
            found, due = getattr(ours, attribute), getattr(peer, attribute)
            assert np.shape(found) == np.shape(due) and sparse.issparse(found) == sparse.issparse(due), attribute
            if attribute == "classes_":
                assert_array_equal(found, due)
            elif attribute != "n_iter_":
                assert_allclose(dense(found), dense(due), atol=2e-3, rtol=1e-3, err_msg=attribute)
    new = form(x[::2] + 0.1)
    assert_allclose(values(ours, new), values(peer, new), atol=1e-3, rtol=1e-3)
    assert name.endswith("SVR") or (ours.predict(new) == peer.predict(new)).all()


@pytest.mark.parametrize(
    "options",
    [
        {"class_weight": {"elm": 0.5}, "decision_function_shape": "ovo"},
        {"class_weight": {"ash": 3}, "break_ties": True},
        {"kernel": laplacian_kernel, "decision_function_shape": "ovo"},
        {"C": np.inf},
        {"kernel": "poly", "degree": 2, "gamma": np.float32(0.25), "C": np.int64(2)},
    ],
)
def test_options_mean_what_they_do_in_scikit_learn(options: dict[str, Any], weights: Any) -> None:
    (x, y), options = blobs(4), {"gamma": 0.3} | options
    new = np.random.default_rng(0).standard_normal((300, 5))
    ours, peer = SVC(gap=1e-10, **options).fit(x, y, weights + 1), svm.SVC(tol=1e-9, **options).fit(x, y, weights + 1)
    assert_allclose(ours.decision_function(new), peer.decision_function(new), atol=1e-3)
    assert_array_equal(ours.predict(new), peer.predict(new))


@pytest.mark.parametrize("name", NAMES)
def test_a_weight_repeats_or_removes_its_row(name: str, weights: Any) -> None:
    (x, y), repeats = data_for(name, 3), weights.astype(int)
    weighted = getattr(dualgap, name)(gap=1e-10).fit(x, y, sample_weight=weights)
    repeated = getattr(dualgap, name)(gap=1e-10).fit(x.repeat(repeats, 0), y.repeat(repeats))
    assert_allclose(values(weighted, x), values(repeated, x), atol=1e-3)
    assert_array_equal(weighted.support_vectors_, x[weighted.support_])


def test_a_class_without_weight_is_absent() -> None:
    x, y = blobs(3)
    for model in (SVC().fit(x, y, y != "birch"), SVC(class_weight={"birch": 0}, gamma=0.2).fit(x, y)):
        assert list(model.classes_) == ["ash", "cedar"] and model.score(x[y != "birch"], y[y != "birch"]) > 0.8
        assert_array_equal(model.n_support_, np.unique(y[model.support_], return_counts=True)[1])


def test_any_layout_gives_the_same_model() -> None:
    x, y = blobs(2)
    x = np.round(4 * x)
    repeated = sparse.csr_matrix((np.repeat(x.ravel() / 2, 2), np.tile(np.arange(5).repeat(2), 90), 10 * np.arange(91)))
    unaligned = np.frombuffer(b" " + x.tobytes(), offset=1).reshape(x.shape)
    mixed = pd.DataFrame(x).astype({0: "int16", 1: "float32"})
    layouts = [np.asfortranarray(x), x.repeat(2, 1)[:, ::2], x[::-1].copy()[::-1], x.astype("int8"), x.astype(">f8")]
    layouts += [x.astype("float32"), x.tolist(), unaligned, mixed, mixed.astype("Float64"), x.astype(object)]
    due = SVC(gap=1e-10).fit(x, y).decision_function(x)
    for given in [*layouts, sparse.coo_array(x), sparse.csc_matrix(x), sparse.csr_matrix(x, dtype="int32"), repeated]:
        assert_allclose(SVC(gap=1e-10).fit(given, y).decision_function(given), due, atol=1e-6)
    assert repeated.nnz == 900


def test_a_frame_keeps_its_names() -> None:
    x, y = blobs(2)
    frame = pd.DataFrame(x, columns=list("abcde"), index=np.arange(90)[::-1])
    model = SVC().fit(frame, pd.Series(y, dtype="category"))
    assert list(model.feature_names_in_) == list("abcde")
    assert_array_equal(model.support_vectors_, x[model.support_])
    with pytest.raises(ValueError, match="feature names should match"):
        model.predict(frame[list("edcba")])


def test_a_matrix_a_function_and_an_expression_are_one_kernel() -> None:
    x, y = blobs(3)
    matrix = laplacian_kernel(x, gamma=0.2)
    due = cross_val_score(svm.SVC(kernel="precomputed"), matrix, y)
    assert_array_equal(cross_val_score(SVC(kernel="precomputed"), matrix, y), due)
    assert_array_equal(cross_val_score(SVC(kernel=laplacian_kernel), x, y), due)
    assert_array_equal(cross_val_score(SVC(kernel="laplacian(gamma=0.2)"), x, y), due)


def test_texts_go_in_as_strings() -> None:
    texts = ["good film", "a good book", "good, très good", "bad film", "a bad book", "very bad"]
    labels, new = [1, 1, 1, 0, 0, 0], ["so good", "bad and dull"]

    def shared_words(these: list[str], those: list[str]) -> list[list[int]]:
        return [[len(set(this.split()) & set(that.split())) for that in those] for this in these]

    kernels: list[Any] = ["normalize(bow(idf=true))", "normalize(subsequence(length=3))", shared_words]
    for kernel in kernels:
        for given in (texts, np.array(texts), pd.Series(texts)):
            assert list(copy.deepcopy(SVC(kernel=kernel, C=10).fit(given, labels)).predict(new)) == [1, 0]


@pytest.mark.parametrize("solver", ["smo", "clarabel-primal", "osqp-dual"])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_the_attributes_give_the_decision_under_any_solver(solver: str, kernel: str) -> None:
    x, y = curve()
    model = SVR(kernel=kernel, gamma=0.5, solver=solver, gap=1e-8).fit(x, y)
    matrix = (
        x @ model.support_vectors_.T
        if kernel == "linear"
        else np.exp(-0.5 * ((x[:, None] - model.support_vectors_) ** 2).sum(2))
    )
    assert_allclose(matrix @ model.dual_coef_[0] + model.intercept_, model.predict(x), atol=1e-3)


def test_it_works_inside_other_estimators() -> None:
    x, y = blobs(3)
    grid = {"svc__C": [0.1, 10], "svc__kernel": ["linear", "rbf"]}
    ours, peer = (
        GridSearchCV(make_pipeline(StandardScaler(), it), grid).fit(x, y) for it in (SVC(), svm.SVC(tol=1e-7))
    )
    assert_allclose(ours.cv_results_["mean_test_score"], peer.cv_results_["mean_test_score"])
    ours, peer = (CalibratedClassifierCV(it, ensemble=False).fit(x, y) for it in (SVC(), svm.SVC(tol=1e-7)))
    assert_allclose(ours.predict_proba(x), peer.predict_proba(x), atol=1e-2)


@pytest.mark.parametrize("classes", [2, 3])
def test_probabilities_are_near_scikit_learns_and_repeat_for_a_seed(classes: int) -> None:
    x, y = blobs(classes, 600)
    assert not hasattr(SVC(), "predict_proba")
    model = SVC(kernel="linear", probability=True, random_state=0).fit(x, y)
    found = pickle.loads(pickle.dumps(model)).predict_proba(x)
    due = CalibratedClassifierCV(svm.SVC(kernel="linear"), ensemble=False).fit(x, y).predict_proba(x)
    assert_allclose(found.sum(1), 1)
    assert log_loss(y, found) < 1.02 * log_loss(y, due)
    assert_allclose(np.exp(model.fit(x, y).predict_log_proba(x)), found)
    given = SVC(kernel="precomputed", probability=True, random_state=0).fit(x @ x.T, y)
    assert_allclose(given.predict_proba(x[:50] @ x.T), found[:50], atol=1e-2)
    with pytest.raises(NotFittedError, match="probability=False"):
        SVC().fit(x, y).set_params(probability=True).predict_proba(x)


def test_a_fit_that_falls_short_warns_with_its_gap() -> None:
    x, y = blobs(2)
    with pytest.warns(ConvergenceWarning, match=r"uncertified: its gap is \d") as caught:
        model = SVC(C=100, max_iter=3).fit(x, y)
    assert f"{model.certificate_.gap:.1e}" in str(caught[0].message) and caught[0].filename == __file__
    assert model.fit_status_ == 1 and model.certificate_.lower < SVC(C=100).fit(x, y).certificate_.lower
    assert SVC(tol=1e-9).fit(x, y).certificate_.asked_gap == 1e-9


def test_a_matrix_in_single_precision_is_certified_with_its_shift() -> None:
    x, y = blobs(2)
    matrix = x @ x.T
    single, double = (SVC(kernel="precomputed").fit(it, y) for it in (matrix.astype(np.float32), matrix))
    assert single.certificate_.verdict == "certified" and "single precision" in " ".join(single.certificate_.notes)
    assert_allclose(single.certificate_.upper, double.certificate_.upper, rtol=1e-3)
    matrix[1, 2] = np.nan
    with pytest.raises(ValueError, match="row 2, column 3"):
        SVC(kernel="precomputed").fit(matrix, y)


@pytest.mark.parametrize("options", [{"kernel": "sigmoid"}, {"kernel": "poly", "coef0": -1}])
def test_an_indefinite_kernel_fits_but_is_never_certified(options: dict[str, Any]) -> None:
    x, y = blobs(2)
    with pytest.warns(ConvergenceWarning, match="not positive semi-definite"):
        model = SVC(**options).fit(x, y)
    assert (model.certificate_.verdict, model.certificate_.lower) == ("not_psd", -np.inf)
    assert model.predict(x).shape == y.shape


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"C": 0}, "C must be a number above 0, but is 0"),
        ({"C": "1"}, "C must be"),
        ({"gamma": np.nan}, "gamma must be"),
        ({"gap": 2}, "gap must be"),
        ({"time_limit": -1}, "time_limit must be"),
        ({"degree": 2.5}, "degree must be"),
        ({"kernel": "rfb"}, "unknown kernel `rfb`"),
        ({"kernel": "bow"}, "takes texts"),
        ({"kernel": "precomputed"}, "square matrix"),
        ({"kernel": lambda x, z: np.full((len(x), len(z)), np.nan)}, "NaN is not a finite number"),
        ({"solver": "smoo"}, "did you mean `smo`"),
        ({"solver": "coordinate"}, "coordinate"),
        ({"class_weight": {"ash": -1}}, "class_weight"),
        ({"C": np.inf, "kernel": "linear"}, "not_separable"),
    ],
)
def test_a_bad_argument_is_named(options: dict[str, Any], message: str) -> None:
    model = SVC(**options)
    with pytest.raises(ValueError, match=message):
        model.fit(*blobs(2))
    with pytest.raises(NotFittedError):
        model.predict(blobs(2)[0])


@pytest.mark.parametrize(
    ("x", "y", "weight", "message"),
    [
        ([[0, 1], [2, np.inf]], [0, 1], None, "X: row 2, column 2: inf is not a finite number"),
        ([[0], [1]], [0, 0], None, "one class"),
        ([[0], [1]], [0, 1, 1], None, "2 and 3"),
        ([[0], [1]], [0, 1], [1, -1], r"sample_weight\[1\] is -1"),
        (["a", None], [0, 1], None, r"X\[1\] is None"),
        (["a", "b"], [0, 1], None, "X holds texts"),
        (None, [0, 1], None, "2D array"),
        (sparse.csr_array(([1.0, 1.0], [0, 2**33], [0, 1, 2])), [0, 1], None, "columns"),
    ],
)
def test_bad_data_is_named(x: Any, y: Any, weight: Any, message: str) -> None:
    with pytest.raises((ValueError, TypeError), match=message):
        SVC().fit(x, y, weight)


def test_a_pickle_of_version_0_2_opens() -> None:
    model = pickle.loads(Path(__file__).with_name("svc-0.2.pickle").read_bytes())
    assert list(model.predict([[0.1], [1.1], [2.9]])) == ["low", "middle", "high"]
    assert model.certificate_.verdict == "certified" and len(model.certificate_.parts) == 3


@pytest.mark.parametrize("model", [SVC(C=10), dualgap.NuSVC(nu=0.6)])
def test_labels_are_the_signs_of_the_decision_values_however_near_the_boundary(model: Any) -> None:
    random = np.random.default_rng(0)
    X = random.standard_normal((1200, 50))
    model.fit(X, X[:, 0] + random.standard_normal(len(X)) > 0)
    assert len(model.support_) > 600
    values = model.decision_function(X)
    below, above = X[values < 0][:300], X[values > 0][:300]
    for _ in range(40):
        middle = (below + above) / 2
        is_above = model.decision_function(middle)[:, None] > 0
        below, above = np.where(is_above, below, middle), np.where(is_above, middle, above)
    rows = np.vstack([X, below, above])
    assert_array_equal(model.predict(rows), np.r_[values > 0, [False] * 300, [True] * 300])
