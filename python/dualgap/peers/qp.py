"""Any solver of qpsolvers, on the primal or the dual.

The setting `form` chooses between them. By default it is the primal for a C form with the linear kernel and fewer
features than rows, whose matrices are then much the smaller. Other settings than `form` and `tol` go to the solver.

With f = Xw + b, and beta signed as the targets are, the two QPs are

    primal   min |w|^2 / 2 + sum C_i loss(s_i)   with   y_i - epsilon - s_i <= f_i <= y_i + epsilon + s_i
    dual     min beta'K beta / 2 - y'beta + epsilon |beta|_1   in a box, with sum beta = 0 if there is a bias

where a hinge keeps only the side of its label, and a squared loss adds beta_i^2 / (4 C_i) to the dual and opens its box.
The Huber loss has that term and a box, or in the primal a squared and a linear slack. The quantile loss has a box with
unequal ends, or in the primal a factor on each side of the residual.
"""

import sys
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import qpsolvers
from scipy import sparse

from .._types import Floats, Indices
from .protocol import Answer, Declined, Question

# A dense matrix of more entries than this takes over 2 GB, of which the libraries make several copies.
_MOST_ENTRIES = 250_000_000
# The losses whose dual has a variable, and whose primal a constraint, for each sign of the residual.
_TWO_SIDED = ("epsilon-insensitive", "squared-epsilon-insensitive", "huber", "quantile", "nu-svr")
_CURVED = ("squared", "squared-hinge", "squared-epsilon-insensitive", "huber")


class Controls(NamedTuple):
    """A solver's own names for what a benchmark sets."""

    stock_tolerance: float
    tolerances: list[str]
    iterations: str | None
    seconds: str | None = None
    # What else it needs for a tolerance to bound the gap.
    tightened: dict[str, Any] | None = None


_CONTROLS = {
    "clarabel": Controls(1e-8, ["tol_gap_abs", "tol_gap_rel", "tol_feas"], "max_iter", "time_limit"),
    "cvxopt": Controls(1e-7, ["abstol", "reltol", "feastol"], "maxiters"),
    "daqp": Controls(1e-6, ["primal_tol"], "iter_limit"),
    "highs": Controls(
        1e-7,
        ["primal_feasibility_tolerance", "dual_feasibility_tolerance", "qp_regularization_value"],
        None,
        "time_limit",
    ),
    "osqp": Controls(1e-3, ["eps_abs", "eps_rel"], "max_iter", "time_limit"),
    "piqp": Controls(1e-8, ["eps_abs", "eps_rel", "eps_duality_gap_abs", "eps_duality_gap_rel"], "max_iter"),
    "proxqp": Controls(1e-5, ["eps_abs", "eps_duality_gap_abs"], "max_iter", None, {"check_duality_gap": True}),
    "qpalm": Controls(1e-4, ["eps_abs", "eps_rel"], "max_iter", "time_limit"),
    "scs": Controls(1e-4, ["eps_abs", "eps_rel"], "max_iters", "time_limit_secs"),
}

# The arguments of `qpsolvers.Problem`, and what turns its solution into an answer.
Lowered = tuple[dict[str, Any], Callable[[Any], Answer]]


