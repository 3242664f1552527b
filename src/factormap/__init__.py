"""Geometric data analysis: fast, complete, and right by default."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from factormap.errors import DataError as DataError
from factormap.errors import DataWarning as DataWarning

if TYPE_CHECKING:
    from factormap import datasets as datasets
    from factormap.cluster.ward import ward as ward
    from factormap.coding.codebook import Codebook as Codebook
    from factormap.estimators import CA as CA
    from factormap.estimators import FAMD as FAMD
    from factormap.estimators import HCPC as HCPC
    from factormap.estimators import MCA as MCA
    from factormap.estimators import MFA as MFA
    from factormap.estimators import PCA as PCA
    from factormap.estimators import class_specific as class_specific
    from factormap.files.reader import read as read
    from factormap.files.reader import scan as scan
    from factormap.interpret.audit import audit as audit
    from factormap.interpret.axes import contribution_table as contribution_table
    from factormap.interpret.axes import describe_axes as describe_axes
    from factormap.interpret.bootstrap import bootstrap as bootstrap
    from factormap.interpret.comparisons import homogeneity as homogeneity
    from factormap.interpret.comparisons import typicality as typicality
    from factormap.interpret.disjunctive import disjunctive as disjunctive
    from factormap.interpret.groups import describe_groups as describe_groups
    from factormap.interpret.retention import select_axes as select_axes
    from factormap.interpret.rotation import varimax as varimax
    from factormap.interpret.structured import ellipses as ellipses
    from factormap.interpret.structured import variances as variances
    from factormap.present import plot as plot
    from factormap.present.documents import report as report
    from factormap.present.tables import tables as tables
    from factormap.present.workbook import to_excel as to_excel
    from factormap.storage import load as load
    from factormap.storage import save as save

# Names load on first use, so that the command's help does not wait for Numba and scikit-learn.
_HOMES = {
    "CA": "estimators",
    "Codebook": "coding.codebook",
    "FAMD": "estimators",
    "HCPC": "estimators",
    "MCA": "estimators",
    "MFA": "estimators",
    "PCA": "estimators",
    "audit": "interpret.audit",
    "bootstrap": "interpret.bootstrap",
    "class_specific": "estimators",
    "contribution_table": "interpret.axes",
    "describe_axes": "interpret.axes",
    "describe_groups": "interpret.groups",
    "disjunctive": "interpret.disjunctive",
    "ellipses": "interpret.structured",
    "homogeneity": "interpret.comparisons",
    "load": "storage",
    "read": "files.reader",
    "report": "present.documents",
    "tables": "present.tables",
    "to_excel": "present.workbook",
    "save": "storage",
    "scan": "files.reader",
    "select_axes": "interpret.retention",
    "typicality": "interpret.comparisons",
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
