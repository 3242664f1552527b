"""What the axes mean. Everything here comes from the model alone."""

import numpy as np
import pandas as pd

from factormap.core.batch import Array
from factormap.interpret.arguments import described
from factormap.interpret.significance import anova_p, correlation_p
from factormap.model import tables
from factormap.model.cloud import Tables
from factormap.model.model import Fitted, model_of
from factormap.model.roles import SHOWN
from factormap.model.solution import Solution, dimensions


def by_axis(index: pd.Index, sort: str | None, **columns: Array) -> pd.DataFrame:
    """Tables of points × axes as one tidy table, with the largest `sort` first on each axis."""
    count = next(iter(columns.values())).shape[1]
    shape = (len(index), count)
    full = {name: np.broadcast_to(values, shape) for name, values in columns.items()}
    axes = np.repeat(np.arange(count), len(index))
    points = np.tile(np.arange(len(index)), count)
    if sort is not None:
        points = np.argsort(-full[sort], axis=0, kind="stable").T.ravel()
    labels = [index.get_level_values(level)[points] for level in range(index.nlevels)]
    names = pd.Index(dimensions(count), name="axis")[axes]
    frame = pd.DataFrame({name: values[points, axes] for name, values in full.items()})
    return frame.set_axis(tables.in_listed_order([names, *labels]))


def describe_axes(model: Fitted) -> Tables:
    """Relate each axis to every variable and category, active or not.

    Returns
    -------
    Tables
        Indexed by axis and sorted within each: `variables` (correlation), `categorical` (eta2) and
        `categories` (estimate, v_test), each with a `p_value`. An estimate is the category's mean
        coordinate minus the plain mean of its variable's categories. Nothing is filtered out.
    """
    model = model_of(model)
    solution = described(model)
    columns, margins, size = solution.columns, solution.margins, solution.size
    numbers, levels = (columns.where(*SHOWN, numbers=kind) for kind in (True, False))
    rows, links = margins.row_effects[:, None], margins.link_effects[:, None]
    correlations = solution.correlations[numbers]
    own_sizes = size * columns.presence[numbers, None] / rows[numbers]
    names, codes = solution.columns.by_variable(levels)
    eta2, counts = model.eta2, np.bincount(codes)
    points, linked = tables.mean_points(solution, levels), solution.correlations[levels]
    centres = np.zeros((len(names), solution.count))
    np.add.at(centres, codes, points / counts[codes, None])
    means, shares = points / np.sqrt(solution.spreads), margins.centre[levels, None]
    between = np.empty(eta2.shape)
    for q in range(len(names)):
        own = codes == q
        between[q] = anova_p(means[own], shares[own], rows[levels[own]], size)
    return Tables(
        "Description of the axes",
        variables=by_axis(
            tables.variable_index(columns.names(numbers)),
            "correlation",
            correlation=correlations,
            p_value=correlation_p(correlations, own_sizes, links[numbers]),
        ),
        categorical=by_axis(eta2.index, "eta2", eta2=eta2.to_numpy(), p_value=between),
        categories=by_axis(
            _keys(solution, levels),
            "v_test",
            estimate=points - centres[codes],
            v_test=solution.v_tests(levels),
            p_value=correlation_p(linked, size, links[levels]),
        ),
    )


def _keys(solution: Solution, at: Array) -> pd.MultiIndex:
    keys = solution.margins.keys
    return tables.category_index([(keys[j][0], keys[j][1] or "") for j in at.tolist()])


def contribution_table(model: Fitted) -> pd.DataFrame:
    """The table that papers print: on each axis, the points that contribute more than the average.

    Variables come in order of their `variable_contribution`, and each point has its `side`.
    """
    model = model_of(model)
    solution = model.solution
    active = solution.columns.active
    shares = model.variable_contributions.to_numpy()[solution.columns.by_variable(active)[1]]
    table = by_axis(
        _keys(solution, active),
        None,
        side=np.where(solution.axes > 0, "positive", "negative"),
        contribution=solution.axes**2,
        variable_contribution=shares,
    )
    axes = np.repeat(np.arange(solution.count), len(active))
    variables = np.tile(solution.columns.by_variable(active)[1], solution.count)
    table = table.iloc[
        np.lexsort([-table.contribution, variables, -table.variable_contribution, axes])
    ]
    return table[table.contribution >= (1 - 1e-9) / len(active)]
