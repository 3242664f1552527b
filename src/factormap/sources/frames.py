"""NumPy arrays and pandas frames, which are read in place."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from factormap.core.batch import Array, Name
from factormap.errors import DataError, Note
from factormap.sources.table import ANNOTATIONS, MemoryTable, selector, told_apart
from factormap.sources.values import NUMERIC, Coded, Type, Values, arrow_type, label, labels

OBJECT_TYPES = {
    **dict.fromkeys(["floating", "integer", "mixed-integer-float", "decimal"], Type.NUMBER),
    **dict.fromkeys(["date", "datetime", "datetime64"], Type.DATE),
    "boolean": Type.BOOLEAN,
    "time": Type.TIME,
    "timedelta": Type.DURATION,
    "empty": Type.EMPTY,
    "complex": Type.OTHER,
}
"""What pandas infers of an object column. Anything else is text."""

KIND_TYPES = {
    **dict.fromkeys("iuf", Type.NUMBER),
    "b": Type.BOOLEAN,
    "M": Type.DATE,
    "m": Type.DURATION,
}


def _dtype_type(dtype: Any) -> Type:
    if isinstance(dtype, pd.CategoricalDtype | pd.IntervalDtype):
        return Type.CATEGORY
    if isinstance(dtype, pd.StringDtype):
        return Type.TEXT
    if isinstance(dtype, pd.ArrowDtype):
        return arrow_type(dtype.pyarrow_dtype)
    if isinstance(dtype, pd.PeriodDtype):
        return Type.DATE
    if dtype.kind == "f" and getattr(dtype, "itemsize", 8) < 8:
        return Type.SINGLE
    return KIND_TYPES.get(dtype.kind, Type.OTHER)


def _object_type(values: Array) -> Type:
    if pd.api.types.infer_dtype(values[:64], skipna=True) == "string":
        return Type.TEXT  # whatever follows, the column is not all numbers or all dates
    return OBJECT_TYPES.get(pd.api.types.infer_dtype(values[pd.notna(values)]), Type.TEXT)


def _labels(levels: pd.Index) -> list[str]:
    if isinstance(levels.dtype, pd.StringDtype) and levels.dtype.storage != "python":
        return labels(pa.array(levels.array))  # several times faster than through pandas
    listed = levels.to_numpy() if levels.dtype.kind == "f" else levels.tolist()
    return [label(level) for level in listed]


class ArrayTable(MemoryTable):
    """A matrix of numbers, whose columns are named by position unless `names` are given."""

    named = False

    def __init__(self, array: Array, names: list[Name] | None = None) -> None:
        self.rows, width = array.shape
        super().__init__(names or list(range(width)), [_dtype_type(array.dtype)] * width)
        self._array = array
        self._positions = dict(zip(self.names, range(width), strict=True))

    def column(self, name: Name, rows: slice) -> Values:
        return self._array[rows, self._positions[name]]

    def matrix(self, names: list[Name], rows: slice) -> Array:
        if names == self.names:
            return self._array[rows]
        return self._array[rows, selector([self._positions[name] for name in names])]

    def to_pandas(self) -> pd.DataFrame:
        return pd.DataFrame(self._array, self.row_labels(), self.names, copy=True)

    def like(self, frame: pd.DataFrame) -> Any:
        array = frame.to_numpy()
        array.flags.writeable = True  # pandas guards its frame, which nothing else holds
        return array


class SparseTable(ArrayTable):
    """A SciPy sparse matrix, which stays sparse."""

    sparse = True

    def __init__(self, matrix: Any, names: list[Name] | None = None) -> None:
        matrix = sparse.csr_array(matrix)
        try:  # kernels check no bounds
            matrix.check_format()
        except ValueError as error:
            raise DataError(f"The sparse matrix is malformed: {error}.") from error
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        super().__init__(matrix, names)
        if (wrong := ~np.isfinite(matrix.data)).any():
            raise DataError(
                f"Column {self.names[matrix.indices[wrong.argmax()]]!r} of the sparse matrix holds "
                "NaN or an infinite value. Correct it, or pass a dense table."
            )

    def to_pandas(self) -> pd.DataFrame:
        raise DataError("A sparse table has no gaps to fill, and is never made dense.")

    def column(self, name: Name, rows: slice) -> Values:
        return self.matrix([name], rows).toarray()[:, 0]  # type: ignore[attr-defined]

    def matrix(self, names: list[Name], rows: slice) -> Array:
        whole = names == self.names and rows == slice(0, self.rows)
        return self._array if whole else super().matrix(names, rows)


class LabelledTable(ArrayTable):
    """A matrix that stands for a pandas frame."""

    named = True

    def __init__(self, matrix: Any, names: list[Name], index: pd.Index) -> None:
        super().__init__(matrix, names)
        self._index = index

    def row_labels(self) -> pd.Index:
        return self._index

    def like(self, frame: pd.DataFrame) -> Any:
        return frame


class LabelledSparseTable(LabelledTable, SparseTable):
    pass


class Annotations(dict[Any, Any]):
    """A dictionary for a frame's `attrs`, which pandas would otherwise copy at every operation."""

    def __deepcopy__(self, memo: Any) -> Annotations:
        return self


