"""A warm start, and a verbose fit."""

import re
from typing import Any

import numpy as np
import pytest
from conftest import blobs, curve, data_for
from numpy.testing import assert_array_equal

import dualgap
from dualgap import SVC


@pytest.mark.parametrize(
    ("name", "key", "first"),
    [("SVC", "C", 10), ("NuSVC", "nu", 0.4), ("SVR", "C", 10), ("NuSVR", "C", 3), ("LinearSVC", "C", 1)],
)
def test_a_warm_start_reaches_the_same_optimum_in_fewer_iterations(name: str, key: str, first: float) -> None:
    x, y = curve(400) if name.endswith("SVR") else blobs(3, 600)
    kind: Any = getattr(dualgap, name)
    warm = kind(solver="smo", warm_start=True, **{key: first}).fit(x, y).set_params(**{key: 1.001 * first}).fit(x, y)
    cold = kind(solver="smo", **{key: 1.001 * first}).fit(x, y)
    assert warm.certificate_.verdict == "certified" and np.sum(warm.n_iter_) < np.sum(cold.n_iter_)
    assert warm.certificate_.lower <= cold.certificate_.upper and cold.certificate_.lower <= warm.certificate_.upper


@pytest.mark.parametrize("name", ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM", "LinearSVC", "LinearSVR"])
def test_a_warm_start_on_other_data_does_no_harm(name: str) -> None:
    warm = getattr(dualgap, name)(warm_start=True, **{"nu": 0.2} if "Nu" in name else {})
    for classes, rows in [(3, slice(None)), (4, slice(None, None, -1)), (2, slice(40)), (2, slice(None))]:
        x, y = (part[rows] for part in data_for(name, classes))
        cold = type(warm)(**warm.get_params()).fit(x, y).certificate_
        found = warm.fit(x, y).certificate_
        assert found.verdict == "certified" and found.upper == pytest.approx(cold.upper, rel=1e-5)


def test_verbose_shows_the_gap_as_it_falls_and_changes_nothing(capsys: pytest.CaptureFixture[str]) -> None:
    x, y = blobs(2, 1500)
    quiet = SVC(C=10, solver="smo").fit(x, y)
    assert capsys.readouterr().out == ""
    loud = SVC(C=10, solver="smo", verbose=True).fit(x, y)
    gaps = [float(gap) for gap in re.findall(r"birch against ash: gap (\S+) at iteration", capsys.readouterr().out)]
    assert len(gaps) >= 2 and gaps[0] > 1e-3 and gaps[-1] == float(f"{loud.certificate_.gap:.1e}")
    assert_array_equal(loud.decision_function(x), quiet.decision_function(x))
