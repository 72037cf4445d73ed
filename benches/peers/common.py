"""What the benchmarks against other libraries share: the data, the program, and the clock."""

import json
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

DATA = Path(os.environ.get("DUALGAP_DATA", "."))
PROGRAM = os.environ.get("DUALGAP", str(Path(__file__).resolve().parents[2] / "target/release/dualgap"))

Result = TypeVar("Result")


def timed(work: Callable[[], Result]) -> tuple[float, Result]:
    """The seconds that `work` takes, and its result."""
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def ours(*arguments: object, program: str = PROGRAM) -> tuple[float, Any]:
    """The whole program's seconds on a command, and the JSON that it prints."""
    command = [program, *map(str, arguments), "--json"]
    seconds, done = timed(lambda: subprocess.run(command, capture_output=True, text=True, check=False))
    if done.returncode not in (0, 1):
        raise RuntimeError(f"dualgap ended with status {done.returncode}: {done.stderr.strip()}")
    return seconds, json.loads(done.stdout)


def with_peak(*arguments: object, statuses: tuple[int, ...] = (0,)) -> tuple[int, Any]:
    """The whole program's peak memory in bytes on a command, and the JSON that it prints."""
    with subprocess.Popen([PROGRAM, *map(str, arguments), "--json"], stdout=subprocess.PIPE) as child:
        assert child.stdout is not None
        answer = json.load(child.stdout)
        _, status, usage = os.wait4(child.pid, 0)
    assert os.waitstatus_to_exitcode(status) in statuses
    return usage.ru_maxrss * 1024, answer


def tell(name: str, our_seconds: float, their_seconds: float, note: object = "") -> None:
    """Prints one comparison."""
    ratio = their_seconds / our_seconds
    print(f"{name}: ours {our_seconds:.4g} s, theirs {their_seconds:.4g} s, x{ratio:.2f}; {note}", flush=True)
