"""Geometric data analysis: fast, complete, and right by default."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from factormap.errors import DataError, DataWarning

if TYPE_CHECKING:
    from factormap import datasets
    from factormap.methods.disjunctive import disjunctive
    from factormap.methods.mca import MCA
    from factormap.methods.pca import PCA
    from factormap.present import plot
    from factormap.storage import load, save

# Names load on first use, so that the command's help does not wait for Numba and scikit-learn.
_HOMES = {
    "MCA": "methods.mca",
    "PCA": "methods.pca",
    "disjunctive": "methods.disjunctive",
    "load": "storage",
    "save": "storage",
}
_MODULES = {"datasets": "datasets", "plot": "present.plot"}

__all__ = [
    "MCA", "PCA", "DataError", "DataWarning", "datasets", "disjunctive", "load", "plot", "save",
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
