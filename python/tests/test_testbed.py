"""Problems, routes, paths, kernels and experiments."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from conftest import blobs, curve, program
from numpy.testing import assert_allclose
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel, sigmoid_kernel

from dualgap import Problem, check_psd, load_results, run

CONFIG = """
name = "small"
solvers = ["smo", "osqp-dual"]
data = [{ generator = "circles(rows=60)" }]
gap = [1e-3, 1e-6]
[problem]
kernel = "rbf(gamma=1)"
"""


def descent(problem: Problem, callback: Any, steps: int = 2000) -> dict[str, Any]:
    """Gradient descent on the squared hinge, without a bias."""
    x, y, costs = problem.features(), problem.targets, problem.costs
    w, rate = np.zeros(x.shape[1]), 1 / (1 + 2 * costs.max() * np.linalg.norm(x, 2) ** 2)
    for _ in range(steps):
        w -= rate * (w - 2 * x.T @ (costs * y * np.maximum(0, 1 - y * (x @ w))))
        if callback(weights=w):
            break
    return {"weights": w}


def test_two_points_have_their_closed_form_by_every_route() -> None:
    comparison = Problem([[1.0], [3.0]], ["a", "b"], C=10).compare(["smo", "clarabel-dual", "osqp-primal"], gap=1e-9)
    assert comparison.agreement == "agree" and set(comparison.table["verdict"]) == {"certified"}
    for solution in comparison.solutions.values():
        assert solution.certificate.lower <= 0.5 <= solution.certificate.upper
        assert_allclose(np.asarray(solution.alpha), [0.5, 0.5], atol=1e-4)
        assert_allclose(solution.decision_function([[0], [5]]), [-2, 3], atol=1e-3)
    assert "clarabel-dual" in repr(comparison) and "smo, claiming converged" in repr(comparison.solutions["smo"])


def test_the_squared_loss_is_kernel_ridge_regression() -> None:
    x, y = curve()
    problem = Problem(x, y, kernel="rbf(gamma=0.5)", loss="squared", C=2, bias=False)
    due = KernelRidge(alpha=0.25, kernel="rbf", gamma=0.5).fit(x, y).predict(x + 0.1)
    assert_allclose(problem.solve(gap=1e-10).decision_function(x + 0.1), due, atol=1e-4)
    assert_allclose(problem.kernel_matrix(), rbf_kernel(x, gamma=0.5), atol=1e-14)


@pytest.mark.parametrize("options", [{"nu": 0.4}, {"task": "svdd", "nu": 0.2}, {"task": "one-class", "nu": 0.2}])
def test_the_nu_problems_are_posed(options: dict[str, Any]) -> None:
    assert Problem(*blobs(2), kernel="rbf", **options).compare(["smo", "clarabel-dual"]).agreement == "agree"


def test_a_witness_of_inseparability_is_no_function() -> None:
    solution = Problem([[0.0], [1.0], [2.0]], [0, 1, 0], C=np.inf).solve()
    assert solution.certificate.verdict == "not_separable"
    with pytest.raises(ValueError, match="no function"):
        solution.decision_function([[0.0]])


def test_a_route_may_decline_and_takes_settings() -> None:
    problem = Problem(*blobs(2), kernel="rbf")
    assert list(problem.compare(["smo", "coordinate"]).declined) == ["coordinate"]
    assert len(problem.compare(max_iter=200).solutions) == 6
    assert problem.solve("smo", max_iter=2).status == "iteration_limit"
    assert problem.solve("smo", settings={"stock": True}, trace=True).trace["gap"].iloc[[0, -1]].is_monotonic_decreasing
    with pytest.raises(ValueError, match="unknown setting `blocksize`"):
        problem.solve("smo", settings={"blocksize": 3})


def test_a_python_function_is_a_backend(tmp_path: Path) -> None:
    problem = Problem(*blobs(2), loss="squared-hinge", penalised_bias=1, C=0.1)
    solution = problem.solve(descent, trace=True)
    assert (solution.solver, solution.certificate.verdict, solution.certificate.dual_source) == (
        "descent",
        "certified",
        "referee",
    )
    gaps = solution.trace["gap"]
    assert 10 < len(gaps) < 50 and gaps.iloc[0] > gaps.iloc[5] > gaps.iloc[10] > 1e-6 > gaps.iloc[-1]
    assert problem.compare({"mine": descent, "ours": "smo"}).agreement == "agree"
    short = problem.solve(descent, max_iter=3)
    assert (short.status, short.iterations, short.certificate.verdict) == ("iteration_limit", 3, "uncertified")
    assert problem.solve(descent, time_limit=0.01, settings={"steps": 10**9}).status == "time_limit"
    solution.certificate.save(tmp_path / "proof.json")
    assert program("verify", tmp_path / "proof.json").returncode == 0


def test_a_functions_claim_counts_for_nothing() -> None:
    problem = Problem(*blobs(2))
    for answer, verdict in [
        ({"alpha": np.ones(90)}, "uncertified"),
        ({"weights": [1, 2]}, "failed"),
        ({"alpha": np.full(90, np.nan)}, "failed"),
        ({}, "failed"),
    ]:
        solution = problem.solve(lambda *_, answer=answer: {"status": "converged", **answer})
        assert (solution.status, solution.certificate.verdict) == ("converged", verdict)
    with pytest.raises(ValueError, match="no `bais`"):
        problem.solve(lambda *_: {"alpha": np.ones(90), "bais": 1})
    with pytest.raises(ZeroDivisionError):
        problem.solve(lambda *_: {"bias": 1 / 0})
    assert problem.certify(alpha=problem.solve(gap=1e-9).alpha).verdict == "certified"


def test_the_path_is_the_solution_at_every_cost() -> None:
    x, y = blobs(2)
    path = Problem(x, y).path(100)
    assert path.end in ("complete", "largest_cost") and path.breakpoints["C"].is_monotonic_increasing
    for cost in (0.03, 7):
        found, due = path.at(cost).certificate, Problem(x, y, C=cost).solve("clarabel-primal").certificate
        assert found.verdict == "certified" and found.upper == pytest.approx(due.upper, rel=2e-6)
        assert f"C = {cost}" in found.problem


def test_the_psd_check_gives_numpys_eigenvalues_and_a_witness() -> None:
    x, _ = blobs(2)
    assert check_psd(x, "rbf").is_psd and check_psd(x, "linear").rank == 5 and check_psd(x, rbf_kernel).is_psd
    matrix = sigmoid_kernel(x)
    found = check_psd(matrix)
    assert_allclose(found.eigenvalues, np.linalg.eigvalsh(matrix)[::-1], atol=1e-10)
    assert not found.is_psd and found.witness is not None and found.witness @ matrix @ found.witness < 0


@pytest.mark.parametrize(
    "options", [{"loss": "logistic"}, {"scale": "unit"}, {"C": -1}, {"kernel": "linear - 1"}, {"task": "x"}]
)
def test_a_bad_problem_is_refused(options: dict[str, Any]) -> None:
    with pytest.raises(ValueError, match=str(next(iter(options.values())))[:5]):
        Problem(*blobs(2), **options)


def test_a_config_runs_and_loads_as_a_frame(tmp_path: Path) -> None:
    config, out = tmp_path / "small.toml", tmp_path / "-out"
    config.write_text(CONFIG)
    # Jobs start in this folder, and must not import what lies in it.
    (tmp_path / "signal.py").write_text("raise SystemExit(3)")
    results = run(config, out)
    assert len(results) == 4 and set(results["verdict"]) == {"certified"} and results.equals(load_results(out))
    assert set(results["gap"]) == {1e-3, 1e-6} and (results["gap_found"] <= results["gap"]).all()
    assert (out / "report.html").exists() and program("verify", out).returncode == 0

    config.write_text(CONFIG + "nu = 0.5")
    assert set(run(config, tmp_path / "nu")["nu"]) == {0.5}

    config.write_text(CONFIG.replace("solvers", "solvres"))
    with pytest.raises(ValueError, match="solvres"):
        run(config, out)
    with pytest.raises(FileNotFoundError):
        load_results(tmp_path)
    for damaged, message in [("{", "results.json"), ("[]", "damaged"), (json.dumps({"schema": 3}), "schema is 3")]:
        (out / "results.json").write_text(damaged)
        with pytest.raises(ValueError, match=message):
            load_results(out)
