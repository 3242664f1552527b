"""The method and its settings in words, for a paper to cite."""

from importlib.metadata import version

from factormap.cluster.clustering import Clustering
from factormap.errors import plural
from factormap.model.model import Model
from factormap.model.roles import Role
from factormap.present import inertia

# The table of variables gives the roles, and `ignore` would name columns that were not used.
ROLE_ARGUMENTS = {
    *("active", "supplementary", "explanatory", "given", "ignore", "groups"),
    *("categorical", "numeric", "codebook"),
}


def statement(model: Model, clusters: Clustering | None) -> str:
    solution, kept = model.solution, model.n_components
    columns, sample = solution.columns, solution.margins.sample
    noun = "column" if model.plan.settings.counts else "variable"
    active = plural(len(columns.variables(Role.ACTIVE, Role.PASSIVE)), f"active {noun}")
    sentences = [
        f"{model.method.title} ({model.method.name}) of {plural(sample.rows, 'row')} and {active}, "
        f"computed with factormap {version('factormap')}.",
        *_particulars(model),
    ]
    if others := len(columns.variables(Role.SUPPLEMENTARY)):
        sentences.append(f"The analysis has {plural(others, f'supplementary {noun}')}.")
    unweighted = sample.rows == sample.weight == sample.squared_weight
    if not unweighted and not model.plan.counts:
        size = (
            "the sum of the weights"
            if model.method.frequency_weights
            else "each group's own effective size; the whole table's is Kish's"
        )
        sentences.append(f"Rows were weighted, and tests use {size} ({solution.size:,.0f}).")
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


def _particulars(model: Model) -> list[str]:
    sentences, parts = model.method.particulars(model.fit), model.solution.inertia
    if passive := len(model.passive_categories):
        sentences.append(f"Passive categories: {passive:,}.")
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


def settings(model: Model) -> str:
    arguments = sorted(model.arguments.items())
    return ", ".join(f"{n}={value!r}" for n, value in arguments if n not in ROLE_ARGUMENTS)
