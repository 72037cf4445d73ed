"""A function or an estimator that a benchmark has pickled."""

import os
import pickle
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from .._backend import Callback
from .._options import Limits
from .._types import Floats
from .protocol import Answer, Declined, Question, as_json


class PosedProblem:
    """What a function may ask of a ``Problem``."""

    def __init__(self, question: Question) -> None:
        self.targets, self.costs = question.targets.copy(), question.costs
        self.loss, self.has_bias = question.loss, question["bias"]
        self.loss_parameter = question.loss_parameter
        self.kernel_matrix = question.kernel_matrix()
        is_linear = question["kernel"]["type"] == "linear"
        is_small = is_linear and question["rows"] * question["features"] <= 250_000_000
        self._features = question.dense_samples() if is_small else None

    def features(self) -> Floats:
        if self._features is None:
            raise ValueError("this kernel has no explicit features, or they are too many to hold dense")
        return self._features.copy()


def solver_in(file: Path) -> Callable[[Question], Answer]:
    # The folders of the caller's own modules, for what the function imports as it runs.
    sys.path += filter(None, os.environ.get("DUALGAP_PYTHON_PATH", "").split(os.pathsep))
    solver = pickle.loads(file.read_bytes())
    if hasattr(solver, "get_params"):
        from .estimators import solve_as_it_is

        return partial(solve_as_it_is, estimator=solver)
    return partial(_call, function=solver)


def _call(question: Question, function: Callable[..., Any]) -> Answer:
    limits = Limits(question["gap"], question["time_limit"], question["max_iterations"], question["cache_mb"], None)
    problem = PosedProblem(question)
    with question.clock():
        callback = Callback(limits, question["trace"])
        found = function(problem, callback, **question["settings"])
        if (reason := callback.refusal(found)) is not None:
            raise Declined(reason)
        point, claim = callback.finish(found)
    lines = (
        as_json(iterate._asdict() | {"iterations": iteration, "seconds": seconds})
        for iteration, seconds, iterate in callback.iterates
    )
    if callback.iterates:
        (question.folder / "trace.jsonl").write_text("\n".join(lines))
    return point._asdict() | claim
