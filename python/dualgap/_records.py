"""What a model's file says of its training, in an estimator's terms."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native, _options


def options_of(record: "_native.Record") -> dict[str, Any]:
    """The core's options, with the task said, and without those that cannot matter to so few classes."""
    options = {name: value for name, value in json.loads(record["options"]).items() if value is not None}
    options.setdefault("task", "classes" if record["classes"] else "regression")
    if "C" in options:
        options["C"] = float(options["C"])
    if options["loss"] == "squared-epsilon-insensitive" and options["epsilon"] == 0:
        options["loss"] = "squared"
        del options["epsilon"]
    has_many = len(record["classes"]) > 2
    options["multiclass"] = options.get("multiclass", "one-vs-one") if has_many else None
    options["unweighted_rest"] = (
        options.get("unweighted_rest", False) if has_many and options["class_weights"] != "equal" else None
    )
    return options


def difference(options: dict[str, Any], posed: dict[str, Any]) -> str | None:
    """The first of a file's options that an estimator's problem does not have, in words."""
    if options["task"] != posed["task"]:
        return f"task is {options['task']}"
    if options["kernel"] == "precomputed":
        return "kernel is precomputed"
    own = {"multiclass": "one-vs-one", "unweighted_rest": False}
    own |= {name: value for name, value in json.loads(_native.completed(_options.to_json(posed))).items() if value}
    own |= {name: posed[name] for name in ("bias", "epsilon", "C") if name in posed}
    for name in dict.fromkeys(["kernel", "loss", "nu", *options, *own]):
        is_moot = name == "class_weights" or (name in options and options[name] is None)
        if not is_moot and options.get(name) != own.get(name):
            return f"{name} is {options.get(name, 'not set')}"
    if options["class_weights"] != "equal" and "class_weights" not in posed:
        return "classes have weights"
    return None


def labels_of(names: list[str]) -> NDArray[Any]:
    """Numbers, if all are numbers and in their order, and else the text."""
    if names == ["False", "True"]:
        return np.array([False, True])
    for kind in (int, float):
        try:
            numbers = np.array([kind(name) for name in names])
        except ValueError:
            continue
        if (numbers[:-1] < numbers[1:]).all():
            return numbers
    return np.array(names)


def by_label(given: dict[str, float], names: list[str], labels: NDArray[Any]) -> dict[Any, float]:
    """Class weights under the labels themselves. A file may write one number in two ways, such as 1 and +1."""
    known = dict(zip(names, labels.tolist(), strict=True))
    is_numeric = labels.dtype.kind in "if"
    return {known[name] if name in known else float(name) if is_numeric else name: given[name] for name in given}
