"""Factor analysis of mixed data."""

from dataclasses import dataclass

from factormap.model.diagram import Diagram, Metric, Problem, solve, standardising
from factormap.model.method import Method
from factormap.model.roles import Role


@dataclass(frozen=True, kw_only=True, eq=False)
class Mixed(Method):
    """Numbers at unit variance, beside the indicators as (y − p)/√p."""

    name, title = "FAMD", "Factor analysis of mixed data"

    def metric(self, problem: Problem) -> Metric:
        return standardising(problem.columns, problem.size)

    def imputation_metric(self, problem: Problem) -> Metric:
        """Imputed indicators vary less than true ones; each variable is brought back to 1."""
        metric, columns = self.metric(problem), problem.columns
        levels = columns.where(Role.ACTIVE, numbers=False)
        names, variables = columns.by_variable(levels)
        for q in range(len(names)):
            own = levels[variables == q]
            metric.weight[own] /= solve(problem, Diagram(own, metric), 1).values[0]
        return metric
