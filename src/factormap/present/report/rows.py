"""The rows that the page draws: all of them, or a repeatable sample, taken in one pass."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from factormap.cluster.clustering import Clustering
from factormap.coding.planning import no_rows
from factormap.core.batch import MISSING, Array, Name
from factormap.interpret.grouping import Grouping
from factormap.model import tables
from factormap.model.cloud import Cloud
from factormap.model.model import Model
from factormap.model.placing import Placer
from factormap.model.roles import Role
from factormap.present import selected
from factormap.present.naming import Naming
from factormap.sources.folding import fold
from factormap.sources.table import Chunk, Table
from factormap.sources.values import Coded, clipped

MOST_AXES, MOST_ROWS, MOST_NAMES, MOST_LEVELS = 10, 100_000, 5000, 30
MOST_COORDINATES, MOST_COLOURS, MOST_COLOURINGS = 500_000, 600_000, 40
"""Budgets, in values, that keep the page under 8 MB."""


@dataclass(frozen=True)
class ShownRows:
    cloud: Cloud
    """Shuffled, so that a row's position does not identify it."""
    masses: Array
    """Zero for a supplementary row."""
    named: bool
    """Whether the cloud's index may be shown."""
    clusters: pd.Categorical | None
    colourings: dict[Name, pd.Categorical]
    placed: int
    unplaced: int

    @property
    def roles(self) -> Array:
        return np.where(self.masses > 0, "active", "supplementary")


@dataclass(frozen=True)
class _Sample:
    """The rows with the smallest keys. Merging in any order gives the same ones."""

    frame: pd.DataFrame
    sums: Array
    placed: int
    unplaced: int

    def merge(self, other: _Sample, size: int) -> _Sample:
        frame = pd.concat([self.frame, other.frame], ignore_index=True)
        return _Sample(
            frame.iloc[_smallest(frame["key"].to_numpy(), size)],
            self.sums + other.sums,
            self.placed + other.placed,
            self.unplaced + other.unplaced,
        )


def _smallest(keys: Array, size: int) -> Array:
    at = np.argpartition(keys, size)[:size] if len(keys) > size else np.arange(len(keys))
    return np.asarray(at[np.argsort(keys[at], kind="stable")])


def _sample(
    placer: Placer, colours: dict[str, Name], grouping: Grouping | None, size: int, chunk: Chunk
) -> _Sample:
    placed, plan = placer(chunk), placer.coder.plan
    kept = np.flatnonzero(~np.isnan(placed.values[:, 0]))
    # Positions start again in each Spark partition, so the key also draws on the row's place.
    places = pd.util.hash_array(placed.values[kept, 0].astype(np.float32))
    keys = pd.util.hash_array(places + (chunk.offset + kept).astype(np.uint64))
    chosen = _smallest(keys, size)
    at = kept[chosen]

    def levels(coded: Coded) -> Array:
        return np.array([*coded.labels, MISSING], object)[clipped(coded)[at]]

    columns = {"key": keys[chosen], "position": chunk.offset + at, "mass": placed.masses[at]}
    columns |= {f"value{j}": values for j, values in enumerate(placed.values[at].T)}
    if placed.labels is not None:
        columns["label"] = placed.labels[at].to_numpy(object)
    if grouping is not None:
        columns["cluster"] = clipped(grouping.coders[0](chunk))[at]
    numbers = set(plan.variables.numbers)
    for key, name in colours.items():
        columns[key] = (
            placer.coder.recoding.numbers(chunk, name)[at].astype(float)
            if name in numbers
            else levels(placer.coder.levels(chunk, name))
        )
    ignored = 0 if placed.ignored is None else int(placed.ignored.sum())
    return _Sample(
        pd.DataFrame(columns), placed.sums(), len(kept), len(chunk) - len(kept) - ignored
    )


def _holds(model: Model, table: Table, name: Name) -> bool:
    return table.types.keys() >= set(model.plan.settings.columns_of([name]))


def _colouring_variables(model: Model, table: Table, most: int) -> list[Name]:
    """Supplementary variables first, since they are what a cloud is usually read against."""
    columns, counts = model.solution.columns, set(model.plan.counts)
    sizes = Counter(name for name, _ in columns.margins.keys)
    names = [
        name
        for roles in ([Role.EXPLANATORY], [Role.SUPPLEMENTARY], [Role.ACTIVE, Role.PASSIVE])
        for numbers in (False, True)
        for name in columns.variables(*roles, numbers=numbers)
        if _holds(model, table, name) and name not in counts and sizes[name] <= MOST_LEVELS
    ]
    return [] if table.sparse else names[:most]


