"""The checker's time beside that of the solve and its certificate, on a9a with an RBF kernel.

python3 benches/checker.py A9A [PROGRAM]

A9A is the training file of that name from the LIBSVM data sets.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TARGET = 40
REPEATS = 3


def main() -> int:
    data, program = sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else "target/release/dualgap"

    def run(*arguments: str) -> dict:
        return json.loads(subprocess.run([program, *arguments, "--json"], stdout=subprocess.PIPE, check=True).stdout)

    with tempfile.TemporaryDirectory() as folder:
        proof = str(Path(folder, "proof.json"))
        answers = [run("solve", data, "--kernel", "rbf(gamma=0.05)", "--proof", proof) for _ in range(REPEATS)]
        solving = min(answer["seconds"]["solve"] + answer["seconds"]["certify"] for answer in answers)
        began = time.perf_counter()
        report = run("verify", proof)
        checking = time.perf_counter() - began
    print(f"solve and certificate: {solving:.2f} s, the best of {REPEATS}")
    print(f"checker: {checking:.1f} s with its reading, at {report['parts'][0]['bits']} bits")
    print(f"{checking / solving:.1f} times as long (target: {TARGET})")
    return int(checking > TARGET * solving)


if __name__ == "__main__":
    sys.exit(main())
