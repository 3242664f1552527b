"""Groups of columns, as settings."""

from dataclasses import replace
from typing import Any

from factormap.core.batch import Name
from factormap.data.arguments import check_choice, mapping, names
from factormap.data.settings import Settings
from factormap.errors import DataError, suggestion

TYPES = ["scaled", "centered", "categorical", "mixed", "frequency"]


def grouped(settings: Settings, given: Any, supplementary: Any, types: Any) -> Settings:
    """The settings in which the groups decide each column's role, and their types its kind."""
    groups = {name: names(columns) for name, columns in mapping("groups", given).items()}
    supplementary, types = names(supplementary), mapping("group_types", types)
    for argument, mentioned in ("supplementary_groups", supplementary), ("group_types", types):
        for name in mentioned:
            if name not in groups:
                raise DataError(
                    f"`{argument}` names the group {name!r}, which is not in `groups`. "
                    + suggestion(name, groups)
                )
    if not groups.keys() - set(supplementary):
        raise DataError("An MFA needs an active group: give `groups={name: [columns], ...}`.")
    owners: dict[Name, Name] = {}
    for name, columns in groups.items():
        if not columns:
            raise DataError(f"The group {name!r} has no column.")
        for column in columns:
            if owners.setdefault(column, name) != name:
                raise DataError(
                    f"Column {column!r} is in both the groups {owners[column]!r} and {name!r}. "
                    "Keep it in one of them."
                )
    types = {
        name: check_choice(
            f"group_types[{name!r}]", "centered" if kind == "centred" else kind, TYPES
        )
        for name, kind in types.items()
    }

    for column in settings.categorical:
        if types.get(owners.get(column)) in ("scaled", "centered", "frequency"):
            raise DataError(
                f"Column {column!r} is categorical, but its group {owners[column]!r} takes only "
                'numbers. Give that group the type "mixed".'
            )

    def of_type(*wanted: str) -> list[Name]:
        return [column for column, group in owners.items() if types.get(group) in wanted]

    return replace(
        settings,
        groups=groups,
        group_types=types,
        active=[column for column, group in owners.items() if group not in supplementary],
        supplementary=[column for column, group in owners.items() if group in supplementary],
        categorical=settings.categorical + of_type("categorical"),
        numeric=settings.numeric + of_type("scaled", "centered", "frequency"),
    )
