"""Three textbook methods on the hinge loss's dual, as functions for `Problem.solve` and `benchmark`.

With beta = y alpha, the dual maximises D = y'beta - beta'K beta / 2 over a box, and where there is a bias, on
sum(beta) = 0. Its gradient is y - K beta.
"""

from typing import Any

import numpy as np

Vector = np.ndarray
DECLINED = {"declined": "it takes only the hinge loss with a finite C, on up to 10,000 rows"}


class Dual:
    """The dual's data, and what all three methods do with its feasible set."""

    def __init__(self, problem: Any) -> None:
        self.y, self.kernel, self.has_bias = problem.targets, problem.kernel_matrix(), problem.has_bias
        self.low = np.where(self.y > 0, 0, -problem.costs)
        self.high = self.low + problem.costs

    @staticmethod
    def takes(problem: Any) -> bool:
        return problem.loss == "hinge" and np.isfinite(problem.costs).all() and len(problem.targets) <= 10_000

    def project(self, point: Vector) -> Vector:
        """The nearest feasible point. The sum of clip(point - t) is piecewise linear in t, so its zero is exact."""
        if self.has_bias:
            bends = np.concatenate([point - self.high, point - self.low])
            order = np.argsort(bends)
            slopes = np.cumsum(np.where(order < len(point), 1, -1))
            sums = self.high.sum() - np.concatenate([[0], np.cumsum(slopes[:-1] * np.diff(bends[order]))])
            point = point - np.interp(0, -sums, bends[order])
        return np.clip(point, self.low, self.high)

    def best_vertex(self, gradient: Vector) -> Vector:
        """The feasible point that is farthest along the gradient."""
        if not self.has_bias:
            return np.where(gradient > 0, self.high, self.low)
        order = np.argsort(-gradient)
        room, vertex = (self.high - self.low)[order], self.low.copy()
        vertex[order] += np.clip(-self.low.sum() - (np.cumsum(room) - room), 0, room)
        return vertex

    def is_solved(self, beta: Vector, gradient: Vector, gap: float) -> bool:
        """The gain towards the best vertex is the duality gap."""
        return bool(gradient @ (self.best_vertex(gradient) - beta) <= gap / 2 * beta @ (self.y + gradient) / 2)

    def largest_eigenvalue(self) -> float:
        """By the power method, with a little room for its error."""
        vector = np.random.default_rng(0).standard_normal(len(self.y))
        for _ in range(30):
            vector = self.kernel @ (vector / np.linalg.norm(vector))
        return 1.05 * float(np.linalg.norm(vector))


def accelerated_gradient(problem: Any, callback: Any, step: float = 1.0) -> dict[str, Any]:
    """FISTA (Beck and Teboulle 2009) with restarts (O'Donoghue and Candès 2015). `step` is in units of 1 / L."""
    if not Dual.takes(problem):
        return DECLINED
    dual = Dual(problem)
    length, age = step / dual.largest_eigenvalue(), 0
    beta = previous = np.zeros(len(dual.y))
    gradient = previous_gradient = dual.y
    while not callback(alpha=dual.y * beta):
        momentum = age / (age + 3)
        ahead = beta + momentum * (beta - previous)
        new = dual.project(ahead + length * (gradient + momentum * (gradient - previous_gradient)))
        age = 0 if (new - ahead) @ (new - beta) < 0 else age + 1
        previous, previous_gradient = beta, gradient
        beta, gradient = new, dual.y - dual.kernel @ new
        if callback.iterations % 10 == 0 and dual.is_solved(beta, gradient, callback.gap):
            return {"alpha": dual.y * beta, "status": "converged"}
    return {"alpha": dual.y * beta}


def frank_wolfe(problem: Any, callback: Any) -> dict[str, Any]:
    """Frank and Wolfe (1956), with the exact line search."""
    if not Dual.takes(problem):
        return DECLINED
    dual = Dual(problem)
    beta, gradient = np.zeros(len(dual.y)), dual.y.copy()
    while not callback(alpha=dual.y * beta):
        direction = dual.best_vertex(gradient) - beta
        gain, bend = gradient @ direction, dual.kernel @ direction
        if gain <= callback.gap / 2 * beta @ (dual.y + gradient) / 2:
            return {"alpha": dual.y * beta, "status": "converged"}
        length = gain / max(direction @ bend, gain)
        beta, gradient = beta + length * direction, gradient - length * bend
    return {"alpha": dual.y * beta}


def primal_dual(problem: Any, callback: Any, tau: float = 0.1) -> dict[str, Any]:
    """The primal-dual hybrid gradient (Chambolle and Pock 2011), with w = sum c_i phi_i. `tau` is the primal step."""
    if not Dual.takes(problem):
        return DECLINED
    dual = Dual(problem)
    sigma = 1 / (tau * dual.largest_eigenvalue())
    beta, values, ahead = np.zeros((3, len(dual.y)))
    while not callback(alpha=dual.y * beta):
        beta = dual.project(beta + sigma * (dual.y - ahead))
        own_values = dual.kernel @ beta
        # The step on w, seen through its values at the rows.
        new_values = (values + tau * own_values) / (1 + tau)
        values, ahead = new_values, 2 * new_values - values
        if callback.iterations % 10 == 0 and dual.is_solved(beta, dual.y - own_values, callback.gap):
            return {"alpha": dual.y * beta, "status": "converged"}
    return {"alpha": dual.y * beta}
