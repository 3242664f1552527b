"""Factor analysis of mixed data."""

from dataclasses import dataclass

from factormap.methods.shared import Categories, Observations, Roles
from factormap.results.roles import Role
from factormap.results.solution import Metric, Problem, standardising


@dataclass(eq=False, repr=False, kw_only=True)
class FAMD(Categories, Observations, Roles):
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

    def _metric(self, problem: Problem) -> Metric:
        return standardising(problem.columns, problem.size)

    def _imputation_metric(self, problem: Problem) -> Metric:
        """Imputed indicators vary less than true ones; each variable is brought back to 1."""
        metric, columns = self._metric(problem), problem.columns
        levels = columns.where(Role.ACTIVE, numbers=False)
        names, variables = columns.by_variable(levels)
        for q in range(len(names)):
            own = levels[variables == q]
            metric.weight[own] /= problem.axes(own, metric.root(own), 1).values[0]
        return metric
