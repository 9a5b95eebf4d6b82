"""Classical speaker recognition: Twin SVM, GMM, DT-CWT and RVM."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from twinvoice.errors import TwinvoiceError as TwinvoiceError
    from twinvoice.features.cepstra import mfcc as mfcc
    from twinvoice.features.dual_tree import dual_tree as dual_tree
    from twinvoice.metrics.detection import equal_error_rate as equal_error_rate
    from twinvoice.models.gmm import DiagonalGMM as DiagonalGMM
    from twinvoice.models.rvm import RVC as RVC
    from twinvoice.models.twin_svm import TwinSVC as TwinSVC
    from twinvoice.systems.enrolment import enroll as enroll
    from twinvoice.systems.recognizer import Recognizer as Recognizer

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


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'twinvoice' has no attribute {name!r}")
    return getattr(import_module(f"twinvoice.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
