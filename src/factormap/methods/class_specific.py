"""Class-specific analysis: the axes of a subcloud, within the space of the whole MCA."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from factormap.arguments import names
from factormap.coding import observing
from factormap.coding.conform import conform
from factormap.coding.plan import Plan
from factormap.coding.selecting import rows_with
from factormap.coding.weights import Weights
from factormap.core.batch import Array
from factormap.core.covariance import Margins
from factormap.errors import DataError, Note, plural
from factormap.inputs import as_table
from factormap.methods.mca import Multiple
from factormap.model.diagram import Metric, Problem, standardising
from factormap.model.method import Fit
from factormap.model.model import Model
from factormap.model.roles import Columns, Role
from factormap.model.solution import Solution
from factormap.sources.table import Table, aligned


@dataclass(frozen=True, kw_only=True, eq=False)
class ClassSpecific(Multiple):
    """Each column keeps the role, the scale and the weight that it has in the `whole` cloud."""

    whole: Solution

    own_rows_only = True

    def roles(self, plan: Plan, margins: Margins) -> tuple[Columns, list[Note]]:
        whole, described = self.whole, plan.supplementary
        roles = {whole.margins.keys[j]: whole.columns.roles[j] for j in whole.columns.order}
        added = set(described.names) - {name for name, _ in whole.margins.keys}
        for name in (name for name in described.names if name in added):
            levels = [level for own, level in margins.keys if own == name and level]
            own = [None] if name in described.numbers else plan.ordered(name, levels)
            roles |= {(name, level): Role.SUPPLEMENTARY for level in own}
        found = np.array([roles.get(key, Role.UNUSED) for key in margins.keys], np.int8)
        found[margins.is_number & (margins.variance <= margins.rounding(plan.single))] = Role.UNUSED
        order = np.array([margins.position[key] for key in roles if key in margins.position])
        return Columns(margins, found, order), []

    def metric(self, problem: Problem) -> Metric:
        columns, whole = problem.columns, self.whole
        scale, weight = standardising(columns, problem.size)
        at = [whole.margins.position[columns.margins.keys[j]] for j in columns.active]
        scale[columns.active], weight[columns.active] = whole.scale[at], whole.weight[at]
        return Metric(scale, weight)

    def has_rates(self, solution: Solution) -> bool:
        return False

    def particulars(self, fit: Fit) -> list[str]:
        return ["The analysis is class-specific: distances are those of the whole cloud."]


def class_specific(model: Model, X: Any, where: Any, sample_weight: Any) -> Model:
    plan, whole = model.plan, model.solution
    if type(model.method) is not Multiple or whole.imputer or whole.constraint:
        raise DataError(
            "`class_specific` takes an MCA of the indicator variant, not imputed, and with neither "
            "explanatory nor given columns."
        )
    table = as_table(X, plan.columns, reread=True)
    model.rows.check(table, sample_weight)
    weights = Weights.of(plan.settings, sample_weight, table)
    chosen = _chosen(where, table, plan)
    if weights.values is not None:
        weights.check_length(len(chosen))
    weights = replace(weights, values=chosen * (1.0 if weights.values is None else weights.values))

    table = conform(
        table,
        plan,
        whole.margins.keys,
        plan.settings.columns_of(plan.variables.names) + weights.names,
        "MCA",
    )
    observed = observing.observe_as_planned(table, replace(plan, guesses=[]), weights)
    rows = plural(observed.covariance.margins.sample.rows, "row")
    text = Note(f"Class-specific: {rows} of {whole.margins.sample.rows:,}.")
    method = ClassSpecific.of({**model.arguments, "whole": whole})
    solution = method.solution(
        method.problem(
            plan, observed.covariance, method.roles(plan, observed.covariance.margins)[0]
        )
    )
    solved = replace(solution, notes=[text])
    return Model(method, model.arguments, observed.plan, observed.moments, solved=solved)


def _chosen(where: Any, table: Table, plan: Plan) -> Array:
    if isinstance(where, tuple | list) and len(where) == 2 and not isinstance(where[0], bool):
        where = {where[0]: where[1]}
    if isinstance(where, Mapping):
        masks = [rows_with(table, plan, name, names(levels)) for name, levels in where.items()]
        return np.asarray(np.logical_and.reduce(masks))
    mask = np.asarray(aligned(where, table.row_labels(), "where"))
    if mask.dtype != bool or mask.shape != (table.rows or len(mask),):
        raise DataError(
            "`where` is (variable, level), {variable: levels}, or a boolean for each row."
        )
    return mask
