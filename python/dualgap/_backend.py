"""A Python function as a backend. It runs on the caller's thread, where Ctrl-C and a debugger reach it."""

import math
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ._options import Limits
from ._types import Floats

_CLAIMS = ("converged", "infeasible", "stalled", "time_limit", "iteration_limit", "failed", "unknown")
# Iterates thin out as those of the built-in backends do.
_SPACING = 1.25


class Point(NamedTuple):
    """An answer. Lengths and NaN are the certificate's to judge."""

    alpha: Floats | None
    coefficients: Floats | None
    weights: Floats | None
    bias: float | None


def point_of(fields: Mapping[str, Any]) -> Point:
    """It copies the arrays, since a solver goes on changing them."""
    given = {name: value for name, value in fields.items() if value is not None}
    for name in given.keys() - set(Point._fields):
        raise ValueError(f"an answer has no `{name}`; it has {', '.join(Point._fields)}")
    if "weights" in given and "coefficients" in given:
        raise ValueError("both `weights` and `coefficients` are given; give the one to be judged")
    vectors = [np.array(given[name], np.float64) if name in given else None for name in Point._fields[:3]]
    if any(vector is not None and vector.ndim != 1 for vector in vectors):
        raise ValueError("`alpha`, `coefficients` and `weights` have one dimension")
    alpha, coefficients, weights = vectors
    return Point(
        alpha, coefficients, weights, np.asarray(given["bias"], np.float64).item() if "bias" in given else None
    )


class Callback:
    """Counts a function's iterations, keeps some of its iterates off the clock, and tells it when a limit is reached.

    `gap` is the one that is asked for.
    """

    def __init__(self, limits: Limits, is_traced: bool) -> None:
        self._limits, self._is_traced = limits, is_traced
        self._began = time.perf_counter()
        self.gap = limits.gap
        self.iterations = 0
        self.iterates: list[tuple[int, float, Point]] = []

    def seconds(self) -> float:
        return time.perf_counter() - self._began

    def reached(self) -> str | None:
        if self._limits.max_iterations is not None and self.iterations >= self._limits.max_iterations:
            return "iteration_limit"
        return "time_limit" if self.seconds() >= (self._limits.time_limit or math.inf) else None

    def __call__(self, **iterate: Any) -> bool:
        self.iterations += 1
        if self._is_traced and iterate and (not self.iterates or self.iterations > _SPACING * self.iterates[-1][0]):
            seconds = self.seconds()
            self.iterates.append((self.iterations, seconds, point_of(iterate)))
            self._began = time.perf_counter() - seconds
        return self.reached() is not None

    @staticmethod
    def refusal(answer: Any) -> str | None:
        """Why the function does not take the problem, if it says so."""
        return str(answer["declined"]) if isinstance(answer, Mapping) and "declined" in answer else None

    def finish(self, answer: Any) -> tuple[Point, dict[str, Any]]:
        """The function's answer, and its claim."""
        seconds, reached = self.seconds(), self.reached()
        if not isinstance(answer, Mapping):
            raise TypeError(
                f"a solver returns a dict with `alpha`, `coefficients` or `weights`, and not {answer!r:.60}"
            )
        fields = dict(answer)
        status, iterations = fields.pop("status", reached or "unknown"), fields.pop("iterations", self.iterations)
        if status not in _CLAIMS:
            raise ValueError(f"a solver's status is one of {', '.join(_CLAIMS)}, and not {status!r:.60}")
        return point_of(fields), {"status": status, "iterations": int(iterations), "seconds": seconds}
