"""A fitted analysis: its coding, its solution, its rows, and the tables and maps that it has."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from factormap.arguments import names, plain
from factormap.coding import observing
from factormap.coding.codebook import Codebook, marked
from factormap.coding.crosstab import Crosstab, no_further_columns
from factormap.coding.observing import Observed
from factormap.coding.plan import Plan
from factormap.core.batch import Array, Name
from factormap.core.covariance import MomentCovariance
from factormap.core.moments import Moments
from factormap.errors import DataError, listing, plural, suggestion
from factormap.inputs import as_table
from factormap.model import overview, tables
from factormap.model.cloud import Cloud
from factormap.model.describing import describe
from factormap.model.diagram import solve
from factormap.model.fitting import analyse
from factormap.model.method import Fit, Method, UnavailableError, no_moments
from factormap.model.roles import Columns, Role
from factormap.model.rows import Rows
from factormap.model.solution import Solution

CLOUDS = (
    *("variables", "categories", "passive_categories"),
    *("explanatory_variables", "explanatory_categories"),
)
VALUES = (
    *("singular_values", "total_inertia", "n_components", "notes", "variable_labels", "codebook"),
    *("inertia", "adjusted_r2"),
)


def tables_of(method: Method | type[Method]) -> list[str]:
    """The names of all the tables that a model of this method may have."""
    shares = ["heading_contributions", "variable_contributions", "eta2"]
    return ["eigenvalues", *_clouds(method), *shares, *method.tables]


def _clouds(method: Method | type[Method]) -> list[str]:
    kinds = (*method.clouds, "variables", "categories")
    return [*method.clouds, *CLOUDS, *(f"supplementary_{name}" for name in kinds)]


@dataclass(frozen=True, eq=False, repr=False)
class Model(overview.Summarised):
    """The results that every analysis has. An estimator adds an underscore to each name."""

    method: Method
    arguments: Mapping[str, Any]
    """Those of the fit."""
    plan: Plan
    moments: Moments | None
    """None for a table that was analysed from its rows."""
    crossing: Crosstab | None = None
    """For a CA of two categorical columns, their counts."""
    solved: Solution | None = None
    """After a batch, the solution waits until it is needed."""

    # Fitting

    @classmethod
    def of(cls, method: Method, arguments: Mapping[str, Any], X: Any, sample_weight: Any) -> Model:
        """The analysis of a whole table."""
        arguments = plain(arguments)
        observed = observing.observe(as_table(X), method.settings(arguments), sample_weight)
        return cls.observing(method, arguments, observed)

    @classmethod
    def observing(
        cls,
        method: Method,
        arguments: Mapping[str, Any],
        observed: Observed,
        frozen: Solution | None = None,
    ) -> Model:
        solution = analyse(method, observed, frozen)
        return cls(method, arguments, observed.plan, observed.moments, observed.crossing, solution)

    @classmethod
    def of_batches(
        cls,
        method: Method,
        arguments: Mapping[str, Any],
        known: Model | None,
        X: Any,
        sample_weight: Any,
    ) -> Model | None:
        """The analysis of the rows of a `known` model and some more; None until there are any."""
        arguments = plain(arguments)
        if known is None:
            found = observing.first_summary(X, method.settings(arguments), sample_weight)
        elif known.moments is None:
            raise no_moments("take further batches")
        else:
            summary = observing.Summary(known.plan, known.moments, known.crossing)
            found = observing.add_batch(summary, X, sample_weight, method.name)
        return known if found is None else cls(method, arguments, *found)

    @cached_property
    def solution(self) -> Solution:
        if self.solved is not None:
            return self.solved
        assert self.moments is not None
        try:
            return analyse(self.method, Observed.of(self.plan, self.moments))
        except DataError as error:
            raise UnavailableError(str(error)) from None

    @cached_property
    def fit(self) -> Fit:
        return Fit(self.plan, self.solution, self.moments)

    def with_supplementary(self, X: Any, columns: Any, sample_weight: Any = None) -> Model:
        """The same axes, related to further columns of the table that was fitted."""
        plan, table, added = self.plan, as_table(X, reread=True), names(columns)
        if taken := [name for name in added if name in (plan.active + plan.covariates).names]:
            raise DataError(
                f"{listing(taken)} cannot be supplementary, being active in this model."
            )
        if self.crossing and self.rows.counted(table)[0] is not table:
            raise no_further_columns(self.crossing.names, added)
        grown = not table.named and len(table.names) > len(
            plan.columns
        )  # an array with more columns
        checked = replace(self, plan=replace(plan, columns=table.names), solved=self.solution)
        (checked if grown else self).rows.check(table, sample_weight)
        observed = observing.supplement(plan, table, added, sample_weight)
        arguments = dict(self.arguments)
        if "supplementary" in arguments:
            arguments["supplementary"] = observed.plan.settings.supplementary
        model = self.observing(self.method, arguments, observed, self.fit.in_full)
        return replace(model, crossing=self.crossing)

    def solved_again(self, moments: Moments, count: int) -> tuple[Solution, Array]:
        """A brief solution of other moments of the same columns, and each column's position in it.

        The position is -1 for a level that they lack, or a column that does not vary in them.
        """
        own, covariance = self.solution.columns, MomentCovariance(moments)
        margins = covariance.margins
        at = np.array([margins.position.get(key, -1) for key in own.margins.keys])
        at[(margins.variance <= margins.noise(self.plan.single))[at]] = -1
        roles, order = np.zeros(len(margins.keys), np.int8), at[own.order]
        roles[at[at >= 0]] = own.roles[at >= 0]
        columns = Columns(margins, roles, order[order >= 0])
        if not columns.active.size:
            raise DataError("Nothing is left to analyse.")
        problem = self.method.problem(
            replace(self.plan, size=self.solution.size), covariance, columns
        )
        diagram = self.method.diagram(problem)
        return describe(problem, diagram, solve(problem, diagram, count), brief=True), at

    def flipped(self, *axes: str) -> Model:
        solution = self.solution
        for axis in axes:
            if axis not in solution.dimensions:
                raise DataError(
                    f"The model has no axis {axis!r}. {suggestion(axis, solution.dimensions)}"
                )
        signs = np.array([-1.0 if axis in axes else 1.0 for axis in solution.dimensions])
        return replace(self, solved=solution.signed(signs))

    def on_first_axes(self, count: int) -> Model:
        if count > self.n_components:
            raise DataError(
                f"`n_axes` is {count}, but the model keeps {plural(self.n_components, 'axis')}."
            )
        return replace(self, solved=self.solution.signed(np.ones(count)))

    # What it has

    def as_model(self) -> Model:
        return self

    @cached_property
    def rows(self) -> Rows:
        return Rows(self.method, self.fit, self.crossing, self.method.unknown == "error")

    @property
    def tables(self) -> list[str]:
        """The names that `table` takes, other than those of the `VALUES`."""
        headed = bool(self.plan.settings.codebook.headings)
        return [own for own in tables_of(self.method) if headed or own != "heading_contributions"]

    def table(self, name: str) -> Any:
        if name not in self.tables and name not in (*VALUES, *self.method.values):
            raise UnavailableError(f"This {self.method.name} has no `{name}_`.")
        if hasattr(Model, name):
            return getattr(self, name)
        return getattr(self.method, name)(self.fit)

    @property
    def maps(self) -> list[str]:
        """The names of its maps that have points."""
        has = self.solution.columns.where
        levels, numbers = (
            len(has(Role.ACTIVE, numbers=False)),
            len(self.fit.numbers(Role.ACTIVE, False)),
        )
        others = (Role.EXPLANATORY, Role.SUPPLEMENTARY)
        sizes = {
            "categories": levels + len(has(*others, numbers=False)),
            "variables": numbers + sum(len(self.fit.numbers(role, False)) for role in others),
        }
        order = ["categories", "variables"] if levels else ["variables", "categories"]
        counted = ["columns"] * bool(len(self.fit.numbers(Role.ACTIVE, True)))
        found = [name for name in order if sizes[name]]
        return [*counted, *found, *["eta2"] * bool(levels), *self.method.maps]

    @property
    def clouds(self) -> dict[str, Cloud]:
        """Those that have points, the active ones first."""
        return {name: cloud for name in _clouds(self.method) if len(cloud := self.table(name))}

    @property
    def headline(self) -> str:
        return overview.headline(self.method.name, self.solution)

    def overview(self) -> tuple[str, pd.DataFrame, list[str]] | None:
        try:
            return self.headline, overview.shown_eigenvalues(self.eigenvalues), self.notes
        except UnavailableError:
            return None

    @property
    def eigenvalues(self) -> pd.DataFrame:
        """Each axis's eigenvalue and share of the inertia; in an MCA, its modified rates too."""
        table = tables.eigenvalues(self.method.spectrum(self.fit), self.total_inertia)
        return table.assign(**self.method.rates(self.fit))

    @property
    def singular_values(self) -> Array:
        """The square roots of the eigenvalues."""
        return np.sqrt(self.method.spectrum(self.fit))

    @property
    def total_inertia(self) -> float:
        """The sum of all the eigenvalues, whether their axes are kept or not."""
        return self.method.total_inertia(self.solution)

    @property
    def inertia(self) -> pd.Series:
        """The active columns' `total` inertia: its `given`, `explained` and `residual` parts."""
        return pd.Series(self.solution.inertia, name="inertia")

    @property
    def adjusted_r2(self) -> float:
        """Ezekiel's adjusted share of the inertia that the explanatory columns add to the given."""
        solution, parts = self.solution, self.solution.inertia
        if not (solution.constraint and solution.constraint.fit):
            raise UnavailableError("Only a model with `explanatory` columns has an `adjusted_r2_`.")
        size = solution.margins.sample.rows if self.plan.counts else solution.size
        given, explanatory = solution.constraint.ranks
        if size - 1 - given - explanatory < 1e-9:
            return np.nan
        before = (parts["total"] - parts["given"]) / (size - 1 - given)
        after = parts["residual"] / (size - 1 - given - explanatory)
        return (before - after) * (size - 1) / parts["total"]

    @property
    def n_components(self) -> int:
        """The number of axes kept."""
        return self.solution.count

    @property
    def notes(self) -> list[str]:
        """Each thing that was inferred, dropped, binned or filled in."""
        return [line.text for line in self.solution.notes]

    @property
    def variable_labels(self) -> dict[Name, str]:
        """The wording of the variables, from their file or the codebook."""
        titles = self.plan.titles
        return {name: titles[name] for name in self.plan.variables.names if name in titles}

    @property
    def codebook(self) -> Codebook:
        """The codebook in force: the one that was given, over what the file declared."""
        plan = self.plan
        book = (self.crossing.reading if self.crossing else plan.settings).codebook
        book = book.with_codes(plan.codes).with_non_answers(marked(plan.orders))
        book = book.with_non_answers(plan.non_answers)
        order = {
            name: [str(item).removeprefix(f"{name}: ") for item in own.items]
            for name, own in plan.settings.questions.items()
            if own.separator
        }
        return replace(book, labels=plan.titles | book.labels, order=order | book.order)

    def _variables(self, role: Role) -> Cloud:
        return tables.variables(self.solution, role, self.fit.numbers(role, False))

    def _columns(self, role: Role) -> Cloud:
        return tables.count_columns(self.solution, role, self.fit.numbers(role, True))

    def _categories(self, role: Role) -> Cloud:
        at = self.solution.columns.where(role, numbers=False)
        return tables.categories(self.solution, role, at, self.method.placed(self.solution, at))

    @property
    def variables(self) -> Cloud:
        """The active numeric variables."""
        return self._variables(Role.ACTIVE)

    @property
    def explanatory_variables(self) -> Cloud:
        """The numeric explanatory variables, by their correlations with the rows' fitted points."""
        return self._variables(Role.EXPLANATORY)

    @property
    def supplementary_variables(self) -> Cloud:
        """The supplementary numeric variables."""
        return self._variables(Role.SUPPLEMENTARY)

    @property
    def columns(self) -> Cloud:
        """The active columns of counts, in a CA or an MFA."""
        return self._columns(Role.ACTIVE)

    @property
    def supplementary_columns(self) -> Cloud:
        """The supplementary columns of counts, in a CA or an MFA."""
        return self._columns(Role.SUPPLEMENTARY)

    @property
    def categories(self) -> Cloud:
        """The active categories."""
        return self._categories(Role.ACTIVE)

    @property
    def passive_categories(self) -> Cloud:
        """The categories of active variables that do not shape the axes."""
        return self._categories(Role.PASSIVE)

    @property
    def explanatory_categories(self) -> Cloud:
        """The categories of the explanatory variables."""
        return self._categories(Role.EXPLANATORY)

    @property
    def supplementary_categories(self) -> Cloud:
        """The categories of the supplementary variables."""
        return self._categories(Role.SUPPLEMENTARY)

    @property
    def eta2(self) -> pd.DataFrame:
        """The squared correlation ratio of each categorical variable with each axis."""
        return tables.eta2(self.solution)

    @property
    def heading_contributions(self) -> pd.DataFrame:
        """The share of each axis's variance, and of the `total`, under each heading."""
        return tables.heading_contributions(self.solution, self.plan.heading_of)

    @property
    def variable_contributions(self) -> pd.DataFrame:
        """The share of each axis's variance that each active variable accounts for."""
        return tables.variable_contributions(self.solution)


@runtime_checkable
class Fitted(Protocol):
    """A model, or an estimator that holds one."""

    def as_model(self) -> Model: ...


def model_of(given: Any) -> Model:
    if not isinstance(given, Fitted):
        hint = " Pass its `model_`." * hasattr(type(given), "model_")
        raise DataError(
            f"`model` must be a PCA, CA, MCA, FAMD or MFA; got {type(given).__name__}.{hint}"
        )
    return given.as_model()
