"""The words in which the schema is declared. A shape writes a value, and checks what it reads."""

from collections.abc import Callable, Sized
from typing import Any, NamedTuple

import numpy as np

Sizes = dict[str, int]
"""The length of each named dimension, from the first value that had it."""


class UnknownKeyError(LookupError):
    """A later version may have added the key, and to pass over it could change the results."""


class Shape(NamedTuple):
    write: Callable[[Any], Any]
    read: Callable[[Any, Sizes], Any]


def require(holds: Any, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def _measure(value: Sized, dimension: str | None, sizes: Sizes) -> None:
    if dimension and sizes.setdefault(dimension, len(value)) != len(value):
        raise ValueError(f"the numbers of {dimension} disagree")


def plain(kind: Any) -> Shape:
    def read(value: Any, _: Sizes) -> Any:
        if not isinstance(value, kind):
            raise TypeError(f"unexpected {type(value).__name__}")
        return value

    return Shape(lambda value: value, read)


VALUE, TEXT, FLAG, WHOLE, NUMBER = map(plain, (object, str, bool, int, int | float))


def array(dtype: Any, *dimensions: str | None, below: str | int | None = None) -> Shape:
    """With `below`, it holds positions: along that dimension, or under that number."""

    def read(value: Any, sizes: Sizes) -> Any:
        require(value.ndim == len(dimensions), "an array has the wrong shape")
        for dimension, length in zip(dimensions, value.shape, strict=True):
            _measure(range(length), dimension, sizes)
        if below is not None and value.size:
            limit = sizes[below] if isinstance(below, str) else below
            require(0 <= value.min() <= value.max() < limit, "a position is out of range")
        return value.astype(dtype, casting="same_kind", copy=False)

    return Shape(np.asarray, read)


def floats(*dimensions: str | None) -> Shape:
    return array(float, *dimensions)


def optional(shape: Shape) -> Shape:
    return Shape(
        lambda value: None if value is None else shape.write(value),
        lambda value, sizes: None if value is None else shape.read(value, sizes),
    )


def many(shape: Shape, dimension: str | None = None) -> Shape:
    def read(values: Any, sizes: Sizes) -> list[Any]:
        require(isinstance(values, list), "a list is missing")
        _measure(values, dimension, sizes)
        return [shape.read(value, sizes) for value in values]

    return Shape(lambda values: [shape.write(value) for value in values], read)


def row(*shapes: Shape) -> Shape:
    """A tuple, written as a list."""
    return Shape(
        lambda values: [own.write(value) for own, value in zip(shapes, values, strict=True)],
        lambda values, sizes: tuple(
            own.read(value, sizes) for own, value in zip(shapes, values, strict=True)
        ),
    )


def by_name(shape: Shape, **others: Shape) -> Shape:
    """A dictionary whose values have one shape, except under the names of the `others`."""
    return Shape(
        lambda own: {name: others.get(name, shape).write(own[name]) for name in own},
        lambda own, sizes: {n: others.get(n, shape).read(v, sizes) for n, v in own.items()},
    )


def converted(shape: Shape, write: Callable[[Any], Any], read: Callable[[Any], Any]) -> Shape:
    return Shape(lambda own: shape.write(write(own)), lambda *own: read(shape.read(*own)))


def apart(shape: Shape) -> Shape:
    """With dimensions of its own."""
    return Shape(shape.write, lambda value, _: shape.read(value, {}))


def never_written(shape: Shape) -> Shape:
    return Shape(lambda _: ..., shape.read)


def one_of(**cases: tuple[type, Shape]) -> Shape:
    """Written under the key of the first class that it is of."""

    def write(value: Any) -> dict[str, Any]:
        key = next(key for key, (kind, _) in cases.items() if isinstance(value, kind))
        return {key: cases[key][1].write(value)}

    def read(entries: Any, sizes: Sizes) -> Any:
        ((key, value),) = entries.items()
        if key not in cases:
            raise UnknownKeyError(key)
        return cases[key][1].read(value, sizes)

    return Shape(write, read)


def record(build: Callable[..., Any], /, **keys: Shape | tuple[str, Shape]) -> Shape:
    """An object, as `key=shape`, or as `key=(field, shape)` where its field has another name.

    A key that is absent leaves its field at the default.
    Keys are read in this order, so a dimension must come before the positions along it.
    """
    entries = {key: (key, own) if isinstance(own, Shape) else own for key, own in keys.items()}

    def write(value: Any) -> dict[str, Any]:
        found = ((key, own.write(getattr(value, field))) for key, (field, own) in entries.items())
        return {key: written for key, written in found if written is not ...}

    def read(found: Any, sizes: Sizes) -> Any:
        for key in found.keys() - entries.keys():
            raise UnknownKeyError(key)
        given = ((key, *entry) for key, entry in entries.items() if key in found)
        return build(**{field: shape.read(found[key], sizes) for key, field, shape in given})

    return Shape(write, read)
