"""Experiments, which the program runs in processes of its own."""

import json
import subprocess
import warnings
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING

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
    options = ["--json", f"--jobs={jobs}", *([] if out is None else [f"--out={fspath(out)}"])]
    command = [*LAUNCHER, "run", *options, "--", fspath(config)]
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace", check=False
    )
    if done.returncode == 2:
        raise ValueError(done.stderr.strip().removeprefix("error: "))
    if done.returncode not in (0, 1) or not done.stdout:
        raise RuntimeError(f"dualgap ended with status {done.returncode}: {done.stderr.strip()}")
    report = Path(json.loads(done.stdout)["report"])
    remarks = [line.removeprefix("warning: ") for line in done.stderr.splitlines() if line.startswith("warning: ")]
    for remark in remarks + [f"two answers contradict each other; see {report}"] * done.returncode:
        warnings.warn(remark, stacklevel=2)
    return load_results(report.parent)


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
