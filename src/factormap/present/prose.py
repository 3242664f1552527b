"""The method, the axes and the clusters in plain sentences, which are built from the tables."""

from importlib.metadata import version

import pandas as pd

from factormap.cluster.clustering import Clustering
from factormap.errors import plural
from factormap.model.model import Model
from factormap.model.roles import Role
from factormap.model.tables import variable_index
from factormap.present import inertia
from factormap.present.listing import number
from factormap.present.maps import axis_titles
from factormap.present.naming import Naming, keys_of

MOST_NAMED = 4
NOTABLE, LINKED = 0.5, 0.3
"""From this scaled deviation, and from this correlation, a supplementary variable is mentioned."""

# The table of variables gives the roles. `ignore` would name columns that were not used, and a
# selection of rows might name people.
ROLE_ARGUMENTS = {
    *("active", "supplementary", "explanatory", "given", "ignore", "groups"),
    *("categorical", "numeric", "codebook", "ignore_rows", "supplementary_rows"),
}


def statement(model: Model, clusters: Clustering | None) -> str:
    solution, kept = model.solution, model.n_components
    columns, sample = solution.columns, solution.margins.sample
    noun = "column" if model.plan.settings.counts else "variable"
    active = plural(len(columns.variables(Role.ACTIVE, Role.PASSIVE)), f"active {noun}")
    sentences = [
        f"{model.method.title} ({model.method.name}) of {plural(sample.rows, 'row')} and {active}, "
        f"computed with factormap {version('factormap')}.",
        *_particulars(model, naming := Naming(model)),
    ]
    if others := columns.variables(Role.SUPPLEMENTARY):
        listed = _few(_named(naming, variable_index(others)))
        sentences.append(f"It has {plural(len(others), f'supplementary {noun}')}{listed}.")
    unweighted = sample.rows == sample.weight == sample.squared_weight
    if not unweighted and not model.plan.counts:
        size = (
            "the sum of the weights"
            if model.method.frequency_weights
            else "each group's own effective size; the whole table's is Kish's"
        )
        sentences.append(f"Rows were weighted, and tests use {size} ({solution.size:,.0f}).")
        if len(model.categories) + len(model.supplementary_categories):
            sentences.append("The categories' counts and percentages are weighted.")
    sums = model.eigenvalues.iloc[:kept].sum(skipna=False)
    axes = "The first axis accounts" if kept == 1 else f"The first {kept} axes account"
    rate = sums.get("benzecri_share", 0)
    modified = f" ({rate:.1%} by Benzécri's modified rates)" if rate > 0 else ""
    sentences.append(f"{axes} for {sums['share']:.1%} of the {inertia.analysed(model)}{modified}.")
    if clusters is not None:
        used = clusters.model.n_components
        sentences.append(
            f"The rows were classified into {clusters.n_clusters} clusters by Ward's method on "
            + ("the first axis" if used == 1 else f"the first {used} axes")
            + (", with consolidation by k-means." if clusters.choices.consolidate else ".")
        )
    return " ".join(sentences)


def _particulars(model: Model, naming: Naming) -> list[str]:
    sentences, parts = model.method.particulars(model.fit), model.solution.inertia
    if levels := len(model.categories):
        passive = (
            _named(naming, model.passive_categories.counts.index)
            if len(model.passive_categories)
            else []
        )
        more = f" and {len(passive):,} passive{_few(passive)}" * bool(passive)
        sentences.append(
            f"Of its categories, {levels:,} are active{more}."
            if more
            else f"All its {levels:,} categories are active."
        )
    for role, part, text in (
        (Role.GIVEN, "given", "The fit on {} was taken out: {:.1%} of the total inertia."),
        (Role.EXPLANATORY, "explained", "The fit on {} was analysed: {:.1%} of the total inertia."),
    ):
        if count := len(model.solution.columns.variables(role)):
            variables = plural(count, f"{role.name.lower()} variable")
            sentences.append(text.format(variables, parts[part] / parts["total"]))
    if (adjusted := inertia.adjusted_r2(model)) is not None:
        sentences.append(f"The adjusted R² is {adjusted:.1%}.")
    return sentences


def _few(items: list[str]) -> str:
    return f" ({_series(items)})" if len(items) <= 2 * MOST_NAMED else ""


def _share(value: float) -> str:
    """In whole percents, unless a few would then read as none, or nearly all as all."""
    if not 1e-9 < min(value, 1 - value) < 0.01:
        return f"{value:z.0%}"
    return "under 0.1%" if value < 0.001 else "over 99.9%" if value > 0.999 else f"{value:.1%}"


def _signed(value: float) -> str:
    return "−" * (value < 0) + number(abs(value))


