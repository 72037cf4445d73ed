"""The Huber, quantile and squared epsilon-insensitive losses, against their definitions."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from conftest import curve, program
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import huber
from sklearn.metrics import make_scorer, mean_pinball_loss
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV

from dualgap import SVR, SVRCV, LinearSVR, Problem, benchmark, certify

Total = Callable[[Any], float]
each_loss = pytest.mark.parametrize(
    ("options", "total"),
    [
        ({"loss": "huber", "delta": 0.3}, lambda r: 2 * huber(0.3, r).sum()),
        ({"loss": "quantile", "quantile": 0.8}, lambda r: len(r) * mean_pinball_loss(r, 0 * r, alpha=0.8)),
        ({"loss": "squared_epsilon_insensitive", "epsilon": 0.2}, lambda r: (np.maximum(abs(r) - 0.2, 0) ** 2).sum()),
    ],
)


@each_loss
def test_every_door_poses_the_objective_by_definition(options: dict[str, Any], total: Total) -> None:
    x, y = curve()
    linear = LinearSVR(C=2, free_intercept=True, **options).fit(x, y)
    objective = linear.coef_ @ linear.coef_ / 2 + 2 * total(y - linear.predict(x))
    assert linear.certificate_.upper == pytest.approx(objective, rel=1e-12)
    posed = Problem(x, y, C=2, **options | {"loss": options["loss"].replace("_", "-")})
    for found in (posed.solve().certificate, SVR(kernel="linear", C=2, **options).fit(x, y).certificate_):
        assert found.verdict == "certified" and found.upper == pytest.approx(objective, rel=2e-6)

    model = SVR(C=2, gamma=0.3, **options).fit(x, y)
    plain = model.to_sklearn()
    beta = plain.dual_coef_[0]
    objective = beta @ rbf_kernel(plain.support_vectors_, gamma=0.3) @ beta / 2 + 2 * total(y - model.predict(x))
    assert model.certificate_.upper == pytest.approx(objective, rel=1e-10)


@each_loss
@pytest.mark.parametrize("kind", [SVR, LinearSVR])
def test_a_model_keeps_its_loss_wherever_it_goes(kind: Any, options: Any, total: Total, tmp_path: Path) -> None:
    x, y = curve()
    model = kind(**options).fit(x, y)
    model.save(tmp_path / "model.json")
    loaded = kind.load(tmp_path / "model.json")
    assert loaded.get_params().items() > options.items()
    assert_array_equal(loaded.predict(x), model.predict(x))
    assert_allclose(model.to_sklearn().predict(x), model.predict(x), atol=1e-9)
    judged = certify(loaded, x, y)
    assert judged.verdict == "certified" and judged.upper == pytest.approx(model.certificate_.upper, rel=1e-12)
    judged.save(tmp_path / "proof.json")
    assert program("verify", tmp_path / "proof.json").returncode == 0


@each_loss
def test_a_search_scores_a_quantile_by_its_own_loss(options: dict[str, Any], total: Total) -> None:
    (x, y), costs = curve(), [0.1, 3.0]
    scoring = make_scorer(mean_pinball_loss, alpha=0.8, greater_is_better=False) if "quantile" in options else "r2"
    plain = GridSearchCV(SVR(gamma=0.3, gap=1e-12, **options), {"C": costs}, scoring=scoring).fit(x, y)
    search = SVRCV(Cs=costs, gammas=[0.3], in_full=True, **options).fit(x, y)
    for end in ("lower", "mean", "upper"):
        assert_allclose(search.cv_results_[f"{end}_test_score"], plain.cv_results_["mean_test_score"], atol=1e-3)
    assert_allclose(search.predict(x), plain.predict(x), atol=1e-2)


def test_a_peer_solves_a_loss_or_declines_it(tmp_path: Path) -> None:
    pytest.importorskip("qpsolvers")
    pytest.importorskip("highspy")
    x, y = curve(30)
    problems = {
        "huber": Problem(x, y, loss="huber", delta=0.3, penalised_bias=1),
        "quantile": Problem(x, y, loss="quantile", quantile=0.8),
        "tube": Problem(x, y, loss="squared-epsilon-insensitive", penalised_bias=1),
    }
    assert [problem.loss_parameter for problem in problems.values()] == [0.3, 0.8, 0.1]
    solvers = {
        "qp": "qpsolvers:highs",
        "linear": "sklearn-linear",
        "told": lambda problem, callback: {"declined": f"given {problem.loss_parameter}"},
    }
    settings = {"qp": {"form": ["primal", "dual"]}}
    table = benchmark(solvers, problems, settings=settings, gap=1e-5, trace=False, out=tmp_path).table
    certified = table[table.verdict == "certified"]
    assert sorted(certified.problem[certified.solver == "qp"]) == sorted([*problems] * 2)
    assert list(certified.problem[certified.solver == "linear"]) == ["tube"]
    assert sum("LinearSVR takes only" in cause for cause in table.cause.dropna()) == 2
    assert list(table.cause[table.solver == "told"]) == ["given 0.3", "given 0.8", "given 0.1"]


def test_the_pinball_loss_needs_a_quantile() -> None:
    with pytest.raises(ValueError, match="under the quantile loss"):
        SVRCV(scoring="neg_mean_pinball_loss").fit(*curve())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loss": "hinge"}, "loss must be one of"),
        ({"loss": "huber", "delta": -1}, "delta must be"),
        ({"loss": "quantile", "quantile": 90}, "quantile must be"),
        ({"loss": "quantile", "C": np.inf}, "quantile loss does not have"),
    ],
)
def test_a_bad_argument_is_named(options: dict[str, Any], message: str) -> None:
    for kind in (SVR, LinearSVR):
        with pytest.raises(ValueError, match=message):
            kind(**options).fit(*curve())
