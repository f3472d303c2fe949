"""The columns of Parquet and Arrow files as NumPy arrays."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from eairl.demos import limits
from eairl.errors import EairlError

_ROWS_AT_ONCE = 16_384
_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


class ArrowFile:
    """A struct's fields are columns of their own, such as `observation/goal`. Images and other bytes are left out."""

    def __init__(self, path: Path) -> None:
        self.path, self._table = path, None
        with path.open("rb") as stream:
            magic = stream.read(6)
        if magic.startswith(b"PAR1"):
            self._parquet = pq.read_metadata(path)
            schema, self.rows = self._parquet.schema.to_arrow_schema(), self._parquet.num_rows
        else:  # Hugging Face writes streams, and Minari files
            reader = pa.ipc.open_file if magic == b"ARROW1" else pa.ipc.open_stream
            self._table = reader(pa.memory_map(str(path))).read_all()
            schema, self.rows = self._table.schema, self._table.num_rows
        limits.require_within(self.rows, limits.MAX_STEPS + limits.MAX_EPISODES, "rows")
        paths = [path for field in schema for path in _leaves(field.type, (field.name,))]
        self._paths = {"/".join(path): path for path in paths}
        if len(self._paths) < len(paths):
            raise EairlError(f"{path} has several columns of one name. Give each its own.")
        self.names = list(self._paths)

    def values_in_a_row(self, name: str) -> int:
        """On average, and without reading them."""
        if self._table is not None:
            return math.ceil(self._table[self._paths[name][0]].nbytes / 4 / max(self.rows, 1))
        top, stored = self._paths[name][0], self._parquet
        paths = (stored.schema.column(index).path for index in range(stored.num_columns))
        index = next(index for index, path in enumerate(paths) if path == top or path.startswith(f"{top}."))
        values = sum(stored.row_group(group).column(index).num_values for group in range(stored.num_row_groups))
        return math.ceil(values / max(self.rows, 1))

    def column(self, name: str) -> np.ndarray:
        """Nulls are NaN, times are seconds, and lists of several lengths give an array of arrays."""
        top, *inner = self._paths[name]
        if self._table is not None:
            return _as_numpy(self._table[top].combine_chunks(), inner)
        with pq.ParquetFile(self.path, metadata=self._parquet, pre_buffer=False, buffer_size=1 << 20) as file:
            batches = file.iter_batches(_ROWS_AT_ONCE, columns=[top], use_threads=False)
            return _joined((_as_numpy(batch.column(top), inner) for batch in batches), self.rows)


def _joined(batches: Iterator[np.ndarray], rows: int) -> np.ndarray:
    """Filled as they come, so that only one of them is in memory at a time."""
    whole, filled = np.zeros(0), 0
    for batch in batches:
        if not filled:
            whole = np.empty((rows, *batch.shape[1:]), batch.dtype)
        elif batch.shape[1:] != whole.shape[1:]:
            return _array_of([*whole[:filled], *batch, *(row for later in batches for row in later)])
        whole = whole.astype(np.result_type(whole, batch), copy=False)  # a null turns integers into floats
        whole[filled : filled + len(batch)] = batch
        filled += len(batch)
    return whole


def _is_list(kind: pa.DataType) -> bool:
    return pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)


def _leaves(kind: pa.DataType, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    kind = getattr(kind, "storage_type", kind)
    if _is_list(kind):
        yield from _leaves(kind.value_type, path)
    elif pa.types.is_struct(kind):
        if kind.get_field_index("bytes") < 0:  # Hugging Face's images
            yield from (leaf for field in kind for leaf in _leaves(field.type, (*path, field.name)))
    elif not (pa.types.is_binary(kind) or pa.types.is_large_binary(kind) or pa.types.is_nested(kind)):
        yield path


def _as_numpy(values: pa.Array, fields: list[str]) -> np.ndarray:
    values = getattr(values, "storage", values)
    kind = values.type
    if pa.types.is_struct(kind):
        return _as_numpy(pc.struct_field(values, fields[0]), fields[1:])
    if _is_list(kind):
        return _lists(_as_numpy(values.flatten(), fields), pc.list_value_length(values).fill_null(0).to_numpy())
    if pa.types.is_dictionary(kind):
        return _as_numpy(values.dictionary_decode(), fields)
    if pa.types.is_timestamp(kind) or pa.types.is_duration(kind):
        return values.cast(pa.int64()).to_numpy(zero_copy_only=False) / _PER_SECOND[kind.unit]
    if pa.types.is_decimal(kind) or pa.types.is_null(kind) or (pa.types.is_boolean(kind) and values.null_count):
        values = values.cast(pa.float64())
    elif not (pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind)):
        values = values.cast(pa.string()).fill_null("")
    return values.to_numpy(zero_copy_only=False)


def _lists(flat: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    longest = int(lengths.max(initial=0))
    if (lengths == longest).all():
        return flat.reshape(len(lengths), longest, *flat.shape[1:])
    if flat.dtype == object or ((lengths != longest) & (lengths != 0)).any():
        return _array_of(np.split(flat, lengths.cumsum()[:-1]))
    filled = np.full((len(lengths), longest, *flat.shape[1:]), np.nan, np.result_type(flat, np.float32))
    filled[lengths > 0] = flat.reshape(-1, *filled.shape[1:])
    return filled


def _array_of(arrays: list[np.ndarray]) -> np.ndarray:
    return np.fromiter(arrays, object, len(arrays))