class ReadingNote(str):
    """A note in a frame's `attrs`. A model repeats it only if it uses every column named there."""

    about: tuple[object, ...] = ()

    @classmethod
    def of(cls, note: Note) -> ReadingNote:
        text = cls(note.text)
        text.about = note.about
        return text


class PandasTable(MemoryTable):
    def __init__(self, frame: pd.DataFrame, dtypes: list[Any] | None = None) -> None:
        self.titles, self.codes, self.multiple = (frame.attrs.get(key, {}) for key in ANNOTATIONS)
        self.rows, self._frame = len(frame), frame
        self._dtypes = dtypes or frame.dtypes.tolist()
        names = frame.columns.tolist()
        if not frame.columns.is_unique:
            names, self.repeated = told_apart(names)
        self._positions = dict(zip(names, range(len(names)), strict=True))
        self._columns: dict[Name, Values] = {}
        known: dict[int, Type] = {}  # by identity: hashing a categorical dtype is slow
        types = []
        for j, dtype in enumerate(self._dtypes):
            if id(dtype) in known:
                types.append(known[id(dtype)])
            elif isinstance(dtype, np.dtype) and dtype.kind in "OSU":
                values = np.asarray(self._series(names[j]), dtype=object)
                types.append(_object_type(values))
                if types[-1] is Type.TEXT:
                    self._columns[names[j]] = values
            else:
                types.append(known.setdefault(id(dtype), _dtype_type(dtype)))
        super().__init__(names, types)

    def column(self, name: Name, rows: slice) -> Values:
        values = self._whole(name)
        return (
            Coded(values.codes[rows], values.labels) if isinstance(values, Coded) else values[rows]
        )

    def matrix(self, names: list[Name], rows: slice) -> Array:
        positions = [self._positions[name] for name in names]
        dtypes = {id(self._dtypes[j]): self._dtypes[j] for j in positions}.values()
        if len(names) < 8 or not all(
            isinstance(d, np.dtype) and d.char in "bhilqBHILQfd" and d.isnative for d in dtypes
        ):
            return super().matrix(names, rows)
        # pandas hands over columns that it stores together without a copy.
        block = self._frame if rows == slice(0, self.rows) else self._frame.iloc[rows]
        block = block if names == self.names else block.iloc[:, selector(positions)]
        return np.asarray(block.to_numpy(None if len(dtypes) == 1 else float))

    def declared_levels(self, name: Name) -> list[str] | None:
        values = self._whole(name) if self.types[name] is Type.CATEGORY else None
        return values.labels if isinstance(values, Coded) else None

    def zone(self, name: Name) -> str | None:
        return (
            getattr(self._whole(name).type, "tz", None) if self.types[name] is Type.DATE else None
        )

    def notes(self, names: Collection[Name]) -> list[Note]:
        own = (n for n in self._frame.attrs.get("reading_notes", []) if isinstance(n, ReadingNote))
        return [Note(str(text)) for text in own if all(name in names for name in text.about)]

    def is_ordered(self, name: Name) -> bool:
        return bool(getattr(self._dtypes[self._positions[name]], "ordered", False))

    def to_pandas(self) -> pd.DataFrame:
        return self._frame

    def row_labels(self) -> pd.Index:
        return self._frame.index

    def _series(self, name: Name) -> pd.Series:
        return self._frame.iloc[:, self._positions[name]] if self.repeated else self._frame[name]

    def _whole(self, name: Name) -> Values:
        if name not in self._columns:
            self._columns[name] = self._convert(name, self._series(name))
        return self._columns[name]

    def _convert(self, name: Name, series: pd.Series) -> Values:
        dtype, kind = series.dtype, self.types[name]
        if isinstance(dtype, pd.CategoricalDtype | pd.IntervalDtype):
            values = (
                series.array if isinstance(dtype, pd.CategoricalDtype) else pd.Categorical(series)
            )
            return Coded(values.codes, _labels(values.categories))
        if isinstance(dtype, pd.PeriodDtype):
            series = series.dt.to_timestamp()
        elif isinstance(dtype, pd.SparseDtype):
            return np.asarray(series)
        elif isinstance(dtype, np.dtype) and dtype.kind in "biuf":
            return series.to_numpy()
        elif kind is Type.TEXT:
            in_python = getattr(dtype, "storage", "python") == "python"
            return np.asarray(series.array, dtype=object) if in_python else pa.array(series.array)
        elif kind in NUMERIC and dtype == np.dtype(object):
            return series.to_numpy(float, na_value=np.nan)
        elif kind is Type.EMPTY:
            return pa.nulls(len(series))
        try:
            return pa.array(series, from_pandas=True)
        except (pa.ArrowException, TypeError) as error:
            raise DataError(
                f"Column {name!r} mixes kinds of values ({error}). Convert them to one kind."
            ) from error
