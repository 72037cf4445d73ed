"""LIBLINEAR as a command. Naming the solver `liblinear` does the same."""

import sys
from pathlib import Path

# In a checkout, the package need not be installed.
sys.path.append(str(Path(__file__).resolve().parents[1] / "python"))
from dualgap.peers import main

main("liblinear", sys.argv[-1])
