"""One problem, posed to any backend."""

import json
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from . import _native, _options
from ._backend import Callback, Point, point_of
from ._certificate import Certificate, certificate_of
from ._kernels import Kernel, expression, kept_for, seen_by
from ._options import Limits
from ._samples import as_data, classes_of, count, is_texts, placeholder, responses_of, weights_of, with_classes
from ._solution import Comparison, ExactPath, Solution, parts_of
from ._types import Floats

Solver = str | Callable[..., Mapping[str, Any]]


class Problem:
    """``minimise |w|^2 / 2 + sum(costs[i] * loss(targets[i], <w, phi(X[i])> + b))``, for two classes or a regression.

    The arguments are the program's options of the same names.

    Parameters
    ----------
    X, y, sample_weight
        As an estimator's ``fit`` takes them.
    kernel : str or callable
        An expression of the kernel language, or a function of two sets of samples.
    C : float
        By default 1. Infinity is the hard margin.
    loss : {"hinge", "squared-hinge", "squared", "epsilon-insensitive", "squared-epsilon-insensitive", "huber", "quantile"}
        With all but the hinges, numbers in y mean a regression, unless `task` is ``"classes"``.
    epsilon, delta, quantile : float
        The loss's own parameter: by default 0.1, 1 and 0.5.
    nu : float or None
    task : {"classes", "regression", "one-class", "svdd"} or None
    bias : bool
    penalised_bias : float or None
        Makes the bias the weight of a constant feature of this value.
    scale : str
        Such as ``"standard"``.
    repair : {"clip", "shift"} or None
        For a kernel matrix that fails the PSD check.

    Examples
    --------
    >>> Problem([[1.0], [3.0]], [-1, 1], C=10).solve("clarabel-dual").certificate.verdict
    'certified'
    """

    def __init__(
        self,
        X: Any,
        y: Any = None,
        *,
        kernel: Kernel = "linear",
        C: float | None = None,
        loss: str = "hinge",
        epsilon: float | None = None,
        delta: float | None = None,
        quantile: float | None = None,
        nu: float | None = None,
        task: str | None = None,
        bias: bool = True,
        penalised_bias: float | None = None,
        scale: str = "none",
        repair: str | None = None,
        sample_weight: Any = None,
    ) -> None:
        options = {name: value for name, value in locals().items() if name not in ("self", "X", "y", "sample_weight")}
        _options.check(kernel=kernel, C=1 if C is None else C)
        options["kernel"] = expression(kernel)
        samples = X if callable(kernel) else seen_by(kernel, X, X)
        weights = weights_of(sample_weight, count(samples))

        def labelled(data: _native.Data) -> _native.Data:
            if task == "regression" or (task is None and loss not in ("hinge", "squared-hinge") and not is_texts(y)):
                data = data.with_responses(responses_of(y, len(weights)))
            elif task not in ("one-class", "svdd"):
                data = with_classes(data, *classes_of(y, len(weights)))
            return data.with_weights(weights)

        if callable(kernel):
            _native.check_labels(labelled(placeholder(len(weights))), _options.to_json(options))
            samples = seen_by(kernel, X, X)
        self._pose(labelled(as_data(samples)), options)
        self._kernel, self._training = kernel, kept_for(kernel, X if callable(kernel) else samples)
        self._shape = getattr(samples, "shape", ())
        self._columns = list(X.columns) if hasattr(X, "columns") and kernel != "precomputed" else None

    def _pose(self, data: _native.Data, options: dict[str, Any]) -> None:
        self._data, self._options = data, options
        self._problem = _native.Problem(data, _options.to_json(options))

    @classmethod
    def _of(cls, data: _native.Data, options: dict[str, Any]) -> "Problem":
        """Of data that the program has read."""
        problem = cls.__new__(cls)
        problem._pose(data, options)
        problem._kernel, problem._training = options["kernel"], range(len(problem.targets))
        problem._shape, problem._columns = (), None
        return problem

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_problem"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._pose(self._data, self._options)

    def __repr__(self) -> str:
        return f"Problem({len(self.targets)} rows, {self._describe()})"

    def _describe(self, **changes: float) -> str:
        return _native.describe(_options.to_json(self._options | changes), self._data.is_weighted())

    @property
    def targets(self) -> Floats:
        """-1 or 1 for two classes, with the later label positive, or the responses."""
        return self._problem.targets()

    @property
    def costs(self) -> Floats:
        """C times each row's weight."""
        return self._problem.costs()

    @property
    def has_bias(self) -> bool:
        """Whether there is a free bias, so that the dual has its equality."""
        return self._problem.has_bias()

    @property
    def loss(self) -> str:
        """The loss, or with a nu ``"nu-svc"``, ``"nu-svr"``, ``"one-class"`` or ``"svdd"``."""
        return self._problem.loss()

    @property
    def loss_parameter(self) -> float | None:
        """The loss's epsilon, delta or quantile, if it has one."""
        options = json.loads(_native.completed(_options.to_json(self._options)))
        return next((options[name] for name in ("epsilon", "delta", "quantile") if options[name] is not None), None)

    def kernel_matrix(self) -> Floats:
        """K, after any scaling and repair."""
        return self._problem.kernel_matrix().reshape(len(self.targets), -1)

    def features(self) -> Floats:
        """The rows that `weights` multiply, for a kernel with explicit features. That of a penalised bias comes first."""
        return self._problem.features().reshape(len(self.targets), -1)

    def solve(
        self,
        solver: Solver = "auto",
        *,
        gap: float = 1e-6,
        time_limit: float | None = None,
        max_iter: int = -1,
        trace: bool = False,
        settings: Mapping[str, Any] | None = None,
    ) -> Solution:
        """Runs a backend, and certifies its answer. It is a ``ValueError`` if the backend declines the problem.

        `solver` is a backend's name, or a function ``solver(problem, callback, **settings)``. That returns a dict with
        `alpha`, `coefficients` or `weights`, and perhaps `bias`, `status` and `iterations`. It may call ``callback``
        in each iteration with its iterate, by the same names, and should end when that returns True.
        For a problem that it does not take, it returns ``{"declined": reason}``.
        With `trace`, iterates are certified too. A built-in backend then runs a second time, off the clock.
        """
        limits = _options.limits(gap, time_limit, max_iter)
        return self._run(self._problem.referee(limits), limits, solver, dict(settings or {}), trace)

    def compare(
        self,
        solvers: Iterable[Solver] | Mapping[str, Solver] | None = None,
        *,
        gap: float = 1e-6,
        time_limit: float | None = None,
        max_iter: int = -1,
        trace: bool = False,
    ) -> Comparison:
        """Runs several backends, by default every route, and proves whether their answers are one function.

        A dict gives the solvers names of your own.
        """
        if not isinstance(solvers, Mapping):
            listed = _native.routes() if solvers is None else [solvers] if isinstance(solvers, str) else list(solvers)
            solvers = {name_of(solver): solver for solver in listed}
            if len(solvers) < len(listed):
                raise ValueError("two solvers have one name; give a dict of names and solvers")
        limits = _options.limits(gap, time_limit, max_iter)
        referee, solutions, declined = self._problem.referee(limits), {}, {}
        for name, solver in solvers.items():
            try:
                solutions[name] = self._run(referee, limits, solver, {}, trace)
            except _native.Declined as refusal:
                declined[name] = str(refusal)
        found = json.loads(self._problem.agreement([solution._judged() for solution in solutions.values()]))
        return Comparison(found["finding"], solutions, declined, tuple(found["notes"]))

    def certify(
        self,
        *,
        alpha: Any = None,
        coefficients: Any = None,
        weights: Any = None,
        bias: float | None = None,
        gap: float = 1e-6,
    ) -> Certificate:
        """Judges an answer that you already have. Without a function, alpha's is taken; without a bias, the best one."""
        point = point_of({"alpha": alpha, "coefficients": coefficients, "weights": weights, "bias": bias})
        return self._solution(self._problem.referee(_options.limits(gap)).judge(point)).certificate

    def path(self, max_C: float = math.inf, *, gap: float = 1e-6, time_limit: float | None = None) -> ExactPath:
        """Follows the hinge loss's solution from C = 0 to `max_C`. The problem's own C plays no part."""
        _options.check(max_C=max_C)
        path = self._problem.path(max_C, _options.limits(gap, time_limit))
        return ExactPath(json.loads(path.end()), path, self._data, self._solution)

    def _run(
        self, referee: _native.Referee, limits: Limits, solver: Solver, settings: dict[str, Any], trace: bool
    ) -> Solution:
        if not callable(solver):
            _options.check(solver=solver)
            answer, points = referee.solve(solver, _options.to_json(settings), bool(trace))
            return replace(self._solution(answer), _trace=json.loads(points))
        callback = Callback(limits, trace)
        found = solver(self, callback, **settings)
        if (reason := callback.refusal(found)) is not None:
            raise _native.Declined(reason)
        point, claim = callback.finish(found)
        solution = replace(self._solution(referee.judge(point)), solver=name_of(solver), **claim)
        earlier = [iterate for iterate in callback.iterates if iterate[0] < solution.iterations]
        gaps = [(i, seconds, self._solution(referee.judge(it)).certificate.gap) for i, seconds, it in earlier]
        gaps += [(solution.iterations, solution.seconds, solution.certificate.gap)] if trace else []
        return replace(solution, _trace=[{"iteration": i, "seconds": seconds, "gap": gap} for i, seconds, gap in gaps])

    def _solution(self, answer: _native.Answer, C: float | None = None) -> Solution:
        summary, outcome = answer.findings()
        problem = self._describe() if C is None else self._describe(C=C)
        certificate = certificate_of(summary, problem, self._problem.notes(), saver=answer.save_proof)
        return Solution(
            **parts_of(json.loads(outcome)), certificate=certificate, _trace=[], _answer=answer, _problem=self, _cost=C
        )

    def _judge_again(self, point: Point, gap: float, C: float | None) -> _native.Answer:
        """The answer of a `Solution` that came out of a pickle."""
        problem = (
            self._problem if C is None else _native.Problem(self._data, _options.to_json(self._options | {"C": C}))
        )
        return problem.referee(_options.limits(gap, referee_limit=0)).judge(point)

    def _new_data(self, X: Any) -> _native.Data:
        if self._columns is not None and hasattr(X, "columns") and list(X.columns) != self._columns:
            if not X.columns.is_unique or len(X.columns) != len(self._columns) or set(X.columns) != set(self._columns):
                raise ValueError(f"X has the columns {list(X.columns)!r:.200}, but the problem {self._columns!r:.200}")
            X = X[self._columns]
        samples = seen_by(self._kernel, X, self._training)
        if self._shape and hasattr(samples, "shape") and samples.shape[1] != self._shape[1]:
            raise ValueError(f"X has {samples.shape[1]} features, but the problem has {self._shape[1]}")
        return as_data(samples)


def name_of(solver: Any) -> str:
    return solver if isinstance(solver, str) else getattr(solver, "__name__", type(solver).__name__)
