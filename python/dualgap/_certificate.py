"""What the certificate found."""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from os import PathLike
from typing import Any

_PARTS_SHOWN = 10

Saver = Callable[[str | PathLike[str]], None]


@dataclass(frozen=True, repr=False)
class Certificate:
    """Proved bounds on a problem's optimum, and the verdict that they give.

    Attributes
    ----------
    verdict : str
        ``"certified"`` if the function's objective is proved to be within `asked_gap` of the optimum.
        Otherwise ``"uncertified"``, ``"not_psd"``, ``"not_separable"`` or ``"failed"``.
    gap, asked_gap : float
        The relative duality gap, and the one that counts as certified.
    lower, upper : float
        ``lower <= the optimum <= the function's objective <= upper``, exactly. A side that is not proved is infinite.
    dual_source : str
        ``"answer"``, or ``"referee"`` where the lower bound came from our own solve.
    problem : str
        The problem that was judged.
    notes : tuple of str
        Why the verdict is not "certified", where the gap does not say, and what the PSD check found.
    parts : mapping of str to Certificate
        With more than two classes, a certificate for each function. The whole then has the gravest verdict,
        the largest gap, and bounds on the sum of the objectives.
    """

    verdict: str
    gap: float
    asked_gap: float
    lower: float
    upper: float
    dual_source: str
    problem: str
    notes: tuple[str, ...] = ()
    parts: Mapping[str, "Certificate"] = field(default_factory=dict, hash=False)
    _saver: Saver | None = field(default=None, compare=False)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the proof file, which holds the data, and which ``dualgap verify`` checks independently."""
        if self._saver is None:
            raise ValueError(
                "a proof file holds the data, which a fitted estimator, a part and a pickle do not keep; "
                "use certify(estimator, X, y).save(path)"
            )
        self._saver(path)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_saver": None}

    def _lines(self) -> list[tuple[str, str]]:
        bounded = "the sum of the optima <= that of the objectives" if self.parts else "the optimum <= the objective"
        lines = [
            ("verdict", self.verdict),
            ("gap", f"{self.gap:.1e}{' at most' if self.parts else ''}; asked {self.asked_gap:.1e}"),
            ("proved", f"{self.lower!r} <= {bounded} <= {self.upper!r}"),
            ("problem", self.problem),
        ]
        lines += [("dual point", "the referee's")] * (self.dual_source == "referee")
        lines += [("note", note) for note in self.notes]
        worst = sorted(self.parts.items(), key=lambda item: (item[1].verdict == "certified", -item[1].gap))
        lines += [("part", f"{name}: {part.verdict}, gap {part.gap:.1e}") for name, part in worst[:_PARTS_SHOWN]]
        return lines + [("", f"and {len(worst) - _PARTS_SHOWN} more parts")] * (len(worst) > _PARTS_SHOWN)

    def __repr__(self) -> str:
        return "\n".join(f"{name:<12}{text}" for name, text in self._lines())

    def _repr_html_(self) -> str:
        cell = '<{0} style="text-align: left">{1}</{0}>'.format
        rows = (f"<tr>{cell('th', name)}{cell('td', escape(text))}</tr>" for name, text in self._lines())
        return f"<table>{''.join(rows)}</table>"


class _Parts(Mapping[str, Certificate]):
    """Each is read from its JSON when it is asked for, since 300 classes have 44,850 of them."""

    def __init__(self, summaries: dict[str, str], problem: str) -> None:
        self._summaries, self._problem = summaries, problem

    def __getitem__(self, name: str) -> Certificate:
        return certificate_of(self._summaries[name], self._problem)

    def __iter__(self) -> Iterator[str]:
        return iter(self._summaries)

    def __len__(self) -> int:
        return len(self._summaries)

    def __repr__(self) -> str:
        return repr(dict(self))


def certificate_of(
    summary: str,
    problem: str,
    notes: Sequence[str] = (),
    parts: Sequence[tuple[str, str]] = (),
    saver: Saver | None = None,
) -> Certificate:
    """From the JSON of the core's summary. A model's `parts` are each a name and such JSON."""

    def number(value: float | None, absent: float) -> float:
        return absent if value is None else value

    found, has_parts = json.loads(summary), len(parts) > 1
    # A model of release 1 has no proved bounds.
    proved = found.get("proved", {})
    return Certificate(
        verdict=found["verdict"],
        gap=number(found["gap"], math.inf),
        asked_gap=found["asked_gap"],
        lower=number(proved.get("lower"), -math.inf),
        upper=number(proved.get("upper"), math.inf),
        dual_source=found.get("dual_source", "answer"),
        problem=f"{problem}, in {len(parts)} parts" if has_parts else problem,
        notes=tuple(filter(None, [found.get("note"), *found.get("caveats", ()), *notes])),
        parts=_Parts(dict(parts), problem) if has_parts else {},
        _saver=saver,
    )
