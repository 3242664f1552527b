"""Works out the role and the kind of each column, from its type and from a look at its values."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from factormap.coding import exports, kinds
from factormap.coding.bins import Bins, Distribution
from factormap.coding.codebook import EVERYWHERE
from factormap.coding.coder import Coder, profile
from factormap.coding.contingency import with_counts
from factormap.coding.kinds import Column, Kind, Profile
from factormap.coding.plan import Plan, Variables, undeclared
from factormap.coding.recoding import WORDED, Recoding, steps_of
from factormap.coding.settings import Settings
from factormap.coding.weights import Weights, weight_columns
from factormap.core.batch import MOST_LEVELS, Array, Name
from factormap.errors import DataError, Note, listing, note
from factormap.sources.folding import fold
from factormap.sources.table import Chunk, Expectations, MemoryTable, Table
from factormap.sources.values import FEW_LEVELS, MOST_CODES, NUMBER, NUMERIC, Type, is_gap


class Planner:
    """Works out a plan, from the table's types and from profiles of the `doubtful` columns."""

    def __init__(self, table: Table, settings: Settings) -> None:
        if not table.names:
            raise DataError(
                f"The table has no column: 0 feature(s) (shape=({table.rows}, 0)) while a minimum "
                "of 1 is required."
            )
        self.table, self.settings, book = table, settings, settings.codebook
        questions = {name: own for own in settings.questions.values() for name in own.columns}
        names = table.names
        if questions:  # each question's items stand in the place of its columns
            spread = (questions[name].items if name in questions else [name] for name in names)
            names = list(dict.fromkeys(name for own in spread for name in own))
        settings.check(table.types | dict.fromkeys(settings.items) if questions else table.types)
        scored = book.scores.keys()  # scores are given to labels, not to codes
        numeric, categorical = frozenset(settings.numeric), frozenset(settings.categorical)
        packed: dict[Name, list[str]] = {name: [] for name in questions}
        table.expect(Expectations(numeric - scored, categorical | scored, settings.index, packed))
        mentions, named = settings.mentions(), settings.named
        saved = [name for name in table.saved_index if name not in named]
        self.index = settings.index if settings.index is not None or not saved else saved[0]
        self._covariates = settings.explanatory + settings.given
        self._described = {*settings.supplementary, *self._covariates}
        self.metadata: list[Name] = []
        self._selectors: list[Name] = []
        if settings.active is None:
            self.metadata = [name for name in exports.metadata(table.names) if name not in named]
            left_out = {*settings.ignore, *saved, *mentions["index"], *mentions["weights"]}
            selectors = {**settings.supplementary_rows.levels, **settings.ignore_rows.levels}
            self._selectors = [
                name for name in selectors if name not in named and not kinds.id_like(name)
            ]
            left_out |= {*self.metadata, *self._selectors, *(set(weight_columns(table)) - named)}
            self._used = [name for name in names if name not in left_out]
        else:
            self._used = settings.active + self._covariates + settings.supplementary
        table.check_unique({*self._used, *mentions["index"], *mentions["weights"]})

        self.kinds = dict.fromkeys(self._used, Kind.NUMBER)
        self.orders: dict[Name, list[str]] = {}
        self.doubtful: list[Column] = []
        self._labels = self._unused_labels(named) if self.index is None else []
        special = {*settings.categorical, *settings.bins}
        # Codes that the codebook names, merges or orders are categories, where those can be.
        coded = {*book.codes, *book.merge, *book.order} - {*settings.numeric, *settings.bins}
        self.recoding = Recoding.of(book, table)
        for name in self._used:
            as_levels = settings.takes_categories or name in self._described
            if name in settings.items:
                as_levels = name in settings.categorical or (
                    as_levels and name not in settings.numeric
                )
                self.kinds[name] = Kind.CATEGORY if as_levels else Kind.NUMBER
                continue
            stored = table.types[name]
            plain = settings.takes_numbers and stored in NUMERIC and name not in special
            if (
                plain
                and (name in named or not kinds.id_like(name))
                and not (as_levels and name in coded)
            ):
                continue  # a table may have tens of thousands of these
            levels = table.declared_levels(name)
            if (order := self.recoding.order(name, levels)) is not None:
                self.orders[name] = order
            column = Column(name, stored, name not in self._described, name in named)
            if self._is_used_as_number(column, levels):
                self.kinds[name] = Kind.NUMBER
            elif as_levels and name in coded:
                self.kinds[name] = Kind.CATEGORY
            elif (kind := kinds.declared_kind(column, settings, levels)) is None:
                self.doubtful.append(column)
            else:
                self.kinds[name] = kind

    def _is_used_as_number(self, column: Column, levels: list[str] | None) -> bool:
        """Where only numbers are active: scored levels and, if named, bare codes or a battery."""
        name, settings = column.name, self.settings
        if settings.takes_categories or not column.active or name in settings.categorical:
            return False
        bare = levels is not None and all(NUMBER.fullmatch(own) or is_gap(own) for own in levels)
        book = settings.codebook
        if name in book.scores or (settings.active is not None and name in book.order):
            return True
        if settings.active is None or name not in self.table.codes:
            return False
        codes = self.table.codes
        return bare or any(codes.get(own) == codes[name] for own in settings.active if own != name)

    def _unused_labels(self, named: set[Name]) -> list[Column]:
        """Columns that are not analysed, but may label the rows."""
        table = self.table
        if self.settings.active is None:
            return []
        return [
            Column(name, stored, False, False)
            for position, (name, stored) in enumerate(table.types.items())
            if name not in named
            and stored in (Type.TEXT, Type.NUMBER)
            and name not in self.settings.codebook.multiple
            if kinds.id_like(name) or (position == 0 and stored is Type.TEXT)
        ]

    def limits(self) -> dict[Name, int]:
        """For each doubtful column, the number of distinct values past which it is settled."""
        return {
            c.name: MOST_CODES if c.type in NUMERIC and not c.id_like else MOST_LEVELS
            for c in self.doubtful + self._labels
        }

    def plain_text(self) -> list[Name]:
        """The doubtful columns that are most likely categories, and the text that is not used."""
        columns = self.doubtful + self._labels
        return [c.name for c in columns if c.type not in NUMERIC and not c.id_like]

    def may_be_binned(self) -> list[Name]:
        """The columns that will, or may, be cut at their quantiles."""
        settled = [name for name, kind in self.kinds.items() if kind is Kind.CLASSES]
        open_ = [c.name for c in self.doubtful if c.type in NUMERIC and c.active and not c.id_like]
        names = settled + open_ * (not self.settings.takes_numbers)
        return [name for name in names if not isinstance(self.settings.bins.get(name), list)]

    def unsettled(self, profiles: dict[Name, Profile]) -> list[Name]:
        """The columns whose profiles, taken on the first rows, are not enough to go on."""
        return [
            column.name
            for column in self.doubtful
            if not profiles[column.name].full
            and (
                column.type not in NUMERIC
                or (column.id_like and profiles[column.name].all_distinct)
            )
            and not kinds.plainly_categorical(column, self.settings, profiles[column.name])
        ]

    def plan(self, profiles: dict[Name, Profile], whole: bool, empty: Iterable[Name] = ()) -> Plan:
        """The plan, in which a column that awaits its quantiles has a single class.

        `whole` is False if later rows cannot be looked at. The `empty` columns are left out.
        """
        found = dict(self.kinds)
        for column in self.doubtful:
            found[column.name] = self._judge(column, profiles[column.name], whole)
        for name in empty:
            del found[name]
        active, covariates, supplementary = Variables(), Variables(), Variables()
        sides = dict.fromkeys(self._described, supplementary) | dict.fromkeys(
            self._covariates, covariates
        )
        identifiers, demoted, number = [], [], Kind.NUMBER
        for name, kind in found.items():
            side = sides.get(name, active)
            if kind is number:
                side.numbers.append(name)
            elif kind is Kind.IDENTIFIER:
                identifiers.append(name)
            elif kind is not Kind.FREE_TEXT:
                if side is active and not self.settings.takes_categories:
                    side = supplementary
                    demoted.append(name)
                side.categoricals.append(name)
        self._check_roles(active, demoted)
        identifiers += [c.name for c in self._labels if kinds.identifies(c, profiles[c.name])][:1]
        unique = (name for name in identifiers if profiles[name].all_distinct)
        index = next(unique, None) if self.index is None else self.index
        identifiers = [name for name in identifiers if name != index]
        book, items = self.settings.codebook, self.settings.items
        types = self.table.types | dict.fromkeys(items, Type.NUMBER) if items else self.table.types
        bins = {}
        for name in (name for name, kind in found.items() if kind is Kind.CLASSES):
            given = self.settings.bins.get(name)
            bins[name] = Bins.given(
                name, given if isinstance(given, list) else [], types[name], self.table.zone(name)
            )
        numbers = [*(active + covariates + supplementary).numbers, *bins]
        steps = {
            name: own
            for name in numbers
            if types[name] in WORDED and name not in book.scores
            if (own := steps_of(self.table, name, book))
        }
        codes = {n: dict(own) for n, own in self.recoding.codes.items() if n in found} | steps
        scoring = [note("Scored by the order of their levels", list(steps))] * bool(steps)
        return Plan(
            self.settings,
            self.table.names,
            self.table.named,
            active,
            covariates,
            supplementary,
            index,
            bins,
            self.orders,
            {name: types[name] for name in found if types[name] is not Type.NUMBER},
            [column for column in self.doubtful if found.get(column.name) is Kind.CATEGORY],
            self._notes(found, index, identifiers, demoted, list(empty)) + scoring,
            self._counts(active + supplementary),
            {name: title for name, title in self._titles().items() if name in found},
            codes,
            keeps_blanks=self.settings.missing != "auto",
            non_answers={n: own for n, own in self.table.non_answers.items() if n in found},
        )

    def _titles(self) -> dict[Name, str]:
        """The file's wording, or the codebook's. An item takes that of its question."""
        labels = self.settings.codebook.labels
        titles: dict[Name, str] = dict(self.table.titles) | labels
        for item, question in self.settings.items.items():
            name, text = question.name, str(item).removeprefix(f"{question.name}: ")
            if item not in question.columns and (name in titles or (name, text) in titles):
                titles.setdefault(
                    item, f"{titles.get(name, name)}: {titles.get((name, text), text)}"
                )
        return titles

    def _counts(self, variables: Variables) -> list[Name]:
        settings = self.settings
        if settings.counts:
            measured = set(settings.numeric).intersection(settings.supplementary)
            return [name for name in variables.numbers if name not in measured]
        return [name for group in settings.frequency_groups for name in settings.groups[group]]

    def _judge(self, column: Column, profile: Profile, whole: bool) -> Kind:
        kind = kinds.inferred_kind(column, self.settings, profile)
        if whole or kind not in (Kind.IDENTIFIER, Kind.FREE_TEXT) or column.id_like:
            return kind
        if len(profile.counts) <= FEW_LEVELS:
            return Kind.CATEGORY  # so few rows may well all differ
        raise undeclared(column)

    def _check_roles(self, active: Variables, demoted: list[Name]) -> None:
        settings = self.settings
        weighted = active.numbers if settings.takes_numbers else active.categoricals
        if demoted and settings.active is not None:
            raise DataError(
                f"`active` names {listing(demoted)}, but text or categories cannot be active in "
                "this analysis. Name them in `supplementary`, or in `numeric` if they are numbers."
            )
        if not active.names:
            hint = (
                f" {listing(demoted)} hold text or categories: use an MCA, or name them in "
                "`numeric` if they are scales."
            )
            raise DataError(f"There is no active column to analyse.{hint * bool(demoted)}")
        for argument, allowed in (
            ("passive", [*active.categoricals, EVERYWHERE]),
            ("column_weights", weighted),
            ("subset", active.numbers),
        ):
            if strays := (given := getattr(settings, argument)) and set(given).difference(allowed):
                kind = "numeric" if allowed is active.numbers else "categorical"
                raise DataError(
                    f"`{argument}` names {listing(strays)}, but applies only to active {kind} "
                    "variables."
                )

    def _notes(
        self,
        found: dict[Name, Kind],
        index: Name | None,
        identifiers: list[Name],
        demoted: list[Name],
        empty: list[Name],
    ) -> list[Note]:
        read_as = defaultdict(list)
        for column in self.doubtful:
            read_as[column.type in NUMERIC, found.get(column.name)].append(column.name)
        spelt = read_as[False, Kind.NUMBER] + read_as[False, Kind.CLASSES]
        codes = read_as[True, Kind.CATEGORY]
        weighing = [name for name in [self.settings.weights] if name in weight_columns(self.table)]
        book, settings = self.settings.codebook, self.settings
        absent = book.variables - {*self.table.types, *book.multiple, *settings.items, EVERYWHERE}
        lines = [
            ("In the codebook, but not in the table", sorted(absent, key=str), False),
            ("Labels the rows", [] if index == self.settings.index else [index], False),
            ("Left out, as a survey tool's own columns", self.metadata, False),
            ("Left out, as they choose rows", self._selectors, False),
            ("Weighs the rows, as its file declares", weighing, False),
            ("Dropped, as a further identifier", identifiers, True),
            ("Dropped, as free text", read_as[False, Kind.FREE_TEXT], True),
            ("Dropped, having no value", empty, True),
            ("Supplementary, being text or categories", demoted, False),
            ("Read as numbers, though stored as text", spelt, False),
            (f"Read as categories, having at most {MOST_CODES} whole values", codes, False),
        ]
        return [note(lead, names, warns) for lead, names, warns in lines if names]


