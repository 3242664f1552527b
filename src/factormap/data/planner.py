"""Works out the role and the kind of each column, and notes what it inferred."""

from collections import defaultdict
from collections.abc import Iterable

from factormap.core.batch import MOST_LEVELS, Name
from factormap.data import exports, kinds
from factormap.data.binning import Bins
from factormap.data.kinds import Column, Kind, Profile
from factormap.data.plan import Plan, Variables, undeclared
from factormap.data.recoding import steps_of
from factormap.data.settings import Settings
from factormap.data.table import Expectations, Table
from factormap.data.values import NUMBER, NUMERIC, Type, is_gap
from factormap.data.weights import weight_columns
from factormap.errors import DataError, Note, listing, note


class Planner:
    """Works out a plan, from the table's types and from profiles of the `doubtful` columns."""

    def __init__(self, table: Table, settings: Settings) -> None:
        if not table.names:
            raise DataError(
                f"The table has no column: 0 feature(s) (shape=({table.rows}, 0)) while a minimum "
                "of 1 is required."
            )
        settings.check(table.types)
        self.table, self.settings = table, settings
        scored = settings.codebook.scores.keys()  # scores are given to labels, not to codes
        numeric, categorical = frozenset(settings.numeric), frozenset(settings.categorical)
        table.expect(Expectations(numeric - scored, categorical | scored, settings.index))
        mentions, named = settings.mentions(), settings.named
        saved = [name for name in table.saved_index if name not in named]
        self.index = settings.index if settings.index is not None or not saved else saved[0]
        self._supplementary = set(settings.supplementary)
        self._metadata: list[Name] = []
        if settings.active is None:
            self._metadata = [name for name in exports.metadata(table.names) if name not in named]
            left_out = {*settings.ignore, *saved, *mentions["index"], *mentions["weights"]}
            left_out |= {*self._metadata, *(set(weight_columns(table)) - named)}
            self._used = [name for name in table.names if name not in left_out]
        else:
            self._used = settings.active + settings.supplementary
        table.check_unique({*self._used, *mentions["index"], *mentions["weights"]})

        self.kinds = dict.fromkeys(self._used, Kind.NUMBER)
        self.orders: dict[Name, list[str]] = {}
        self.doubtful: list[Column] = []
        self._labels = self._unused_labels(named) if self.index is None else []
        special = {*settings.categorical, *settings.bins}
        for name in self._used:
            stored = table.types[name]
            plain = settings.takes_numbers and stored in NUMERIC and name not in special
            if plain and (name in named or not kinds.id_like(name)):
                continue  # a table may have tens of thousands of these
            levels = table.declared_levels(name)
            if levels is not None:
                self.orders[name] = levels
            column = Column(name, stored, name not in self._supplementary, name in named)
            if self._is_used_as_number(column, levels):
                self.kinds[name] = Kind.NUMBER
            elif (kind := kinds.declared_kind(column, settings, levels)) is None:
                self.doubtful.append(column)
            else:
                self.kinds[name] = kind

    def _is_used_as_number(self, column: Column, levels: list[str] | None) -> bool:
        """Scored levels, or bare codes that a file calls nominal, where only numbers are active."""
        name, settings = column.name, self.settings
        if settings.takes_categories or not column.active or name in settings.categorical:
            return False
        bare = levels is not None and all(NUMBER.fullmatch(own) or is_gap(own) for own in levels)
        return name in settings.codebook.scores or (
            bare and settings.active is not None and name in self.table.codes
        )

    def _unused_labels(self, named: set[Name]) -> list[Column]:
        """Columns that are not analysed, but may label the rows."""
        table = self.table
        if self.settings.active is None:
            return []
        return [
            Column(name, stored, False, False)
            for position, (name, stored) in enumerate(table.types.items())
            if name not in named and stored in (Type.TEXT, Type.NUMBER)
            if kinds.id_like(name) or (position == 0 and stored is Type.TEXT)
        ]

    def limits(self) -> dict[Name, int]:
        """For each doubtful column, the number of distinct values past which it is settled."""
        return {
            c.name: kinds.MOST_CODES if c.type in NUMERIC and not c.id_like else MOST_LEVELS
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
        active, supplementary, identifiers, demoted = Variables(), Variables(), [], []
        number, described = Kind.NUMBER, self._supplementary
        for name, kind in found.items():
            if kind is number:
                (supplementary if name in described else active).numbers.append(name)
                continue
            if kind in (Kind.IDENTIFIER, Kind.FREE_TEXT):
                identifiers += [name] * (kind is Kind.IDENTIFIER)
                continue
            side = supplementary if name in self._supplementary else active
            if side is active and not self.settings.takes_categories:
                side = supplementary
                demoted.append(name)
            side.categoricals.append(name)
        self._check_roles(active, demoted)
        identifiers += [c.name for c in self._labels if kinds.identifies(c, profiles[c.name])][:1]
        unique = (name for name in identifiers if profiles[name].all_distinct)
        index = next(unique, None) if self.index is None else self.index
        identifiers = [name for name in identifiers if name != index]
        types = self.table.types
        bins = {}
        for name in (name for name, kind in found.items() if kind is Kind.CLASSES):
            given = self.settings.bins.get(name)
            bins[name] = Bins.given(
                name, given if isinstance(given, list) else [], types[name], self.table.zone(name)
            )
        numbers = [*active.numbers, *supplementary.numbers, *bins]
        steps = {
            name: own
            for name in numbers
            if types[name] is Type.CATEGORY and name not in self.settings.codebook.scores
            if (own := steps_of(self.table, name))
        }
        codes = {name: dict(own) for name, own in self.table.codes.items() if name in found} | steps
        scoring = [note("Scored by the order of their levels", list(steps))] * bool(steps)
        return Plan(
            self.settings,
            self.table.names,
            self.table.named,
            active,
            supplementary,
            index,
            bins,
            self.orders,
            {name: types[name] for name in found if types[name] is not Type.NUMBER},
            [column for column in self.doubtful if found.get(column.name) is Kind.CATEGORY],
            self._notes(found, index, identifiers, demoted, list(empty)) + scoring,
            self._counts(active + supplementary),
            {name: title for name, title in self.table.titles.items() if name in found},
            codes,
            keeps_blanks=self.settings.missing != "auto",
        )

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
        if len(profile.counts) <= kinds.FEW_LEVELS:
            return Kind.CATEGORY  # so few rows may well all differ
        raise undeclared(column)

    def _check_roles(self, active: Variables, demoted: list[Name]) -> None:
        settings = self.settings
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
            ("passive", active.categoricals),
            ("column_weights", active.numbers),
            ("subset", active.numbers),
        ):
            if strays := (given := getattr(settings, argument)) and set(given).difference(allowed):
                kind = "categorical" if argument == "passive" else "numeric"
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
        lines = [
            ("Labels the rows", [] if index == self.settings.index else [index], False),
            ("Left out, as a survey tool's own columns", self._metadata, False),
            ("Weighs the rows, as its file declares", weighing, False),
            ("Dropped, as a further identifier", identifiers, True),
            ("Dropped, as free text", read_as[False, Kind.FREE_TEXT], True),
            ("Dropped, having no value", empty, True),
            ("Supplementary, being text or categories", demoted, False),
            ("Read as numbers, though stored as text", spelt, False),
            (f"Read as categories, having at most {kinds.MOST_CODES} whole values", codes, False),
        ]
        return [note(lead, names, warns) for lead, names, warns in lines if names]
