"""Seeded problems. The references are scikit-learn, closed forms, and the independent checker of proof files."""

import subprocess
import sys
from typing import Any

import numpy as np
import pytest
from numpy.typing import NDArray

Table = tuple[NDArray[np.float64], NDArray[Any]]


def blobs(classes: int, rows: int = 90) -> Table:
    """Classes of unequal size that overlap, with labels that are words."""
    random = np.random.default_rng(classes)
    places = random.choice(classes, rows, p=np.arange(2, classes + 2) / np.arange(2, classes + 2).sum())
    x = random.standard_normal((rows, 5)) + 1.5 * np.eye(5)[places] + 0.3
    return x, np.array(["ash", "birch", "cedar", "elm"])[places]


def curve(rows: int = 90) -> Table:
    random = np.random.default_rng(0)
    x = random.standard_normal((rows, 3))
    return x, 2 + np.sin(x[:, 0]) + x[:, 1] + 0.3 * random.standard_normal(rows)


def data_for(name: str, classes: int = 2) -> Table:
    return curve() if name.endswith(("SVR", "Regressor")) else blobs(classes)


def program(*arguments: object, **options: Any) -> "subprocess.CompletedProcess[str]":
    command = [sys.executable, "-m", "dualgap", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


@pytest.fixture
def weights() -> NDArray[np.float64]:
    """Whole numbers, some of them 0."""
    return np.random.default_rng(1).integers(0, 4, 90).astype(float)
