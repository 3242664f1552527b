"""The estimators as `pyspark.ml` stages.

Each takes the arguments of its namesake, which are also its `Param`s. A fitted stage appends the
columns `dim1`, `dim2`, ... and has the ordinary model as `model`.
"""

import base64
import io
from typing import Any, ClassVar, Self

from pyspark.ml import Estimator, Model
from pyspark.ml.param import Param, Params
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable

import factormap as fm
from factormap import storage
from factormap.arguments import plain
from factormap.errors import DataError, suggestion

__all__ = ["CA", "FAMD", "MCA", "MFA", "PCA", "FactorModel"]

UNOWNED = Params._dummy()  # noqa: SLF001
"""Spark's own way to declare a `Param` on a class."""


class FactorModel(Model, DefaultParamsReadable, DefaultParamsWritable):  # type: ignore[misc]
    """A fitted analysis, as a stage."""

    archive = Param(UNOWNED, "archive", "the model, as `factormap.save` writes it, in base64")

    def __init__(self, model: Any = None) -> None:
        super().__init__()
        if model is not None:
            storage.write(model, file := io.BytesIO())
            self._set(archive=base64.b64encode(file.getvalue()).decode())

    @property
    def model(self) -> Any:
        """The factormap model, with all its tables."""
        return storage.read(io.BytesIO(base64.b64decode(self.getOrDefault("archive"))), "The stage")

    def _transform(self, dataset: Any) -> Any:
        return self.model.transform(dataset)


def _plain(value: Any) -> Any:
    """Lists, dictionaries and Python's own scalars, which are all that Spark can save."""
    value = plain(value.document() if isinstance(value, fm.Codebook) else value)
    return list(value) if isinstance(value, tuple) else value


class _Stage(Estimator, DefaultParamsReadable, DefaultParamsWritable):  # type: ignore[misc]
    _method: ClassVar[Any]

    def __init_subclass__(cls, method: Any) -> None:
        cls._method, cls.__doc__ = method, f"`factormap.{method.__name__}` as a stage."
        for name in method().get_params():
            text = f"as in factormap.{method.__name__}"
            setattr(cls, name, Param(UNOWNED, name, text, _plain))

    def __init__(self, n_components: int | None = 5, **arguments: Any) -> None:
        super().__init__()
        self._setDefault(**self._method().get_params())
        self.setParams(n_components=n_components, **arguments)

    def setParams(self, **arguments: Any) -> Self:
        known = self._method().get_params()
        for name in arguments.keys() - known.keys():
            raise DataError(f"There is no argument {name!r}. {suggestion(name, known)}")
        self._set(**arguments)
        return self

    def _fit(self, dataset: Any) -> FactorModel:
        arguments = {param.name: self.getOrDefault(param) for param in self.params}
        return FactorModel(self._method(**arguments).fit(dataset))


class PCA(_Stage, method=fm.PCA): ...


class CA(_Stage, method=fm.CA): ...


class MCA(_Stage, method=fm.MCA): ...


class FAMD(_Stage, method=fm.FAMD): ...


class MFA(_Stage, method=fm.MFA): ...
