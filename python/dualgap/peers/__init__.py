"""Other people's solvers, and a benchmark's functions, as commands that speak the file protocol.

    python -m dualgap.peers NAME [FILE] FOLDER      answers the problem in FOLDER
    python -m dualgap.peers NAME --version          prints the library's version, or says what to install

Each job starts a process of its own, so nothing here imports a library before it is needed.
"""

import sys
from importlib import import_module, util
from pathlib import Path
from typing import NamedTuple


class Peer(NamedTuple):
    module: str
    function: str
    # What pip calls the library, and any options that it needs.
    distribution: str
    pip_options: str = ""


PEERS = {
    "libsvm": Peer("libsvm", "solve", "libsvm-official"),
    "liblinear": Peer("liblinear", "solve", "liblinear-official"),
    "onedal": Peer("estimators", "solve_by_onedal", "scikit-learn-intelex"),
    "thundersvm": Peer("thundersvm", "solve", "thundersvm-cpu", "--no-deps "),
    "sklearn": Peer("estimators", "solve_by_svc", "scikit-learn"),
    "sklearn-linear": Peer("estimators", "solve_by_linear_svc", "scikit-learn"),
    "sklearn-sgd": Peer("estimators", "solve_by_sgd", "scikit-learn"),
}
# The solvers of qpsolvers whose distribution has another name.
_QP_DISTRIBUTIONS = {"highs": "highspy", "proxqp": "proxsuite", "gurobi": "gurobipy", "copt": "coptpy"}


def version_of(name: str) -> str:
    """The library and its version. It is an ``ImportError`` that names what to install, if that is missing."""
    family, _, solver = name.partition(":")
    if family != "qpsolvers":
        if name not in PEERS:
            raise ValueError(f"unknown peer `{name}`; expected one of {', '.join(PEERS)}, or qpsolvers:NAME")
        return _installed(name, PEERS[name].distribution, PEERS[name].pip_options)
    front = _installed(name, "qpsolvers")
    return f"{_installed(name, _QP_DISTRIBUTIONS.get(solver, solver))}, through {front}"


def _installed(name: str, distribution: str, pip_options: str = "") -> str:
    from importlib import metadata

    try:
        return f"{distribution} {metadata.version(distribution)}"
    except (metadata.PackageNotFoundError, ValueError):
        command = f"{sys.executable} -m pip install {pip_options}{distribution}"
        raise ImportError(f"`{name}` needs {distribution}, which is not installed; run: {command}") from None


def _hide_all_but(solver: str) -> None:
    """qpsolvers loads every solver that is installed, whose start-up and memory would be charged to this one."""
    spec = util.find_spec("qpsolvers")
    for file in Path(str(spec and spec.origin)).parent.glob("solvers/*[!_]_.py"):
        if file.stem != f"{solver}_":
            sys.modules[f"qpsolvers.solvers.{file.stem}"] = None  # type: ignore[assignment]


def main(name: str, *arguments: str) -> None:
    """The last of `arguments` is the folder, or ``--version``."""
    if arguments == ("--version",):
        try:
            print(version_of(name))
        except (ImportError, ValueError) as cause:
            sys.exit(str(cause))
        return
    from .protocol import Question

    question = Question(Path(arguments[-1]))
    if name == "pickled":
        question.answer_by(import_module(".pickled", __name__).solver_in(Path(arguments[0])))
    elif name.startswith("qpsolvers:"):
        version, solver = version_of(name), name.partition(":")[2]
        _hide_all_but(solver)
        solve = import_module(".qp", __name__).solve
        question.answer_by(lambda question: solve(question, solver), version)
    else:
        version, peer = version_of(name), PEERS[name]
        question.answer_by(getattr(import_module(f".{peer.module}", __name__), peer.function), version)
