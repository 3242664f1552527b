"""The figures that `--plot` names, each with those of the command's options that it takes."""

import inspect
from pathlib import Path
from typing import Any

from factormap.cli.parsing import assignments, value_of
from factormap.errors import DataError, suggestion
from factormap.present import plot

FIGURES = {name: getattr(plot, name) for name in plot.__all__ if name != "bootstrap"}


def wanted(texts: list[str]) -> list[tuple[str, Path]]:
    """From ``map.png`` or ``scree=scree.pdf``."""
    found = []
    for text in texts:
        name, equals, path = text.partition("=")
        if not (equals and name.replace("-", "_").isidentifier()):
            name, path = "main_map", text
        if (name := name.replace("-", "_")) not in FIGURES:
            raise DataError(f"--plot knows no figure {name!r}. {suggestion(name, FIGURES)}")
        found.append((name, Path(path)))
    return found


def options(names: list[str], texts: list[str] | None) -> dict[str, Any]:
    """Those of `--plot-option`. One that no figure takes is refused."""
    known = parameters(names) - {"model", "X", "clusters", "ax", "sample_weight", "supplementary"}
    found = assignments("--plot-option", texts)
    for name in (name for name, own in found.items() if name not in known or not own):
        raise DataError(
            f"No figure of --plot takes {name!r}, or it has no value. {suggestion(name, known)}"
        )
    return {name: value_of(name, own) for name, own in found.items()}


def parameters(names: list[str]) -> set[str]:
    return {own for name in names for own in _parameters(name)}


def _parameters(name: str) -> list[str]:
    """A figure that ends in `**options` hands them on to another."""
    own = inspect.signature(FIGURES[name]).parameters
    further = _parameters("rows" if name == "clusters" else "biplot") if "options" in own else []
    taken = ("model", "color") if name == "clusters" else ()
    return [*own, *(other for other in further if other not in taken)]


def drawn(name: str, given: dict[str, Any]) -> Any:
    taken = _parameters(name)
    if taken[0] == "clusters" and given["clusters"] is None:
        raise DataError(f"The figure {name!r} needs --clusters.")
    own = {key: value for key, value in given.items() if key in taken and value is not None}
    if name == "interaction" and not own.keys() >= {"a", "b"}:
        raise DataError("An interaction needs --plot-option a=COLUMN --plot-option b=COLUMN.")
    return FIGURES[name](**own)
