"""The solver's side of the file protocol: the question, the clock and the answer."""

import json
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from .._types import Floats, Indices

Answer = dict[str, Any]


class Declined(Exception):
    """The solver does not take this kind of problem."""


class Question:
    """A problem as dualgap wrote it. Indexing gives the fields of ``problem.json``."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._fields: dict[str, Any] = json.loads((folder / "problem.json").read_bytes())
        if self["protocol"] > 3:
            sys.exit(f"this adapter speaks protocols 1 to 3, not {self['protocol']}; update the Python package")
        self.loss: str = self["loss"]
        self.targets = np.array(self["targets"], float)
        self.weights = np.array(self["row_weights"], float)
        self.settings: dict[str, Any] = dict(self["settings"])
        # Whether it runs once, and not at ever tighter tolerances until it meets the gap.
        self.is_fixed = bool(self.settings.pop("stock", False)) or "tol" in self.settings
        self._times: Answer = {}

    def __getitem__(self, name: str) -> Any:
        return self._fields.get(name)

    @property
    def has_classes(self) -> bool:
        return self.loss in ("hinge", "squared-hinge", "nu-svc")

    @property
    def loss_parameter(self) -> float | None:
        name = "epsilon" if self.loss.endswith("insensitive") else "delta" if self.loss == "huber" else "quantile"
        return self._fields.get(name)

    @property
    def costs(self) -> Floats:
        """C times each row's weight. A hard margin's are infinite, but for rows without weight."""
        return np.where(self.weights > 0, np.inf, 0) if self["C"] is None else self["C"] * self.weights

    def tolerance(self, stock: float) -> float:
        """The one to run with, where the library's own is `stock`."""
        return float(self.settings.get("tol", self["tolerance"] or stock))

    def only_settings(self, *known: str) -> None:
        for unknown in sorted(self.settings.keys() - set(known)):
            sys.exit(f"unknown setting {unknown}; expected one of stock, {', '.join(known)}")

    def class_weights(self, library: str) -> dict[int, float]:
        """For a library that has a weight for each class in the C form, and no other weights."""
        by_class = set(zip(self.targets.astype(int).tolist(), self.weights.tolist(), strict=True))
        if (self.weights == 1).all():
            return {}
        if "hinge" not in self.loss or len(by_class) > 2:
            raise Declined(f"{library} takes a weight for each class in the C form, and no other weights")
        return dict(by_class)

    def _compressed_rows(self) -> tuple[Floats, Indices, Indices]:
        text = (self.folder / "samples.svm").read_text()
        starts = np.cumsum([0, *(line.count(":") for line in text.splitlines())])
        numbers = np.array(text.replace(":", " ").split(), float)
        pairs = np.delete(numbers, 2 * starts[:-1] + np.arange(self["rows"])).reshape(-1, 2)
        return pairs[:, 1].copy(), pairs[:, 0].astype(np.intp) - 1, starts

    def dense_samples(self) -> Floats:
        values, columns, starts = self._compressed_rows()
        samples = np.zeros((self["rows"], self["features"]))
        samples[np.repeat(np.arange(self["rows"]), np.diff(starts)), columns] = values
        return samples

    def sparse_samples(self) -> Any:
        from scipy import sparse

        values, columns, starts = self._compressed_rows()
        shape = self["rows"], max(self["features"], 1)
        return sparse.csr_matrix((values, columns.astype(np.int32), starts.astype(np.int32)), shape)

    def samples(self) -> Any:
        """K where that was sent. Otherwise a dense array, on which the libraries are faster, unless it is mostly zeros."""
        if self["kernel"]["type"] == "precomputed":
            return np.fromfile(self.folder / "kernel.f64", "<f8").reshape(self["rows"], self["rows"])
        samples = self.sparse_samples()
        return samples.toarray() if 20 * samples.nnz > samples.shape[0] * samples.shape[1] else samples

    def kernel_matrix(self) -> Callable[[], Floats]:
        """Reads the files now, and gives what computes K, which belongs on the clock."""
        kernel = dict(self["kernel"])
        name = kernel.pop("type")
        if name == "precomputed":
            return self.samples().copy  # type: ignore[no-any-return]
        from .. import _native, _threads

        _threads.follow_the_environment()
        values, columns, starts = self._compressed_rows()
        data = _native.Data.sparse(
            max(self["features"], 1),
            starts.astype(np.uintp),
            [columns.astype(np.uint32)] * bool(len(values)),
            [values] * bool(len(values)),
        )
        expression = f"{name}({', '.join(f'{key}={value!r}' for key, value in kernel.items())})" if kernel else name
        return lambda: _native.kernel_matrix(data, expression).reshape(self["rows"], self["rows"])

    @contextmanager
    def clock(self) -> Iterator[None]:
        """Around the work from samples in memory to the answer."""
        print("dualgap: start", flush=True)
        began, cpu = time.perf_counter(), time.process_time()
        yield
        self._times = {"seconds": time.perf_counter() - began, "cpu_seconds": time.process_time() - cpu}
        print("dualgap: stop", flush=True)

    def from_libsvm(self, beta: Floats, bias: float) -> Answer:
        """The answer for LIBSVM's signed coefficients, which for nu-SVC are divided by the margin."""
        margin = self["nu"] * self.weights.sum() / np.abs(beta).sum() if self.loss == "nu-svc" else 1
        return {"alpha": margin * beta * (self.targets if self.has_classes else 1), "bias": margin * bias}

    def answer_by(self, solve: Callable[["Question"], Answer], version: str | None = None) -> None:
        try:
            found = solve(self)
            answer = self._times | {"version": version} | found
            if self.is_fixed:
                answer.pop("tolerance", None)
        except Declined as reason:
            answer = {"declined": str(reason)}
        (self.folder / "answer.json").write_text(as_json(answer))


def as_json(answer: Mapping[str, Any]) -> str:
    given = {name: value for name, value in answer.items() if value is not None}
    for name in ("alpha", "coefficients", "weights", "bias"):
        if not np.isfinite(given.get(name, 0)).all():
            return json.dumps({"status": "failed", "message": f"its `{name}` has a number that is not finite"})
    return json.dumps(given, default=lambda value: value.tolist())
