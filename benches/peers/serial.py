"""The share of a solve that no number of threads can shorten (Amdahl), on the cases of speed.py. It needs Linux's perf.

    DUALGAP_DATA=FOLDER python benches/peers/serial.py

A solve on one thread is sampled with its call stacks. A sample is serial if no parallel loop or join is on its stack.
"""

import subprocess
from pathlib import Path

from common import PROGRAM
from speed import CACHE_MB, GAP, header, row
from speed_cases import LINEAR, RBF, SCRATCH, Case

SOLVE = "dualgap_core::stop::within"
# The compiler may inline rayon's frames into our own loop.
PARALLEL = ("rayon::iter::plumbing::", "::with_producer::", "rayon_core::join", "dualgap_core::parallel::share_out")


def serial_share(case: Case) -> tuple[float, int]:
    """The share, and the samples that it is of."""
    record, rate = str(Path(SCRATCH.name) / "perf.data"), 500 if case.gamma else 5000
    options = [*case.arguments, "--gap", GAP, "--threads", 1, "--cache-mb", CACHE_MB]
    sampler = ["perf", "record", "--quiet", "--output", record, "--freq", rate, "--call-graph", "dwarf,32768"]
    subprocess.run([*map(str, [*sampler, PROGRAM, "solve", *options])], check=True, stdout=subprocess.DEVNULL)
    script = ["perf", "script", "--input", record, "--fields", "ip,sym", "--no-inline"]
    stacks = subprocess.run(script, check=True, capture_output=True, text=True).stdout.split("\n\n")
    # A stack lists its innermost frame first.
    inside = [stack.partition(SOLVE)[0] for stack in stacks if SOLVE in stack]
    return sum(not any(name in stack for name in PARALLEL) for stack in inside) / len(inside), len(inside)


if __name__ == "__main__":
    header("Data", "Serial share", "Samples")
    for case in RBF + LINEAR:
        share, samples = serial_share(case)
        row(case.name + ("" if case.gamma else ", linear"), f"{share:.0%}", samples)
