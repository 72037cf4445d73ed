"""It is a good guest in the interpreter, and the program is at home there too."""

import doctest
import multiprocessing
import pickle
import signal
import subprocess
import sys
import threading
import time
from importlib import import_module, resources
from typing import Any

import numpy as np
import pytest
from conftest import blobs, program
from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits

import dualgap
from dualgap._threads import share_of_cores

ON_UNIX = pytest.mark.skipif(sys.platform == "win32", reason="it needs signals or fork")
# Each takes minutes. The first can be stopped at any step, and the second only between factorisations.
ENDLESS = """
import dualgap, numpy as np, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
random = np.random.default_rng(0)
x, y = random.standard_normal(({rows}, 30)), random.integers(0, 2, {rows})
model = dualgap.SVC(C=100, solver="{solver}")
try:
    print(flush=True)
    model.fit(x, y)
except KeyboardInterrupt:
    print(dualgap.SVC().fit(x[:50], y[:50]).certificate_.verdict)
"""


def upper_bound(_: object = None) -> float:
    """By way of a pickle, since reading one takes threads too."""
    return pickle.loads(pickle.dumps(dualgap.SVC().fit(*blobs(3)))).certificate_.upper


@ON_UNIX
@pytest.mark.parametrize(("solver", "rows"), [("auto", 200_000), ("osqp-dual", 3000)])
def test_ctrl_c_ends_a_fit_and_the_next_one_works(solver: str, rows: int) -> None:
    code = ENDLESS.format(solver=solver, rows=rows)
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout is not None and child.stdout.readline()
            time.sleep(1)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=20)[0] == "certified\n" and child.returncode == 0
        finally:
            child.kill()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_other_threads_run_during_a_fit() -> None:
    random = np.random.default_rng(0)
    x, y = random.standard_normal((20_000, 10)), random.integers(0, 2, 20_000)
    fit = threading.Thread(target=dualgap.SVC(C=1e4, time_limit=1).fit, args=(x, y))
    fit.start()
    lines = []
    while frame := sys._current_frames().get(fit.ident or 0):
        lines.append((frame.f_code.co_name, frame.f_lasti))
        time.sleep(0.01)
    # The fitting thread is seen again and again inside one call.
    assert max(lines.count(line) for line in lines if line[0] == "fit") > 10


def test_more_threads_than_may_work_for_themselves_predict_a_row() -> None:
    x, y = blobs(3)
    model, found = dualgap.SVC().fit(x, y), []
    for row in range(300):
        thread = threading.Thread(target=lambda one: found.append(model.decision_function(one)), args=(x[[row % 90]],))
        thread.start()
        thread.join()
    assert (np.vstack(found) == model.decision_function(x)[np.arange(300) % 90]).all()


@ON_UNIX
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_fits_as_its_parent_did() -> None:
    due = upper_bound()
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(upper_bound, range(2)).get(60) == [due, due]
        assert pool.apply(share_of_cores) == 1


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("backend", ["loky", "multiprocessing", "threading"])
def test_joblibs_workers_share_the_cores(backend: str) -> None:
    with Parallel(2, backend=backend, timeout=60) as parallel:
        assert all(1 <= threads <= max(cpu_count() // 2, 1) for threads in parallel([delayed(share_of_cores)()] * 2))
        assert parallel([delayed(dualgap.SVC().fit)(*blobs(3))])[0].certificate_.upper == upper_bound()


def test_threadpoolctl_sets_the_threads_and_no_result_depends_on_them() -> None:
    due = upper_bound()
    with threadpool_limits(1):
        assert share_of_cores() == 1 and upper_bound() == due


def test_a_copy_that_does_not_fit_is_a_memory_error() -> None:
    with pytest.raises(MemoryError, match="a copy of X"):
        dualgap.check_psd(np.broadcast_to(1.0, (2**28, 2**28)), "linear")


def test_the_program_has_its_exit_statuses_and_starts_without_numpy() -> None:
    assert program("--version").stdout == f"dualgap {dualgap.__version__}\n"
    commands = ["solve builtin:ionosphere", "solve builtin:ionosphere --max-iterations 1", "solve absent.csv", "slove"]
    assert [program(*command.split()).returncode for command in commands] == [0, 1, 2, 2]
    code = "import sys, dualgap.__main__; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_every_name_is_typed_and_documented() -> None:
    assert all(resources.files("dualgap").joinpath(name).is_file() for name in ("py.typed", "_native.pyi"))
    public: dict[str, Any] = {name: getattr(dualgap, name) for name in dualgap.__all__ if name != "__version__"}
    assert list(public) == import_module("dualgap._public").__all__
    runner = doctest.DocTestRunner()
    for name, thing in {**public, "dualgap": dualgap}.items():
        runner.run(doctest.DocTestParser().get_doctest(thing.__doc__, dict(public), name, None, None))
    assert runner.failures == 0 < runner.tries
