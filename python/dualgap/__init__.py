"""Support vector machines with a proof of optimality.

``SVC``, ``SVR``, ``NuSVC``, ``NuSVR``, ``OneClassSVM``, ``LinearSVC`` and ``LinearSVR`` stand in for scikit-learn's, and
certify each fit.
``certify`` judges somebody else's fitted estimator, and ``verify`` checks a proof file.
``Problem``, ``benchmark`` and ``testset`` are the testbed.

>>> model = SVC(C=10).fit([[0.0], [1.0], [3.0]], ["low", "low", "high"])
>>> model.certificate_.verdict
'certified'
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "SVC",
    "SVCCV",
    "SVR",
    "SVRCV",
    "Certificate",
    "Comparison",
    "ExactPath",
    "LinearSVC",
    "LinearSVR",
    "NuSVC",
    "NuSVR",
    "OneClassSVM",
    "Problem",
    "Results",
    "Solution",
    "Spectrum",
    "Verification",
    "__version__",
    "benchmark",
    "certify",
    "certify_model",
    "check_psd",
    "load_results",
    "run",
    "testset",
    "verify",
]

if TYPE_CHECKING:
    from ._native import VERSION as __version__
    from ._public import *
else:
    # The program starts here too, once for each job, and must not wait a second for scikit-learn.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'dualgap' has no attribute {name!r}")
        if name == "__version__":
            return import_module("._native", __name__).VERSION
        return getattr(import_module("._public", __name__), name)

    def __dir__() -> list[str]:
        return __all__
