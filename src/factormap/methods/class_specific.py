"""Class-specific analysis: the axes of a subcloud, within the space of the whole MCA."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from factormap.core.batch import Array
from factormap.data.arguments import names
from factormap.data.conform import conform
from factormap.data.inputs import as_table
from factormap.data.plan import Plan
from factormap.data.table import Table, aligned
from factormap.data.weights import Weights
from factormap.engines import fitting
from factormap.engines.selecting import rows_with
from factormap.errors import DataError, Note, plural
from factormap.methods.base import Analysis
from factormap.methods.fitted import Fit
from factormap.methods.mca import MCA
from factormap.methods.variants import Indicator
from factormap.results.roles import Columns, Role
from factormap.results.solution import Metric, Problem, Solution, standardising


class Subcloud(Indicator):
    """Modified rates do not apply to a subcloud."""

    @property
    def adjusted(self) -> Array:
        return np.full(len(self.solution.eigenvalues), np.nan)

    def modified_rates(self) -> dict[str, Array]:
        return {}


class ClassSpecificMCA(MCA):
    """What `class_specific` returns. `rows` takes the rows of the subcloud."""

    def _variant(self, solution: Solution) -> Indicator:
        return Subcloud(solution)

    def _solve(self, problem: Problem) -> Solution:
        raise DataError("A class-specific analysis is fitted by `class_specific`, from its MCA.")


def class_specific(model: Analysis, X: Any, where: Any, sample_weight: Any = None) -> MCA:
    """The MCA of some rows, centred on themselves but with the whole cloud's distances.

    Parameters
    ----------
    model : MCA
        The fitted analysis of the whole cloud.
    X : table
    where : (variable, level), {variable: levels}, or a mask of the rows
    sample_weight : array-like, optional
        The weights of all the rows, if the model was fitted with some.
    """
    if not isinstance(model, MCA) or model.variant != "indicator" or model._solution.imputer:
        raise DataError("`class_specific` takes an MCA of the indicator variant, not imputed.")
    plan, whole = replace(model._plan, guesses=[]), model._solution
    table = as_table(X, plan.columns, reread=True)
    model._rows.check(table, sample_weight)
    weights = Weights.of(plan.settings.weights, sample_weight, table)
    needed = plan.active.names + plan.supplementary.names + weights.names
    chosen = _chosen(where, table, plan)
    table = conform(table, plan, whole.margins.keys, needed, "MCA")
    if weights.values is not None:
        weights.check_length(len(chosen))
    weights = replace(weights, values=chosen * (1.0 if weights.values is None else weights.values))
    observed = fitting.observe_as_planned(table, plan, weights)

    # Each column keeps the role, the scale and the weight that it has in the whole cloud.
    margins = observed.covariance.margins
    parent = np.array([whole.margins.position.get(key, -1) for key in margins.keys])
    roles = np.where(parent >= 0, whole.columns.roles[parent], Role.UNUSED)
    roles[margins.is_number & (margins.variance <= margins.rounding(plan.single))] = Role.UNUSED
    shown = (margins.position.get(whole.margins.keys[j]) for j in whole.columns.order.tolist())
    columns = Columns(margins, roles, np.array([j for j in shown if j is not None]))
    problem = model._problem(plan, observed.covariance, columns)
    scale = np.where(
        margins.is_number, standardising(columns, problem.size).scale, whole.scale[parent]
    )
    solution = problem.solve(Metric(scale, whole.weight[parent]), model.n_components)

    text = f"Class-specific: {plural(margins.sample.rows, 'row')} of {whole.margins.sample.rows:,}."
    result = ClassSpecificMCA(**model.get_params())
    result._fit = Fit(
        plan, observed.moments, replace(solution, notes=[Note(text), *solution.notes])
    )
    return result


def _chosen(where: Any, table: Table, plan: Plan) -> Array:
    if isinstance(where, tuple | list) and len(where) == 2 and not isinstance(where[0], bool):
        where = {where[0]: where[1]}
    if isinstance(where, Mapping):
        masks = [rows_with(table, plan.bins, name, names(levels)) for name, levels in where.items()]
        return np.asarray(np.logical_and.reduce(masks))
    mask = np.asarray(aligned(where, table, "where"))
    if mask.dtype != bool or mask.shape != (table.rows or len(mask),):
        raise DataError(
            "`where` is (variable, level), {variable: levels}, or a boolean for each row."
        )
    return mask
