"""The state of the field: every solver that we can reach, on the standard test set, as it comes and tightened.

    python experiments/field.py results/field
    dualgap report results/field --summary reports/field

It needs the package, and from pip: libsvm-official liblinear-official scikit-learn-intelex qpsolvers piqp proxsuite
highspy scs daqp cvxopt osqp, and with --no-deps thundersvm-cpu.
"""

import argparse
import runpy
import tomllib
from pathlib import Path
from typing import Any

import dualgap

HERE = Path(__file__).resolve().parent
OURS = ["auto", "smo", "clarabel-primal", "clarabel-dual"]
PEERS = {
    "LIBSVM": "libsvm",
    "LIBLINEAR": "liblinear",
    "oneDAL": "onedal",
    "ThunderSVM": "thundersvm",
    "PIQP": "qpsolvers:piqp",
    "ProxQP": "qpsolvers:proxqp",
    "HiGHS": "qpsolvers:highs",
    "SCS": "qpsolvers:scs",
    "DAQP": "qpsolvers:daqp",
    "CVXOPT": "qpsolvers:cvxopt",
    "OSQP": "qpsolvers:osqp",
}
TEXTBOOK = {"FISTA": "accelerated_gradient", "Frank-Wolfe": "frank_wolfe", "PDHG": "primal_dual"}
# Every other problem has a free bias or a kernel, and LIBLINEAR takes neither. So a sample must have this one.
LIBLINEARS = "ionosphere-no-bias-c1"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out")
    parser.add_argument("--time-limit", type=float, default=5, metavar="SECONDS")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take one problem in N, in the set's order")
    parser.add_argument("--only", nargs="+", default=[""], metavar="PART", help="parts of the problems' names")
    parser.add_argument("--jobs", type=int, default=1, help="how many run side by side")
    arguments = parser.parse_args()
    if arguments.every < 1:
        parser.error("--every must be 1 or more")

    methods = runpy.run_path(str(HERE.parent / "examples" / "methods.py"))
    solvers: dict[str, Any] = {name: name for name in OURS}
    settings: dict[str, dict[str, Any]] = {}
    for name, peer in PEERS.items():
        for title, own in [(f"{name} as it comes", {"stock": True}), (f"{name} tightened", {})]:
            # A library that is slow to load must lose neither a run nor a round of tightening by it.
            solvers[title], settings[title] = peer, own | {"startup_limit": 30}
    solvers |= {name: methods[function] for name, function in TEXTBOOK.items()}
    standard = dualgap.testset()
    names = list(standard)[list(standard).index(LIBLINEARS) % arguments.every :: arguments.every]
    names = [name for name in names if any(part in name for part in arguments.only)]
    results = dualgap.benchmark(
        solvers,
        {name: standard[name] for name in names},
        settings=settings,
        time_limit=arguments.time_limit,
        jobs=arguments.jobs,
        trace=False,
        name="The state of the field",
        question=f"On {len(names)} of the test set's {len(standard)} problems, which solver reaches a proved gap of 1e-6 "
        f"within {arguments.time_limit:g} s on one thread, and how often is its “solved” true? A peer runs as it comes, "
        "and with its tolerance tightened until it meets the gap. A problem that a solver declines counts as unsolved, "
        "and LIBLINEAR takes only one problem of the set.",
        report={"credit": tomllib.loads((HERE / "testset.toml").read_text())["report"]["credit"], "details": 0},
        out=arguments.out,
    )
    print(*results.findings, sep="\n")


if __name__ == "__main__":
    main()
