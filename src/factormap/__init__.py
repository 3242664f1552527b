"""Geometric data analysis: fast, complete, and right by default."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from factormap.errors import DataError, DataWarning

if TYPE_CHECKING:
    from factormap import datasets
    from factormap.data.files.reader import read, scan
    from factormap.interpret.rotation import varimax
    from factormap.methods.ca import CA
    from factormap.methods.class_specific import class_specific
    from factormap.methods.disjunctive import disjunctive
    from factormap.methods.famd import FAMD
    from factormap.methods.mca import MCA
    from factormap.methods.mfa import MFA
    from factormap.methods.pca import PCA
    from factormap.present import plot
    from factormap.storage import load, save

# Names load on first use, so that the command's help does not wait for Numba and scikit-learn.
_HOMES = {
    "CA": "methods.ca",
    "FAMD": "methods.famd",
    "MFA": "methods.mfa",
    "class_specific": "methods.class_specific",
    "varimax": "interpret.rotation",
    "MCA": "methods.mca",
    "PCA": "methods.pca",
    "disjunctive": "methods.disjunctive",
    "load": "storage",
    "read": "data.files.reader",
    "scan": "data.files.reader",
    "save": "storage",
}
_MODULES = {"datasets": "datasets", "plot": "present.plot", "spark": "spark"}

__all__ = [
    "CA", "FAMD", "MCA", "MFA", "PCA", "DataError", "DataWarning",
    "class_specific", "datasets", "disjunctive", "load", "plot", "read", "save", "scan", "varimax",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("factormap")
    if name in _MODULES:
        return import_module(f"factormap.{_MODULES[name]}")
    if name in _HOMES:
        return getattr(import_module(f"factormap.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'factormap' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
