"""Serialize the messages between grader and sandbox. A frame is two lengths, a JSON header, and raw array bytes.

Nothing is ever unpickled. `decode` trusts nothing, and raises only WireError.
"""

import json
import math
import numbers
import struct
import sys
from collections.abc import Callable, MappingView
from dataclasses import dataclass
from typing import Any

import numpy as np

LENGTHS = struct.Struct("<II")
MAX_HEADER_BYTES = 2 * 1024 * 1024
MAX_ARRAY_BYTES = 16 * 1024 * 1024
MAX_DEPTH = 12
MAX_DIMENSIONS = 8
MAX_COLUMNS = 2000

_DTYPES = {"b": np.dtype("?"), "i": np.dtype("<i8"), "f": np.dtype("<f8")}
_SCALARS = (str, float, int, type(None))  # a bool is an int


class WireError(Exception):
    """A message is malformed, too large or too deeply nested."""


@dataclass(frozen=True)
class Opaque:
    """A placeholder for a value that could not be serialized."""

    type_name: str


@dataclass(frozen=True)
class Handle:
    """A reference to an object that stays in its own process."""

    number: int


@dataclass(frozen=True, repr=False)
class Typed:
    """Numbers with the type that they had, such as float32. Other arrays travel as bool, int64 or float64."""

    type_name: str
    values: Any  # an array; of a complex type, the real parts stacked on the imaginary

    def __repr__(self) -> str:
        return f"{self.values!r} as {self.type_name}"


def encode(value: Any, register: Callable[[Callable[..., Any]], int] | None = None, *, exact: bool = False) -> bytes:
    """Return the frame for a value. Functions are sent as callbacks if there is a `register` to number them.

    With `exact`, sets, bytes and arrays of text keep their types. A lesson's checks were promised fewer types.
    """
    encoder = _Encoder(register, exact)
    header = json.dumps(encoder.encode(value, 0), separators=(",", ":")).encode()
    if len(header) > MAX_HEADER_BYTES:
        raise WireError("too large")
    return LENGTHS.pack(len(header), len(encoder.arrays)) + header + encoder.arrays


