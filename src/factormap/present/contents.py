"""What a study says, in order: its sentences, tables and figures. Each format only lays it out."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, repeat
from typing import Any

import pandas as pd

from factormap.cluster.clustering import Clustering
from factormap.model.model import Model
from factormap.model.roles import Role
from factormap.present import inertia, prose
from factormap.present.listing import Listing, Style, listed, percent, printed
from factormap.present.naming import Naming
from factormap.present.tables import names_rows, tables

CROWDED = 40
"""Past so many active categories, the supplementary ones get a map of their own."""

NOTES = {
    "axis": "The points that contribute more than the mean, as shares of the axis's variance.",
    "deviation": " The deviation is that between the mean points of a question's two sides.",
    "deviations": "A scaled deviation is in standard deviations of the axis: 0.5 is notable, and 1 "
    "is large. Categories under 5% are left out where others remain. η² and p are the variable's.",
    "supplementary_categories": "A test value beyond ±1.96 is significant at 5%.",
    "marks": "Differs from the whole at * p < 0.05, ** p < 0.01, *** p < 0.001. "
    "For the variables that made the clusters, p only ranks.",
}


@dataclass(frozen=True)
class Picture:
    caption: str
    name: str
    """That of its function in `plot`."""
    arguments: tuple[Any, ...]
    options: dict[str, Any] = field(default_factory=dict)

    def draw(self, style: str) -> Any:
        from factormap.present import plot  # the HTML report draws its own

        return getattr(plot, self.name)(*self.arguments, **self.options, style=style)


@dataclass(frozen=True)
class Section:
    title: str
    paragraphs: list[str]
    blocks: list[Listing | Picture]
    appendix: bool = False


@dataclass(frozen=True)
class Study:
    model: Model
    X: Any
    title: str
    n_axes: int
    plane: tuple[int, int] = (1, 2)
    clusters: Clustering | None = None
    sample_weight: Any = None
    supplementary: Any = None
    select: Any = None

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        more = {"n_axes": self.n_axes, "sample_weight": self.sample_weight}
        return tables(self.model, self.X, self.clusters, **more)

    @cached_property
    def naming(self) -> Naming:
        return Naming(self.model)

    def listings(
        self, name: str, title: str, *only: str, style: Style | None = None, note: str = ""
    ) -> list[Listing]:
        """That of a table, with `only` some measures; or none, if the study lacks it."""
        if (table := self.tables.get(name)) is None:
            return []
        table = table.loc[:, table.columns.get_level_values(0).isin(only)] if only else table
        return [listed(title, table, style, self.naming, note or NOTES.get(name, ""))]

    @property
    def sections(self) -> list[Section]:
        found = [self.method, self.variances, self.maps, *self.axes, self.described]
        found += [*self.classes, self.points, self.data]
        return [own for own in found if own.paragraphs or own.blocks]

    @property
    def method(self) -> Section:
        return Section(
            "Method", [prose.statement(self.model.on_first_axes(self.n_axes), self.clusters)], []
        )

    @property
    def variances(self) -> Section:
        adjusted = inertia.adjusted_r2(self.model)
        note = "" if adjusted is None else f"Adjusted R²: {adjusted:.1%}."
        blocks: list[Listing | Picture] = [
            *self.listings("inertia", "Parts of the inertia", note=note),
            *self.listings("variances", "Variances of the axes"),
            Picture(
                "The variances of the first axes", "scree", (self.model,), {"axes": self._shown}
            ),
            *self.listings("heading_contributions", "Contributions of the headings", style=percent),
            *self.listings(
                "variable_contributions", "Contributions of the variables", style=percent
            ),
        ]
        return Section("Variances", [], blocks)

    @property
    def _shown(self) -> tuple[int, ...]:
        return tuple(range(1, self.n_axes + 1))

    @property
    def maps(self) -> Section:
        """Every map in the chosen plane, and the main one again for each further axis."""
        model = self.model
        if model.n_components == 1:
            return Section(
                "Map", [], [Picture("The points on the axis", "main_map", (model, self.X))]
            )
        further = [(self.plane[0], axis) for axis in self._shown if axis not in self.plane]
        found = [*self._maps(self.plane)] + [next(self._maps(plane), None) for plane in further]
        return Section("Maps", [], [own for own in found if own])

    def _maps(self, plane: tuple[int, int]) -> Iterator[Picture]:
        model, rows = self.model, self._rows

        def picture(what: str, name: str, *data: Any, **options: Any) -> Picture:
            caption = f"{what}, on axes {plane[0]} and {plane[1]}"
            return Picture(caption, name, (model, *data), {"axes": plane, **options})

        # A list of points is for the first map, which alone may have them all.
        rule = None if isinstance(self.select, list | tuple) else self.select
        selects = chain([self.select], repeat(rule))

        def chosen(*arguments: Any, **options: Any) -> Picture:
            return picture(*arguments, **options, select=next(selects))

        joint = "columns" in model.maps or len(model.explanatory_variables)
        if joint and self.X is not None:
            yield chosen("The rows and the columns", "biplot", self.X, **rows)
        active = model.solution.columns.variables(Role.ACTIVE, Role.EXPLANATORY, numbers=False)
        others = model.solution.columns.variables(Role.SUPPLEMENTARY, numbers=False)
        if len(model.variables):
            yield chosen("The correlations of the variables", "correlation_circle")
        if others and len(model.categories) > CROWDED:
            yield chosen("The active categories", "categories", variables=active)
            yield picture("The supplementary categories", "categories", variables=others)
        elif active or len(model.supplementary_categories) > 2:
            yield (chosen if active else picture)("The categories", "categories")
        if "groups" in model.maps:
            yield picture("The groups of variables", "groups")
        if not joint and self.X is not None and self.clusters is None:
            yield picture("The rows", "rows", self.X, **rows)

    @property
    def _rows(self) -> dict[str, Any]:
        given = {"sample_weight": self.sample_weight, "supplementary": self.supplementary}
        return given | {"labels": None if names_rows(self.model) else False}

    @property
    def axes(self) -> list[Section]:
        note = NOTES["axis"] + NOTES["deviation"] * bool(len(self.model.categories))
        return [
            Section(
                f"Axis {k}",
                [prose.of_axis(self.model, self.naming, self.tables, k)],
                [
                    *self.listings(f"axis_{k}", f"Contributions to axis {k}", note=note),
                    *self.listings(f"axis_{k}_rows", f"Contributions of the rows to axis {k}"),
                ],
            )
            for k in self._shown
        ]

    @property
    def described(self) -> Section:
        blocks: list[Listing | Picture] = []
        for role in "explanatory", "supplementary":
            for kind in "variables", "columns", "groups", "rows":
                blocks += self.listings(f"{role}_{kind}", f"{role.capitalize()} {kind}")
            # In an MCA, a category's coordinate is its scaled deviation from the centre.
            same = not self.model.method.takes_numbers
            measures = "count", "coordinate", *["scaled_deviation"] * (not same), "v_test"
            name = f"{role}_categories"
            blocks += self.listings(name, f"{role.capitalize()} categories", *measures)
        gaps = self.tables.get("deviations")
        if gaps is not None and len(gaps := gaps[gaps["scaled_deviation"] >= prose.NOTABLE]):
            title = "Notable deviations between supplementary categories"
            blocks.append(listed(title, gaps, None, self.naming, NOTES["deviations"]))
        explains = bool(self.model.plan.settings.explanatory)
        return Section("Further variables" if explains else "Supplementary elements", [], blocks)

    @property
    def classes(self) -> list[Section]:
        if (clusters := self.clusters) is None:
            return []
        blocks: list[Listing | Picture] = [
            *self.listings("clusters", "Sizes and centres of the clusters")
        ]
        if self.X is not None and self.model.n_components > 1:
            options = {"axes": self.plane, "color": clusters, **self._rows}
            caption = "The rows by cluster, on axes {} and {}".format(*self.plane)
            blocks.append(Picture(caption, "rows", (self.model, self.X), options))
        blocks.append(Picture("The top of Ward's tree", "dendrogram", (clusters,)))
        for name, measure, title in (
            ("cluster_categories", "percentage", "Percentage of each cluster in each category"),
            ("cluster_categories", "index", "Index of each cluster in each category (all: 100)"),
            ("cluster_means", "mean", "Means in each cluster"),
        ):
            blocks += self.listings(name, title, measure, "mark", note=NOTES["marks"])
        share = clusters.inertia["between"] / clusters.inertia["total"]
        lead = f"The {clusters.n_clusters} clusters hold {share:.1%} of the variance of their axes."
        texts = [
            prose.of_cluster(self.naming, self.tables, *own) for own in clusters.titles.items()
        ]
        return [Section("Clusters", [lead, *texts], blocks)]

    @property
    def points(self) -> Section:
        blocks: list[Listing | Picture] = []
        for kind in "categories", "variables", "columns", "groups", "rows":
            blocks += self.listings(kind, f"Active {kind}")
        blocks += self.listings("passive_categories", "Passive categories")
        return Section("Coordinates and contributions", [], blocks, appendix=True)

    @property
    def data(self) -> Section:
        notes = self.model.notes + (self.clusters.notes if self.clusters else [])
        naming, names = self.naming, self.model.plan.variables.names
        cut = {
            naming.short(n): naming.full(n) for n in names if printed(naming, n) != naming.full(n)
        }
        wording = pd.DataFrame({"Wording": cut}, dtype=str).rename_axis("variable")
        blocks: list[Listing | Picture] = [listed("The whole wording", wording)] if cut else []
        return Section("Notes on the data", notes, blocks, appendix=True)