def _rounded(number: float, digits: int) -> str:
    """To some significant digits, but never fewer than the whole part has."""
    return f"{number:,.{max(digits, len(f'{number:.0f}'))}g}"


def _classes(values: pd.Series) -> pd.Categorical:
    """A number as up to five quantile classes: all that colouring needs."""
    observed = np.isfinite(values)
    if not observed.any():
        return pd.Categorical([MISSING] * len(values))
    ranks = values.where(observed).rank(method="dense" if values.nunique() <= 5 else "average")
    fifths = np.ceil(5 * ranks / ranks.max())
    bounds = values.groupby(fifths).agg(["min", "max"])
    for digits in range(3, 18):  # the fewest that tell the bounds apart
        texts = bounds.map(_rounded, digits=digits)
        if texts.stack().nunique() == bounds.stack().nunique():
            break
    labels = texts["min"].where(texts["min"] == texts["max"], texts["min"] + " to " + texts["max"])
    shown = pd.Categorical(fifths.map(labels).fillna(MISSING), [*labels, MISSING], ordered=True)
    return shown.remove_unused_categories()


def _coloured(model: Model, name: Name, values: pd.Series) -> pd.Categorical:
    if values.dtype.kind in "iuf":
        return _classes(values)
    values = values.fillna(MISSING)  # in further rows that lack the column
    order = model.plan.ordered(name, list(values.unique()))
    return pd.Categorical(values, order, ordered=name in model.plan.bins)


def _sampled(
    model: Model,
    table: Table,
    placer: Placer,
    colours: list[Name],
    clusters: Clustering | None,
    size: int,
) -> _Sample:
    """The rows have a `label` only if the page may show it."""
    settings = model.plan.settings
    if not settings.counts and settings.index is None:  # an inferred identifier stays private
        placer = replace(placer, index=None)
    held = {f"colour{j}": name for j, name in enumerate(colours) if _holds(model, table, name)}
    table.settle(stored := settings.columns_of(list(held.values())))
    grouping = clusters.as_grouping(table) if clusters else None
    names = list(dict.fromkeys(placer.names + stored + (grouping.columns if grouping else [])))
    take = partial(_sample, placer, held, grouping, size)
    if (sample := fold(table, names, take, partial(_Sample.merge, size=size))) is None:
        raise no_rows()
    frame = sample.frame
    if "label" not in frame and settings.counts and not table.distributed:
        own, positions = table.row_labels(), frame["position"].to_numpy()
        frame = frame.assign(label=list(positions if own is None else own[positions]))
    if "label" in frame:  # as text, which the labels of another table can join
        frame = frame.assign(label=Naming(model).rows(frame["label"]))
    return _Sample(frame, sample.sums, sample.placed, sample.unplaced)


def shown_rows(
    model: Model, X: Any, sample_weight: Any, others: Any, clusters: Clustering | None
) -> ShownRows:
    solution = model.solution
    table, placer = model.rows.weighted(X, sample_weight)
    size = min(MOST_ROWS, MOST_COORDINATES // min(solution.count, MOST_AXES))
    most = min(MOST_COLOURINGS, MOST_COLOURS // min(size, solution.margins.sample.rows))
    colours = _colouring_variables(model, table, most)
    sample = _sampled(model, table, placer, colours, clusters, size)
    model.rows.check_sums(sample.sums)
    named = "label" in sample.frame
    if others is not None:
        more = _sampled(model, *selected.further(model, others), colours, clusters, size)
        places = more.frame["position"] + sample.frame["position"].max() + 1
        sample = sample.merge(
            replace(more, frame=more.frame.assign(mass=0.0, position=places)), size
        )

    frame, index = sample.frame, None
    if model.plan.settings.counts and len(frame) <= MOST_NAMES:  # a table of counts keeps its order
        frame = frame.sort_values("position", kind="stable")
    if named and len(frame) <= MOST_NAMES:
        index = pd.Index(frame["label"].fillna("").tolist(), name="row")
    masses = frame["mass"].to_numpy() / solution.margins.sample.weight
    labels = None
    if clusters:
        titles = clusters.titles
        labels = pd.Categorical(frame["cluster"].map(titles), list(titles.values()))
    return ShownRows(
        cloud=tables.rows(solution, frame.filter(like="value").to_numpy(), index, masses),
        masses=masses,
        named=index is not None,
        clusters=labels,
        colourings={n: _coloured(model, n, frame[f"colour{j}"]) for j, n in enumerate(colours)},
        placed=sample.placed,
        unplaced=sample.unplaced,
    )
