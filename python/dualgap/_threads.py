"""How many threads a call may take."""

import os
import threading
from functools import cache
from typing import Any

_fixed: int | None = None


def follow_the_environment() -> None:
    """For a job's own process, which is told its threads, and must not wait for scikit-learn to load."""
    global _fixed
    _fixed = int(os.environ.get("OMP_NUM_THREADS", "0"))


@cache
def _cores_and_openmp() -> tuple[int, list[Any]]:
    """OpenMP's limit is the one that users and joblib already know how to set."""
    import joblib
    import sklearn  # noqa: F401, which loads its OpenMP
    from threadpoolctl import ThreadpoolController

    return joblib.cpu_count(), ThreadpoolController().select(user_api="openmp").lib_controllers


def share_of_cores() -> int:
    """The threads for one call of the native module."""
    if _fixed is not None:
        return _fixed
    import multiprocessing

    import joblib

    is_worker = joblib.parallel.get_active_backend()[0].nesting_level or multiprocessing.current_process().daemon
    # Of joblib's workers, only its own processes are told their share.
    is_told = "OMP_NUM_THREADS" in os.environ and threading.current_thread() is threading.main_thread()
    if is_worker and not is_told:
        return 1
    cores, libraries = _cores_and_openmp()
    return min([cores, *(library.num_threads for library in libraries)])
