"""`SVCCV` and `SVRCV`, against scikit-learn's search over LIBSVM at a tight tolerance."""

import os
import pickle
import signal
import sys
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import svm
from sklearn.datasets import make_classification, make_friedman1
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    LeaveOneOut,
    ShuffleSplit,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import dualgap
from dualgap import SVCCV, SVRCV

COSTS, GAMMAS = [10.0, 0.7], [0.05, 0.4]


def classes(rows: int = 150, count: int = 2, width: int = 6) -> tuple[Any, Any]:
    shares = np.arange(2.0, count + 2) / np.arange(2.0, count + 2).sum()
    x, y = make_classification(
        rows, width, n_informative=4, n_classes=count, weights=list(shares), flip_y=0.1, random_state=1
    )
    return x, y


def assert_holds(ours: Any, truth: Any, slack: float = 1e-12) -> None:
    cells = ours.cv_results_
    assert (cells["lower_test_score"] <= truth + slack).all()
    assert (truth - slack <= cells["upper_test_score"]).all()
    assert (cells["lower_test_score"] <= cells["mean_test_score"]).all()
    assert (cells["mean_test_score"] <= cells["upper_test_score"]).all()
    assert_allclose(truth[ours.best_index_], truth.max(), atol=slack)


def their_scores(model: Any, ours: Any, x: Any, y: Any, **fit: Any) -> Any:
    grid = {"C": ours.Cs, "gamma": ours.gammas}
    cells = GridSearchCV(model, grid, cv=ours.cv, scoring=ours.scoring).fit(x, y, **fit).cv_results_
    assert cells["params"] == ours.cv_results_["params"]
    return cells["mean_test_score"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("search", [SVCCV, SVRCV])
def test_every_check_of_scikit_learn_passes(search: Any) -> None:
    # The checks on weights compare two fits to seven digits.
    results = check_estimator(search(Cs=[1.0, 10.0], gammas=2, cv=3, gap=1e-10), on_fail=None)
    assert {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"} == {}


@pytest.mark.parametrize(
    ("count", "scoring", "class_weight"),
    [
        (2, None, None),
        (2, "f1", {0: 2.5}),
        (2, "roc_auc", None),
        (2, "average_precision", None),
        (4, "accuracy", None),
        (3, "balanced_accuracy", "balanced"),
        (3, "f1_macro", None),
    ],
)
def test_the_bounds_close_on_each_score(count: int, scoring: str | None, class_weight: Any) -> None:
    x, y = classes(count=count)
    ours = SVCCV(Cs=COSTS, gammas=GAMMAS, scoring=scoring, class_weight=class_weight, in_full=True).fit(x, y)
    assert_holds(ours, their_scores(svm.SVC(tol=1e-10, class_weight=class_weight), ours, x, y))
    widths = ours.cv_results_["upper_test_score"] - ours.cv_results_["lower_test_score"]
    assert widths.max() <= (1e-3 if scoring in ("roc_auc", "average_precision") else 0)
    assert len(ours.rivals_) == 0


@pytest.mark.parametrize("scoring", [name for name in SVRCV._metrics if "pinball" not in name])
def test_a_regressions_bounds_are_narrow(scoring: str) -> None:
    x, y = make_friedman1(120, 5, noise=1, random_state=0)
    ours = SVRCV(Cs=COSTS, gammas=GAMMAS, scoring=scoring).fit(x, y)
    # LIBSVM keeps K in f32.
    assert_holds(ours, their_scores(svm.SVR(tol=1e-10), ours, x, y), slack=1e-5)
    width = ours.cv_results_["upper_test_score"] - ours.cv_results_["lower_test_score"]
    assert width[ours.best_index_] < 1e-3
    assert len(ours.rivals_) == 0


@pytest.mark.parametrize("cv", [GroupKFold(3), TimeSeriesSplit(3), ShuffleSplit(4, test_size=0.3, random_state=0)])
@pytest.mark.filterwarnings("ignore:The groups parameter")
def test_any_splitter_serves_with_weights_and_a_class_that_some_folds_lack(cv: Any) -> None:
    x, y = classes(count=3)
    y[-6:] = -1
    groups, weights = np.arange(len(y)) // 10, np.arange(len(y)) % 4 / 2
    ours = SVCCV(Cs=[3.0], gammas=[0.2], cv=cv).fit(x, y, sample_weight=weights, groups=groups)
    scores = []
    for split, test in cv.split(x, y, groups):
        train = split[weights[split] > 0]
        model = svm.SVC(C=3, gamma=0.2, tol=1e-10).fit(x[train], y[train], weights[train])
        scores.append(model.score(x[test], y[test], weights[test]))
    assert_holds(ours, np.mean([scores], axis=1))
    assert_allclose([ours.cv_results_[f"split{fold}_test_score"][0] for fold in range(len(scores))], scores)


@pytest.mark.parametrize(("count", "kernel"), [(2, "rbf"), (2, "linear"), (3, "rbf")])
def test_leave_one_out_is_exact(count: int, kernel: str) -> None:
    x, y = classes(120, count)
    ours = SVCCV(Cs=COSTS, gammas=[0.2], kernel=kernel, cv=LeaveOneOut(), in_full=True).fit(x, y)
    models = [svm.SVC(C=cost, gamma=0.2, kernel=kernel, tol=1e-10) for cost in COSTS]
    truth = np.array([cross_val_score(model, x, y, cv=LeaveOneOut()) for model in models])
    assert_array_equal(np.transpose([ours.cv_results_[f"split{row}_test_score"] for row in range(len(y))]), truth)
    assert_array_equal(ours.cv_results_["lower_test_score"], ours.cv_results_["upper_test_score"])


def test_a_cell_that_is_proved_worse_stops_early() -> None:
    x, y = classes(1300, width=45)
    ours = SVCCV(Cs=[0.001, 3.0], gammas=[0.02, 5.0]).fit(x, y)
    assert_holds(ours, their_scores(svm.SVC(tol=1e-9), ours, x, y))
    stopped = ours.cv_results_["stopped_early"]
    assert stopped.any()
    assert (ours.cv_results_["upper_test_score"][stopped] < ours.best_score_).all()
    assert len(ours.rivals_) == 0


def test_a_given_matrix_has_the_bounds_of_its_kernel() -> None:
    x, y = classes()
    given = SVCCV(Cs=COSTS, kernel="precomputed", in_full=True).fit(rbf_kernel(x, gamma=0.2), y)
    named = SVCCV(Cs=COSTS, gammas=[0.2], in_full=True).fit(x, y)
    assert given.best_params_ == {"C": named.best_params_["C"]}
    for end in ("lower_test_score", "upper_test_score"):
        assert_array_equal(given.cv_results_[end], named.cv_results_[end])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_nothing_is_proved_of_an_indefinite_kernel() -> None:
    ours = SVCCV(Cs=COSTS, gammas=[1.0], kernel="sigmoid").fit(*classes())
    assert_array_equal(ours.cv_results_["lower_test_score"], 0)
    assert_array_equal(ours.cv_results_["upper_test_score"], 1)
    assert len(ours.rivals_) == 1


def test_the_default_grid_follows_the_data_and_serves_in_a_pipeline(capsys: pytest.CaptureFixture[str]) -> None:
    x, y = classes(80)
    search = SVCCV(probability=True, random_state=0, verbose=True)
    pipeline = pickle.loads(pickle.dumps(make_pipeline(StandardScaler(), search).fit(x, y)))
    assert "100% of the folds" in capsys.readouterr().out
    assert pipeline.predict_proba(x).shape == (80, 2)
    assert dualgap.certify(pipeline, x, y).verdict == search.certificate_.verdict == "certified"
    stretched = SVCCV().fit(8 * StandardScaler().fit_transform(x), y)
    assert_allclose(64 * stretched.best_params_["gamma"], search.best_params_["gamma"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"Cs": []}, "Cs must be"),
        ({"gammas": [1, -1]}, "gammas must be"),
        ({"scoring": "neg_log_loss"}, "GridSearchCV takes any other"),
        ({"cv": [([0, 1, 2, 3], [])]}, "fold 1 has no row"),
    ],
)
def test_bad_arguments_are_named(arguments: dict[str, Any], words: str) -> None:
    with pytest.raises(ValueError, match=words):
        SVCCV(**arguments).fit(*classes(40))


@pytest.mark.skipif(sys.platform == "win32", reason="it sends itself a signal")
def test_ctrl_c_leaves_the_bounds_so_far(monkeypatch: pytest.MonkeyPatch) -> None:
    sent: list[bool] = []

    def interrupt(*_: Any, **__: Any) -> None:
        if not sent:
            sent.append(True)
            os.kill(os.getpid(), signal.SIGINT)

    monkeypatch.setattr("dualgap._selection.print", interrupt, raising=False)
    search = SVCCV(Cs=[1.0], gammas=100, cv=StratifiedKFold(3), verbose=True)
    with pytest.raises(KeyboardInterrupt):
        search.fit(*classes(1500))
    cells = search.cv_results_
    assert np.isnan(cells["mean_test_score"]).any()
    assert cells["lower_test_score"][search.best_index_] > 0.5
    assert len(search.rivals_) > 0
