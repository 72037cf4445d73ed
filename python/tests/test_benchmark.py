"""A benchmark from Python: functions, estimators and peers, each in a process of its own."""

import os
import pickle
import runpy
import sys
import threading
import time
import zipfile
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from conftest import blobs, curve, program
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import laplacian_kernel

import dualgap
from dualgap import Problem, benchmark
from dualgap.peers import version_of

METHODS = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "methods.py"))


def constant(value: float) -> Any:
    return lambda problem, callback: {"alpha": np.full(len(problem.targets), value)}


def small() -> dict[str, Problem]:
    return {"small": Problem(*blobs(2, 40), kernel="rbf(gamma=0.2)")}


def test_a_function_with_a_grid_of_settings_gives_a_table_plots_and_a_folder_that_verifies(tmp_path: Path) -> None:
    problems = {f"C = {C}": Problem(*blobs(2, 40), kernel="rbf(gamma=0.2)", C=C) for C in (0.5, 4)}
    solvers = {"mine": METHODS["accelerated_gradient"], "ours": "smo"}
    results = benchmark(solvers, problems, settings={"mine": {"step": [0.25, 1.0]}}, repeats=2, out=tmp_path)
    table = results.table
    assert list(table.solver) == ["mine", "mine", "ours"] * 2 and list(table.step[:2]) == [0.25, 1]
    assert set(table.verdict) == {"certified"} and table.iterations[0] > table.iterations[1]
    assert (table.least_seconds <= table.seconds).all() and (table.cpu_seconds > 0).all()
    first = results.traces.query("solver == 'mine' and step == 1 and problem == 'C = 4'")
    # At alpha = 0 the dual is 0, which is the whole optimum short.
    assert first.dual_suboptimality.iloc[0] == pytest.approx(1) and abs(first.dual_suboptimality.iloc[-1]) < 1e-6
    assert program("verify", tmp_path).returncode == 0
    results.pack(tmp_path / "paper.zip")
    assert program("verify", tmp_path / "paper.zip").returncode == 0
    with zipfile.ZipFile(tmp_path / "paper.zip") as pack:
        assert any(b"def project(self" in pack.read(name) for name in pack.namelist() if name.endswith(".txt"))

    pytest.importorskip("matplotlib").use("agg")
    both = results.plot_convergence("C = 4", x="iterations", y="dual")
    alone = results.plot_convergence("C = 4", solvers=["ours"])
    styles = [{it.get_label(): (it.get_color(), it.get_marker()) for it in ax.get_lines()} for ax in (both, alone)]
    assert styles[0]["ours"] == styles[1]["ours"] and "mine (step=1)" in styles[0].keys() - styles[1].keys()
    assert len(results.plot_profile().get_lines()) >= 3
    drawn = np.concatenate([it.get_ydata() for it in results.plot_sensitivity("step", y="iterations").get_lines()])
    assert set(table.iterations[table.solver == "mine"]) <= set(drawn)
    with pytest.raises(ValueError, match="unknown"):
        results.plot_convergence("C = 5")


def test_a_crash_a_hang_an_error_and_a_refusal_are_each_a_row(tmp_path: Path) -> None:
    solvers = {
        "crash": lambda *_: os.abort(),
        "hang": lambda *_: time.sleep(1000),
        "error": lambda *_: 1 / 0,
        "nan": constant(np.nan),
        "picky": lambda *_: {"declined": "not today"},
        "regressor": svm.SVR(),
    }
    table = benchmark(solvers, small(), time_limit=0.2, out=tmp_path).table.set_index("solver")
    assert list(table.verdict[["error", "nan", "picky", "regressor"]]) == ["failed", "failed", "declined", "declined"]
    assert "ZeroDivisionError" in table.cause["error"] and "not today" in table.cause["picky"]
    assert table.gap.isna().all() and "time" in table.verdict["hang"]


def test_a_changed_value_or_module_is_never_answered_from_the_store(tmp_path: Path, monkeypatch: Any) -> None:
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    (tmp_path / "imported_late.py").write_text("FACTOR = 1")
    (tmp_path / "my_method.py").write_text(
        "VALUE = 0.1\ndef solve(problem, callback):\n    import imported_late\n"
        "    return {'alpha': problem.costs * VALUE * imported_late.FACTOR}"
    )
    module: Any = import_module("my_method")

    def run() -> Any:
        return benchmark([module.solve], small(), out=tmp_path / "out").table.iloc[0]

    first = run()
    assert run().seconds == first.seconds
    module.VALUE = 0.2
    second = run()
    (tmp_path / "imported_late.py").write_text("FACTOR = 3")
    assert len({first.gap, second.gap, run().gap}) == 3


def test_a_restarted_notebook_finds_its_jobs_in_the_store(tmp_path: Path) -> None:
    def run(cell: str) -> float:
        names: dict[str, Any] = {"__name__": "notebook"}
        code = "class Share: value = 0.1\ndef solve(problem, callback): return {'alpha': problem.costs * Share.value}"
        exec(compile(code, cell, "exec"), names)  # noqa: S102
        return float(benchmark([names["solve"]], small(), out=tmp_path).table.seconds[0])

    assert run("kernel-1/cell.py") == run("kernel-2/cell.py")


