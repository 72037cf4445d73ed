"""What solving a `Problem` gives."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native, _options
from ._backend import Point
from ._certificate import Certificate
from ._plots import draw
from ._types import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame


def frame(rows: Iterable[Any], columns: list[str] | None = None) -> "DataFrame":
    """pandas is imported only here, since a fit has no need of it."""
    from pandas import DataFrame

    return DataFrame(list(rows), columns=columns)


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """A backend's answer and its claim, beside the certificate.

    Attributes
    ----------
    solver, status : str
        The backend, and its own claim, such as ``"converged"``. That has no part in the verdict.
    iterations : int
    seconds : float
        The backend's time, without the certificate's.
    certificate : Certificate
    alpha : ndarray or None
        The dual point that gave the lower bound: from 0 to C for the hinges, and signed for the other losses.
    coefficients, weights : ndarray or None
        The function that was judged, as c in ``sum(c[i] * k(X[i], x))`` or as w on the explicit features.
    bias : float or None
    kkt : dict or None
        The residuals of the KKT conditions.
    """

    solver: str
    status: str
    iterations: int
    seconds: float
    certificate: Certificate
    alpha: Floats | None
    coefficients: Floats | None
    weights: Floats | None
    bias: float | None
    kkt: dict[str, Any] | None
    _trace: list[dict[str, float]]
    _answer: _native.Answer | None
    _problem: Any
    # Of a point on a path, whose C is not its problem's.
    _cost: float | None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_answer": None}

    def _judged(self) -> _native.Answer:
        point = Point(self.alpha, self.coefficients, self.weights, self.bias)
        answer: _native.Answer = self._answer or self._problem._judge_again(
            point, self.certificate.asked_gap, self._cost
        )
        return answer

    @property
    def trace(self) -> "DataFrame":
        """The certified `gap` at each kept iterate, with its `iteration` and `seconds`, if it was asked for."""
        return frame(self._trace, ["iteration", "seconds", "gap"])

    def decision_function(self, X: Any) -> Floats:
        """f(x) at new samples, with the later class positive."""
        return self._judged().decision_values(self._problem._new_data(X))

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draws the boundary and the support vectors of two features, or else the decision value of each row."""
        return draw(json.loads(self._judged().picture(self._problem._data)), ax)

    def __repr__(self) -> str:
        claim = f"{self.solver}, claiming {self.status} after {self.iterations} iterations and {self.seconds:.3g} s"
        return f"{'solver':<12}{claim}\n{self.certificate!r}"


def parts_of(outcome: Mapping[str, Any]) -> dict[str, Any]:
    """A solution's fields, from what `solve --json` prints."""
    solution = outcome["solution"] or {}
    vectors = {
        name: np.array(solution[name], float) if name in solution else None
        for name in ("alpha", "coefficients", "weights")
    }
    claim = {name: outcome[name] for name in ("solver", "status", "iterations", "kkt")}
    return {**claim, **vectors, "seconds": outcome["seconds"]["solve"], "bias": solution.get("bias")}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Several backends' answers to one problem.

    Attributes
    ----------
    agreement : str
        ``"agree"`` if all are certified and within the proved distance of each other, ``"contradiction"`` if two
        break a proved bound, and otherwise ``"inconclusive"``.
    solutions : dict of str to Solution
    declined : dict of str to str
        Each backend that does not take the problem, with its reason.
    notes : tuple of str
        What is not unique at the optimum, and so may differ.
    """

    agreement: str
    solutions: dict[str, Solution]
    declined: dict[str, str]
    notes: tuple[str, ...]

    @property
    def table(self) -> "DataFrame":
        """A row for each solver, with its claim beside the verdict."""
        rows = (
            [
                name,
                it.status,
                it.certificate.verdict,
                it.certificate.gap,
                it.certificate.lower,
                it.certificate.upper,
                it.iterations,
                it.seconds,
            ]
            for name, it in self.solutions.items()
        )
        return frame(rows, ["solver", "claim", "verdict", "gap", "lower", "upper", "iterations", "seconds"]).set_index(
            "solver"
        )

    def __repr__(self) -> str:
        declined = (f"{name} declined: {reason}" for name, reason in self.declined.items())
        return "\n".join([self.table.to_string(), *declined, f"agreement: {self.agreement}", *self.notes])


@dataclass(frozen=True, eq=False)
class ExactPath:
    """The hinge loss's solutions at every C.

    Attributes
    ----------
    end : str
        Why it goes no further: ``"complete"``, ``"largest_cost"``, ``"resolution"``, ``"time_limit"``
        or ``"iteration_limit"``.
    """

    end: str
    _path: _native.Path = field(repr=False)
    _data: _native.Data = field(repr=False)
    _solution: Callable[[_native.Answer, float], Solution] = field(repr=False)

    @property
    def breakpoints(self) -> "DataFrame":
        """Each `C` at which the path bends, with its certified `gap`, and the points on the margin as `elbow`."""
        return frame(self._path.breakpoints(), ["C", "gap", "elbow"])

    def at(self, C: float) -> Solution:
        """The solution at this C, by interpolation, with its own certificate."""
        _options.check(C=C)
        return self._solution(self._path.at(C), C)

    def plot(self, what: str = "coefficients", *, ax: "Axes | None" = None) -> "Axes":
        """Draws the ``"coefficients"``, the size of the ``"elbow"`` or the training ``"error"`` against C."""
        figures = {
            figure["name"].removeprefix("path-"): figure for figure in json.loads(self._path.figures(self._data))
        }
        if what not in figures:
            raise ValueError(f"this path has no figure of {what!r}; it has {list(figures)}")
        return draw(figures[what], ax)
