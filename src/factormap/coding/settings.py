"""An estimator's arguments about its input, checked and put in one form."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from factormap.arguments import check_choice, check_count, mapping, names
from factormap.coding.codebook import EVERYWHERE, NO_CODEBOOK, Codebook
from factormap.coding.multiple import Question
from factormap.coding.selection import Selection
from factormap.core.batch import Name
from factormap.errors import DataError, suggestion
from factormap.sources.values import label

MOST_BINS = 1000
NO_ROWS = Selection()


@dataclass(frozen=True)
class Settings:
    """Which columns are analysed, and how they are read."""

    takes_numbers: bool
    """Whether a number can be active as it is; otherwise it becomes categories."""
    takes_categories: bool
    """Whether a categorical variable can be active; otherwise it is supplementary."""
    active: list[Name] | None = None
    supplementary: list[Name] = field(default_factory=list)
    explanatory: list[Name] = field(default_factory=list)
    given: list[Name] = field(default_factory=list)
    ignore: list[Name] = field(default_factory=list)
    index: Name | None = None
    categorical: list[Name] = field(default_factory=list)
    numeric: list[Name] = field(default_factory=list)
    weights: Name | None = None
    missing: str = "auto"
    passive: dict[Name, list[str]] = field(default_factory=dict)
    min_share: float = 0.0
    column_weights: dict[Name, float] = field(default_factory=dict)
    bin_count: int = 5
    bins: dict[Name, int | list[Any]] = field(default_factory=dict)
    counts: bool = False
    """Whether all the numbers are counts."""
    cross: list[Name] = field(default_factory=list)
    """For a CA of records, the two columns to count."""
    tallied: bool = False
    """Whether those counts are our own, of records."""
    subset: list[Name] | None = None
    groups: dict[Name, list[Name]] = field(default_factory=dict)
    group_types: dict[Name, str] = field(default_factory=dict)
    codebook: Codebook = NO_CODEBOOK
    questions: dict[Name, Question] = field(default_factory=dict)
    """The multiple-response questions that are used, once their items have been found."""
    supplementary_rows: Selection = NO_ROWS
    ignore_rows: Selection = NO_ROWS
    pool: bool = False
    """Whether rare levels are merged with others before any is made passive."""
    base: float | None = None
    """The number of observations behind a table of shares."""

    @property
    def group_of(self) -> dict[Name, str]:
        """The group of each column of an MFA."""
        return {name: str(group) for group, own in self.groups.items() for name in own}

    @property
    def frequency_groups(self) -> list[Name]:
        return [name for name in self.groups if self.group_types.get(name) == "frequency"]

    @classmethod
    def of(cls, arguments: Mapping[str, Any], numbers: bool, categories: bool) -> Settings:
        get = arguments.get
        bins = get("bins", 5)
        by_column = isinstance(bins, Mapping)
        for argument in ("index", "weights"):
            if isinstance(get(argument), Iterable) and not isinstance(get(argument), str | tuple):
                hint = " Pass the weights themselves as fit(..., sample_weight=)."
                raise DataError(
                    f"`{argument}` is the name of one column.{hint * (argument == 'weights')}"
                )
        for argument in ("scale", "frequency_weights"):
            if get(argument, True) not in (True, False):
                raise DataError(f"`{argument}` must be True or False; got {get(argument)!r}.")
        share = get("min_share", 0)
        if not (isinstance(share, Real) and 0 <= float(share) < 1):
            raise DataError(f"`min_share` is a fraction, such as 0.05; got {share!r}.")
        base = get("base")
        if base is not None and not (isinstance(base, Real) and 1 < float(base) < np.inf):
            raise DataError(f"`base` is a number of observations, such as 1000; got {base!r}.")
        passive: Any = (
            get("passive") if hasattr(get("passive"), "items") else {EVERYWHERE: get("passive")}
        )
        return cls(
            numbers,
            categories,
            active=None if get("active") is None else names(get("active")),
            supplementary=names(get("supplementary")),
            explanatory=names(get("explanatory")),
            given=names(get("given")),
            ignore=names(get("ignore")),
            index=get("index"),
            categorical=names(get("categorical")),
            numeric=names(get("numeric")),
            weights=get("weights"),
            missing=check_choice(
                "missing", get("missing", "auto"), ["auto", "category", "drop", "impute", "error"]
            ),
            passive={
                name: [label(level) for level in names(levels)]
                for name, levels in passive.items()
                if levels is not None
            },
            min_share=float(share),
            column_weights={
                name: _column_weight(name, weight)
                for name, weight in mapping("column_weights", get("column_weights")).items()
            },
            cross=names(get("cross")),
            subset=None if get("subset") is None else names(get("subset")),
            bin_count=5 if by_column else check_count("bins", bins, 2, MOST_BINS),
            bins={name: _bins(name, given) for name, given in bins.items()} if by_column else {},
            supplementary_rows=Selection.given("supplementary_rows", get("supplementary_rows")),
            ignore_rows=Selection.given("ignore_rows", get("ignore_rows")),
            pool=check_choice("rare", get("rare", "passive"), ["passive", "pool"]) == "pool",
            codebook=Codebook.given(get("codebook")),
            base=None if base is None else float(base),
        )

    def mentions(self) -> dict[str, list[Name]]:
        """The columns that each argument names."""
        return {
            "groups": [name for names in self.groups.values() for name in names],
            "subset": self.subset or [],
            "active": self.active or [],
            "supplementary": self.supplementary,
            "explanatory": self.explanatory,
            "given": self.given,
            "ignore": self.ignore,
            "index": [] if self.index is None else [self.index],
            "weights": [] if self.weights is None else [self.weights],
            "categorical": self.categorical,
            "numeric": self.numeric,
            "passive": [name for name in self.passive if name != EVERYWHERE],
            "column_weights": list(self.column_weights),
            "bins": list(self.bins),
        }

    @cached_property
    def items(self) -> dict[Name, Question]:
        """The question of each variable that is an item."""
        return {item: own for own in self.questions.values() for item in own.items}

    def uses(self, name: Name) -> bool:
        """Whether a column may be a variable of the analysis."""
        if self.cross:
            return name in self.cross
        return name not in self.ignore and (self.active is None or name in self.named)

    def passive_of(self, name: Name) -> list[str]:
        return self.passive.get(name, []) + self.passive.get(EVERYWHERE, [])

    def columns_of(self, variables: list[Name]) -> list[Name]:
        """The columns that some variables are read from."""
        if not self.items:
            return variables
        own = (self.items[name].columns if name in self.items else [name] for name in variables)
        return list(dict.fromkeys(name for columns in own for name in columns))

    @cached_property
    def named(self) -> set[Name]:
        """The columns that some argument names."""
        return {name for listed in self.mentions().values() for name in listed}

    def check(self, columns: Mapping[Name, object]) -> None:
        """Refuse a column that the table lacks, or that has two roles or two kinds."""
        mentions = self.mentions()
        for argument, mentioned in mentions.items():
            for name in mentioned:
                if name not in columns or (isinstance(name, bool) and 0 in columns):
                    raise DataError(
                        f"`{argument}` names the column {name!r}, which the table does not have. "
                        + suggestion(name, columns)
                    )
        grouped = Counter(mentions["groups"])
        for name in (name for name, count in grouped.items() if count > 1):
            raise DataError(f"Column {name!r} is in two groups. Keep it in one of them.")
        exclusive = (
            ["groups", "explanatory", "given", "index", "weights"],
            ["active", "supplementary", "explanatory", "given", "ignore"],
            ["active", "supplementary", "explanatory", "given", "index", "weights"],
            ["categorical", "numeric"],
            ["categorical", "bins"],
        )
        for arguments in exclusive:
            claimed: dict[Name, str] = {}
            for argument in arguments:
                for name in mentions[argument]:
                    if claimed.setdefault(name, argument) != argument:
                        raise DataError(
                            f"Column {name!r} is named in both `{claimed[name]}` and "
                            f"`{argument}`. Keep it in one of them."
                        )


def _column_weight(name: Name, weight: Any) -> float:
    if not (isinstance(weight, Real) and 0 < float(weight) < np.inf):
        raise DataError(
            f"`column_weights` gives {name!r} the weight {weight!r}; a weight must be positive. "
            "To give a column no weight, name it in `supplementary`."
        )
    return float(weight)


def _bins(name: Name, given: Any) -> int | list[Any]:
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(given)
    return check_count(f"bins[{name!r}]", given, 2, MOST_BINS)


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
