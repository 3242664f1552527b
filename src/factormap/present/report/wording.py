"""The method and its settings in words, for a paper to cite."""

from importlib.metadata import version

from factormap.cluster.hcpc import HCPC
from factormap.core.batch import Name
from factormap.errors import plural
from factormap.methods.base import Analysis
from factormap.results.roles import Role

METHODS = {
    "PCA": "Principal component analysis",
    "CA": "Correspondence analysis",
    "MCA": "Multiple correspondence analysis",
    "FAMD": "Factor analysis of mixed data",
    "MFA": "Multiple factor analysis",
}
VARIANTS = {
    "indicator": "The indicator table was analysed.",
    "burt": "The Burt table was analysed.",
    "joint": "The off-diagonal blocks of the Burt table were fitted (joint analysis).",
}
# The table of variables gives the roles, and `ignore` would name columns that were not used.
ROLE_ARGUMENTS = {"active", "supplementary", "ignore", "groups", "categorical", "numeric"}


def _acronym(model: Analysis) -> str:
    return next(kind.__name__ for kind in type(model).__mro__ if kind.__name__ in METHODS)


def method(model: Analysis) -> str:
    return METHODS[_acronym(model)]


def titled(model: Analysis, name: Name) -> str:
    """A variable's name, with its label if it has one."""
    label = model._plan.titles.get(name)
    return f"{name} ({label})" if label else str(name)


def statement(model: Analysis, clusters: HCPC | None) -> str:
    solution, kept = model._solution, model.n_components_
    columns, sample = solution.columns, solution.margins.sample
    noun = "column" if _acronym(model) == "CA" else "variable"
    active = plural(len(columns.variables(Role.ACTIVE, Role.PASSIVE)), f"active {noun}")
    sentences = [
        f"{method(model)} ({_acronym(model)}) of {plural(sample.rows, 'row')} and {active}, "
        f"computed with factormap {version('factormap')}.",
        *_particulars(model),
    ]
    if others := len(columns.variables(Role.SUPPLEMENTARY)):
        sentences.append(f"The analysis has {plural(others, f'supplementary {noun}')}.")
    unweighted = sample.rows == sample.weight == sample.squared_weight
    if not unweighted and not model._plan.counts:
        size = "the sum of the weights" if model._counts_rows else "Kish's effective sample size"
        sentences.append(f"Rows were weighted, and tests use {size} ({solution.size:,.0f}).")
    sums = model.eigenvalues_.iloc[:kept].sum(skipna=False)
    axes = "The first axis accounts" if kept == 1 else f"The first {kept} axes account"
    rate = sums.get("benzecri_share", 0)
    modified = f" ({rate:.1%} by Benzécri's modified rates)" if rate > 0 else ""
    sentences.append(f"{axes} for {sums['share']:.1%} of the inertia{modified}.")
    if clusters is not None:
        used = clusters.model_.n_components_
        sentences.append(
            f"The rows were classified into {clusters.n_clusters_} clusters by Ward's method on "
            + ("the first axis" if used == 1 else f"the first {used} axes")
            + (", with consolidation by k-means." if clusters.consolidate else ".")
        )
    return " ".join(sentences)


def _particulars(model: Analysis) -> list[str]:
    sentences = []
    if hasattr(model, "scale"):
        sentences.append(f"Variables were {'standardised' if model.scale else 'centred'}.")
    if hasattr(model, "variant"):
        sentences.append(VARIANTS[model.variant])
    if passive := len(model.passive_categories_):
        sentences.append(f"Passive categories: {passive:,}.")
    if hasattr(model, "groups_"):
        groups = plural(len(model.groups_), "active group")
        sentences.append(f"The {groups} were balanced by their first eigenvalues.")
    if hasattr(model, "chi2_"):
        statistic, freedom, p = model.chi2_
        sentences.append(
            f"The test of independence gives χ² = {statistic:,.1f}, df = {freedom:,.0f}, "
            + ("p < 0.001." if p < 0.001 else f"p = {p:.3f}.")
        )
    return sentences


def settings(model: Analysis) -> str:
    arguments = model.get_params(deep=False).items()
    return ", ".join(f"{n}={value!r}" for n, value in arguments if n not in ROLE_ARGUMENTS)
