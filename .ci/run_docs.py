"""Runs the `sh` and `python` blocks of the README and of docs/, or of the pages named, with `dualgap` from PATH.

A page's blocks run in order, in one shell and then in one interpreter, where a warning is an error. They get a scratch
folder with copies of the folders that they may refer to.
"""

import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
FOLDERS = ("data", "experiments", "examples", "adapters")
SECONDS_A_PAGE = 300
# What a page may take to be the reader's own.
READERS_DATA = "from sklearn.datasets import load_iris; X, y = load_iris(return_X_y=True)"


def passes(page: Path) -> bool:
    blocks, python = (
        re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), flags=re.MULTILINE | re.DOTALL)
        for language in ("sh", "python")
    )
    commands = [*blocks, shlex.join([sys.executable, "-W", "error", "-c", "\n".join([READERS_DATA] * bool(python) + python)])]
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        for folder in FOLDERS:
            shutil.copytree(PROJECT / folder, Path(scratch, folder))
        done = subprocess.run(
            ["timeout", str(SECONDS_A_PAGE), "bash", "-euxo", "pipefail", "-c", "\n".join(commands)],
            cwd=scratch,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
    print(
        f"{page.name}: {len(blocks) + len(python)} blocks, {time.monotonic() - began:.0f} s, exit status {done.returncode}"
    )
    if done.returncode != 0:
        print(done.stdout[-3000:])
    return done.returncode == 0


def main() -> int:
    pages = [Path(name) for name in sys.argv[1:]] or [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]
    failed = [page for page in pages if not passes(page)]
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
