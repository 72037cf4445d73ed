"""Arguments: what each may be, and their form for the native module."""

import json
import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

Rule = tuple[str, Callable[[Any], bool]]


class BadArgument(ValueError, TypeError):
    """It is of both kinds, as scikit-learn's own is."""


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def _one_of(value: Any, *words: str) -> bool:
    return isinstance(value, str) and value in words


def _optional(rule: Rule) -> Rule:
    return f"None or {rule[0]}", lambda value: value is None or rule[1](value)


_POSITIVE: Rule = ("a number above 0", lambda value: isinstance(value, Real) and float(value) > 0)
_FINITE_POSITIVE: Rule = ("a finite number above 0", lambda value: _is_number(value) and value > 0)
_NOT_NEGATIVE: Rule = ("a finite number, 0 or above", lambda value: _is_number(value) and value >= 0)
_FLAG: Rule = ("True or False", lambda value: isinstance(value, bool | np.bool_))
_TEXT: Rule = ("a string", lambda value: isinstance(value, str))
# scikit-learn's own arguments, and the limits. The core checks those that pose the problem.
_RULES: dict[str, Rule] = {
    "C": _POSITIVE,
    "max_C": _POSITIVE,
    "kernel": ("a name, an expression or a function", lambda value: isinstance(value, str) or callable(value)),
    "degree": ("a whole number, 0 or above", lambda value: isinstance(value, Integral) and int(value) >= 0),
    "gamma": (
        f"'scale', 'auto' or {_NOT_NEGATIVE[0]}",
        lambda value: _one_of(value, "scale", "auto") or _NOT_NEGATIVE[1](value),
    ),
    "coef0": ("a finite number", _is_number),
    "class_weight": _optional(
        ("'balanced' or a dict", lambda value: _one_of(value, "balanced") or isinstance(value, dict))
    ),
    "decision_function_shape": ("'ovr' or 'ovo'", lambda value: _one_of(value, "ovr", "ovo")),
    "break_ties": _FLAG,
    "shrinking": _FLAG,
    "warm_start": _FLAG,
    "fit_intercept": _FLAG,
    "free_intercept": _FLAG,
    "intercept_scaling": _FINITE_POSITIVE,
    "penalty": ("'l2'", lambda value: _one_of(value, "l2", "l1")),
    "multi_class": ("'ovr'", lambda value: _one_of(value, "ovr", "crammer_singer")),
    "dual": ("'auto', True or False", lambda value: _FLAG[1](value) or _one_of(value, "auto")),
    "probability": (_FLAG[0], lambda value: _FLAG[1](value) or _one_of(value, "deprecated")),
    "solver": _TEXT,
    "gap": ("a number above 0 and below 1", lambda value: _is_number(value) and 0 < value < 1),
    "tol": _FINITE_POSITIVE,
    "tolerance": _NOT_NEGATIVE,
    "time_limit": _optional(_POSITIVE),
    "referee_limit": _optional(_NOT_NEGATIVE),
    "cache_size": _FINITE_POSITIVE,
    "max_iter": (
        "a whole number, 0 or above, or -1 for no limit",
        lambda value: isinstance(value, Integral) and int(value) >= -1,
    ),
}


def check(**arguments: object) -> None:
    """Refuses the first argument that breaks the rule of its name."""
    for name, value in arguments.items():
        if name in _RULES and not _RULES[name][1](value):
            raise BadArgument(f"{name} must be {_RULES[name][0]}, but is {value!r:.80}")


def check_choice(name: str, value: object, words: tuple[str, ...]) -> None:
    if not _one_of(value, *words):
        raise BadArgument(f"{name} must be one of {', '.join(map(repr, words))}, but is {value!r:.80}")


class Limits(NamedTuple):
    gap: float
    time_limit: float | None
    max_iterations: int | None
    cache_mb: int
    referee_limit: float | None


def limits(
    gap: float,
    time_limit: float | None = None,
    max_iter: int = -1,
    cache_size: float = 1000,
    referee_limit: float | None = None,
) -> Limits:
    check(gap=gap, time_limit=time_limit, max_iter=max_iter, cache_size=cache_size, referee_limit=referee_limit)
    iterations = min(int(max_iter), 2**62) if max_iter >= 0 else None
    seconds = None if time_limit == math.inf else time_limit
    return Limits(gap, seconds, iterations, min(math.ceil(cache_size), 2**30), referee_limit)


def to_json(options: Mapping[str, Any]) -> str:
    """For the core. What JSON has no form for, such as an infinite C, goes as text. None is the default."""

    def plain(value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        return repr(value) if isinstance(value, float) and not math.isfinite(value) else value

    return json.dumps({name: plain(value) for name, value in options.items() if value is not None}, default=repr)
