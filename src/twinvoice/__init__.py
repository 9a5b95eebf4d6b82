"""Classical speaker recognition: Twin SVM, GMM, DT-CWT and RVM."""

from importlib import import_module
from typing import Any

# Loaded on first use, since scikit-learn alone takes a second to import.
_HOMES = {
    "DiagonalGMM": "models.gmm",
    "RVC": "models.rvm",
    "Recognizer": "systems.recognizer",
    "TwinSVC": "models.twin_svm",
    "TwinvoiceError": "errors",
    "dual_tree": "features.dual_tree",
    "enroll": "systems.enrolment",
    "equal_error_rate": "metrics.detection",
    "mfcc": "features.cepstra",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'twinvoice' has no attribute {name!r}")
    return getattr(import_module(f"twinvoice.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
