"""This build beside an earlier one, on the cases of speed.py: the time of the solve and of the certificate.

    DUALGAP_DATA=FOLDER python benches/peers/earlier.py EARLIER_PROGRAM [PAIRS]

The two take turns, so that a drift of the machine meets both alike. Each ratio is the median over the pairs of runs.
"""

import statistics
import sys

from common import PROGRAM, ours
from speed import CACHE_MB, GAP, header, row
from speed_cases import LINEAR, RBF, THREADS

STAGES = ("solve", "certify")


def compare(earlier: str, pairs: int) -> None:
    header("Data", "Solve, s", "Over the earlier", "Certificate, s", "Over the earlier")
    ratios = []
    for case in RBF + LINEAR:
        solver = "smo" if case.gamma else "auto"
        options = [*case.arguments, "--solver", solver, "--gap", GAP, "--threads", THREADS, "--cache-mb", CACHE_MB]
        runs = [[ours("solve", *options, program=program)[1] for program in (PROGRAM, earlier)] for _ in range(pairs)]
        if any(new["verdict"] != "certified" for new, _ in runs):
            raise SystemExit(f"{case.name} was not certified")
        own = [statistics.median(new["seconds"][stage] for new, _ in runs) for stage in STAGES]
        ratio = [statistics.median(a["seconds"][stage] / b["seconds"][stage] for a, b in runs) for stage in STAGES]
        ratios.append(ratio)
        row(case.name + ("" if case.gamma else ", linear"), own[0], f"×{ratio[0]:.2f}", own[1], f"×{ratio[1]:.2f}")
    solve, certify = (f"×{statistics.geometric_mean(column):.2f}" for column in zip(*ratios, strict=True))
    row("geometric mean", "", solve, "", certify)


if __name__ == "__main__":
    compare(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 5)
