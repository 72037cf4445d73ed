"""Installs a wheel in a new environment that has no Rust and no compiler, and uses all that it ships: try_wheel.py WHEEL"""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

# Windows and its programs do not start without these.
KEPT = ("SYSTEMROOT", "SYSTEMDRIVE", "TEMP", "TMP")
FIT = """
import shutil, sys
import dualgap, sklearn.datasets, sklearn.svm

assert not any(map(shutil.which, ["cargo", "rustc", "cc"]))
assert dualgap.__file__.startswith(sys.prefix), dualgap.__file__
x, y = sklearn.datasets.load_iris(return_X_y=True)
assert dualgap.SVC().fit(x, y).certificate_.verdict == "certified"
assert dualgap.certify(sklearn.svm.SVC(tol=0.5).fit(x, y), x, y).verdict == "uncertified"
"""


def try_in(folder: Path, wheel: Path) -> None:
    venv.create(folder / "environment", symlinks=os.name != "nt")
    programs = folder / "environment" / ("Scripts" if os.name == "nt" else "bin")
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", "--python", str(programs.parent)]
    subprocess.run([*pip, "install", "--only-binary=:all:", "--no-compile", str(wheel)], check=True)
    variables = {name: os.environ[name] for name in KEPT if name in os.environ} | {"PATH": str(programs)}

    def run(program: str, *arguments: str, status: int = 0) -> str:
        command = [str(programs / program), *arguments]
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, encoding="utf-8", check=False)
        if done.returncode != status:
            sys.exit(f"{command} ended with status {done.returncode}, not {status}:\n{done.stdout}{done.stderr}")
        return done.stdout

    run("python", "-c", FIT)
    run("dualgap", "run", "--out", "tour")
    assert "<svg" in (folder / "tour" / "report.html").read_text(encoding="utf-8")
    run("dualgap", "verify", "tour")
    for solver in ("auto", "clarabel-dual", "osqp-dual"):
        run("dualgap", "solve", "builtin:promoters", "--kernel=spectrum", f"--solver={solver}", "--proof=proof.json")
        assert "Every claim holds" in run("dualgap-check", "proof.json")
    run("dualgap", "solve", "builtin:ionosphere", "--max-iterations=1", "--proof=early.json", status=1)
    run("dualgap-check", "early.json", status=1)
    run("dualgap-check", "absent.json", status=2)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        try_in(Path(scratch).resolve(), Path(sys.argv[1]).resolve())
    print(f"{Path(sys.argv[1]).name} fits, runs the tour and checks proofs, without Rust")