HEADS = (2048, 2**16, None)
"""The rows that are profiled, for as long as a column's kind stays open."""
EXACT = 2**17
"""Quantiles are exact up to this many distinct values, wherever the rows are."""


def make_plan(
    table: Table, settings: Settings, weights: Weights, whole: bool, guess: bool = True
) -> Plan:
    """Plan a table. `whole` is False if more rows may follow, or these cannot be read twice.

    With `guess`, a column whose first rows are plainly categorical is not profiled further.
    """
    plan, sketches = _of_kinds(table, settings, weights, whole, guess)
    if settings.counts:
        return with_counts(table, plan, weights, whole)
    return _with_masses(
        table, _with_quantiles(table, plan, weights, whole, sketches), weights, whole
    )


def inferred_index(table: Table, settings: Settings, whole: bool) -> Name | None:
    """The column that labels the rows."""
    if settings.index is not None:
        return settings.index
    return _of_kinds(table, settings, Weights(), whole, True)[0].index


def _of_kinds(
    table: Table, settings: Settings, weights: Weights, whole: bool, guess: bool
) -> tuple[Plan, dict[Name, Distribution] | None]:
    planner = Planner(table, settings)
    profiles, sketches = profiled(planner, weights, whole, guess)
    plan = planner.plan(profiles, whole)
    if not guess:
        if settings.missing == "drop":  # casewise deletion would lose every row to an empty column
            stored = [name for name in plan.active.names if name not in settings.items]
            found = _profiles(planner, dict.fromkeys(stored, 0), weights, None)
            plan = planner.plan(profiles, whole, [name for name in found if not found[name].counts])
        plan = replace(plan, guesses=[])
    return plan, sketches


