"""What a method is: a diagram for any table, and the tables and maps that are its own."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Self

from factormap.arguments import check_choice, check_count
from factormap.coding.plan import Plan
from factormap.coding.settings import Settings
from factormap.core.batch import Array, Name
from factormap.core.covariance import Covariance, Margins, MomentCovariance, Spectrum
from factormap.core.moments import Moments
from factormap.errors import DataError, Note, listing
from factormap.model import tables
from factormap.model.constraints import constraint
from factormap.model.describing import describe
from factormap.model.diagram import Diagram, Metric, Problem, solve
from factormap.model.roles import Columns, Role, assign_roles
from factormap.model.solution import Solution


class UnavailableError(DataError, AttributeError):
    """The model cannot give this result. To `hasattr`, the result does not exist."""


@dataclass(frozen=True, eq=False)
class Fit:
    """What a method draws its tables from."""

    plan: Plan
    solution: Solution
    moments: Moments | None

    @cached_property
    def in_full(self) -> Solution:
        """With the eigenvalues past the kept axes, which a large fit leaves for later."""
        if self.solution.complete or self.moments is None:
            return self.solution
        return self.solution.in_full(self.moments, self.plan.single)

    def covariances(self) -> Array:
        """Those of the active columns, with divisor N."""
        if self.solution.completed is not None:
            return self.solution.completed.copy()
        if self.moments is None:
            raise no_moments("list them")
        active = self.solution.columns.active
        return MomentCovariance(self.moments).block(active, active)

    def numbers(self, role: Role, counts: bool) -> Array:
        """The columns of counts with this role, or the other numbers."""
        columns, counted = self.solution.columns, set(self.plan.counts)
        at = columns.where(role, numbers=True)
        return at[[(name in counted) == counts for name in columns.names(at)]]


def no_moments(purpose: str) -> UnavailableError:
    return UnavailableError(
        f"This model cannot {purpose}: it keeps no cross-products, because its table was sparse, "
        "imputed or very wide."
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class Method:
    """A method needs only its `metric`. The fields are its arguments that bear on the solution."""

    n_components: int | None = 5
    frequency_weights: bool = False
    ddof: int = 0
    impute_rank: int = 2
    unknown: str = "passive"

    name: ClassVar[str]
    title: ClassVar[str]
    takes_numbers: ClassVar[bool] = True
    takes_categories: ClassVar[bool] = True
    clouds: ClassVar[tuple[str, ...]] = ()
    """Its own kinds of point, each with an active and a supplementary cloud."""
    tables: ClassVar[tuple[str, ...]] = ()
    """Its other tables. Each of these names, and of the `values`, is a function of a `Fit`."""
    values: ClassVar[tuple[str, ...]] = ()
    maps: ClassVar[tuple[str, ...]] = ()
    shows_eigenvalues: ClassVar[bool] = True
    """Whether the eigenvalues that it shows are those of its diagram."""
    own_rows_only: ClassVar[bool] = False
    """Whether other rows than the fitted ones would mislead if they were described on its axes."""

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> Self:
        return cls(**{f.name: arguments[f.name] for f in fields(cls) if f.name in arguments})

    def __post_init__(self) -> None:
        if self.n_components is not None:
            check_count("n_components", self.n_components, 1)
        check_count("ddof", self.ddof, 0, 1)
        check_count("impute_rank", self.impute_rank, 1)
        check_choice("unknown", self.unknown, ["passive", "error"])

    def settings(self, arguments: Mapping[str, Any]) -> Settings:
        """Which columns are analysed, and how they are read."""
        return Settings.of(arguments, self.takes_numbers, self.takes_categories)

    # From covariances to a solution

    def roles(self, plan: Plan, margins: Margins) -> tuple[Columns, list[Note]]:
        return assign_roles(plan, margins)

    def problem(self, plan: Plan, covariance: Covariance, columns: Columns) -> Problem:
        margins = covariance.margins
        size = plan.size or margins.sample.size(self.frequency_weights)
        if size <= 1 + 1e-9 and not plan.settings.counts:
            raise DataError(
                f"The weights amount to {size:.3g} observations, but an analysis needs more than "
                "one. Frequency weights must be counts, and no row may hold all the weight."
            )
        if self.frequency_weights or plan.counts:  # repeated rows have no design effect
            margins = replace(margins, effects=None)
        columns = replace(columns, margins=margins)
        return Problem(plan, covariance, columns, margins.noise(plan.single), size, self.ddof)

    def metric(self, problem: Problem) -> Metric:
        """The scale and the weight of each column."""
        raise NotImplementedError

    def imputation_metric(self, problem: Problem) -> Metric:
        return self.metric(problem)

    def diagram(self, problem: Problem, metric: Metric | None = None) -> Diagram:
        columns = problem.columns
        sides = columns.active, columns.where(Role.EXPLANATORY), columns.where(Role.GIVEN)
        if problem.plan.settings.explanatory and not sides[1].size:
            names = listing(problem.plan.settings.explanatory)
            raise DataError(f"The `explanatory` columns {names} do not vary. Name others.")
        constrained = any(map(len, sides[1:]))
        found = constraint(problem.covariance, *sides, problem.noise) if constrained else None
        return Diagram(columns.active, metric or self.metric(problem), found)

    def solution(self, problem: Problem) -> Solution:
        diagram = self.diagram(problem)
        return self.described(problem, diagram, solve(problem, diagram, self.n_components))

    def described(self, problem: Problem, diagram: Diagram, axes: Spectrum) -> Solution:
        return describe(problem, diagram, axes)

    # What it shows of the solution

    def spectrum(self, fit: Fit) -> Array:
        """The eigenvalues."""
        return fit.in_full.eigenvalues.copy()

    def total_inertia(self, solution: Solution) -> float:
        return solution.total_inertia

    def rates(self, fit: Fit) -> dict[str, Array]:
        """Further columns for the table of eigenvalues."""
        return {}

    def placed(self, solution: Solution, at: Array) -> dict[str, Array]:
        """The `coordinates` and `cos2` of some categories."""
        return tables.barycentres(solution, at)

    def views(self, fit: Fit) -> dict[Name, Array]:
        """The coefficients of each of the partial points of which a row is the mean."""
        return {}

    def particulars(self, fit: Fit) -> list[str]:
        """Sentences on how it was applied, for a statement of the method."""
        return []
