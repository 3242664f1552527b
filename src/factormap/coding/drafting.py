"""A first codebook for a table."""

from typing import Any

from factormap.sources.table import Table


def drafted(table: Table) -> dict[str, Any]:
    """The arguments of a `Codebook`."""
    return {"labels": dict(table.titles), "codes": dict(table.codes)}