def profiled(
    planner: Planner, weights: Weights, whole: bool, guess: bool
) -> tuple[dict[Name, Profile], dict[Name, Distribution] | None]:
    """The profiles of the doubtful columns, each over as many rows as it takes to settle it."""
    table, limits, profiles = planner.table, planner.limits(), dict[Name, Profile]()
    if table.distributed:
        return _survey(planner, weights, guess)
    names = list(limits)
    for head in (HEADS if guess else HEADS[-1:]) if whole else HEADS[:1]:
        profiles |= _profiles(planner, {name: limits[name] for name in names}, weights, head)
        seen_all = head is None or (table.rows is not None and table.rows <= head)
        names = [] if seen_all else planner.unsettled(profiles)
    return profiles, None


def no_rows() -> DataError:
    return DataError("The table has no rows.")


def _merge_each(first: dict[Any, Any], second: dict[Any, Any]) -> dict[Any, Any]:
    return {name: summary.merge(second[name]) for name, summary in first.items()}


def _summaries(
    table: Table, names: list[Name], function: Callable[[Chunk], dict[Any, Any]]
) -> dict[Any, Any]:
    if (found := fold(table, names, function, _merge_each)) is None:
        raise no_rows()
    return found


def _profiles(
    planner: Planner, limits: dict[Name, int], weights: Weights, head: int | None
) -> dict[Name, Profile]:
    if not limits:
        return {}
    table, names = planner.table, [*limits, *weights.names]
    function = partial(profile, limits=limits, weights=weights, recoding=planner.recoding)
    if head is None:
        return _summaries(table, names, function)
    if (first := next(table.chunks(names, head), None)) is None:
        raise no_rows()
    return function(first)


