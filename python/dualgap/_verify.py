"""Checking a proof file, and judging a saved model afresh."""

import json
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import numpy as np
from sklearn.utils import column_or_1d
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._certificate import Certificate, certificate_of
from ._fitting import Estimator
from ._samples import as_data, as_samples, count, weights_of, with_classes

File = str | PathLike[str]


@dataclass(frozen=True, repr=False)
class Verification:
    """What `verify` found. It is true only if the proof passes.

    Attributes
    ----------
    passes : bool
        Whether every claim holds, every part is certified, and all else that was asked is met.
    conclusion : str
        One line: how many parts are certified, to what gap, what was taken on trust, and what is tied.
    sha256 : str
        The proof file's digest, for a paper to cite.
    report : dict
        All findings, as ``dualgap verify --json`` gives them.
    """

    passes: bool
    conclusion: str
    sha256: str
    report: dict[str, Any] = field(hash=False)
    _text: str

    def __bool__(self) -> bool:
        return self.passes

    def __repr__(self) -> str:
        return self._text


def verify(
    proof: File,
    data: Any = None,
    y: Any = None,
    *,
    sample_weight: Any = None,
    model: Any = None,
    gap: float | None = None,
    bounds_only: bool = False,
) -> Verification:
    """Checks a proof file with the independent checker, and ties it to the data and the model that are given.

    Parameters
    ----------
    proof : path
        What ``--proof`` or `Certificate.save` wrote.
    data, y, sample_weight
        The path of a data file, which is read as the proof says; or X, unscaled, with its labels and weights.
    model
        The path of a model file, or one of our fitted estimators. It must predict with the very function that was proved.
        `certify_model` gives the proof of that function.
    gap : float or None
        Asks for a proved gap of at most this in every part, in place of the file's own.
    bounds_only : bool
        Asks only that the stated bounds hold, whatever the verdict.

    Raises
    ------
    ValueError
        For a malformed file. A proof that fails raises nothing, and gives a result that is false.
    """
    if bounds_only and gap is not None:
        raise ValueError("give gap or bounds_only, not both")
    saved = None if model is None else _model(model)
    text, shown = _native.verify(proof, _data(data, y, sample_weight), saved, gap, bounds_only)
    report = json.loads(text)
    return Verification(report["passes"], report["conclusion"], report["sha256"], report, shown)


def certify_model(
    model: Any,
    data: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    gap: float | None = None,
    referee_limit: float | None = None,
) -> Certificate:
    """Judges the functions that one of our own models predicts with, for the problem that it stores.

    The model's own certificates are not read. The result can `save` a proof, which `verify` ties to the model.

    Parameters
    ----------
    model
        The path of a file that ``dualgap train`` saved, or one of our fitted estimators.
    data, y, sample_weight
        The path of its training file; or X, unscaled, with its labels and weights.
    gap : float or None
        The relative duality gap that counts as certified. None is the one that its training asked for.
    referee_limit : float or None
        Seconds for our own solve of each problem, where the model lacks a good dual point. None is 60, and 0 is none.

    Examples
    --------
    >>> from dualgap import SVC
    >>> X, y = [[0.0], [1.0], [3.0]], ["low", "low", "high"]
    >>> certify_model(SVC().fit(X, y), X, y).verdict
    'certified'
    """
    rows = _data(data, y, sample_weight)
    if rows is None:
        raise ValueError("a model is judged on its training data, but data is None")
    found = _native.Rejudged(_model(model), rows, gap, referee_limit)
    return certificate_of(found.certificate, found.problem, (), found.parts, found.save_proof)


def _model(model: Any) -> File | _native.Model:
    if isinstance(model, str | PathLike):
        return model
    if not isinstance(model, Estimator):
        raise TypeError(f"expected a model file or an estimator of dualgap, not {type(model).__name__}; see certify")
    check_is_fitted(model)
    return model._whole_model()


def _data(data: Any, y: Any, sample_weight: Any) -> File | _native.Data | None:
    if data is None or isinstance(data, str | PathLike):
        if y is not None or sample_weight is not None:
            raise ValueError("y and sample_weight go with X; a data file has its own")
        return data
    samples = as_samples(data)
    rows = as_data(samples)
    if sample_weight is not None:
        rows = rows.with_weights(weights_of(sample_weight, count(samples)))
    if y is None:
        return rows
    # As in a file, the problem decides whether labels that are numbers are classes.
    y = column_or_1d(y)
    return with_classes(rows, *np.unique(y.astype(np.float64) if y.dtype.kind == "f" else y, return_inverse=True))