class _Encoder:
    """Turns a value into JSON, in which `{tag: content}` stands for any other type, and collects its arrays' bytes."""

    def __init__(self, register: Callable[[Callable[..., Any]], int] | None, exact: bool) -> None:
        self._register = register
        self._exact = exact
        self.arrays = bytearray()

    def encode(self, value: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise WireError("nested too deeply")
        if isinstance(value, _SCALARS):
            return value
        if isinstance(value, list):
            return [self.encode(item, depth + 1) for item in value]
        if isinstance(value, dict):
            return {"dict": [self.encode(list(value.keys()), depth), self.encode(list(value.values()), depth)]}
        if isinstance(value, tuple):
            return {"tuple": self.encode(list(value), depth)}
        if isinstance(value, np.generic) and value.dtype.kind in "biuf":
            return float(value) if isinstance(value, np.floating) else value.item()
        if isinstance(value, Handle):
            return {"handle": value.number}
        if isinstance(value, Typed):
            return {"typed": self.encode([value.type_name, value.values], depth)}
        if is_table(value):
            return self._encode_table(value, depth)
        if self._exact and (encoded := self._encode_exact_type(value, depth)) is not None:
            return encoded
        if self._register and callable(value):
            return {"callback": self._register(value)}
        if isinstance(value, numbers.Number) and not isinstance(value, complex | np.generic):
            return float(value)  # type: ignore[arg-type]  # Fraction and Decimal
        return self._encode_array(value, depth)

    def _encode_exact_type(self, value: Any, depth: int) -> Any:
        """Encode one of the types that only `exact` keeps. Return None for any other."""
        if isinstance(value, set | frozenset):
            return {"set": self.encode(list(value), depth)}
        if isinstance(value, range | MappingView):
            return self.encode(list(value), depth)  # type: ignore[arg-type]
        if isinstance(value, bytes):
            self._require_room(len(value))
            self.arrays.extend(value)
            return {"bytes": len(value)}
        if hasattr(value, "__array__") and not isinstance(value, type):
            array = np.asarray(value)
            if array.dtype.kind in "OU" and array.ndim:
                return {"objects": [array.dtype.kind, array.shape, self.encode(array.ravel().tolist(), depth)]}
        return None

    def _encode_table(self, table: Any, depth: int) -> Any:
        named_columns = [(table.name, table)] if table.ndim == 1 else table.items()
        columns = [[name, *_plain_column(column)] for name, column in named_columns]
        index = list(table.index) if table.index.nlevels > 1 else _plain_column(table.index)[1]
        return {"table": self.encode([table.ndim, index, columns], depth + 1)}

    def _encode_array(self, value: Any, depth: int) -> Any:
        array = np.asarray(value)
        if array.dtype.kind == "c" and not array.imag.any():
            array = array.real
        if array.dtype.kind in "OU" and array.ndim:
            return self.encode(array.tolist(), depth + 1)
        kind = array.dtype.kind.replace("u", "i")
        if kind not in _DTYPES:
            return {"opaque": "complex" if kind == "c" else type(value).__name__}
        self._require_room(array.size * _DTYPES[kind].itemsize)
        self.arrays.extend(array.astype(_DTYPES[kind], copy=False).tobytes())
        return {"array": [kind, array.shape]}

    def _require_room(self, size: int) -> None:
        if len(self.arrays) + size > MAX_ARRAY_BYTES:
            raise WireError("too large")


def is_table(value: object) -> bool:
    """Return whether the value is a pandas DataFrame or Series, without importing pandas."""
    pandas = sys.modules.get("pandas")  # another thread may be halfway through importing it
    return pandas is not None and isinstance(value, (getattr(pandas, "DataFrame", ()), getattr(pandas, "Series", ())))


def _plain_column(column: Any) -> tuple[str, Any]:
    """Return a column's kind and values. A missing value is NaN among numbers, and otherwise None."""
    if column.dtype.kind in "biuf":
        return "number", column.to_numpy(float, na_value=np.nan) if column.hasnans else np.asarray(column.tolist())
    kind = "category" if column.dtype == "category" else "other"
    values = column
    if column.dtype.kind == "M":
        kind = "datetime"
        values = column.astype(str)
    return kind, [None if is_missing else value for value, is_missing in zip(values, column.isna(), strict=True)]


def _decode_table(dimensions: int, index: Any, columns: list[Any]) -> Any:
    import pandas as pd

    def column(kind: str, values: Any) -> Any:
        if not (np.ndim(values) == 1 and len(values) == len(index)):
            raise WireError("malformed")
        series = pd.Series(values, dtype="category" if kind == "category" else None)
        return pd.to_datetime(series, format="ISO8601") if kind == "datetime" else series

    if len(columns) > MAX_COLUMNS or (dimensions == 1 and len(columns) != 1):
        raise WireError("too large")
    series = [column(kind, values) for _name, kind, values in columns]
    names = [name for name, _kind, _values in columns]
    table = pd.DataFrame(dict(enumerate(series)), range(len(index)))
    table.index = pd.MultiIndex.from_tuples(index) if _is_multi_index(index) else pd.Index(column("other", index))
    table.columns = pd.MultiIndex.from_tuples(names) if _is_multi_index(names) else names
    return table.iloc[:, 0].rename(names[0]) if dimensions == 1 else table


def _is_multi_index(labels: Any) -> bool:
    return len(labels) > 0 and all(isinstance(label, tuple) and 0 < len(label) <= MAX_DIMENSIONS for label in labels)


def _decode_object_array(kind: str, shape: list[int], items: list[Any]) -> Any:
    if kind == "U" and len(items) * max(map(len, items), default=0) > MAX_ARRAY_BYTES:
        raise WireError("too large")  # each is padded to the longest
    array = np.fromiter(items, object, len(items)).reshape(shape)
    return array.astype(str) if kind == "U" else array


def unserializable_types(value: Any) -> list[str]:
    """Return the type names of the parts of a decoded value that could not be serialized."""
    if isinstance(value, Opaque):
        return [value.type_name]
    if isinstance(value, dict):
        return unserializable_types(list(value.items()))
    if is_table(value) or isinstance(value, np.ndarray):
        array = np.asarray(value)
        return unserializable_types(array.ravel().tolist()) if array.dtype.kind == "O" else []
    if isinstance(value, list | tuple | set):
        return [name for part in value for name in unserializable_types(part)]
    return []


def frame_size(start: bytes | bytearray) -> int:
    """Return the size of the frame that begins with `start`, or that of its two lengths while they are incomplete."""
    if len(start) < LENGTHS.size:
        return LENGTHS.size
    header, arrays = LENGTHS.unpack_from(start)
    if header > MAX_HEADER_BYTES or arrays > MAX_ARRAY_BYTES:
        raise WireError("too large")
    return int(LENGTHS.size + header + arrays)


def decode(frame: bytes | bytearray, callback: Callable[[int], Callable[..., Any]] | None = None) -> Any:
    """Return the value in a whole frame. Arrays are writable copies; `callback` gives the function for a number."""
    if len(frame) != frame_size(frame):
        raise WireError("cut short")
    offset = LENGTHS.size + LENGTHS.unpack_from(frame)[0]

    def decode_value(value: Any, depth: int) -> Any:
        nonlocal offset
        if depth > MAX_DEPTH:
            raise WireError("nested too deeply")
        if isinstance(value, _SCALARS):
            return value
        if isinstance(value, list):
            return [decode_value(item, depth + 1) for item in value]
        match value.popitem():
            case "dict", [list() as keys, list() as items]:
                return dict(zip(decode_value(keys, depth), decode_value(items, depth), strict=True))
            case "array", [str(kind), list(shape)] if kind in _DTYPES and _is_shape(shape):
                array = np.frombuffer(frame, _DTYPES[kind], math.prod(shape), offset)
                offset += array.nbytes
                return array.reshape(shape).copy()
            case "tuple", list(items):
                return tuple(decode_value(items, depth))
            case "table", list(parts):
                return _decode_table(*decode_value(parts, depth + 1))
            case "set", list(items):
                return set(decode_value(items, depth))
            case "bytes", int(size) if 0 <= size <= len(frame) - offset:
                offset += size
                return bytes(frame[offset - size : offset])
            case "objects", ["O" | "U" as kind, list(shape), list(items)] if _is_shape(shape):
                if kind == "O" or all(isinstance(item, str) for item in items):
                    return _decode_object_array(kind, shape, decode_value(items, depth))
            case "handle", int(number):
                return Handle(number)
            case "typed", [str(type_name), values]:
                return Typed(type_name, decode_value(values, depth + 1))
            case "opaque", str(type_name):
                return Opaque(type_name)
            case "callback", int(number) if callback:
                return callback(number)
        raise WireError("unknown value")

    try:
        return decode_value(json.loads(frame[LENGTHS.size : offset].decode()), 0)
    except (ValueError, TypeError, OverflowError, RecursionError, LookupError, AttributeError) as error:
        raise WireError("malformed") from error


def _is_shape(shape: list[Any]) -> bool:
    if len(shape) > MAX_DIMENSIONS or not all(type(length) is int and length >= 0 for length in shape):
        return False
    return math.prod(max(length, 1) for length in shape) <= MAX_ARRAY_BYTES
