"""Works out the role and the kind of each column, from its type and from a look at its values."""

from collections import defaultdict
from collections.abc import Iterable

from factormap.coding import exports, kinds
from factormap.coding.bins import Bins
from factormap.coding.codebook import EVERYWHERE
from factormap.coding.kinds import Column, Kind, Profile
from factormap.coding.plan import Plan, Variables, undeclared
from factormap.coding.recoding import WORDED, Recoding, steps_of
from factormap.coding.settings import Settings
from factormap.coding.weights import weight_columns
from factormap.core.batch import MOST_LEVELS, Name
from factormap.errors import DataError, Note, listing, note
from factormap.sources.table import Expectations, Table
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
