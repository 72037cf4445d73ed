"""All that the package exports, which it imports on first use."""

from ._benchmark import benchmark, testset
from ._certificate import Certificate
from ._estimators import SVC, SVR, NuSVC, NuSVR, OneClassSVM
from ._experiments import load_results, run
from ._foreign import certify
from ._linear import LinearSVC, LinearSVR
from ._problem import Problem
from ._results import Results
from ._selection import SVCCV, SVRCV
from ._solution import Comparison, ExactPath, Solution
from ._spectrum import Spectrum, check_psd
from ._verify import Verification, certify_model, verify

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
    "benchmark",
    "certify",
    "certify_model",
    "check_psd",
    "load_results",
    "run",
    "testset",
    "verify",
]
