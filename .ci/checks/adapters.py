"""Other people's programs against ours: the adapters, LIBSVM's model files, and HiGHS on the exported QPs."""

import csv
import json
import os
import shlex
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import highspy

ROOT = Path(__file__).resolve().parents[2]
RBF = ["--kernel", "rbf(gamma=0.1)"]
TUBE = ["--loss", "epsilon-insensitive", "--epsilon", "0.25"]
UNEQUAL = ["--class-weights", "1=3"]
SQUARED_HINGE = ["--loss", "squared-hinge"]
NU_SVC = ["--nu", "0.4"]
SQUARED_TUBE = ["--loss", "squared-epsilon-insensitive", "--epsilon", "0.25"]
HUBER = ["--loss", "huber", "--delta", "0.3"]
QUANTILE = ["--loss", "quantile", "--quantile", "0.3"]
NU_SVR = ["--loss", "epsilon-insensitive", "--nu", "0.4"]
ONE_CLASS = ["--task", "one-class", "--nu", "0.3"]


def dualgap(*arguments: object) -> Any:
    command = [os.environ["DUALGAP"], *map(str, arguments), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


def write_data(scratch: Path) -> tuple[Path, Path]:
    """Part of ionosphere with some rows twice: in LIBSVM's format, and as a table with weights, some of them zero."""
    with (ROOT / "data/ionosphere.csv").open() as file:
        header, *rows = csv.reader(file)
    rows = rows[:70] + rows[:10]
    sparse, table = scratch / "data.svm", scratch / "data.csv"
    with sparse.open("w") as file:
        for *values, label in rows:
            print(int(label == rows[0][-1]), *(f"{j}:{x}" for j, x in enumerate(values, 1) if float(x)), file=file)
    with table.open("w", newline="") as file:
        csv.writer(file).writerows([["weight", *header], *([i % 3, *row] for i, row in enumerate(rows))])
    return sparse, table


def command_of(adapter: str) -> str:
    return shlex.join([sys.executable, str(ROOT / "adapters" / adapter)])


def adapted(adapter: str, *options: object) -> Any:
    return dualgap("solve", *options, "--external", command_of(adapter))


def check_adapters(sparse: Path, table: Path) -> None:
    """Each meets the gap on each kind of problem that it takes, with its version and its marks."""
    weighted: list[object] = [table, *RBF, "--weights", "weight"]
    shaped: list[list[object]] = [[sparse, *RBF, *UNEQUAL], [sparse, "--kernel", "poly(degree=2, gamma=0.1)", *TUBE]]
    any_kernel: list[list[object]] = [*shaped, [sparse, "--kernel", "laplacian(gamma=0.1)"]]
    any_kernel += [[sparse, *RBF, *kind] for kind in (NU_SVC, NU_SVR, ONE_CLASS)]
    # C is small where LIBLINEAR has only its dual solver, which ends after 300 passes.
    linear: list[list[object]] = [
        [sparse, "-C", 0.01, "--penalised-bias", 2, *UNEQUAL],
        [sparse, "--no-bias", *SQUARED_HINGE],
        [sparse, "-C", 0.01, "--penalised-bias", 1, *TUBE],
        [sparse, "--penalised-bias", 1, "--loss", "squared"],
    ]
    cases: dict[str, list[list[object]]] = {
        "libsvm_train.py": [*any_kernel, [sparse]],
        "libsvm_python.py": any_kernel,
        "sklearn_svc.py": [*any_kernel, weighted, [*weighted, *NU_SVC], [*weighted, *ONE_CLASS]],
        "liblinear_python.py": linear,
        "sklearn_linear_svc.py": [*linear, [table, "--no-bias", "--weights", "weight", *SQUARED_HINGE]],
        "primal.py": [[table, "--weights", "weight", *SQUARED_HINGE], linear[1]],
        "onedal_svc.py": [*shaped, weighted] if find_spec("sklearnex") else [],
    }
    for adapter, problems in cases.items():
        for case in problems:
            found = adapted(adapter, *case, "--gap", 1e-5)
            assert found["verdict"] == "certified", (adapter, case, found["gap"], found["note"])
            assert found["solver_version"] and found["seconds"]["measured"] is not None, adapter
    assert adapted("minimal.py", *weighted, "--set", "input=kernel", "--gap", 1e-5)["verdict"] == "certified"
    found = adapted("sklearn_sgd.py", sparse, "-C", 0.1, *UNEQUAL, "--gap", 1e-3)
    assert (found["verdict"], found["dual_source"]) == ("certified", "referee"), found["gap"]


def check_fixed_settings(sparse: Path, table: Path) -> None:
    for adapter in ("libsvm_train.py", "libsvm_python.py", "sklearn_svc.py"):
        loose = adapted(adapter, sparse, *RBF, "--set", "tol=0.5")
        assert (loose["status"], loose["verdict"]) == ("converged", "uncertified"), adapter
    for adapter in ("liblinear_python.py", "sklearn_linear_svc.py", "sklearn_sgd.py"):
        stock = adapted(adapter, sparse, "--no-bias", "--stock", "--gap", 1e-9)
        assert (stock["tolerance"], stock["verdict"]) == (None, "uncertified"), adapter
    outsiders = [f"--external={name}={command_of(name + '.py')}" for name in ("libsvm_train", "liblinear_python")]
    declined = dualgap("compare", table, "--weights", "weight", "--solvers", "smo", *outsiders)["declined"]
    assert "weight" in declined[0]["reason"] and "bias" in declined[1]["reason"], declined


def check_models(sparse: Path) -> None:
    model = sparse.with_suffix(".model")
    for flags, options, verdict in [
        ("-t 0 -e 1e-8", [], "certified"),
        ("-t 1 -r 1 -e 1e-8", [], "certified"),
        ("-w1 3 -e 1e-8", ["--class-weights", "1=3"], "certified"),
        ("-s 3 -p 0.25 -e 1e-8", TUBE, "certified"),
        ("-s 1 -n 0.4 -e 1e-8", NU_SVC, "certified"),
        ("-s 2 -n 0.3 -e 1e-8", ONE_CLASS, "certified"),
        ("-s 4 -n 0.4 -e 1e-8", NU_SVR, "certified"),
        ("-s 1 -n 0.45 -e 1e-8", NU_SVC, "uncertified"),
        ("-e 0.5", [], "uncertified"),
    ]:
        subprocess.run(["svm-train", "-q", *flags.split(), sparse, model], check=True)
        found = dualgap("certify", sparse, "--libsvm-model", model, "--gap", 1e-5, *options)
        assert found["verdict"] == verdict, (flags, found["gap"])


def check_exports(sparse: Path) -> None:
    target = sparse.with_suffix(".mps")
    with_nu = [NU_SVC, NU_SVR, ONE_CLASS, ["--task", "svdd", "--nu", "0.3"]]
    losses = [[], SQUARED_HINGE, ["--loss", "squared", "--no-bias"], TUBE, SQUARED_TUBE, HUBER, QUANTILE]
    for options in [*losses, [*RBF, "-C", "inf"], *with_nu]:
        optimum = dualgap("solve", sparse, *options, "--gap", 1e-8)["primal"]
        for form, sign in [("primal", 1), ("dual", -1)]:
            dualgap("export", sparse, *options, "--form", form, "--to", target)
            highs = highspy.Highs()
            highs.setOptionValue("output_flag", False)
            highs.setOptionValue("time_limit", 20.0)
            highs.readModel(str(target))
            highs.run()
            found = sign * highs.getObjectiveValue()
            assert abs(found / optimum - 1) < 1e-5, (options, form, found, optimum, highs.getModelStatus())


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        sparse, table = write_data(Path(scratch))
        check_adapters(sparse, table)
        check_fixed_settings(sparse, table)
        check_models(sparse)
        check_exports(sparse)
    print("the adapters, LIBSVM's models and the exported QPs are all judged as expected")


if __name__ == "__main__":
    main()