def _survey(
    planner: Planner, weights: Weights, guess: bool
) -> tuple[dict[Name, Profile], dict[Name, Distribution] | None]:
    """Profiles and distributions in one scan, for a table whose first rows are not at hand.

    With `guess`, text is taken for categories unseen, so that most fits need no such scan.
    """
    limits, blind = planner.limits(), planner.plain_text() if guess else []
    limits = {name: most for name, most in limits.items() if name not in blind}
    binned = planner.may_be_binned() if planner.settings.missing != "drop" else []
    found = {}
    if limits or binned:
        function = partial(_profile_and_sketch, limits, binned, weights, planner.recoding)
        found = _summaries(planner.table, [*limits, *binned, *weights.names], function)
    profiles = dict.fromkeys(blind, Profile({}, 0)) | {name: found[name, 0] for name in limits}
    return profiles, {name: found[name, 1] for name in binned}


def _profile_and_sketch(
    limits: dict[Name, int], binned: list[Name], weights: Weights, recoding: Recoding, chunk: Chunk
) -> dict[Any, Any]:
    found: dict[Any, Any] = {
        (name, 0): p for name, p in profile(chunk, limits, weights, recoding).items()
    }
    given = weights(chunk)
    rows = slice(None) if given is None else given > 0
    for name in binned:
        values = recoding.numbers(chunk, name)[rows]
        found[name, 1] = Distribution.of(values, None if given is None else given[rows], EXACT)
    return found