def solve(question: Question, solver: str) -> Answer:
    if solver not in qpsolvers.available_solvers:
        sys.exit(f"qpsolvers has no solver `{solver}`, or cannot load it")
    is_linear, has_nu = question["kernel"]["type"] == "linear", question["nu"] is not None
    is_tall = is_linear and not has_nu and question["features"] < question["rows"]
    form = question.settings.get("form", "primal" if is_tall else "dual")
    if form not in ("primal", "dual"):
        sys.exit(f"the setting `form` is primal or dual, not {form}")
    if form == "primal" and has_nu:
        raise Declined("a problem with a nu is posed only as its dual")
    # A sparse solver gets the primal, and a dense one the dual, where it has the choice.
    is_sparse = solver in qpsolvers.sparse_solvers and (form == "primal" or solver not in qpsolvers.dense_solvers)
    if not (is_sparse and form == "primal" and is_linear) and question["rows"] ** 2 > _MOST_ENTRIES:
        raise Declined(f"a dense matrix of {question['rows']} rows and columns is too large for it")
    samples = question.sparse_samples() if form == "primal" and is_linear else None
    kernel_matrix = question.kernel_matrix() if samples is None else np.empty
    options, tolerance = _options(question, solver)

    with question.clock(), warnings.catch_warnings(action="ignore"):
        if form == "dual":
            arrays, answer_of = _dual(question, kernel_matrix())  # type: ignore[call-overload]
        elif samples is not None:
            arrays, answer_of = _primal(question, samples, gives_weights=True)
        else:
            eigenvalues, vectors = np.linalg.eigh(kernel_matrix())  # type: ignore[call-overload]
            kept = eigenvalues > 1e-15 * eigenvalues[-1]
            factor = sparse.csr_matrix(vectors[:, kept] * np.sqrt(eigenvalues[kept]))
            arrays, answer_of = _primal(question, factor, gives_weights=False)
        for name in arrays.keys() & {"P", "G", "A"}:
            matrix = arrays[name]
            arrays[name] = (
                sparse.csc_matrix(matrix) if is_sparse else matrix.toarray() if sparse.issparse(matrix) else matrix
            )
        solution = qpsolvers.solve_problem(qpsolvers.Problem(**arrays), solver, **options)

    if solution.x is None or not np.isfinite(np.asarray(solution.x, float)).all():
        return {"status": "failed", "message": "it returned no point"}
    return answer_of(solution) | {"status": "converged" if solution.found else "stalled", "tolerance": tolerance}


def _options(question: Question, solver: str) -> tuple[dict[str, Any], float | None]:
    """The solver's arguments, and its tolerance if we know how to ask for another."""
    own = {name: value for name, value in question.settings.items() if name not in ("form", "tol")}
    if solver not in _CONTROLS:
        return own, None
    controls, options = _CONTROLS[solver], dict[str, Any]()
    tolerance = question.tolerance(controls.stock_tolerance)
    if "tol" in question.settings or question["tolerance"]:
        options |= dict.fromkeys(controls.tolerances, tolerance) | (controls.tightened or {})
    # An interior point method that has not ended in its stock iterations will not.
    is_interior = solver in ("clarabel", "cvxopt", "piqp")
    iterations = question["max_iterations"] or (None if question.is_fixed or is_interior else 10**9)
    if iterations and controls.iterations:
        options[controls.iterations] = min(iterations, 2**31 - 1)
    if question["time_limit"] and controls.seconds:
        options[controls.seconds] = question["time_limit"]
    return options | own, tolerance


def _alpha(question: Question, rows: Indices, parts: Floats) -> Floats:
    beta = np.zeros(question["rows"])
    np.add.at(beta, rows, parts)
    return beta * question.targets if question.has_classes else beta


def _slopes(question: Question, signs: Floats) -> Floats:
    """The factor on a residual of each of these signs, which makes it the loss or what the loss is a function of."""
    return signs if question.loss != "quantile" else np.where(signs > 0, 0.0, -1.0) + float(question["quantile"])


