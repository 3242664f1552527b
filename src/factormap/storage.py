"""Models on disk."""

from typing import Any


def save(model: Any, path: Any) -> None:
    raise NotImplementedError


def load(path: Any) -> Any:
    raise NotImplementedError


def load_result(path: Any) -> Any:
    raise NotImplementedError
