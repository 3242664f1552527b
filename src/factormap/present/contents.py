"""What a model has to show, whatever shows it."""

from factormap.core.batch import Name
from factormap.methods.base import Analysis
from factormap.results import overview
from factormap.results.cloud import Cloud

CLOUDS = [
    "groups",
    "columns",
    "variables",
    "categories",
    "passive_categories",
    "supplementary_groups",
    "supplementary_columns",
    "supplementary_variables",
    "supplementary_categories",
]


def clouds(model: Analysis) -> dict[str, Cloud]:
    """The model's clouds that have points."""
    found = {name: getattr(model, f"{name}_", None) for name in CLOUDS}
    return {name: cloud for name, cloud in found.items() if cloud is not None and len(cloud)}


def headline(model: Analysis) -> str:
    return overview.headline(type(model).__name__, model._solution)


def has_counts(model: Analysis) -> bool:
    """Whether the model has columns of counts: a CA, or an MFA with frequency groups."""
    return len(getattr(model, "columns_", ())) > 0


def column_groups(model: Analysis) -> dict[Name, str]:
    """The group of each column of an MFA. Other methods have none."""
    groups = model._plan.settings.groups or {}
    return {name: str(group) for group, names in groups.items() for name in names}
