"""Runs the `sh` and `python` blocks of the README and of docs/, or of the pages named, with `dualgap` from PATH.

A page's blocks run in order, in a scratch folder with copies of the folders that they may refer to. Its Python blocks
share one interpreter, where a warning is an error. A shell block must succeed, unless it ends with `# exit status N`.
A `text` block right after an example is an excerpt of its output, in which `...` and an empty line stand for
anything. Times, counts of iterations, tiny numbers such as gaps, and decimals past the third of many may differ.
"""

import contextlib
import io
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
FOLDERS = ("data", "experiments", "examples", "adapters")
SECONDS_A_PAGE = 300
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL)
VARYING = re.compile(r"[\d.]+(?= s\b| iterations)|\d\.\de-\d+|(?<=\.\d{3})\d{3,}")


def shell_output(code: str) -> str:
    stated = re.search(r"# exit status (\d+)\n\Z", code)
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", code],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    if done.returncode != (int(stated[1]) if stated else 0):
        sys.exit(f"{code}ended with status {done.returncode}:\n{done.stdout[-3000:]}")
    return done.stdout


def shows(output: str, excerpt: str) -> bool:
    """Whether the excerpt's pieces are in the output, in order, whatever their spacing."""
    rest = " ".join(output.split())
    for piece in re.split(r"\.\.\.|\n\n", excerpt):
        stable = VARYING.split(" ".join(piece.split()))
        found = re.search(r"[\d.e+-]*".join(map(re.escape, stable)), rest)
        if not found:
            return False
        rest = rest[found.end() :]
    return True


def run_examples(page: Path) -> None:
    names: dict[str, object] = {"__name__": "__main__"}
    for language, code, excerpt in EXAMPLE.findall(page.read_text()):
        if language == "sh":
            output = shell_output(code)
        else:
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(code, names)  # noqa: S102
            output = printed.getvalue()
        if not shows(output, excerpt):
            sys.exit(f"{code}should show\n{excerpt}but shows\n{output[-5000:]}")


def passes(page: Path) -> bool:
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        for folder in FOLDERS:
            shutil.copytree(PROJECT / folder, Path(scratch, folder))
        child = [sys.executable, "-W", "error", str(Path(__file__).resolve()), "--here", str(page.resolve())]
        done = subprocess.run(
            ["timeout", str(SECONDS_A_PAGE), *child], cwd=scratch, stdin=subprocess.DEVNULL, check=False
        )
    print(f"{page.name}: {time.monotonic() - began:.0f} s, exit status {done.returncode}", flush=True)
    return done.returncode == 0


def main() -> int:
    if sys.argv[1:2] == ["--here"]:
        run_examples(Path(sys.argv[2]))
        return 0
    pages = [Path(name) for name in sys.argv[1:]] or [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]
    failed = [page for page in pages if EXAMPLE.search(page.read_text()) and not passes(page)]
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