def _with_quantiles(
    table: Table, plan: Plan, weights: Weights, whole: bool, found: dict[Name, Distribution] | None
) -> Plan:
    settings = plan.settings
    wanted = {name: settings.bins.get(name, settings.bin_count) for name in plan.bins}
    counts = {name: count for name, count in wanted.items() if isinstance(count, int)}
    if not counts:
        return plan
    if not whole:
        raise DataError(
            f"The quantile classes of {listing(counts)} need the whole column, but these rows "
            "arrive in batches. Give each column's edges in `bins`, or name it in `categorical`."
        )
    if found is None or not counts.keys() <= found.keys():
        coder = Coder.of(plan, weights)
        streamed = EXACT if table.distributed else max(EXACT, 2**23 // len(counts))
        most = np.inf if isinstance(table, MemoryTable) else streamed
        names = coder.names if settings.missing == "drop" else [*counts, *weights.names]
        found = _summaries(
            table, names, partial(coder.distributions, names=list(counts), most=most)
        )
    bins = {name: plan.bins[name].at(found[name].cuts(counts[name])) for name in counts}
    return replace(plan, bins=plan.bins | bins)


def _with_masses(table: Table, plan: Plan, weights: Weights, whole: bool) -> Plan:
    groups = [plan.settings.groups[group] for group in plan.settings.frequency_groups]
    if not groups:
        return plan
    if not whole or table.sparse:
        raise DataError(
            "Frequency groups are centred on their tables' margins, so they need `fit` on the "
            "whole of a dense table."
        )
    coder = Coder.of(plan, weights)
    sums = fold(table, coder.names, partial(_profile_sums, coder), operator.add)
    if sums is None or not sums[-1]:
        return plan  # the fit says why there is no row
    means = dict(zip(plan.counts, (sums[:-1] / sums[-1]).tolist(), strict=True))
    return replace(plan, masses=[{name: means[name] for name in group} for group in groups])


def _profile_sums(coder: Coder, chunk: Chunk) -> Array:
    batch = coder.batch(chunk)
    weights = np.ones(len(batch)) if batch.weights is None else batch.weights
    return np.append(weights @ batch.crossed.select(coder.plan.counts).numbers, weights.sum())
