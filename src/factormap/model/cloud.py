"""Sets of tables, and among them the cloud: points on the axes, with what describes them."""

from html import escape
from typing import Any

import pandas as pd


class Tables:
    """Some tables that go together, each an attribute. `tables` lists them."""

    def __init__(self, title: str, **tables: pd.DataFrame | pd.Series) -> None:
        self.title = title
        self.tables = list(tables)
        vars(self).update(tables)

    def __getattr__(self, name: str) -> Any:
        held = ", ".join(vars(self).get("tables", []))
        raise AttributeError(f"There is no table {name!r}. The tables are: {held}.")

    def _frames(self) -> dict[str, pd.DataFrame]:
        frames = {name: pd.DataFrame(getattr(self, name)) for name in self.tables}
        return {name: frame for name, frame in frames.items() if len(frame)}

    def __repr__(self) -> str:
        parts = [
            f"{name}\n{frame.to_string(max_rows=12)}" for name, frame in self._frames().items()
        ]
        return "\n\n".join([self.title, *parts])

    def _repr_html_(self) -> str:
        parts = (
            f"<p>{name}</p>{frame.to_html(max_rows=12)}" for name, frame in self._frames().items()
        )
        return f"<b>{escape(self.title)}</b>{''.join(parts)}"


class Cloud(Tables):
    """Points and their tables, each an attribute. `tables` lists those that this cloud has.

    Attributes
    ----------
    coordinates : DataFrame
        Points × axes.
    cos2 : DataFrame
        The share of a point's squared distance to the centre that lies along each axis.
    contributions : DataFrame
        The share of each axis's variance that a point accounts for. Active points only.
    """

    coordinates: pd.DataFrame
    cos2: pd.DataFrame
    contributions: pd.DataFrame

    def __len__(self) -> int:
        return len(self.coordinates)

    def to_frame(self) -> pd.DataFrame:
        """All the tables side by side, under columns (table, axis)."""
        return self._joined(self.tables, slice(None))

    def _joined(self, names: list[str], axes: slice, rows: slice = slice(None)) -> pd.DataFrame:
        tables = {name: getattr(self, name).iloc[rows] for name in names}
        frames = {
            name: table.to_frame("") if table.ndim == 1 else table.iloc[:, axes]
            for name, table in tables.items()
        }
        return pd.concat(frames, axis=1)

    def _preview(self) -> tuple[str, pd.DataFrame, str]:
        main = ["counts", "masses", "coordinates", "contributions", "cos2"]
        shown = slice(None) if len(self) <= 60 else slice(10)
        frame = self._joined([name for name in main if name in self.tables], slice(2), shown)
        heading = f"{self.title}: {len(self):,} points on {self.coordinates.shape[1]} axes"
        cut = f"First {len(frame)} points. " if len(frame) < len(self) else ""
        return heading, frame, f"{cut}Tables: {', '.join(self.tables)}"

    def __repr__(self) -> str:
        heading, frame, footer = self._preview()
        body = frame.to_string(float_format=short) if len(frame) else "(none)"
        return f"{heading}\n{body}\n{footer}"

    def _repr_html_(self) -> str:
        heading, frame, footer = self._preview()
        return f"<b>{escape(heading)}</b>{frame.to_html(float_format=short)}<p>{footer}</p>"


def short(number: float) -> str:
    """A number for display: three decimals, unless it is too large or too small for them."""
    if abs(number) >= 1000 and abs(number) < 1e12:
        return f"{number:,.0f}"
    return f"{number:.3f}" if abs(number) < 1000 else f"{number:.3g}"