def _dual(question: Question, kernel: Floats) -> Lowered:
    """Each variable x_k >= 0 is a part of beta, with the sign `signs[k]`, at the row `rows[k]`."""
    loss, y = question.loss, question.targets
    rows = np.flatnonzero(question.weights)
    signs = y[rows] if question.has_classes else np.ones(len(rows))
    if loss in _TWO_SIDED:
        rows, signs = np.tile(rows, 2), np.repeat([1.0, -1.0], len(rows))
    costs = question.costs[rows]
    is_whole = np.array_equal(rows, np.arange(len(y)))
    quadratic = kernel if is_whole else kernel[np.ix_(rows, rows)]
    if (signs < 0).any():
        quadratic *= signs
        quadratic *= signs[:, None]
    arrays = {"P": quadratic, "q": question["epsilon"] - signs * y[rows]}
    if loss != "squared":
        arrays["lb"] = np.zeros(len(rows))
    if loss in _CURVED:
        quadratic[np.diag_indices(len(rows))] += 1 / (2 * costs)
    if loss == "huber":
        arrays["ub"] = 2 * question["delta"] * costs
    elif loss not in _CURVED and question["C"] is not None:
        arrays["ub"] = costs * np.abs(_slopes(question, signs))
    if question["bias"]:
        arrays |= {"A": signs[None], "b": np.zeros(1)}
    if question["nu"] is not None:
        total, ones = np.array([question["nu"] * question.weights.sum()]), np.ones((1, len(rows)))
        arrays |= {
            "nu-svc": {"q": 0 * signs, "A": np.vstack([signs, ones]), "b": np.append(0, total)},
            "nu-svr": {"G": ones, "h": question["C"] * total},
            "one-class": {"q": 0 * signs, "b": total},
            "svdd": {"q": -np.diag(quadratic) / 2, "b": np.ones(1)},
        }[loss]
    return arrays, lambda solution: {"alpha": _alpha(question, rows, signs * solution.x)}


def _primal(question: Question, features: Any, gives_weights: bool) -> Lowered:
    """The variables are w, any bias, and unless the margin is hard the slacks of each row.

    Constraint k is slopes[k] (y - f) - s <= epsilon, at the row `rows[k]`. Its multiplier is that row's part of beta.
    """
    loss, y, width = question.loss, question.targets, features.shape[1]
    counted = np.flatnonzero(question.weights)
    places = np.arange(len(counted))
    signs = y[counted] if question.has_classes else np.ones(len(counted))
    if loss in _TWO_SIDED:
        places, signs = np.tile(places, 2), np.repeat([1.0, -1.0], len(counted))
    rows = counted[places]
    biases = int(question["bias"])
    costs = question.costs[counted] if question["C"] is not None else np.zeros(0)
    of_squared = costs if loss in _CURVED else np.zeros(0)
    of_linear = 2 * question["delta"] * costs if loss == "huber" else np.zeros(0) if loss in _CURVED else costs
    slopes = _slopes(question, signs)
    function = sparse.diags(slopes) @ sparse.hstack([features[rows], np.ones((len(rows), biases))])
    slacks = [sparse.eye(len(counted), format="csr")[places][:, : len(kind)] for kind in (of_squared, of_linear)]
    matrix, bound = -sparse.hstack([function, *slacks]), question["epsilon"] - slopes * y[rows]
    free = width + biases + len(of_squared)
    arrays = {
        "P": sparse.diags(np.concatenate([np.ones(width), np.zeros(biases), 2 * of_squared, 0 * of_linear])),
        "q": np.append(np.zeros(free), of_linear),
    }
    arrays |= {"A": matrix, "b": bound} if loss == "squared" else {"G": matrix, "h": bound}
    if len(of_linear):
        arrays["lb"] = np.append(np.full(free, -np.inf), 0 * of_linear)

    def answer_of(solution: Any) -> Answer:
        answer: Answer = {"bias": solution.x[width] if biases else None}
        multipliers = solution.y if loss == "squared" else solution.z
        if multipliers is not None and len(multipliers) == len(rows) and np.isfinite(multipliers).all():
            answer["alpha"] = _alpha(question, rows, slopes * multipliers)
        w = solution.x[:width]
        if gives_weights:
            return answer | {"weights": w[: question["features"]]}
        # The factor's columns are orthogonal, so these coefficients have the function's values on the rows.
        return answer | {"coefficients": features @ (w / np.ravel(features.power(2).sum(0)))}

    return arrays, answer_of
