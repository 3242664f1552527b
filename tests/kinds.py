"""Every kind of model, each with its table coded by the textbook. A new kind is one entry."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from support import dummies, measurements, survey, weights, with_gaps

import factormap as fm

ROWS = 90
NUMBERS, ANSWERS = ["x0", "x1", "x2", "x3"], ["q0", "q1", "q2", "q3"]
GAPPY = NUMBERS + ANSWERS
COUNTS = ["c0", "c1", "c2", "c3", "c4", "c5"]
EXPLANATORY, GIVEN = {"explanatory": ["dose", "arm"]}, {"given": ["depth", "site"]}
GROUPS = {"numbers": NUMBERS, "answers": ANSWERS}
ARGUMENTS = {
    "PCA": {"active": NUMBERS, "supplementary": ["age", "region"]},
    "CA": {"active": COUNTS, "supplementary": ["region"]},
    "MCA": {"active": ANSWERS, "supplementary": ["age", "region"]},
    "FAMD": {"active": NUMBERS + ANSWERS, "supplementary": ["age", "region"]},
    "MFA": {"groups": GROUPS | {"more": ["age", "region"]}, "supplementary_groups": ["more"]},
}


def people():
    random, numbers = np.random.default_rng(1), measurements(ROWS, 4)
    noisy = (numbers - 10).to_numpy().T + random.normal(size=(4, ROWS))
    counts = random.poisson(12 * np.exp((measurements(ROWS, 6) - 10) / 5)) + 1
    return pd.concat([numbers, survey(ROWS), pd.DataFrame(counts, columns=COUNTS)], axis=1).assign(
        age=40 + 5 * noisy[0],
        region=random.choice(["n", "s", "w"], ROWS),
        dose=noisy[1],
        arm=np.array(["A", "B", "C", "D"])[np.searchsorted([-1, 0, 1], noisy[2])],
        depth=noisy[3],
        site=random.choice(["hill", "vale"], ROWS),
        sex=random.choice(["f", "m"], ROWS),
        job=random.choice(list("JKLMNOPQR"), ROWS),
        w=weights(ROWS),
        times=random.integers(1, 5, ROWS),
    )


def gappy():
    return people().assign(**with_gaps(people()[GAPPY], 0.04))


def shares():
    return people().assign(**people()[COUNTS] / people()[COUNTS].sum(axis=None))


def wide():
    return measurements(14, 400)


def cells():
    return pd.DataFrame(np.random.default_rng(2).poisson(0.6, (ROWS, 16)) * 1.0)


def whole(model, data, sample_weight):
    return model.fit(data, sample_weight=sample_weight)


def in_batches(model, data, sample_weight):
    for start in range(0, len(data), 40):
        model.partial_fit(data[start : start + 40])
    return model


def of_women(model, data, sample_weight):
    return fm.class_specific(model.fit(people()), people(), ("sex", "f"))


def women():
    return people().query("sex == 'f'")


def as_sparse(table):
    return sparse.csr_array(table.to_numpy())


def as_collected(table):
    """Before the codebook: one of the levels comes as two."""
    split = table["q3"].mask(table["q3"] == "a", np.where(np.arange(ROWS) % 2, "a1", "a2"))
    return table.assign(q3=split)


BOOK = fm.Codebook(
    labels={
        q: f"How much do you trust each of these institutions? - The {q} office" for q in ANSWERS
    }
    | {("q1", "a"): "Not at all", "region": "Where $ <they> & live", ("region", "n"): "=North"},
    merge={"q3": {"a": ["a1", "a2"]}},
    non_answers={"q2": ["d"]},
    headings={"First": ["q0", "q1"], "Second": ["q2", "q3"]},
)
SHOPS = ["shops: Aldi", "shops: Lidl", "shops: Spar"]


def shoppers():
    ticks = np.random.default_rng(4).integers(1, 8, (ROWS, 1)) >> np.arange(3) & 1
    return people().assign(**pd.DataFrame(np.array(["no", "yes"])[ticks], columns=SHOPS))


def packed(table):
    items = np.array([name.removeprefix("shops: ") for name in SHOPS])
    cells = [";".join(items[row]) for row in (table[SHOPS] == "yes").to_numpy()]
    return table.drop(columns=SHOPS).assign(shops=cells)


def with_strangers(table):
    """With a further row before every ninth, whose columns are those of different people."""
    random = np.random.default_rng(5)
    others = table.apply(lambda own: own.sample(10, random_state=random).to_numpy())
    others = others.set_axis(np.arange(10) * 9 - 0.5).assign(wave=2)
    return (
        pd.concat([table.assign(wave=1), others])
        .sort_index()
        .rename(lambda i: int(i) if i % 1 == 0 else 1000 + int(i))
    )


@dataclass(eq=False)
class Kind:
    method: str
    options: dict = field(default_factory=dict)
    source: Callable = people
    fit: Callable = whole
    stored: Callable = pd.DataFrame
    sample_weight: np.ndarray | None = None
    axes: int = 3
    coding: dict = field(default_factory=dict)
    """The arguments that take the stored table to the textbook's."""

    @cached_property
    def arguments(self):
        plain = "region" not in self.source() or "cross" in self.options
        return ({} if plain else ARGUMENTS[self.method]) | self.options

    @cached_property
    def data(self):
        """What the model and the aids are given."""
        return self.stored(self.source())

    @cached_property
    def model(self):
        unfitted = getattr(fm, self.method)(self.axes, **self.arguments | self.coding)
        return self.fit(unfitted, self.data, self.sample_weight)

    @cached_property
    def clusters(self):
        return fm.HCPC(self.model, 3).fit(self.data, **self.weighing)

    @cached_property
    def fitted_rows(self):
        """Which of the rows that the model is given are those of `table`."""
        if self.stored is with_strangers:
            return (self.data["wave"] == 1).to_numpy()
        return np.ones(len(self.table), bool)

    @cached_property
    def shown_rows(self):
        return self.fitted_rows | ("supplementary_rows" in self.coding)

    @property
    def labels(self):
        return self.clusters.labels_[self.fitted_rows]

    @property
    def weighing(self):
        return {"sample_weight": self.sample_weight}

    @cached_property
    def table(self):
        """A line for each row of the cloud."""
        table = self.source()
        if cross := self.options.get("cross"):
            own = table[self.options["weights"]] if "weights" in self.options else np.ones(ROWS)
            return pd.crosstab(*(table[name] for name in cross), own, aggfunc="sum").fillna(0)
        return table

    @cached_property
    def points(self):
        return self.places[self.fitted_rows]

    @cached_property
    def places(self):
        found = self.model.transform(self.data)
        if cross := self.options.get("cross"):
            found = found.groupby(self.data[cross[0]]).first()
        return np.asarray(found)

    @cached_property
    def groups(self):
        return np.array(["a", "b", "c"])[np.arange(len(self.table)) % 3]

    @cached_property
    def by(self):
        """The `groups`, for every row that the model is given."""
        return self.groups[np.cumsum(self.fitted_rows) - 1]

    @cached_property
    def blocks(self):
        """The active columns, by group."""
        if self.method == "MFA":
            return [own for name, own in self.arguments["groups"].items() if name != "more"]
        return [self.arguments.get("active", list(self.table))]

    @cached_property
    def counts(self):
        return self.blocks[0] if self.method == "CA" else [c for c in COUNTS if c in self.active]

    @cached_property
    def active(self):
        return [name for block in self.blocks for name in block]

    @cached_property
    def weights(self):
        if self.counts:
            return self.table[self.counts].sum(axis=1).to_numpy(float)
        if "weights" in self.options:
            return self.table[self.options["weights"]].to_numpy(float)
        return np.ones(len(self.table)) if self.sample_weight is None else self.sample_weight

    @cached_property
    def masses(self):
        return self.weights / self.weights.sum()

    @property
    def repeated(self):
        """Whether the weights count observations."""
        return self.method == "CA" or "frequency_weights" in self.options

    @cached_property
    def size(self):
        if "cross" in self.options:
            return self.model.chi2_["statistic"] / self.model.total_inertia_
        if self.source is shares:
            return self.options.get("base", np.nan)
        return self.weights.sum() if self.repeated else 1 / (self.masses @ self.masses)

    @cached_property
    def squares(self):
        """What each row adds to the variance of the mean of a unit noise."""
        return self.masses / self.size if self.repeated or self.counts else self.masses**2

    def mean(self, values, rows=slice(None)):
        return np.average(np.asarray(values, float)[rows], axis=0, weights=self.masses[rows])

    def variance(self, values, rows=slice(None)):
        return self.mean((values - self.mean(values, rows)) ** 2, rows)

    def correlations(self, values, points):
        values = np.asarray(values, float) - self.mean(values)
        spreads = np.outer(self.variance(values), self.variance(points))
        return (values.T * self.masses) @ points / np.sqrt(spreads)

    def columns(self, names, table):
        """Numbers and indicators, under (variable, level)."""
        if table is self.table and self.options.get("missing") == "impute" and names[0] in GAPPY:
            return self.model.complete(self.data, indicators=True)[names]
        parts = [
            table[[name]].set_axis(pd.MultiIndex.from_tuples([(name, "")]), axis=1)
            if pd.api.types.is_numeric_dtype(table[name])
            else dummies(table[[name]])
            for name in names
        ]
        return pd.concat(parts, axis=1).astype(float)

    def values(self, name):
        """A numeric column as it was analysed: imputed, or as a profile."""
        if name in self.parts[0]:
            return self.parts[0][[name]]
        return self.table[[name]] / (self.weights[:, None] if name in self.counts else 1)

    def coded(self, table, masses):
        """The table of which the method is the plain weighted PCA."""
        blocks = [self._block(names, table, masses) for names in self.blocks]
        if self.method == "MFA":
            blocks = [own / np.sqrt(spectrum(own, masses)[0]) for own in blocks]
        coded = pd.concat(blocks, axis=1)
        passive = self.options.get("passive", {})
        coded = coded.drop(columns=[(q, level) for q in passive for level in passive[q]])
        return coded[self.options["subset"]] if "subset" in self.options else coded

    def _block(self, names, table, masses):
        values = self.columns(names, table)
        if names[0] in self.counts:
            values /= table[self.counts].sum(axis=None)
            expected = np.outer(values.sum(axis=1), values.sum() / values.sum(axis=None))
            return (values - expected) / masses[:, None] / np.sqrt(values.sum())
        means, numeric = masses @ values, values.columns.get_level_values(1) == ""
        values = values - means
        if self.fit is of_women:
            means = dummies(people()[names]).mean()[values.columns]
        variances = masses @ values**2 if self.options.get("scale", True) else 1.0
        questions = 1 if numeric.any() or self.method == "FAMD" else len(names)
        return values / np.sqrt(np.where(numeric, variances, means) * questions)

    def split(self, table, masses):
        """The coded table; what the given columns leave of it; and what is analysed."""
        coded, root = self.coded(table, masses), np.sqrt(masses)[:, None]

        def fitted(names):
            design = np.column_stack(
                [np.ones(len(table)), *(self.columns([n], table) for n in names)]
            )
            return design @ np.linalg.lstsq(design * root, coded * root, rcond=1e-10)[0]

        given, explanatory = (self.options.get(role, []) for role in ("given", "explanatory"))
        left = coded - fitted(given)
        return coded, left, fitted(given + explanatory) - fitted(given) if explanatory else left

    @cached_property
    def parts(self):
        return self.split(self.table, self.masses)

    @cached_property
    def vectors(self):
        """The axes, which take what is left of the coded table to the points."""
        left = self.parts[1]
        return pd.DataFrame(np.linalg.lstsq(left, self.points, rcond=1e-10)[0], left.columns)

    @cached_property
    def fitted(self):
        return np.asarray(self.parts[2]) @ self.vectors.to_numpy()


