"""Fails on an import against the layers. With --self-test, shows that each kind of breach is found.

A module may use only those before it in its crate's row. Tests may use anything.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
LAYERS = {
    "crates/core/src": (
        "system remedy error atomic_file stop parallel vectors numeric data read gram kernel problem "
        "certify solver report cluster model proof train path analysis inside internal"
    ),
    "src": "system verification record exhibits report experiment cli hosted fuzzing",
}
# The certificate derives each dual by itself, so that a wrong lowering cannot certify itself.
HIDDEN_FROM_CERTIFY = re.compile(r"\b(formulation|Formulation|Term|qp)\b|\.term\(")
# A report is made from records, so of the core it and they may name only errors, files and the words of a result.
OPEN_TO_REPORTS = re.compile(
    r"(internal::)?(error|atomic_file|system)\b.*|(\w+::)*(DualSource|Finding|Note|SolveReport|Status|TracePoint|Verdict|WARNING|Warning)(::\w+)?"
)


def code_of(text: str) -> str:
    """Without comments, strings and the module of tests at the end."""
    text = re.split(r"#\[cfg\(test\)\]\s*mod \w+ \{", text)[0]
    return re.sub(r"""//.*|'\\?"'|"(?:[^"\\]|\\(?s:.))*["]""", "", text)


def paths(code: str) -> Iterator[list[str]]:
    """Each path that leaves its file, with groups such as `a::{b, c::d}` spelt out."""
    group = re.compile(r"((?:\w+::)+)\{([^{}]*)\}")
    while group.search(code):
        code = group.sub(
            lambda found: ",".join(found[1] + item.strip() for item in found[2].split(",") if item.strip()), code
        )
    for path in re.findall(r"(?<![\w:])(?:crate|super|dualgap_core)(?:::(?:\w+|\*))+", code):
        yield path.split("::")


def breaches(root: str, files: dict[str, str]) -> Iterator[str]:
    """`files` are texts by their paths under `root`."""
    layers = LAYERS[root].split()
    exports = re.findall(r"pub use (\w+)::([^;]+);", files["lib.rs"])
    home = {name: module for module, names in exports for name in re.findall(r"\w+", names)}
    for name, text in files.items():
        place = [part for part in name.removesuffix(".rs").split("/") if part != "mod"]
        layer, code = place[0], code_of(text)
        if layer in ("lib", "main") or "tests" in place:
            continue
        if layer not in layers:
            yield f"{name}: `{layer}` is in no layer"
            continue
        if layer == "certify" and (found := HIDDEN_FROM_CERTIFY.search(code)):
            yield f"{name}: the certificate may not see `{found[0]}`"
        for path in paths(code):
            shown, ups = "::".join(path), path.count("super")
            if path[0] == "dualgap_core":
                if layer in ("record", "report") and not OPEN_TO_REPORTS.fullmatch("::".join(path[1:])):
                    yield f"{name}: a report never solves, and may not use {shown}"
                continue
            first = (place[: len(place) - ups] + path[ups:] if ups else path[1:] or [layer])[0]
            target = first if first in layers else home.get(first, first)
            if target == "*" or target in layers[layers.index(layer) + 1 :]:
                yield f"{name}: `{layer}` may not use {shown}"


def self_test() -> None:
    def count(root: str, name: str, text: str) -> int:
        return len(list(breaches(root, {"lib.rs": "pub use solver::{Backend, solve};", name: text})))

    core = "crates/core/src"
    for root, name, text in [
        (core, "certify/mod.rs", "use crate::solver::Outcome;"),
        (core, "certify/kkt.rs", "use crate::{gram::{self, Gram},\n solver::qp2};"),
        (core, "certify/kkt.rs", "fn f() { super::super::train::fit() }"),
        (core, "certify/kkt.rs", "fn f(_: &dyn crate::Backend) {}"),
        (core, "certify/kkt.rs", "use crate::problem::{Problem, Term};"),
        (core, "certify/kkt.rs", "fn f() { problem.formulation(); }"),
        (core, "data/mod.rs", "use crate::*;"),
        (core, "stray.rs", ""),
        ("src", "report/mod.rs", "use crate::experiment::Plan;"),
        ("src", "report/grid.rs", "use dualgap_core::{Verdict, solve};"),
        ("src", "record/job.rs", "use dualgap_core::certify::{Finding, certify};"),
    ]:
        assert count(root, name, text) == 1, f"not found in {name}: {text}"
    for root, name, text in [
        (core, "solver/smo/mod.rs", "use crate::certify::certify; use super::super::gram; // crate::train"),
        (core, "certify/tests.rs", "use crate::solver;"),
        ("src", "report/mod.rs", "use dualgap_core::error::{Error, Result}; use dualgap_core::Verdict;"),
    ]:
        assert count(root, name, text) == 0, f"wrongly refused in {name}: {text}"


def main() -> int:
    if sys.argv[1:] == ["--self-test"]:
        self_test()
        return 0
    found = []
    for root in LAYERS:
        files = {str(path.relative_to(PROJECT / root)): path.read_text() for path in (PROJECT / root).rglob("*.rs")}
        found += [f"{root}/{breach}" for breach in breaches(root, files)]
    print("\n".join(sorted(found)) or "every import keeps to the layers")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
