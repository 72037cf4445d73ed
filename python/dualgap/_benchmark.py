"""A whole experiment in one call. It writes a config with its inputs, and the program runs that."""

import hashlib
import inspect
import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from . import _native, _options
from ._experiments import run_program
from ._problem import Problem, name_of
from ._results import Results
from ._sources import freeze
from .peers.estimators import kind_of

# The file protocol keeps these settings for itself.
_RESERVED = ("input", "curve", "startup_limit")


def benchmark(
    solvers: Mapping[str, Any] | Iterable[Any],
    problems: Mapping[str, Problem] | Problem,
    *,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    gap: float = 1e-6,
    time_limit: float = 60,
    repeats: int = 1,
    out: str | PathLike[str] | None = None,
    name: str = "benchmark",
    question: str = "",
    report: Mapping[str, Any] | None = None,
    max_iter: int = -1,
    threads: int = 1,
    memory_mb: int = 8000,
    jobs: int = 1,
    proof: bool = False,
    trace: bool = True,
    slurm: Mapping[str, Any] | None = None,
    progress: bool = True,
) -> Results:
    """Runs every solver on every problem, each in a process of its own, and certifies every answer.

    A crash or a hang is one row. Finished jobs are kept in `out`, so a second call does only what is missing or changed.

    Parameters
    ----------
    solvers : dict or list
        Each is a backend's name, such as ``"smo"``; a peer's name, such as ``"libsvm"`` or ``"qpsolvers:piqp"``; a
        function as `Problem.solve` takes it; or an unfitted estimator of scikit-learn's kinds, which keeps its own
        tolerance. A peer is tightened until it meets the gap, unless it has the setting ``stock=True``.
    problems : dict of str to Problem
        Such as `testset` gives.
    settings : dict of str to dict
        Each solver's own, by its name. A list is an axis, and a column of the table.
    gap, time_limit, max_iter, threads, memory_mb
        The gap to certify, and what one job may use.
    repeats : int
        How often each job is timed.
    out : path or None
        The result folder, by default ``results/NAME``.
    name, question : str
        The report's title, and the sentence under it.
    report : dict or None
        Keys of a config's ``[report]``, such as ``versus`` and ``details``.
    jobs : int
        How many run side by side, which disturbs their times.
    proof : bool
        Whether each answer gets a proof file.
    trace : bool
        Whether our solvers and the peers run again, off the clock, for their convergence curves.
    slurm : dict or None
        Submits the jobs to Slurm, with these keys of a config's ``[slurm]``. It returns at once, unless ``wait`` is true.
    progress : bool
        Whether to count the jobs on stderr.
    """
    _options.check(gap=gap, time_limit=time_limit, max_iter=max_iter)
    if not isinstance(solvers, Mapping):
        listed = [solvers] if isinstance(solvers, str) or not isinstance(solvers, Iterable) else list(solvers)
        solvers = {name_of(solver): solver for solver in listed}
        if len(solvers) < len(listed):
            raise ValueError("two solvers have one name; give a dict of names and solvers")
    problems = {"problem": problems} if isinstance(problems, Problem) else problems
    if not solvers or not isinstance(problems, Mapping) or not problems:
        raise ValueError("a benchmark needs a solver, and a dict of names and problems")
    settings = settings or {}
    for unknown in settings.keys() - solvers.keys():
        raise ValueError(f"there are settings for `{unknown}`, but the solvers are {', '.join(map(str, solvers))}")

    folder = Path("results", _plain(name)) if out is None else Path(out)
    inputs: dict[str, bytes] = {}
    config: dict[str, Any] = {"name": name, "solvers": list(map(str, solvers)), "gap": gap, "repeats": repeats}
    config |= {"proof": proof, "limits": {"seconds": time_limit, "threads": threads, "memory_mb": memory_mb}}
    config |= {key: value for key, value in [("question", question), ("report", dict(report or {}))] if value}
    if not trace:
        config["trace"] = False
    if max_iter >= 0:
        config["limits"]["iterations"] = max_iter
    for title, solver in solvers.items():
        table, entry = _solver_entry(str(title), solver, settings.get(title, {}), inputs)
        config.setdefault(table, []).append(entry)
    config["data"] = [_data_entry(str(title), problem, inputs) for title, problem in problems.items()]
    options = [f"--jobs={jobs}"]
    if slurm is not None:
        config["slurm"] = {key: value for key, value in slurm.items() if key != "wait"}
        options = ["--slurm", *["--wait"] * bool(slurm.get("wait"))]
    text = tomli_w.dumps(json.loads(json.dumps(config, default=_as_builtin)))

    config_file = folder / "inputs" / _keep(inputs, "benchmark", text.encode(), "toml")
    (folder / "inputs").mkdir(parents=True, exist_ok=True)
    for file, content in inputs.items():
        _write(folder / "inputs" / file, content)
    own_folders = os.pathsep.join(os.path.abspath(entry) for entry in sys.path)
    try:
        run_program("run", config_file, [*options, f"--out={folder}"], progress, DUALGAP_PYTHON_PATH=own_folders)
    except ValueError as refusal:
        # The caller has never seen that config.
        raise ValueError(re.sub(rf"^.*{config_file.name}(, line \d+)?: ", "", str(refusal))) from None
    return Results(folder)


