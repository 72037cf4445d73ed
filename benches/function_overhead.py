"""The time that `benchmark` adds to a job of a Python function, from its process to its share of the report.

python3 benches/function_overhead.py
"""

import tempfile
import time
from typing import Any

from sklearn.datasets import make_moons

import dualgap

JOBS = 40


def at_once(problem: Any, callback: Any, share: float) -> dict[str, Any]:
    problem.kernel_matrix()
    return {"alpha": share * problem.costs}


def main() -> None:
    problem = dualgap.Problem(*make_moons(100, noise=0.2, random_state=0), kernel="rbf(gamma=1)")
    settings = {"at_once": {"share": [(k + 1) / JOBS for k in range(JOBS)]}}
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        results = dualgap.benchmark([at_once], problem, settings=settings, out=folder, progress=False)
        whole = time.perf_counter() - began
        table = results.table
    assert table.gap.notna().sum() == JOBS, table.cause
    work = table.seconds.sum() + table.certificate_seconds.sum()
    print(f"{JOBS} jobs in {whole:.1f} s, of which {work:.2f} s solving and certifying")
    print(f"added to a job: {(whole - work) / JOBS:.3f} s, with agreement and report (target: 0.2)")


if __name__ == "__main__":
    main()
