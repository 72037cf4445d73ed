"""The programs ``dualgap`` and ``dualgap-check``, which the native module holds."""

import os
import signal
import sys

HERE = os.path.abspath(__file__)
# Jobs start in the config's folder, and nothing that lies there or in the environment may take a module's place.
LAUNCHER = [sys.executable, "-I", "-S", HERE]


def main() -> int:
    """Runs the program on this process's arguments, and gives its exit status."""
    from dualgap._native import run_program

    _let_ctrl_c_through()
    return run_program(LAUNCHER, sys.argv[1:])


def check() -> int:
    """The same for the checker."""
    from dualgap._native import run_checker

    _let_ctrl_c_through()
    return run_checker(sys.argv[1:])


def _let_ctrl_c_through() -> None:
    """The interpreter would note it, and wait for the program to end."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


if __name__ == "__main__":
    sys.path.append(os.path.dirname(os.path.dirname(HERE)))
    sys.exit(main())
