"""`verify` ties a proof to the data and the model that are given, and `certify_model` judges a model afresh."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from scipy import sparse
from sklearn import svm
from sklearn.base import clone

import dualgap

FIXTURES = Path(__file__).parents[2] / "tests/fixtures/tied"
PROOF, MODEL, DATA = (FIXTURES / name for name in ("proof-3.json", "model.json", "trees.csv"))


def drawn(estimator: Any) -> tuple[Any, Any]:
    random = np.random.default_rng(0)
    X = random.normal(size=(45, 3))
    response = X[:, 0] + 0.3 * random.normal(size=len(X))
    if isinstance(estimator, dualgap.SVR | dualgap.NuSVR | dualgap.LinearSVR):
        return X, response.astype(np.float32)
    classes = np.array(["ash", "elm", "oak"])[np.argsort(np.argsort(response)) // 15]
    return X, None if isinstance(estimator, dualgap.OneClassSVM) else classes


def test_files_are_tied(tmp_path: Path) -> None:
    found = dualgap.verify(PROOF, DATA, model=MODEL)
    assert found and found.sha256 == hashlib.sha256(PROOF.read_bytes()).hexdigest()
    assert repr(found).endswith(found.conclusion) and "3 of 3 parts" in found.conclusion

    other = tmp_path / "other.csv"
    other.write_text(DATA.read_text().replace("elm", "ash", 1))
    found = dualgap.verify(PROOF, other)
    assert not found and found.report["holds"] and not found.report["data"]["tied"]


def test_a_model_file_is_judged_afresh(tmp_path: Path) -> None:
    assert dualgap.certify_model(MODEL, DATA).verdict == "certified"
    content = json.loads(MODEL.read_text())
    content["parts"][1]["bias"] += 0.5
    moved, proof = tmp_path / "moved.json", tmp_path / "proof.json"
    moved.write_text(json.dumps(content))
    certificate = dualgap.certify_model(moved, DATA)
    assert [part.verdict for part in certificate.parts.values()] == ["certified", "uncertified", "certified"]
    assert not dualgap.verify(PROOF, model=moved)

    certificate.save(proof)
    assert not dualgap.verify(proof, DATA, model=moved)
    assert dualgap.verify(proof, DATA, model=moved, bounds_only=True)
    assert dualgap.verify(proof, gap=min(1.01 * certificate.gap, 0.999))
    assert not dualgap.verify(proof, gap=0.5 * certificate.gap)


@pytest.mark.parametrize(
    "estimator",
    [
        dualgap.SVC(class_weight={"elm": 3}),
        dualgap.SVC(kernel="linear"),
        dualgap.NuSVC(),
        dualgap.SVR(),
        dualgap.NuSVR(kernel="linear"),
        dualgap.OneClassSVM(),
        dualgap.LinearSVC(),
        dualgap.LinearSVR(),
    ],
    ids=repr,
)
def test_an_estimator_is_tied_to_its_arrays(estimator: Any, tmp_path: Path) -> None:
    (X, y), proof = drawn(estimator), tmp_path / "proof.json"
    weights = 1.0 + np.arange(len(X)) % 2
    fitted = clone(estimator).fit(X, y, sample_weight=weights)
    certificate = dualgap.certify_model(fitted, X, y, sample_weight=weights)
    assert certificate.verdict == "certified"
    certificate.save(proof)
    assert dualgap.verify(proof, X, y, sample_weight=weights, model=fitted)
    assert dualgap.verify(proof, sparse.csr_array(X), y, sample_weight=weights)
    assert not dualgap.verify(proof, X, y)
    assert not dualgap.verify(proof, np.nextafter(X, 9), y, sample_weight=weights)
    assert not dualgap.verify(proof, model=clone(estimator).fit(X, y))
    if y is not None:
        assert not dualgap.verify(proof, X, np.roll(y, 1), sample_weight=weights)


def test_the_proof_of_a_foreign_estimator_is_tied_to_its_data(tmp_path: Path) -> None:
    (X, y), proof = drawn(None), tmp_path / "proof.json"
    dualgap.certify(svm.SVC(tol=1e-9).fit(X, y), X, y, gap=1e-4).save(proof)
    assert dualgap.verify(proof, X, y) and not dualgap.verify(proof, X[::-1], y[::-1])


def test_bad_input_raises(tmp_path: Path) -> None:
    X, y = drawn(None)
    (tmp_path / "cut.json").write_text(PROOF.read_text()[:500])
    with pytest.raises(ValueError, match=r"cut\.json"):
        dualgap.verify(tmp_path / "cut.json")
    with pytest.raises(FileNotFoundError):
        dualgap.verify(tmp_path / "absent.json")
    with pytest.raises(ValueError, match="not both"):
        dualgap.verify(PROOF, gap=0.1, bounds_only=True)
    with pytest.raises(ValueError, match="has its own"):
        dualgap.verify(PROOF, DATA, y)
    with pytest.raises(TypeError, match="see certify"):
        dualgap.certify_model(svm.SVC().fit(X, y), X, y)
    with pytest.raises(ValueError, match="other data"):
        dualgap.certify_model(dualgap.SVC().fit(X, y), X + 1, y)
