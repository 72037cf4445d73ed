"""Stock settings give the right values."""

import pickle
import re
from typing import Any

import numpy as np
import pandas as pd
import pytest
from conftest import blobs, curve
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import svm
from sklearn.datasets import make_classification, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.metrics.pairwise import laplacian_kernel, polynomial_kernel

from dualgap import SVC, SVR, NuSVC, OneClassSVM, Problem, certify


def clouds(sizes: tuple[int, ...], distance: float, seed: int = 0) -> tuple[Any, Any]:
    y = np.repeat(np.arange(len(sizes)), sizes)
    return np.random.default_rng(seed).standard_normal((len(y), 2)) + distance * np.outer(y, [1, 0]), y


@pytest.mark.parametrize("class_weight", ["balanced", {1: 30}])
def test_class_weights_move_the_boundary_and_not_the_share_of_each_class(class_weight: Any) -> None:
    x, y = make_classification(1500, 6, weights=[0.94], class_sep=0.7, random_state=1)
    found = (
        SVC(probability=True, class_weight=class_weight, random_state=0).fit(x[:900], y[:900]).predict_proba(x[900:])
    )
    assert found[:, 1].mean() == pytest.approx(y[:900].mean(), rel=0.25)
    assert log_loss(y[900:], found) < log_loss(y[900:], np.full(600, y[:900].mean()))


@pytest.mark.parametrize("factor", [1 / 90, 1e-8, 1e6])
def test_weights_that_pose_the_same_problem_give_the_same_probabilities(factor: float) -> None:
    x, y = blobs(3)
    options: dict[str, Any] = {"probability": True, "random_state": 0, "gap": 1e-10}
    scaled = SVC(C=1 / factor, **options).fit(x, y, np.full(90, factor))
    assert_allclose(scaled.predict_proba(x), SVC(**options).fit(x, y).predict_proba(x), atol=1e-3)


@pytest.mark.parametrize("rows", [6, 7, 12, 13])
@pytest.mark.parametrize("C", [1e-4, 0.01, 1])
def test_on_few_rows_probabilities_rank_as_the_function_does(rows: int, C: float) -> None:
    new, truth = clouds((50, 50), 8, seed=1)
    model = SVC(C=C, probability=True, random_state=0).fit(*clouds((rows, rows), 8))
    assert roc_auc_score(truth, model.predict_proba(new)[:, 1]) == 1


def test_a_class_of_one_row_and_a_nu_at_its_greatest_have_probabilities() -> None:
    for model, sizes in [(SVC(), (30, 30, 1)), (SVC(), (1, 1)), (NuSVC(nu=0.5), (7, 21)), (NuSVC(nu=1), (9, 9))]:
        x, y = clouds(sizes, 6)
        found = model.set_params(probability=True, random_state=0).fit(x, y).predict_proba(x)
        assert_allclose(found.sum(1), 1)
        assert (found.argmax(1) == y)[: sum(sizes[:2])].mean() > 0.95


def test_the_sigmoids_have_libsvms_signs() -> None:
    x, y = blobs(2)
    model = SVC(probability=True, random_state=0).fit(x, y)
    assert_allclose(
        1 / (1 + np.exp(model.probA_ * model.decision_function(x) - model.probB_)), model.predict_proba(x)[:, 1]
    )
    assert SVC(probability=True).fit(*blobs(4)).probA_.shape == (6,) and SVC().fit(x, y).probB_.shape == (0,)
    assert not hasattr(SVC(), "probA_")


@pytest.mark.parametrize("solver", ["auto", "newton", "smo", "clarabel-primal"])
@pytest.mark.parametrize("kernel", ["poly", "linear"])
def test_the_support_vectors_are_the_dual_point(kernel: str, solver: str) -> None:
    x, y = make_moons(3000 if solver == "auto" else 300, noise=0.3, random_state=0)
    model, sign = SVC(kernel=kernel, solver=solver).fit(x, y), 2 * y - 1
    margins, alpha = sign * model.decision_function(x), np.zeros(len(y))
    alpha[model.support_] = model.dual_coef_[0] * sign[model.support_]
    assert_allclose(alpha[margins < 0.9], 1, atol=1e-2)
    assert_allclose(alpha[margins > 1.1], 0, atol=1e-2)
    assert alpha.min() >= 0 and alpha.max() <= 1 and abs(model.dual_coef_.sum()) < 1e-3
    assert certify(model, x, y).upper == pytest.approx(model.certificate_.upper, rel=1e-12)