def _series(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _named(naming: Naming, index: pd.Index) -> list[str]:
    texts = naming.rows(index) if index.name == "row" else naming.points(keys_of(index))
    return [f"“{text}”" for text in texts]


def _opposition(naming: Naming, table: pd.DataFrame) -> str:
    sides = {}
    for side, word in ("left", "negative"), ("right", "positive"):
        if len(own := table[side].dropna().sort_values(ascending=False, kind="stable")):
            count = MOST_NAMED + (len(own) == MOST_NAMED + 1)
            rest = [f"{len(own) - count:,} others"] * (len(own) > count)
            sides[word] = _series(_named(naming, own.index[:count]) + rest)
    if len(sides) == 2:
        return "opposes {negative}, on the negative side, to {positive}".format(**sides)
    ((word, points),) = sides.items()
    return f"sets apart {points}, on the {word} side"


def of_axis(model: Model, naming: Naming, tables: dict[str, pd.DataFrame], number: int) -> str:
    """What an axis opposes, and what goes with it."""
    axis, table = f"dim{number}", tables[f"axis_{number}"]
    held = table[["left", "right"]].sum(axis=None)
    points = "This point gives" if len(table) == 1 else f"These {len(table):,} points give"
    sentences = [
        f"{axis_titles(model)[axis]} {_opposition(naming, table)}.",
        f"{points} {held:.0%} of its variance.",
    ]
    if (rows := tables.get(f"axis_{number}_rows")) is not None:
        sentences.append(f"Among the rows, it {_opposition(naming, rows)}.")
    if (gaps := tables.get("deviations")) is not None:
        gaps = gaps[gaps.index.get_level_values("axis") == axis].droplevel("axis")
        gaps = gaps[(gaps["scaled_deviation"] >= NOTABLE) & ~(gaps["p_value"] >= 0.05)]
        pairs = [
            f"“{naming.short(name, own.lowest)}” from “{naming.short(name, own.highest)}” "
            f"({naming.short(name)}: {own.scaled_deviation:.1f} standard deviations apart)"
            for name, own in gaps.nlargest(3, "scaled_deviation").iterrows()
        ]
        sentences += [f"It also separates {_series(pairs)}."] * bool(pairs)
    links = pd.concat(
        [model.explanatory_variables.correlations, model.supplementary_variables.correlations]
    )[axis]
    links = links[links.abs() >= LINKED].sort_values(key=abs, ascending=False)[:3]
    for verb, sign, own in ("rises", "", links[links > 0]), ("falls", "−", -links[links < 0]):
        texts = [f"“{naming.short(name)}” (r = {sign}{r:.2f})" for name, r in own.items()]
        sentences += [f"It {verb} with {_series(texts)}."] * bool(texts)
    return " ".join(sentences)


def _traits(table: pd.DataFrame | None, title: str, sign: str) -> pd.DataFrame:
    """The significant lines of a cluster that have this sign, the strongest first."""
    if table is None:
        return pd.DataFrame()
    own = table[table["mark", title].str.startswith(sign)]
    return own.sort_values(("v_test", title), key=abs, ascending=False, kind="stable")


def of_cluster(naming: Naming, tables: dict[str, pd.DataFrame], k: int, title: str) -> str:
    """What a cluster gathers."""
    rows, share = tables["clusters"].loc[title, ["rows", "share"]]
    subject = title if title == f"Cluster {k}" else f"Cluster {k}, “{title}”,"
    sizes = tables["clusters"]
    weighted = (sizes["share"] - sizes["rows"] / sizes["rows"].sum()).abs().max() > 1e-9
    part = _share(share) + " of the weight" * bool(weighted)
    sentences = [f"{subject} holds {plural(int(rows), 'row')} ({part})."]
    if len(own := _traits(tables.get("cluster_categories"), title, "+")[:MOST_NAMED]):
        values = own["percentage"] / 100
        texts = [
            f"{name} ({_share(inside)}, against {_share(overall)}{' overall' * (i == 0)})"
            for i, (name, inside, overall) in enumerate(
                zip(_named(naming, own.index), values[title], values.iloc[:, 0], strict=True)
            )
        ]
        sentences.append(f"It gathers above all {_series(texts)}.")
    for sign, word in ("+", "high"), ("−", "low"):
        if len(own := _traits(tables.get("cluster_means"), title, sign)[:3]):
            means = own["mean"]
            lines = zip(_named(naming, own.index), means[title], means.iloc[:, 0], strict=True)
            texts = [f"{name} ({_signed(a)}, against {_signed(b)})" for name, a, b in lines]
            sentences.append(f"It is {word} on {_series(texts)}.")
    if len(sentences) == 1 and tables.keys() & {"cluster_categories", "cluster_means"}:
        rare = _named(naming, _traits(tables.get("cluster_categories"), title, "−").index)
        sentences.append(
            f"It has little of {_series(rare[:MOST_NAMED])}."
            if rare
            else "It differs significantly from the whole in nothing."
        )
    return " ".join(sentences)


def settings(model: Model) -> str:
    arguments = sorted(model.arguments.items())
    return ", ".join(f"{n}={value!r}" for n, value in arguments if n not in ROLE_ARGUMENTS)
