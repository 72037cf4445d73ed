"""scikit-learn's arguments for a loss and for a linear model's intercept, and the core's options for them."""

from typing import Any

from . import _options

# In LIBLINEAR's problem for one class, only that class has its class weight.
AGAINST_THE_REST = {"multiclass": "one-vs-rest", "unweighted_rest": True}

# The argument that each loss has beside its name.
_PARAMETERS = {
    "epsilon_insensitive": "epsilon",
    "squared_epsilon_insensitive": "epsilon",
    "huber": "delta",
    "quantile": "quantile",
}
OF_REGRESSION = tuple(_PARAMETERS)


def loss_options(
    estimator: Any, offered: tuple[str, ...] = ("hinge", "squared_hinge", *OF_REGRESSION)
) -> dict[str, Any]:
    _options.check_choice("loss", estimator.loss, offered)
    loss, parameter = estimator.loss, _PARAMETERS.get(estimator.loss)
    if loss == "squared_epsilon_insensitive" and estimator.epsilon == 0:
        return {"loss": "squared"}
    return {"loss": loss.replace("_", "-"), **({parameter: getattr(estimator, parameter)} if parameter else {})}


def loss_arguments(options: dict[str, Any], offered: tuple[str, ...]) -> dict[str, Any]:
    """The inverse of `loss_options`, if the loss is one of those that are offered."""
    if options["loss"] == "squared":
        options = {"loss": "squared-epsilon-insensitive", "epsilon": 0.0}
    loss = options["loss"].replace("-", "_")
    parameters = {name: options[name] for name in _PARAMETERS.values() if name in options}
    return {"loss": loss, **parameters} if loss in offered else {}


def bias_options(estimator: Any) -> dict[str, Any]:
    """LIBLINEAR's intercept is the weight of a constant feature, and so is penalised."""
    if estimator.fit_intercept and not getattr(estimator, "free_intercept", False):
        return {"penalised_bias": float(estimator.intercept_scaling)}
    return {"bias": bool(estimator.fit_intercept)}