def _solver_entry(name: str, solver: Any, settings: Mapping[str, Any], inputs: dict[str, bytes]) -> tuple[str, Any]:
    """The config's table for it, and its entry there."""
    entry = {"name": name, "settings": {key: _axis(name, key, value) for key, value in settings.items()}}
    if isinstance(solver, str):
        return "solver", entry | {"backend": solver}
    for key in settings.keys() & set(_RESERVED):
        raise ValueError(f"`{name}` cannot have a setting called `{key}`, which the file protocol uses")
    if hasattr(solver, "get_params") and not isinstance(solver, type):
        from sklearn.base import clone

        kind_of(solver)
        solver = clone(solver)
        clone(solver).set_params(**settings)
    elif callable(solver) and not isinstance(solver, type):
        try:
            inspect.signature(solver).bind("problem", "callback", **settings)
        except TypeError as cause:
            raise TypeError(f"`{name}` must take (problem, callback) and its settings as keywords: {cause}") from None
    else:
        raise TypeError(f"`{name}` is {solver!r:.60}; a solver is a name, a function or an unfitted estimator")
    frozen = freeze(name, solver)
    command = [_python(), "-P", "-m", "dualgap.peers", "pickled", _keep(inputs, "solver", frozen.pickle, "pickle")]
    readable = [_keep(inputs, "source", frozen.text.encode(), "txt")] if frozen.text else []
    depends = [*readable, *map(str, frozen.files)]
    return "external", entry | {"command": command} | ({"depends": depends} if depends else {})


def _python() -> str:
    """By its bare name where that finds it, since a report shows its config, and a path says whose machine it was."""
    name = Path(sys.executable).name
    # Windows looks beside the running program first, which is outside a virtual environment.
    return name if os.name != "nt" and shutil.which(name) == sys.executable else sys.executable


def _axis(solver: str, key: str, value: Any) -> list[Any]:
    values = list(value) if isinstance(value, list | tuple | range | np.ndarray) else [value]
    if not values:
        raise ValueError(f"the setting `{key}` of `{solver}` has no values")
    for one in values:
        if not isinstance(one, str | int | float | np.number | np.bool_) or (
            isinstance(one, float) and not np.isfinite(one)
        ):
            raise TypeError(
                f"the setting `{key}` of `{solver}` has {one!r:.40}; a value is a finite number, a flag or a text"
            )
    return values


def _data_entry(name: str, problem: Problem, inputs: dict[str, bytes]) -> dict[str, Any]:
    if not isinstance(problem, Problem):
        raise TypeError(f"the problem `{name}` is a {type(problem).__name__}, and no dualgap.Problem")
    options = json.loads(_options.to_json(problem._options))
    if options.get("C") == "inf":
        options["C"] = np.inf
    return {"name": name, "path": _keep(inputs, "data", problem._data.saved(), "dualgap"), "problem": options}


def _keep(inputs: dict[str, bytes], kind: str, content: bytes, ending: str) -> str:
    """A file is named by its content, so that jobs of earlier calls keep theirs."""
    file = f"{kind}-{hashlib.sha256(content).hexdigest()[:16]}.{ending}"
    inputs[file] = content
    return file


def _write(path: Path, content: bytes) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".draft-") as drafts:
        draft = Path(drafts, path.name)
        draft.write_bytes(content)
        draft.replace(path)


def _as_builtin(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"{value!r:.40} cannot stand in a config")


def _plain(name: str) -> str:
    return "".join(letter if letter.isalnum() else "-" for letter in name.lower())


class _Testset(Mapping[str, Problem]):
    """Poses each problem when it is asked for."""

    def __init__(self) -> None:
        self._names = _native.testset_names()

    def __getitem__(self, name: str) -> Problem:
        if name not in self._names:
            raise KeyError(name)
        data, options = _native.testset_problem(name)
        return Problem._of(data, json.loads(options))

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"the standard test set: {', '.join(self._names)}"


def testset() -> Mapping[str, Problem]:
    """The standard problems by name. They never change, so a paper can cite them.

    >>> testset()["wdbc-rbf-c10"].solve().certificate.verdict
    'certified'
    """
    return _Testset()


# pytest would collect it from any test file that imports it.
testset.__test__ = False  # type: ignore[attr-defined]
