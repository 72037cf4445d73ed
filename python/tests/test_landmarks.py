"""A function on landmarks is the one that predicts and is saved, and the attributes show the dual point."""

import pickle
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics.pairwise import rbf_kernel

import dualgap
from dualgap import SVC, Problem


def noisy(rows: int) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    x = random.standard_normal((rows, 2))
    return x, np.where(x[:, 0] * x[:, 1] + 2 * random.standard_normal(rows) > 0, 1, -1)


def test_the_file_holds_the_small_function_and_the_attributes_the_dual_point(tmp_path: Path) -> None:
    x, y = noisy(2000)
    model = SVC(gamma=0.5, solver="landmarks", gap=1e-3).fit(x, y)
    assert model.certificate_.verdict == "certified"
    beta = model.dual_coef_[0]
    assert_array_equal(np.sign(beta), y[model.support_])
    dual = np.abs(beta).sum() - beta @ rbf_kernel(model.support_vectors_, gamma=0.5) @ beta / 2
    assert_allclose(dual, model.certificate_.lower, rtol=1e-4)
    small = model.to_sklearn()
    assert len(small.support_) < 200 < len(model.support_)
    coefficients = small.dual_coef_[0]
    values = rbf_kernel(x, small.support_vectors_, gamma=0.5) @ coefficients
    objective = coefficients @ values[small.support_] / 2 + np.maximum(0, 1 - y * (values + model.intercept_)).sum()
    assert_allclose(objective, model.certificate_.upper, rtol=1e-7)
    model.save(tmp_path / "model.json")
    for twin in (model, SVC.load(tmp_path / "model.json"), model.to_sklearn(), pickle.loads(pickle.dumps(model))):
        assert_allclose(twin.decision_function(x), values + model.intercept_, atol=1e-7)
    assert dualgap.certify_model(model, x, y).verdict == "certified"
    assert model.set_params(warm_start=True, solver="smo").fit(x, y).certificate_.verdict == "certified"


def test_the_checker_confirms_a_proof_on_landmarks(tmp_path: Path) -> None:
    x, y = noisy(1000)
    found = Problem(x, y, kernel="rbf(gamma=0.5)").solve("landmarks", gap=1e-3)
    assert found.coefficients is not None and found.alpha is not None
    assert 4 * np.count_nonzero(found.coefficients) < np.count_nonzero(found.alpha)
    found.certificate.save(tmp_path / "proof.json")
    assert dualgap.verify(tmp_path / "proof.json").passes