def spectrum(values, masses):
    return np.linalg.svd(np.asarray(values) * np.sqrt(masses)[:, None], compute_uv=False) ** 2


RECORDS = {"cross": ["job", "q3"]}
TABLES = {"first": COUNTS[:3], "second": COUNTS[3:]}
KINDS = {
    **{name: Kind(name) for name in ARGUMENTS},
    "PCA unscaled": Kind("PCA", {"scale": False}),
    "PCA weighted": Kind("PCA", sample_weight=weights(ROWS)),
    "MCA weighted": Kind("MCA", {"weights": "w"}),
    "FAMD frequency-weighted": Kind("FAMD", {"weights": "times", "frequency_weights": True}),
    "FAMD in batches": Kind("FAMD", fit=in_batches),
    "PCA imputed": Kind("PCA", {"missing": "impute"}, gappy),
    "MCA imputed": Kind("MCA", {"missing": "impute"}, gappy),
    "PCA wide": Kind("PCA", source=wide),
    "PCA sparse": Kind("PCA", source=cells, stored=as_sparse),
    "CA sparse": Kind("CA", source=cells, stored=as_sparse),
    "MCA specific": Kind("MCA", {"passive": {"q3": ["a"], "q2": ["d"]}}),
    "MCA Burt": Kind("MCA", {"variant": "burt"}),
    "MCA joint": Kind("MCA", {"variant": "joint"}, axes=2),
    "MCA class-specific": Kind("MCA", source=women, fit=of_women),
    "CA subset": Kind("CA", {"subset": COUNTS[:4]}),
    "CA of records": Kind("CA", RECORDS),
    "CA of weighted records": Kind("CA", RECORDS | {"weights": "w"}),
    "CA of shares": Kind("CA", source=shares),
    "CA with a base": Kind("CA", {"base": 5000}, shares),
    "CA with measurements": Kind("CA", {"numeric": ["age"]}),
    "MFA of frequencies": Kind(
        "MFA",
        {
            "groups": TABLES | ARGUMENTS["MFA"]["groups"],
            "group_types": dict.fromkeys(TABLES, "frequency"),
        },
    ),
    **{f"{name} explanatory": Kind(name, EXPLANATORY) for name in ARGUMENTS},
    **{f"{name} given": Kind(name, GIVEN) for name in ARGUMENTS},
    **{f"{name} both": Kind(name, EXPLANATORY | GIVEN) for name in ARGUMENTS},
    "PCA both, weighted": Kind("PCA", EXPLANATORY | GIVEN | {"weights": "w"}),
    "MCA both, in batches": Kind("MCA", EXPLANATORY | GIVEN, fit=in_batches),
    "PCA both, imputed": Kind("PCA", EXPLANATORY | GIVEN | {"missing": "impute"}, gappy),
    "CA both, with a base": Kind("CA", EXPLANATORY | GIVEN | {"base": 5000}, shares),
    "MCA with a codebook": Kind(
        "MCA",
        {"passive": {"q2": ["d"]}},
        stored=as_collected,
        coding={"codebook": BOOK, "passive": None},
    ),
    "MCA of a multiple response": Kind(
        "MCA",
        {"active": ANSWERS + SHOPS},
        shoppers,
        stored=packed,
        coding={"active": [*ANSWERS, "shops"], "codebook": fm.Codebook(multiple={"shops": ";"})},
    ),
    **{
        f"{name} with {argument}": Kind(name, stored=with_strangers, coding={argument: {"wave": 2}})
        for name in ARGUMENTS
        for argument in ("supplementary_rows", "ignore_rows")
    },
    "PCA between two classes": Kind("PCA", {"explanatory": ["sex"]}),
}
