"""Experiments, which the program runs in processes of its own."""

import json
import os
import subprocess
import sys
import tempfile
import warnings
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .__main__ import LAUNCHER
from ._solution import frame

if TYPE_CHECKING:
    from pandas import DataFrame

_SCHEMA = 2


def run(config: str | PathLike[str], out: str | PathLike[str] | None = None, *, jobs: int = 1) -> "DataFrame":
    """Does what ``dualgap run CONFIG --out OUT --jobs JOBS`` does, and gives `load_results` of the folder.

    Finished jobs are kept, also after Ctrl-C, so a second call does only what is missing or changed.
    The report is ``report.html`` in the folder, which by default is ``results/NAME``.
    """
    options = [f"--jobs={jobs}", *([] if out is None else [f"--out={fspath(out)}"])]
    return load_results(Path(run_program("run", config, options, progress=False)["report"]).parent)


def run_program(verb: str, path: str | PathLike[str], options: list[str], progress: bool, **variables: str) -> Any:
    """``dualgap VERB PATH``, whose errors are raised and whose warnings are given. It returns the program's JSON."""
    command = [*LAUNCHER, verb, "--json", *options, "--", fspath(path)]
    environment = os.environ | variables | {"DUALGAP_PROGRESS": "lines"}
    remarks, shown = [], ""
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            env=environment,
            encoding="utf-8",
            errors="replace",
        ) as program,
    ):
        try:
            for line in map(str.rstrip, program.stderr or ()):
                if not line.startswith("progress: "):
                    remarks.append(line)
                elif progress:
                    text = line.removeprefix("progress: ")
                    print(f"\r{text:<{len(shown)}}", end="", file=sys.stderr, flush=True)
                    shown = text
            program.wait()
        finally:
            # A notebook's interrupt reaches only this process.
            program.terminate()
            print(f"\r{'':<{len(shown)}}\r" if shown else "", end="", file=sys.stderr)
        output.seek(0)
        printed = output.read()
    said = "\n".join(remarks)
    if program.returncode == 2:
        raise ValueError(said.removeprefix("error: "))
    if program.returncode not in (0, 1) or not printed:
        raise RuntimeError(f"dualgap ended with status {program.returncode}: {said}")
    given = [remark.removeprefix("warning: ") for remark in remarks if remark.startswith("warning: ")]
    for warning in given + ["two answers contradict each other; see the report"] * program.returncode:
        warnings.warn(warning, stacklevel=3)
    return json.loads(printed)


def load_results(folder: str | PathLike[str]) -> "DataFrame":
    """A row for each job of a result folder, with its problem, solver, claim, verdict, metrics and `trace`.

    Where the config sets `gap`, that column is the gap that was asked for, and `gap_found` the certificate's.
    """
    path = Path(folder, "results.json")
    try:
        results = json.loads(path.read_bytes())
        if results["schema"] > _SCHEMA:
            raise ValueError(
                f"its schema is {results['schema']}, and this version reads up to {_SCHEMA}; update dualgap"
            )
        jobs = [(job.pop("problem"), job.pop("metrics"), job) for job in results["jobs"]]
    except (KeyError, TypeError, AttributeError) as fault:
        raise ValueError(f"{path}: it is damaged, or is not dualgap's; `dualgap report` writes it again") from fault
    except ValueError as fault:
        raise ValueError(f"{path}: {fault}") from None
    axes = {axis for problem, _, _ in jobs for axis in problem}
    return frame(
        {**problem, **job, **{f"{name}_found" if name in axes else name: value for name, value in metrics.items()}}
        for problem, metrics, job in jobs
    )
