"""Draws the program's figures on matplotlib's axes. Their numbers are the program's own."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's, which people with colour blindness can tell apart.
_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#777777"]
# Their number is prime to that of the colours, so that many solvers differ in the pair.
_MARKERS = ["o", "s", "^", "D", "v", "P", "X", "*"]
_OPEN = {"linestyle": "", "markerfacecolor": "none", "markeredgewidth": 0.8}
_STYLES: dict[str, dict[str, Any]] = {
    "line": {"markevery": 0.2},
    "line_and_points": {},
    "dashed": {"linestyle": "--", "marker": ""},
    "steps": {"drawstyle": "steps-post"},
    "hairline": {"linewidth": 0.5, "alpha": 0.6, "marker": ""},
    "points": {"linestyle": ""},
    "rings": _OPEN | {"marker": "o", "markersize": 9},
    "squares": _OPEN | {"marker": "s", "markersize": 9},
    "curve": {"marker": ""},
    "segments": {"linewidth": 0.6, "marker": ""},
}


def draw(figure: Mapping[str, Any], ax: "Axes | None", names: Sequence[str] = ()) -> "Axes":
    """`names` have the colours and markers of their places, whichever of them the figure shows."""
    ax = ax or _new_axes()
    chart, order = figure["plot"]["chart"], list(names)
    in_legend: set[str] = set()
    for series in chart["series"]:
        if series["mark"] == "numbers":
            for number, point in enumerate(series["points"], 1):
                ax.annotate(str(number), point, xytext=(6, 4), textcoords="offset points", fontsize="small")
        # The slacks' lines end on the margins, and the margins are drawn.
        if not isinstance(series["mark"], str) or series["mark"] not in _STYLES:
            continue
        style: dict[str, Any] = {"color": "black", "markersize": 4}
        if isinstance(series["colour"], dict):
            if series["colour"]["of"] not in order:
                order.append(series["colour"]["of"])
            place = order.index(series["colour"]["of"])
            style |= {"color": _COLOURS[place % len(_COLOURS)], "marker": _MARKERS[place % len(_MARKERS)]}
        if series["name"] and series["name"] not in in_legend:
            in_legend.add(series["name"])
            style["label"] = _text(series["name"])
        _draw_series(ax, series, style | _STYLES[series["mark"]])
    for rule in chart["rules"]:
        if rule["at"] is not None:
            line = ax.axvline if rule["vertical"] else ax.axhline
            line(rule["at"], color="grey", linestyle=":", linewidth=1, label=_text(rule["name"]))
    if chart["field"]:
        _draw_field(ax, chart["field"])
    for name in "xy":
        axis = chart[name]
        ax.set(**{f"{name}label": _text(axis["label"]), f"{name}scale": "log" if axis["log"] else "linear"})
        if axis["range"]:
            ax.set(**{f"{name}lim": axis["range"]})
    if chart["equal_units"]:
        ax.set_aspect("equal")
    if ax.get_legend_handles_labels()[0]:
        # Data in the plane leave no corner free.
        below: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.18), "ncols": 2, "frameon": False}
        ax.legend(fontsize="small", **(below if chart["field"] else {}))
    return ax


def _new_axes() -> "Axes":
    try:
        from matplotlib import pyplot
    except ImportError as cause:
        raise ImportError("plots need matplotlib; run: pip install 'dualgap[plots]'") from cause
    return pyplot.subplots(layout="constrained")[1]


def _text(text: str) -> str:
    """A user's name stays text: matplotlib would read dollars as mathematics, and hide a label that opens with `_`."""
    return " " * text.startswith("_") + text.replace("$", r"\$")


def _draw_series(ax: "Axes", series: Mapping[str, Any], style: dict[str, Any]) -> None:
    points = np.array(series["points"], float).reshape(-1, 2)
    if series["mark"] == "segments":
        points = np.insert(points, range(2, len(points), 2), np.nan, axis=0)
    if series["mark"] == "steps":
        style["markevery"] = np.flatnonzero(np.diff(points[:, 1], prepend=-1)).tolist()
    ax.plot(*points.T, **style)
    if series.get("spread"):
        low, high = np.array(series["spread"], float).T
        if series["band"]:
            ax.fill_between(points[:, 0], low, high, color=style["color"], alpha=0.2, linewidth=0)
        else:
            ax.vlines(points[:, 0], low, high, color=style["color"], linewidth=1)


def _draw_field(ax: "Axes", field: Mapping[str, Any]) -> None:
    values = np.array(field["values"], float).reshape(-1, field["columns"])
    (left, right), (bottom, top) = field["x"], field["y"]
    x, y = np.linspace(left, right, values.shape[1]), np.linspace(bottom, top, len(values))
    ax.contourf(x, y, values, [-np.inf, 0, np.inf], colors=_COLOURS[:2], alpha=0.1)
    for level in (-1, 0, 1) if field["margins"] else (0,):
        if np.nanmin(values) < level < np.nanmax(values):
            ax.contour(x, y, values, [level], colors="black", linestyles="--" if level else "-", linewidths=1)
