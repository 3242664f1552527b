"""A fitted model in a few lines, for a terminal or a notebook."""

from html import escape

import pandas as pd

from factormap.errors import plural
from factormap.model.roles import Role
from factormap.model.solution import Solution

RATES = {
    "share": "share",
    "cumulative": "cumulative",
    "benzecri_share": "Benzécri",
    "greenacre_share": "Greenacre",
}
MOST_AXES = MOST_NOTES = 5


def headline(method: str, solution: Solution) -> str:
    columns = solution.columns
    parts = [plural(len(columns.variables(Role.ACTIVE, Role.PASSIVE)), "active variable")]
    if levels := len(columns.where(Role.ACTIVE, numbers=False)):
        parts.append(f"{levels:,} active categories")
    for role in Role.EXPLANATORY, Role.GIVEN:
        if count := len(columns.variables(role)):
            parts.append(plural(count, f"{role.name.lower()} variable"))
    return f"{method} of {plural(solution.margins.sample.rows, 'row')}: {', '.join(parts)}"


def shown_eigenvalues(eigenvalues: pd.DataFrame, most: int = MOST_AXES) -> pd.DataFrame:
    """The first axes as text, with shares in percent."""
    first = eigenvalues.head(most)
    rates = {
        title: first[name].map("{:.1%}".format).where(first[name].notna(), "")
        for name, title in RATES.items()
        if name in first
    }
    return pd.DataFrame({"eigenvalue": first["eigenvalue"].map("{:#.4g}".format)} | rates)


def _shortened(notes: list[str]) -> list[str]:
    lines = [text if len(text) <= 160 else f"{text[:157]}..." for text in notes[:MOST_NOTES]]
    return lines + ["See `notes_` for the rest."] * (lines != notes)


def as_text(title: str, table: pd.DataFrame, notes: list[str]) -> str:
    return "\n".join([title, table.to_string(), *_shortened(notes)])


def as_html(title: str, table: pd.DataFrame, notes: list[str]) -> str:
    items = "".join(f"<li>{escape(text)}</li>" for text in _shortened(notes))
    return f"<b>{escape(title)}</b>{table.to_html()}<ul>{items}</ul>"


class Summarised:
    """Shows a result by its `overview`, and what has none as its other bases do."""

    def overview(self) -> tuple[str, pd.DataFrame, list[str]] | None:
        """A title, a table and some notes."""
        raise NotImplementedError

    def __repr__(self) -> str:
        overview = self.overview()
        return super().__repr__() if overview is None else as_text(*overview)

    def _repr_html_(self) -> str:
        overview = self.overview()
        return f"<pre>{escape(repr(self))}</pre>" if overview is None else as_html(*overview)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}
