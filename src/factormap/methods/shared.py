"""The arguments and tables that several methods share. `PCA` and `MCA` describe the arguments."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from factormap.core.batch import Name
from factormap.methods.base import Analysis
from factormap.results import tables
from factormap.results.cloud import Cloud
from factormap.results.roles import Role


@dataclass(eq=False, repr=False, kw_only=True)
class Roles(Analysis):
    active: Any = None
    supplementary: Any = ()
    ignore: Any = ()


@dataclass(eq=False, repr=False, kw_only=True)
class Observations(Analysis):
    """For a table whose rows are individuals."""

    categorical: Any = ()
    numeric: Any = ()
    weights: Name | None = None
    frequency_weights: bool = False
    missing: str = "auto"
    impute_rank: int = 2


@dataclass(eq=False, repr=False, kw_only=True)
class Categories(Analysis):
    """For a method in which categories are active."""

    unknown: str = "passive"
    passive: Mapping[Any, Any] | None = None
    min_share: float = 0


class Counts(Analysis):
    """For a method that has columns of counts."""

    @property
    def columns_(self) -> Cloud:
        """The active columns of counts."""
        return tables.count_columns(self._solution, Role.ACTIVE, self._numbers(Role.ACTIVE, True))

    @property
    def supplementary_columns_(self) -> Cloud:
        """The supplementary columns of counts."""
        at = self._numbers(Role.SUPPLEMENTARY, True)
        return tables.count_columns(self._solution, Role.SUPPLEMENTARY, at)
