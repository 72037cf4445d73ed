"""The solve to a given gap, without the certificate, beside oneDAL, LIBSVM and LIBLINEAR. See docs/performance.md.

    pip install numpy scipy scikit-learn scikit-learn-intelex libsvm-official liblinear-official
    OMP_NUM_THREADS=2 DUALGAP_DATA=FOLDER python benches/peers/speed.py [PART ...]

The parts are scale, onedal, rbf (which adds LIBSVM), threads, linear, large-c, certificate and small-cache.
Everyone gets two threads and the same cache. A peer's alpha is judged by `dualgap certify`, with the best bias.
Times leave out reading the file, and are medians of up to three runs.
"""

import json
import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from common import ours, timed, with_peak
from speed_cases import LARGE_C, LINEAR, RBF, SCRATCH, THREADS, Case, liblinear, libsvm, onedal

GAP = 1e-5
CACHE_MB = 2000


def solve(case: Case, gap: float = GAP, solver: str = "smo", cache_mb: int = CACHE_MB) -> Any:
    """Our median run, which must be certified."""
    options = ["--solver", solver, "--gap", gap, "--threads", THREADS, "--cache-mb", cache_mb]
    runs = sorted((ours("solve", *case.arguments, *options)[1] for _ in range(3)), key=seconds_of)
    if runs[1]["verdict"] != "certified":
        raise SystemExit(f"{case.name}: {runs[1]['verdict']} at gap {runs[1]['gap']}")
    return runs[1]


def seconds_of(run: Any) -> float:
    return float(run["seconds"]["solve"])


def peer(fit: Callable[[], tuple[float, Any]], case: Case) -> tuple[float, float]:
    """A peer's median seconds, and the gap of its answer."""
    runs = [fit()]
    while len(runs) < 3 and sum(run[0] for run in runs) < 3:
        runs.append(fit())
    solution = Path(SCRATCH.name) / "solution.json"
    solution.write_text(json.dumps({"alpha": runs[0][1].tolist()}))
    return statistics.median(run[0] for run in runs), ours("certify", *case.arguments, "--solution", solution)[1]["gap"]


def kernel_peers(case: Case, cache_mb: int) -> list[tuple[float, float]]:
    return [
        peer(lambda: onedal(case, case.onedal_tolerance, cache_mb), case),
        peer(lambda: libsvm(case, case.libsvm_tolerance, cache_mb), case),
    ]


def row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def header(*names: str) -> None:
    print()
    row(*names)
    print("|---" * len(names) + "|")


def versus(theirs: tuple[float, float], our_seconds: float, gap: float = GAP) -> str:
    missed = f", stops at {theirs[1]:.0e}" if theirs[1] > gap else ""
    return f"{theirs[0]:.3g} (×{theirs[0] / our_seconds:.1f}{missed})"


def beside_onedal() -> None:
    header("RBF kernel", "Rows", "`smo`, s", "Its certificate, s", "oneDAL, s")
    ratios = []
    for case in RBF:
        run, theirs = solve(case), peer(partial(onedal, case, case.onedal_tolerance, CACHE_MB), case)
        ratios.append(theirs[0] / seconds_of(run))
        row(case.name, len(case.data[1]), seconds_of(run), run["seconds"]["certify"], versus(theirs, seconds_of(run)))
    row("geometric mean", "", "", "", f"×{statistics.geometric_mean(ratios):.1f}")


def rbf() -> None:
    header("Data", "Rows", "`smo`, s", "oneDAL, s", "LIBSVM, s", "`smo` to 1e-9, s", "Solve / certify")
    ratios = []
    for case in RBF:
        run, tight = solve(case), seconds_of(solve(case, 1e-9))
        own, peers = seconds_of(run), kernel_peers(case, CACHE_MB)
        ratios.append([peers[0][0] / own, peers[1][0] / own, peers[0][0] / tight])
        passes = own / run["seconds"]["certify"]
        row(case.name, len(case.data[1]), own, *(versus(theirs, own) for theirs in peers), tight, f"{passes:.1f}")
    means = [f"×{statistics.geometric_mean(column):.1f}" for column in zip(*ratios, strict=True)]
    row("geometric mean", "", "", means[0], means[1], f"{means[2]} oneDAL's speed to 1e-5", "")


