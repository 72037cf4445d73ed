"""What a benchmark found."""

import json
from collections.abc import Iterable
from html import escape
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _native
from ._experiments import run_program
from ._plots import draw
from ._solution import frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

_SHOWN = ["verdict", "gap", "seconds"]
_CURVES = {"gap": "Gap", "primal": "Primal suboptimality", "dual": "Dual suboptimality"}


def _settings(run: dict[str, Any]) -> dict[str, Any]:
    """One that is called like another column, as `iterations` may be, is `iterations_setting`."""
    taken = {*run["names"], *run["findings"], "iteration", "own_gap", "primal_suboptimality", "dual_suboptimality"}
    return {f"{name}_setting" if name in taken else name: value for name, value in run["settings"].items()}


class Results:
    """A result folder, read afresh each time, so that it also follows jobs on a cluster.

    Attributes
    ----------
    folder : pathlib.Path
        It has ``report.html``, and the tables and figures for a paper.
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder).absolute()

    def _runs(self) -> list[dict[str, Any]]:
        runs: list[dict[str, Any]] = json.loads(_native.runs(self.folder))
        return runs

    @property
    def table(self) -> "DataFrame":
        """A row for each problem, solver and setting, with a column for each setting that varies.

        `seconds` and `cpu_seconds` are medians over the repeats, without the certificate's time. `least_seconds` and
        `most_seconds` are their spread. `verdict` is the worst repeat's, and `cause` says why a run has no answer.
        """
        runs = self._runs()
        rows = [run["names"] | _settings(run) | run["findings"] for run in runs]
        first = ["problem", "solver", *(name for run in runs for name in _settings(run))]
        return frame(rows, list(dict.fromkeys([*first, *(name for row in rows for name in row)])))

    @property
    def traces(self) -> "DataFrame":
        """A row for each kept iterate, with its `iteration`, `seconds` and certified `gap`.

        `primal_suboptimality` is P - P*, and `dual_suboptimality` is D* - D, both relative to the optimum.
        """
        points = [run["names"] | _settings(run) | point for run in self._runs() for point in run["trace"]]
        return frame(points, None if points else ["problem", "solver", "iteration", "seconds", "gap"])

    @property
    def findings(self) -> list[str]:
        """The report's opening sentences."""
        findings: list[str] = json.loads((self.folder / "results.json").read_bytes())["findings"]
        return findings

    def pack(self, to: str | PathLike[str]) -> None:
        """Writes the results, the data and the solvers' sources as one ``.zip``, which ``dualgap verify`` checks."""
        run_program("pack", self.folder, [f"--to={fspath(to)}"], progress=False)

    def plot_profile(
        self, *, solvers: Iterable[str] = (), problems: Iterable[str] = (), ax: "Axes | None" = None
    ) -> "Axes":
        """Dolan and Moré's performance profile, of these solvers on these problems. By default it is of all."""
        why = "a profile needs two solvers, and a problem that one of them certifies"
        return self._plot("Performance profile", solvers, problems, ax, why)

    def plot_convergence(
        self,
        problem: str,
        *,
        x: str = "time",
        y: str = "gap",
        solvers: Iterable[str] = (),
        ax: "Axes | None" = None,
    ) -> "Axes":
        """The ``"gap"``, or the ``"primal"`` or ``"dual"`` suboptimality, against ``"time"`` or ``"iterations"``."""
        if x not in ("time", "iterations") or y not in _CURVES:
            raise ValueError(
                f"x is 'time' or 'iterations', and y is 'gap', 'primal' or 'dual', but they are {x!r}, {y!r}"
            )
        why = f"no solver left such iterates on `{problem}`"
        return self._plot(f"{_CURVES[y]} against {x}", solvers, [problem], ax, why)

    def plot_sensitivity(
        self,
        setting: str,
        *,
        y: str = "time",
        solvers: Iterable[str] = (),
        problems: Iterable[str] = (),
        ax: "Axes | None" = None,
    ) -> "Axes":
        """The ``"time"``, ``"iterations"`` or ``"gap"`` against a setting that varies, with a line for each problem."""
        why = f"`{setting}` is no setting with several numbers, or y is not 'time', 'iterations' or 'gap'"
        return self._plot(f"{y.capitalize()} against the setting {setting}", solvers, problems, ax, why)

    def _plot(self, title: str, solvers: Iterable[str], problems: Iterable[str], ax: "Axes | None", why: str) -> "Axes":
        chosen = ([names] if isinstance(names, str) else list(names) for names in (solvers, problems))
        found = json.loads(_native.figures(self.folder, *chosen))
        for figure in found["figures"]:
            if figure["title"] == title:
                return draw(figure, ax, found["solvers"])
        raise ValueError(f"there is nothing to draw: {why}")

    def _shown(self) -> "DataFrame":
        table = self.table
        named = list(table.columns[: list(table.columns).index("verdict")]) if len(table) else []
        return table[named + _SHOWN] if named else table

    def __repr__(self) -> str:
        return f"{self._shown().to_string(index=False, max_rows=40)}\nreport: {self.folder / 'report.html'}"

    def _repr_html_(self) -> str:
        report = escape(str(self.folder / "report.html"))
        return f"{self._shown().to_html(index=False, max_rows=40)}<p>The report is <code>{report}</code>.</p>"
