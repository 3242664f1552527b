"""The scikit-learn face of the methods and of the classification. Each only holds its result."""

import copy
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import BaseEstimator, ClusterMixin, TransformerMixin, clone
from sklearn.exceptions import NotFittedError

from factormap.arguments import plain
from factormap.cluster.clustering import TABLES, Choices, Clustering, classify
from factormap.core.batch import Array, Name
from factormap.errors import DataError
from factormap.inputs import as_table
from factormap.interpret.grouping import Grouping
from factormap.methods import METHODS, VARIANTS, method_of
from factormap.methods import class_specific as subclouds
from factormap.model import gaps, rebuilding
from factormap.model.cloud import Cloud, Tables
from factormap.model.model import VALUES, Model, model_of, tables_of
from factormap.model.overview import Summarised
from factormap.model.rows import Rows
from factormap.sources.table import Table
from factormap.sources.values import NUMERIC


@dataclass(frozen=True)
class _Table:
    """A table of a result. IPython completes through this, and not through a property."""

    name: str

    def __get__(self, face: Face | None, owner: type | None = None) -> Any:
        return self if face is None else face._fitted.table(self.name)  # noqa: SLF001


def _with_tables[Class: type](names: Iterable[str]) -> Callable[[Class], Class]:
    def add(face: Class) -> Class:
        for name in names:
            if not hasattr(face, f"{name}_"):
                setattr(face, f"{name}_", _Table(name))
        return face

    return add


class Face(Summarised, BaseEstimator):  # type: ignore[misc]
    """An estimator whose attributes such as `eigenvalues_` are the tables of its result."""

    _result: Any

    def __sklearn_is_fitted__(self) -> bool:
        return "_result" in vars(self)

    @property
    def _fitted(self) -> Any:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call `fit` first.")
        return self._result

    def holding(self, result: Model | Clustering) -> Self:
        """A copy of this estimator, fitted with this result."""
        other = copy.copy(self)
        other.__dict__.update(_result=result)
        return other

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def _held(self) -> Collection[str]:
        raise NotImplementedError

    def __dir__(self) -> list[str]:
        """Of the tables, those that its result has."""
        has = self._held() if self.__sklearn_is_fitted__() else ()
        found = {name: getattr(type(self), name, None) for name in super().__dir__()}
        return [k for k, own in found.items() if not isinstance(own, _Table) or own.name in has]

    def overview(self) -> tuple[str, pd.DataFrame, list[str]] | None:
        return self._fitted.overview() if self.__sklearn_is_fitted__() else None