def threads() -> None:
    """One thread and two take turns, and each ratio is the median over the pairs, so that a drift of speed cancels."""
    header("Data", "One thread, s", "Two threads, s", "Ratio", "Its quartiles", "The certificate's ratio")
    for case in (case for case in RBF if case.name in ("a9a", "w8a", "letter", "news20")):
        options = [*case.arguments, "--solver", "smo", "--gap", GAP, "--cache-mb", CACHE_MB]
        pairs = [[ours("solve", *options, "--threads", count)[1] for count in (1, 2)] for _ in range(15)]
        if any(one["solution"] != two["solution"] for one, two in pairs):
            raise SystemExit(f"{case.name}: one thread and two give different answers")
        times = (statistics.median(seconds_of(pair[side]) for pair in pairs) for side in (0, 1))
        (low, ratio, high), (_, of_pass, _) = (
            statistics.quantiles(one["seconds"][part] / two["seconds"][part] for one, two in pairs)
            for part in ("solve", "certify")
        )
        row(case.name, *times, f"×{ratio:.2f}", f"{low:.2f} to {high:.2f}", f"×{of_pass:.2f}")


def linear() -> None:
    header("Data", "`auto`, s", "LIBLINEAR, s")
    ratios = []
    for case in LINEAR:
        own, theirs = seconds_of(solve(case, solver="auto")), statistics.median(liblinear(case) for _ in range(3))
        ratios.append(theirs / own)
        row(case.name, own, versus((theirs, 0), own))
    row("geometric mean", "", f"×{statistics.geometric_mean(ratios):.1f}")


def large_c() -> None:
    header("Data", "C", "`smo` to 1e-6, s", "LIBSVM at its default tolerance, s")
    for case in LARGE_C:
        own = seconds_of(solve(case, 1e-6))
        row(case.name, f"{case.c:g}", own, versus(peer(partial(libsvm, case, 1e-3, CACHE_MB), case), own, 1e-6))


def certificate() -> None:
    header("Data", "Certificate, s", "NumPy's f64 product of the same shape, s", "Share of its rate")
    for case in (case for case in RBF if case.name in ("usps", "mnist5k")):
        run, x = solve(case), case.data[0].toarray()
        support, own = x[np.flatnonzero(run["solution"]["alpha"])], run["seconds"]["certify"]
        out = np.zeros((len(x), len(support)))
        product = min(timed(partial(np.matmul, x, support.T, out=out))[0] for _ in range(5))
        row(case.name, own, product, f"{product / own:.0%}")


def small_cache() -> None:
    header("Data", "Cache, MB", "`smo`, s", "oneDAL, s", "LIBSVM, s")
    own = seconds_of(solve(RBF[0], cache_mb=100))
    row(RBF[0].name, 100, own, *(versus(theirs, own) for theirs in kernel_peers(RBF[0], 100)))


def scale() -> None:
    header("Data", "Kernel", "Threads", "Verdict", "Solve, s", "Certify, s", "Data, MB", "Cache, MB", "Peak, MB")
    for rows, width, kernel in [(600_000, 10, "rbf(gamma=0.05)"), (5_000_000, 20, "linear")]:
        data, cache_mb = f"generator:gaussians(rows={rows}, dimension={width}, overlap=0.01)", 200
        options = ["--kernel", kernel, "--gap", GAP, "--threads", THREADS, "--cache-mb", cache_mb]
        peak, run = with_peak("solve", data, *options, statuses=(0, 1))
        seconds, name = run["seconds"], f"{rows:,} × {width}"
        row(
            name,
            f"`{kernel}`",
            THREADS,
            run["verdict"],
            seconds["solve"],
            seconds["certify"],
            rows * width * 8 >> 20,
            cache_mb,
            peak >> 20,
        )


# Scale comes first, since a child's peak memory starts from that of this process.
PARTS = {
    "scale": scale,
    "onedal": beside_onedal,
    "rbf": rbf,
    "threads": threads,
    "linear": linear,
    "large-c": large_c,
    "certificate": certificate,
    "small-cache": small_cache,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