def test_a_job_is_posed_the_very_problem(tmp_path: Path, weights: Any) -> None:
    (x, y), texts = blobs(2), [f"word{i % 7} other{i % 5}" for i in range(90)]
    x[:, 0] = np.arange(1, 91)
    problems = {
        "a column of row numbers": Problem(x, y, sample_weight=weights, scale="standard"),
        "sparse": Problem(sparse.csr_array(x[:, 1:].clip(0)), y, loss="squared-hinge", penalised_bias=2),
        "function": Problem(x, y, kernel=laplacian_kernel, C=np.inf),
        "texts": Problem(texts, y, kernel="normalize(bow)"),
        "regression": Problem(*curve(), loss="epsilon-insensitive", nu=0.3),
        "outliers": Problem(x[:, 1:], task="svdd"),
    }
    table = benchmark(["auto"], problems, gap=1e-8, out=tmp_path).table
    due = [problem.solve(gap=1e-8).certificate.upper for problem in problems.values()]
    assert_allclose(table.primal, due, rtol=2e-8)


@pytest.mark.parametrize("peer", ["libsvm", "qpsolvers:highs"])
def test_a_peer_is_tightened_until_it_is_certified(peer: str, tmp_path: Path) -> None:
    try:
        version_of(peer)
    except ImportError as missing:
        with pytest.raises(ValueError, match="pip install"):
            benchmark([peer], small(), out=tmp_path)
        pytest.skip(str(missing))
    x, y = blobs(2, 40)
    problems = small() | {"nu": Problem(x, y, nu=0.6), "tube": Problem(*curve(40), loss="epsilon-insensitive")}
    table = benchmark([peer], problems, gap=1e-5, trace=False, out=tmp_path).table
    assert set(table.verdict) == {"certified"} and set(table.version) == {version_of(peer)}


def test_an_estimator_keeps_its_tolerance_and_takes_the_problems_options(tmp_path: Path) -> None:
    solvers = {"loose": svm.SVC(tol=0.5), "tight": svm.SVC(tol=1e-8, C=50, kernel="poly", class_weight="balanced")}
    assert list(benchmark(solvers, small(), gap=1e-5, out=tmp_path).table.verdict) == ["uncertified", "certified"]


def test_bad_input_is_refused_before_any_job(tmp_path: Path) -> None:
    lock = threading.Lock()
    cases: list[tuple[Any, dict[str, Any], str]] = [
        ({"mine": lambda problem, callback: lock}, {}, "`mine` cannot be sent"),
        ({"mine": lambda problem: {}}, {}, r"must take \(problem, callback\)"),
        ({"mine": constant(1)}, {"settings": {"mine": {"stpe": 1}}}, "stpe"),
        (["smo"], {"settings": {"sm": {"stock": True}}}, "settings for `sm`"),
        ([LogisticRegression()], {}, "LogisticRegression cannot be posed"),
        ([svm.SVC], {}, "unfitted estimator"),
        (["smoo"], {}, "^unknown solver .* did you mean `smo`"),
        (["qpsolvers:absent"], {}, "pip install"),
    ]
    for solvers, options, message in cases:
        with pytest.raises((TypeError, ValueError), match=message):
            benchmark(solvers, small(), out=tmp_path, **options)
    assert not (tmp_path / "records").exists()


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("method", ["accelerated_gradient", "frank_wolfe", "primal_dual"])
def test_the_textbook_methods_say_solved_when_they_are(method: str, bias: bool, weights: Any) -> None:
    problem = Problem(*blobs(2), kernel="rbf(gamma=0.2)", bias=bias, sample_weight=weights)
    solution = problem.solve(METHODS[method], gap=1e-3, max_iter=10**5)
    assert (solution.status, solution.certificate.verdict) == ("converged", "certified")


def test_problems_and_solutions_pickle() -> None:
    x, y = blobs(2)
    problem = Problem(x, y, kernel="rbf", scale="standard")
    for solution in (problem.solve(), problem.path().at(3), Problem(x, y, nu=0.5).solve("clarabel-primal")):
        loaded = pickle.loads(pickle.dumps(solution))
        assert loaded.certificate == solution.certificate
        assert_array_equal(loaded.decision_function(x + 1), solution.decision_function(x + 1))
    assert_array_equal(pickle.loads(pickle.dumps(problem)).kernel_matrix(), problem.kernel_matrix())


def test_the_test_set_has_its_published_optima() -> None:
    named = dualgap.testset()
    lines = (Path(__file__).parents[2] / "experiments" / "testset-optima.csv").read_text().splitlines()[1:]
    assert list(named) == [line.split(",")[0] for line in lines]
    for name, rows, lower, upper in (line.split(",") for line in lines[::5]):
        if int(rows) < 1000:
            found = named[name].solve().certificate
            assert found.lower <= float(upper) * (1 + 1e-12) and float(lower) <= found.upper * (1 + 1e-12)


def test_a_solution_and_a_path_are_drawn() -> None:
    pytest.importorskip("matplotlib").use("agg")
    problem = Problem([[0.0, 0], [2, 0], [5, 1]], ["$a", "_b$", "_b$"], C=10)
    ax = problem.solve().plot()
    assert ax.figure.canvas is not None
    ax.figure.canvas.draw()
    rings = [line.get_xydata() for line in ax.get_lines() if line.get_markerfacecolor() == "none"]
    assert_array_equal(np.concatenate(rings), [[0, 0], [2, 0]])
    assert Problem(*blobs(2)).path().plot("elbow").get_xscale() == "log"