@_with_tables(
    name
    for method in (*METHODS.values(), *VARIANTS.values())
    for name in (*tables_of(method), *VALUES, *method.values)
)
@dataclass(eq=False, repr=False)
class Analysis(TransformerMixin, Face):  # type: ignore[misc]
    """A geometric analysis of a table, as a scikit-learn transformer."""

    n_components: int | None = 5
    _: KW_ONLY
    explanatory: Any = ()
    given: Any = ()
    index: Name | None = None
    categorical: Any = ()
    numeric: Any = ()
    codebook: Any = None
    supplementary_rows: Any = ()
    ignore_rows: Any = ()
    weights: Name | None = None

    method: ClassVar[str]

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Analyse a table.

        Parameters
        ----------
        X : table
            A pandas, Polars, Arrow, DuckDB or Spark table, a NumPy array, a SciPy sparse matrix, or
            the path of a file.
        y : ignored
        sample_weight : array-like, optional
            A weight for each row, in place of the `weights` column.
        """
        arguments = self.get_params(deep=False)
        self._result = Model.of(method_of(self.method, arguments), arguments, X, sample_weight)
        return self

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Add rows to the analysis. Any split of a table into batches gives the same model."""
        arguments, known = self.get_params(deep=False), vars(self).get("_result")
        method = method_of(self.method, arguments)
        if model := Model.of_batches(method, arguments, known, X, sample_weight):
            self._result = model
        return self

    def as_model(self) -> Model:
        """The immutable result of the fit, which is all that the aids and figures use."""
        model: Model = self._fitted
        return model

    def with_supplementary(self, X: Any, columns: Any, sample_weight: Any = None) -> Self:
        """A new model with the same axes, and further supplementary variables.

        `X` holds the rows that were fitted, with the new `columns` beside the model's own.
        """
        model = self.as_model().with_supplementary(X, columns, sample_weight)
        other = self.holding(model)
        if "supplementary" in model.arguments:
            other.set_params(supplementary=model.arguments["supplementary"])
        return other

    def flipped(self, *axes: str) -> Self:
        """A new model in which the named axes, such as ``"dim1"``, point the other way."""
        return self.holding(self.as_model().flipped(*axes))

    @property
    def _rows(self) -> Rows:
        rows, strict = self.as_model().rows, vars(self).get("unknown") == "error"
        return rows if rows.strict == strict else replace(rows, strict=strict)

    @property
    def _as_frame(self) -> bool:
        """Whether scikit-learn is set to convert the result itself, by `set_output` or globally."""
        chosen = vars(self).get("_sklearn_output_config", {})
        return bool(chosen.get("transform", get_config()["transform_output"]) != "default")

    def transform(self, X: Any) -> Any:
        """The coordinates of rows, in the kind of table that `X` is.

        It needs the active columns, and the given ones. In a CA of two categorical columns, a
        record takes the coordinates of its row category.
        """
        return self._rows.coordinates(X, as_frame=self._as_frame)

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """Analyse a table, and return the coordinates of its rows."""
        self.fit(table := as_table(X, reread=True), y, sample_weight)
        return self._rows.coordinates(table, True, self._as_frame)

    def rows(self, X: Any, sample_weight: Any = None) -> Any:
        """The `Cloud` of the rows that were fitted, with their contributions.

        For a Spark frame it is a lazy frame, returned after one scan has checked the rows.
        """
        return self._rows.active_cloud(X, sample_weight)

    def project(self, X: Any) -> Any:
        """The `Cloud` of any rows, as supplementary points; for a Spark frame, a lazy frame."""
        return self._rows.supplementary_cloud(X)

    def inverse_transform(self, X: Any) -> Any:
        """The active columns, rebuilt from coordinates on the first axes.

        A categorical variable takes its most likely level, and counts come back as row profiles
        (in an MFA, as if the row had the average share of each frequency group).
        """
        return rebuilding.rebuild(self._rows.plan, self._rows.solution, X)

    def complete(self, X: Any, indicators: bool = False) -> Any:
        """The table with the gaps of its active columns filled, each row by the frozen model.

        Unless ``missing="impute"``, a gap takes the mean or the commonest level. With `indicators`,
        the result is a pandas table of the numbers and of each level's imputed indicator.
        """
        return gaps.complete(self._rows, X, indicators)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the axes."""
        if input_features is not None:
            if not np.array_equal(
                getattr(self, "feature_names_in_", input_features), input_features
            ):
                raise DataError("input_features is not equal to feature_names_in_.")
            if len(input_features) != self.n_features_in_:
                raise DataError(
                    "input_features should have length equal to number of features "
                    f"({self.n_features_in_}), got {len(input_features)}."
                )
        return np.array(self.as_model().solution.dimensions, dtype=object)

    @property
    def n_features_in_(self) -> int:
        return len(self.as_model().plan.columns)

    @property
    def feature_names_in_(self) -> Array:
        if not all(isinstance(name, str) for name in self.as_model().plan.columns):
            raise AttributeError("The columns of the fitted table are not named by strings.")
        return np.array(self.as_model().plan.columns, dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = getattr(self, "missing", "error") != "error"
        tags.input_tags.sparse = True
        return tags

    def _held(self) -> Collection[str]:
        model = self.as_model()
        return [*model.tables, *VALUES, *model.method.values]


@dataclass(eq=False, repr=False, kw_only=True)
class ByColumn(Analysis):
    active: Any = None
    supplementary: Any = ()
    ignore: Any = ()


@dataclass(eq=False, repr=False, kw_only=True)
class Observations(Analysis):
    """For a table whose rows are individuals."""

    frequency_weights: bool = False
    missing: str = "auto"
    impute_rank: int = 2


@dataclass(eq=False, repr=False, kw_only=True)
class Categories(Observations):
    """For a method in which categories are active."""

    unknown: str = "passive"
    passive: Any = None
    min_share: float = 0
    rare: str = "passive"


@dataclass(eq=False, repr=False, kw_only=True)
class PCA(Observations, ByColumn):
    """Principal component analysis, with supplementary variables, categories and rows.

    The axes are the eigenvectors of the correlation matrix, or of the covariance matrix, of the
    active columns. Text and categorical columns are supplementary.

    Parameters
    ----------
    n_components : int or None, default=5
        Axes to keep, cut to the rank. None keeps all.
    active, supplementary, ignore : column names
        Without `active`, every column that has no other role is active. ``"q1:q9"`` is a range.
    explanatory, given : column names
        Analyse the active columns' fit on the `explanatory` ones, after taking out their fit on the
        `given` ones. Both take numbers and categories.
    index : column name, optional
        The column that labels the rows.
    categorical, numeric : column names
        Override the kind that a column's type suggests.
    codebook : Codebook or path, optional
    supplementary_rows, ignore_rows : labels, {column: values}, or a range such as "a:b"
        Rows that are placed on the axes without shaping them, and rows that are left out.
    weights : column name, optional
        The rows' weights.
    frequency_weights : bool, default=False
        Whether the weights are counts, so that N = Σw. Otherwise N = (Σw)²/Σw².
    missing : {"auto", "drop", "impute", "error"}, default="auto"
        Mean substitution, casewise deletion, regularised iterative imputation, or refusal.
    impute_rank : int, default=2
        The number of axes from which gaps are imputed.
    scale : bool, default=True
        Analyse correlations; otherwise covariances.
    ddof : {0, 1}, default=0
        Variances have the divisor N − ddof.
    column_weights : dict, optional
        A weight for some active columns; the others weigh 1.

    Examples
    --------
    >>> import factormap as fm
    >>> penguins = fm.datasets.penguins().dropna()
    >>> pca = fm.PCA(supplementary=["year"]).fit(penguins)
    >>> pca.eigenvalues_["share"].round(2).tolist()
    [0.69, 0.19, 0.09, 0.03]
    """

    scale: bool = True
    ddof: int = 0
    column_weights: Mapping[Any, float] | None = None

    method = "PCA"


@dataclass(eq=False, repr=False, kw_only=True)
class CA(ByColumn):
    """Correspondence analysis of a table of counts.

    CA is the PCA of the row profiles, each weighing its row's total, in which a column is divided
    by its mass c and weighted by c: the χ² distance. Rows and columns are both given in principal
    coordinates. Text columns are supplementary groups of rows.

    Parameters
    ----------
    n_components : int or None, default=5
        Axes to keep, cut to the rank. None keeps all.
    active, supplementary, ignore : column names
        Without `active`, every column that has no other role is active. ``"q1:q9"`` is a range.
    explanatory, given : column names
        Analyse the active columns' fit on the `explanatory` ones, after taking out their fit on the
        `given` ones. Both take numbers and categories.
    index : column name, optional
        The column that labels the rows.
    subset : column names, optional
        Analyse only these columns, but with the margins of all the active ones.
    cross : two column names, optional
        Take one record per observation, and count these two columns against each other: the first
        gives the rows. Two active columns that are both text or categorical imply this.
    weights : column name, optional
        What each record counts for. Weights that are not whole are survey weights, not counts.
    categorical, numeric : column names
        Codes and measurements beside the counts, which are supplementary unless they are
        explanatory or given. Negative values, and fractions among whole counts, are measurements.
    base : float, optional
        The number of observations behind a table of shares, which has no tests without it.
    codebook : Codebook or path, optional
    supplementary_rows, ignore_rows : labels, {column: values}, or a range such as "a:b"
        Rows that are placed on the axes without shaping them, and rows that are left out.

    Examples
    --------
    >>> import factormap as fm
    >>> ca = fm.CA(active=["dawn", "day", "dusk", "night"]).fit(fm.datasets.wildlife_strikes())
    >>> ca.columns_.contributions["dim1"].idxmax()
    'night'
    """

    subset: Any = None
    cross: Any = None
    base: float | None = None

    method = "CA"

    def project_columns(self, X: Any, sample_weight: Any = None) -> Cloud:
        """The cloud of further columns of counts. `X` holds them beside the fitted table."""
        table, model = as_table(X, reread=True), self.as_model()
        plan = model.plan
        known = {*(plan.active + plan.covariates).names, plan.index, *plan.settings.ignore}
        added = [name for name in table.names if table.types[name] in NUMERIC and name not in known]
        return model.with_supplementary(table, added, sample_weight).supplementary_columns

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags


@dataclass(eq=False, repr=False, kw_only=True)
class MCA(Categories, ByColumn):
    """Multiple correspondence analysis, with passive categories and supplementary variables.

    MCA is the PCA of the columns y/p − 1, weighted by p/Q, where y is the indicator of a category,
    p its share of the rows and Q the number of questions. It is computed from the Burt table.

    Parameters
    ----------
    n_components : int or None, default=5
        Axes to keep, cut to the rank. None keeps all.
    active, supplementary, ignore : column names
        Without `active`, every column that has no other role is active. ``"q1:q9"`` is a range.
    explanatory, given : column names
        Analyse the active columns' fit on the `explanatory` ones, after taking out their fit on the
        `given` ones. Both take numbers and categories.
    index : column name, optional
        The column that labels the rows.
    categorical, numeric : column names
        Override the kind that a column's type suggests. An active number is taken as categories
        if it has at most 20 whole values, and is otherwise cut into classes.
    codebook : Codebook or path, optional
    supplementary_rows, ignore_rows : labels, {column: values}, or a range such as "a:b"
        Rows that are placed on the axes without shaping them, and rows that are left out.
    weights : column name, optional
        The rows' weights.
    frequency_weights : bool, default=False
        Whether the weights are counts, so that N = Σw. Otherwise N = (Σw)²/Σw².
    missing : {"auto", "category", "drop", "impute", "error"}, default="auto"
        Missing answers are a passive category, an active one, deleted casewise, imputed, or
        refused.
    impute_rank : int, default=2
        The number of axes from which missing answers are imputed.
    unknown : {"passive", "error"}, default="passive"
        What becomes of a level that is first seen after the fit.
    passive : [levels] or {variable: [levels]}, optional
        Categories that do not shape the axes (specific MCA), in every question or in some.
    min_share : float, default=0
        Categories with a smaller share of the weight are rare.
    rare : {"passive", "pool"}, default="passive"
        With "pool", a rare step of a scale joins a neighbour, and other rare levels each other.
    column_weights : dict, optional
        A question of weight 2 counts as if it were there twice. The others weigh 1.
    bins : int or dict, default=5
        The number of quantile classes, or ``{column: count or edges}``.
    variant : {"indicator", "burt", "joint"}, default="indicator"
        Analyse the disjunctive table, the Burt table, or only the Burt table's off-diagonal blocks
        at the rank `n_components`.

    Examples
    --------
    >>> import factormap as fm
    >>> survey = fm.datasets.anes96()
    >>> mca = fm.MCA(active=["self_placement", "party", "education"], supplementary=["vote"])
    >>> mca.fit(survey).categories_.coordinates.shape
    (21, 5)
    """

    bins: int | Mapping[Any, Any] = 5
    variant: str = "indicator"
    column_weights: Mapping[Any, float] | None = None

    method = "MCA"


class ClassSpecificMCA(MCA):
    """What `class_specific` returns. It describes the rows of the subcloud, and no others."""

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        raise DataError("A class-specific analysis is fitted by `class_specific`, from its MCA.")

    partial_fit = fit


@dataclass(eq=False, repr=False, kw_only=True)
class FAMD(Categories, ByColumn):
    """Factor analysis of numeric and categorical variables together.

    Numbers are standardised, and the indicator y of a category with share p becomes (y − p)/√p.
    Each axis then maximises Σ r² + Σ η² over the variables, so that none can give it more than 1.
    On numbers alone this is a scaled PCA. A category lies at the mean point of its rows.

    The arguments are those of `MCA`, without `bins` and `variant`. Whole numbers are numeric unless
    they are named in `categorical`.

    Examples
    --------
    >>> import factormap as fm
    >>> famd = fm.FAMD(ignore=["year"]).fit(fm.datasets.penguins().dropna())
    >>> famd.variable_contributions_["dim1"].idxmax()
    'species'
    """

    method = "FAMD"


@dataclass(eq=False, repr=False, kw_only=True)
class MFA(Categories):
    """Multiple factor analysis of variables that come in groups.

    Each group is coded as its own analysis would code it (PCA, MCA, FAMD or CA), and divided by
    that analysis's first eigenvalue, so that no group can give an axis more than 1. The arguments
    that are not listed here are those of `FAMD`.

    Parameters
    ----------
    n_components : int or None, default=5
        Axes to keep, cut to the rank. None keeps all.
    groups : dict
        ``{name: [columns]}``. Columns in no group are ignored.
    supplementary_groups : names of groups
    group_types : dict, optional
        ``{name: type}``: "scaled" or "centered" numbers, "categorical", "mixed", or "frequency" for
        counts. By default a group's numbers are scaled.

    Examples
    --------
    >>> import factormap as fm
    >>> cells = fm.datasets.breast_cancer()
    >>> groups = {g: list(cells.filter(regex=f"^{g}_")) for g in ["mean", "error", "worst"]}
    >>> fm.MFA(groups=groups).fit(cells).rv_["mean"].drop(["mean", "MFA"]).idxmax()
    'worst'
    """

    groups: Mapping[Any, Any] | None = None
    supplementary_groups: Any = ()
    group_types: Mapping[Any, str] | None = None

    method = "MFA"

    def partial_rows(self, X: Any) -> dict[Name, Any]:
        """Each row as each active group sees it. A row is the mean of its partial rows."""
        return self._rows.partial_points(X)


def class_specific(model: Any, X: Any, where: Any, sample_weight: Any = None) -> Analysis:
    """The MCA of some rows, centred on themselves but with the whole cloud's distances.

    Parameters
    ----------
    model : MCA
        The fitted analysis of the whole cloud.
    X : table
    where : (variable, level), {variable: levels}, or a mask of the rows
    sample_weight : array-like, optional
        The weights of all the rows, if the model was fitted with some.
    """
    return estimator_of(subclouds.class_specific(model_of(model), X, where, sample_weight))


def estimator_of(model: Model) -> Analysis:
    kinds = {kind.method: kind for kind in (PCA, CA, MCA, FAMD, MFA)}
    kind = ClassSpecificMCA if model.method.own_rows_only else kinds[model.method.name]
    estimator = kind(**model.arguments)
    arguments = plain(estimator.get_params(deep=False))  # the command leaves defaults out
    return estimator.holding(
        model if arguments == model.arguments else replace(model, arguments=arguments)
    )


@_with_tables(TABLES)
@dataclass(eq=False, repr=False)
class HCPC(ClusterMixin, Face):  # type: ignore[misc]
    """Ward's classification of the rows on a model's kept axes, consolidated by k-means.

    Clusters are numbered from 1 along the first axis. A row that has no place on the axes is 0.
    In a CA of two categorical columns, the rows are the levels of the first.

    Parameters
    ----------
    model : PCA, CA, MCA, FAMD or MFA
        If it is fitted, it is used as it is, with its weights. If not, or if its arguments have
        been set again since, a copy is fitted.
    n_clusters : int, optional
        By default, the number after which the inertia within clusters stops falling fast.
    min_clusters, max_clusters : int
        The range of that search.
    consolidate : bool, default=True
        Improve the tree's partition by Hartigan and Wong's k-means.
    n_axes : int, optional
        Classify on the first axes only. `model_` then has only those.

    Examples
    --------
    >>> import factormap as fm
    >>> penguins = fm.datasets.penguins().dropna()
    >>> clusters = fm.HCPC(fm.FAMD(ignore=["year", "sex"]), n_clusters=3).fit(penguins)
    >>> clusters.centers_.shape
    (3, 5)
    """

    model: Analysis
    n_clusters: int | None = None
    min_clusters: int = 2
    max_clusters: int = 10
    consolidate: bool = True
    n_axes: int | None = None

    def __sklearn_clone__(self) -> Self:
        model = copy.copy(self.model) if self._is_frozen() else clone(self.model)
        return type(self)(**self.get_params(deep=False) | {"model": model})

    def _is_frozen(self) -> bool:
        model = self.model
        if not (isinstance(model, Analysis) and model.__sklearn_is_fitted__()):
            return False
        return bool(plain(model.get_params(deep=False)) == model.as_model().arguments)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Classify the rows of a table. Rows without weight go to the nearest centre."""
        choices = Choices(**{own.name: getattr(self, own.name) for own in fields(Choices)})
        model = self.model
        if isinstance(model, Analysis) and not self._is_frozen():
            model = clone(model).fit(X := as_table(X, reread=True), sample_weight=sample_weight)
        self._result = classify(model_of(model), X, sample_weight, choices)
        return self

    def as_clustering(self) -> Clustering:
        """The immutable result of the fit."""
        clustering: Clustering = self._fitted
        return clustering

    def named(self, names: Any) -> Self:
        """A copy whose clusters have names, as ``{1: "Savers"}`` or in a list.

        Figures, documents and `sizes_` show them. Labels stay numbers, and `names_` maps them.
        """
        return self.holding(self.as_clustering().named(names))

    def as_grouping(self, table: Table) -> Grouping:
        return self.as_clustering().as_grouping(table)

    def predict(self, X: Any) -> Any:
        """The cluster whose centre is nearest each row. A Spark frame gains a `cluster` column."""
        return self.as_clustering().predict(X)

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        return self.fit(X, y, sample_weight).labels_

    def describe(self, X: Any, sample_weight: Any = None) -> Tables:
        """`describe_groups` for the clusters, on the model's variables and with its weights."""
        return self.as_clustering().describe(X, sample_weight)

    @property
    def model_(self) -> Analysis:
        """The fitted analysis on whose axes the rows were classified."""
        return estimator_of(self.as_clustering().model)

    def _held(self) -> Collection[str]:
        return TABLES
