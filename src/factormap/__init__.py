"""Geometric data analysis: fast, complete, and right by default."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from factormap.errors import DataError as DataError
from factormap.errors import DataWarning as DataWarning

if TYPE_CHECKING:
    from factormap import datasets as datasets
    from factormap.cluster.hcpc import HCPC as HCPC
    from factormap.cluster.ward import ward as ward
    from factormap.data.codebook import Codebook as Codebook
    from factormap.data.files.reader import read as read
    from factormap.data.files.reader import scan as scan
    from factormap.interpret.axes import contribution_table as contribution_table
    from factormap.interpret.axes import describe_axes as describe_axes
    from factormap.interpret.axes import homogeneity as homogeneity
    from factormap.interpret.axes import typicality as typicality
    from factormap.interpret.groups import describe_groups as describe_groups
    from factormap.interpret.resampling import bootstrap as bootstrap
    from factormap.interpret.retention import select_axes as select_axes
    from factormap.interpret.rotation import varimax as varimax
    from factormap.interpret.structured import ellipses as ellipses
    from factormap.interpret.structured import variances as variances
    from factormap.methods.ca import CA as CA
    from factormap.methods.class_specific import class_specific as class_specific
    from factormap.methods.disjunctive import disjunctive as disjunctive
    from factormap.methods.famd import FAMD as FAMD
    from factormap.methods.mca import MCA as MCA
    from factormap.methods.mfa import MFA as MFA
    from factormap.methods.pca import PCA as PCA
    from factormap.present import plot as plot
    from factormap.present.report import report as report
    from factormap.present.workbook import to_excel as to_excel
    from factormap.storage import load as load
    from factormap.storage import save as save

# Names load on first use, so that the command's help does not wait for Numba and scikit-learn.
_HOMES = {
    "CA": "methods.ca",
    "Codebook": "data.codebook",
    "FAMD": "methods.famd",
    "HCPC": "cluster.hcpc",
    "MCA": "methods.mca",
    "MFA": "methods.mfa",
    "PCA": "methods.pca",
    "bootstrap": "interpret.resampling",
    "class_specific": "methods.class_specific",
    "contribution_table": "interpret.axes",
    "describe_axes": "interpret.axes",
    "describe_groups": "interpret.groups",
    "disjunctive": "methods.disjunctive",
    "ellipses": "interpret.structured",
    "homogeneity": "interpret.axes",
    "load": "storage",
    "read": "data.files.reader",
    "report": "present.report",
    "to_excel": "present.workbook",
    "save": "storage",
    "scan": "data.files.reader",
    "select_axes": "interpret.retention",
    "typicality": "interpret.axes",
    "variances": "interpret.structured",
    "varimax": "interpret.rotation",
    "ward": "cluster.ward",
}
_MODULES = {"datasets": "datasets", "plot": "present.plot", "spark": "spark"}

__all__ = ["DataError", "DataWarning", "datasets", "plot"]
__all__ += list(_HOMES)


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