def test_a_given_matrix_predicts_by_the_certified_function_on_a_primal_route() -> None:
    x, y = blobs(3)
    model = SVC(kernel="precomputed", solver="clarabel-primal", gap=1e-9).fit(x @ x.T, y)
    assert_allclose(
        model.decision_function(x @ x.T), svm.SVC(kernel="linear", tol=1e-9).fit(x, y).decision_function(x), atol=1e-3
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("form", [np.array, pd.DataFrame])
def test_nothing_changes_when_the_caller_reuses_x(form: Any) -> None:
    x, y = blobs(2)
    buffer = form(x.copy())
    models = [SVC(kernel=laplacian_kernel), SVC(kernel="poly", coef0=-0.1), SVC()]
    functions = [model.fit(buffer, y).decision_function for model in models]
    functions.append(Problem(buffer, y, kernel=laplacian_kernel).solve().decision_function)
    before = [function(form(x)) for function in functions]
    getattr(buffer, "iloc", buffer)[:] = 0
    assert_array_equal([function(form(x)) for function in functions], before)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_polynomial_outside_the_kernel_language_is_its_definition() -> None:
    x, y = blobs(2)
    model = SVC(kernel="poly", gamma=0.3, coef0=-0.5).fit(x, y)
    matrix = polynomial_kernel(x[:9] + 1, x[model.support_], gamma=0.3, coef0=-0.5)
    assert_allclose(model.decision_function(x[:9] + 1), matrix @ model.dual_coef_[0] + model.intercept_, atol=1e-8)


def test_a_solution_matches_columns_by_name() -> None:
    x, y = blobs(2)
    frame = pd.DataFrame(x, columns=list("abcde"))
    solution = Problem(frame, y).solve()
    assert_array_equal(solution.decision_function(frame[list("ebcda")]), solution.decision_function(x))
    with pytest.raises(ValueError, match="has the columns"):
        solution.decision_function(frame.rename(columns={"a": "z"}))


def test_balanced_counts_a_weight_as_repeated_rows(weights: Any) -> None:
    x, y = blobs(3)
    weights[y == "ash"] *= 5
    repeats = weights.astype(int)
    weighted = SVC(class_weight="balanced", gap=1e-10).fit(x, y, weights)
    repeated = SVC(class_weight="balanced", gap=1e-10).fit(x.repeat(repeats, 0), y.repeat(repeats))
    assert_allclose(weighted.class_weight_, repeated.class_weight_)
    assert_allclose(weighted.decision_function(x), repeated.decision_function(x), atol=1e-3)
    assert_allclose(SVC(class_weight="balanced").fit(x, y, y != "ash").class_weight_.shape, (2,))


def test_a_nu_without_a_margin_gives_a_model_and_advice_that_works() -> None:
    x, y = clouds((60, 60), 1)
    with pytest.warns(ConvergenceWarning, match="margin is 0") as caught:
        model = NuSVC(kernel="linear", nu=0.05).fit(x, y)
    assert model.certificate_.verdict != "certified" and model.fit_status_ == 1
    assert np.isfinite(pickle.loads(pickle.dumps(model)).decision_function(x)).all() and model.coef_.shape == (1, 2)
    advised = re.search(r"raise nu towards ([\d.]+) ", str(caught[0].message))
    assert advised and model.set_params(nu=float(advised[1])).fit(x, y).certificate_.verdict == "certified"
    with pytest.warns(ConvergenceWarning, match="surround the origin") as caught:
        assert OneClassSVM(kernel="linear").fit(x - x.mean(0)).predict(x).shape == y.shape
    assert "svdd" not in str(caught[0].message)


def test_advice_names_arguments_and_no_flags() -> None:
    x, y = blobs(2)
    with pytest.warns(ConvergenceWarning, match="raise max_iter") as caught:
        SVC(C=100, max_iter=3).fit(x, y)
    assert "--" not in str(caught[0].message)
    with pytest.raises(ValueError, match="lower C to a finite number"):
        SVC(C=np.inf, kernel="linear").fit(x, y)


def test_an_impossible_nu_is_refused_before_the_kernel_is_called() -> None:
    def kernel(*_: Any) -> Any:
        raise AssertionError

    with pytest.raises(ValueError, match="greatest possible nu"):
        NuSVC(kernel=kernel).fit(*clouds((3, 30), 4))
    with pytest.raises(ValueError, match="greatest possible nu"):
        Problem(*clouds((3, 30), 4), kernel=kernel, nu=0.5)


def test_regression_at_an_infinite_c_keeps_every_row_in_its_tube() -> None:
    flattest = SVR(C=np.inf, kernel="linear", epsilon=0.25, gap=1e-9).fit([[0.0], [1.0], [2.0]], [0, 1, 2])
    assert_allclose([flattest.coef_[0, 0], flattest.intercept_[0]], [0.75, 0.25], atol=1e-4)
    x, y = curve()
    model = SVR(C=np.inf, gamma=2).fit(x, y)
    assert model.certificate_.verdict == certify(model, x, y).verdict == "certified"
    assert np.abs(model.predict(x) - y).max() < 0.1 + 1e-5
    with pytest.raises(ValueError, match="within epsilon of every target"):
        SVR(C=np.inf, kernel="linear").fit(x, y)


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_every_pickle_protocol_keeps_the_model(protocol: int) -> None:
    x, y = blobs(3)
    model = SVC(probability=True).fit(x, y)
    assert_array_equal(pickle.loads(pickle.dumps(model, protocol)).predict_proba(x), model.predict_proba(x))


def test_skops_keeps_the_model() -> None:
    io, (x, y) = pytest.importorskip("skops.io"), blobs(3)
    model = SVC(probability=True).fit(x, y)
    saved = io.dumps(model)
    loaded = io.loads(saved, trusted=io.get_untrusted_types(data=saved))
    assert_array_equal(loaded.predict_proba(x), model.predict_proba(x))
    assert loaded.certificate_ == model.certificate_
