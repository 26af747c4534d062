"""The messages that cross the sandbox: two lengths, a JSON header, and the raw bytes of its arrays.

Nothing is ever unpickled. `decode` trusts nothing, and raises only WireError.
"""

import json
import math
import numbers
import struct
import sys
from collections.abc import Callable, Iterable, MappingView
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
_JSON = json.JSONEncoder(separators=(",", ":"), check_circular=False)
_SCALARS = (str, float, int, type(None))  # a bool is an int


class WireError(Exception):
    """A message is malformed, too large or too deeply nested."""


@dataclass(frozen=True)
class Opaque:
    """Stands for a value that is not plain data."""

    type_name: str


@dataclass(frozen=True)
class Handle:
    """Stands for an object that stays in its process."""

    number: int


def encode(value: Any, register: Callable[[Callable[..., Any]], int] | None = None, *, exact: bool = False) -> bytes:
    """Frame a value. Where `register` gives functions a number, they cross as callbacks.

    With `exact`, sets, bytes and arrays of text stay what they are. A lesson's checks were promised fewer types.
    """
    arrays = bytearray()

    def tagged(value: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise WireError("nested too deeply")
        if isinstance(value, _SCALARS):
            return value
        if type(value) is np.ndarray and value.dtype.kind in _DTYPES:
            return tagged_array(value, depth)
        if isinstance(value, dict):
            return {"dict": [tagged_items(value.keys(), depth + 1), tagged_items(value.values(), depth + 1)]}
        if isinstance(value, list):
            return tagged_items(value, depth + 1)
        if isinstance(value, tuple):
            return {"tuple": tagged_items(value, depth + 1)}
        if isinstance(value, np.generic) and value.dtype.kind in "biuf":
            return float(value) if value.dtype.kind == "f" else value.item()
        if isinstance(value, Handle):
            return {"handle": value.number}
        if exact and (kept := tagged_exactly(value, depth)):
            return kept
        if register and callable(value):
            return {"callback": register(value)}
        if isinstance(value, numbers.Number) and not isinstance(value, complex | np.generic):
            return float(value)  # type: ignore[arg-type]  # Fraction and Decimal
        if is_table(value):
            return tagged_table(value, depth)
        return tagged_array(value, depth)

    def tagged_items(items: Iterable[Any], depth: int) -> list[Any]:
        as_is = _SCALARS if depth <= MAX_DEPTH else ()
        return [item if type(item) in as_is else tagged(item, depth) for item in items]

    def tagged_exactly(value: Any, depth: int) -> Any:
        if isinstance(value, set | frozenset):
            return {"set": tagged(list(value), depth)}
        if isinstance(value, range | MappingView):
            return tagged(list(value), depth)  # type: ignore[arg-type]
        if isinstance(value, bytes):
            if len(arrays) + len(value) > MAX_ARRAY_BYTES:
                raise WireError("too large")
            arrays.extend(value)
            return {"bytes": len(value)}
        if hasattr(value, "__array__") and not is_table(value) and not isinstance(value, type):
            array = np.asarray(value)
            if array.dtype.kind in "OU" and array.ndim:
                return {"objects": [array.dtype.kind, array.shape, tagged(array.ravel().tolist(), depth)]}
        return None

    def tagged_table(value: Any, depth: int) -> Any:
        named = [(value.name, value)] if value.ndim == 1 else value.items()
        columns = [[name, *_plain_column(column)] for name, column in named]
        index = list(value.index) if value.index.nlevels > 1 else _plain_column(value.index)[1]
        return {"table": tagged([value.ndim, index, columns], depth + 1)}

    def tagged_array(value: Any, depth: int) -> Any:
        array = np.asarray(value)
        if array.dtype.kind == "c" and not array.imag.any():
            array = array.real
        if array.dtype.kind in "OU" and array.ndim:
            return tagged(array.tolist(), depth + 1)
        kind = array.dtype.kind.replace("u", "i")
        if kind not in _DTYPES:
            return {"opaque": "complex" if kind == "c" else type(value).__name__}
        if len(arrays) + array.size * _DTYPES[kind].itemsize > MAX_ARRAY_BYTES:
            raise WireError("too large")
        arrays.extend(array.astype(_DTYPES[kind], copy=False).tobytes())
        return {"array": [kind, array.shape]}

    header = _JSON.encode(tagged(value, 0)).encode()
    if len(header) > MAX_HEADER_BYTES:
        raise WireError("too large")
    return LENGTHS.pack(len(header), len(arrays)) + header + arrays


def is_table(value: object) -> bool:
    """A DataFrame or a Series. Whoever has one has imported pandas; another thread may be halfway through that."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, (getattr(pandas, "DataFrame", ()), getattr(pandas, "Series", ())))


def _plain_column(column: Any) -> tuple[str, Any]:
    """Its kind, and its values as an array or a list. A missing one is NaN among numbers, and otherwise None."""
    if column.dtype.kind in "biuf":
        return "number", column.to_numpy(float, na_value=np.nan) if column.hasnans else np.asarray(column.tolist())
    kind = "moment" if column.dtype.kind == "M" else "category" if column.dtype == "category" else "other"
    values = zip(column.astype(str) if kind == "moment" else column, column.isna(), strict=True)
    return kind, [None if is_missing else value for value, is_missing in values]


def _table(dimensions: int, index: Any, columns: list[Any]) -> Any:
    import pandas as pd

    def column(kind: str, values: Any) -> Any:
        if not (np.ndim(values) == 1 and len(values) == len(index)):
            raise WireError("malformed")
        series = pd.Series(values, dtype="category" if kind == "category" else None)
        return pd.to_datetime(series, format="ISO8601") if kind == "moment" else series

    if len(columns) > MAX_COLUMNS or (dimensions == 1 and len(columns) != 1):
        raise WireError("too large")
    table = pd.DataFrame({number: column(*rest) for number, (_name, *rest) in enumerate(columns)}, range(len(index)))
    names = [name for name, *_rest in columns]
    table.index = pd.MultiIndex.from_tuples(index) if _has_levels(index) else pd.Index(column("other", index))
    table.columns = pd.MultiIndex.from_tuples(names) if _has_levels(names) else names
    return table.iloc[:, 0].rename(columns[0][0]) if dimensions == 1 else table


def _has_levels(labels: Any) -> bool:
    return len(labels) > 0 and all(isinstance(label, tuple) and 0 < len(label) <= MAX_DIMENSIONS for label in labels)


def _objects(kind: str, shape: list[int], items: list[Any]) -> Any:
    if kind == "U" and len(items) * max(map(len, items), default=0) > MAX_ARRAY_BYTES:
        raise WireError("too large")  # each is padded to the longest
    array = np.fromiter(items, object, len(items)).reshape(shape)
    return array.astype(str) if kind == "U" else array


def strangers(value: Any) -> list[str]:
    """The types of the parts of a decoded value that did not cross."""
    if isinstance(value, Opaque):
        return [value.type_name]
    if isinstance(value, dict):
        value = list(value.items())
    elif is_table(value) or isinstance(value, np.ndarray):
        value = array.ravel().tolist() if (array := np.asarray(value)).dtype.kind == "O" else ()
    return [name for part in value for name in strangers(part)] if isinstance(value, list | tuple | set) else []


def frame_size(start: bytes | bytearray) -> int:
    """Return the size of the frame that begins so, as far as these bytes tell."""
    if len(start) < LENGTHS.size:
        return LENGTHS.size
    header, arrays = LENGTHS.unpack_from(start)
    if header > MAX_HEADER_BYTES or arrays > MAX_ARRAY_BYTES:
        raise WireError("too large")
    return int(LENGTHS.size + header + arrays)


def decode(frame: bytes | bytearray, callback: Callable[[int], Callable[..., Any]] | None = None) -> Any:
    """Read a whole frame. Arrays come out as writable copies."""
    if len(frame) != frame_size(frame):
        raise WireError("cut short")
    offset = LENGTHS.size + LENGTHS.unpack_from(frame)[0]

    def untagged(value: Any, depth: int) -> Any:
        nonlocal offset
        if depth > MAX_DEPTH:
            raise WireError("nested too deeply")
        if isinstance(value, _SCALARS):
            return value
        if isinstance(value, list):
            as_is = _SCALARS if depth < MAX_DEPTH else ()
            return [item if type(item) in as_is else untagged(item, depth + 1) for item in value]
        match value.popitem():
            case "dict", [list() as keys, list() as items]:
                return dict(zip(untagged(keys, depth), untagged(items, depth), strict=True))
            case "array", [str(kind), list(shape)] if kind in _DTYPES and _is_shape(shape):
                array = np.frombuffer(frame, _DTYPES[kind], math.prod(shape), offset)
                offset += array.nbytes
                return array.reshape(shape).copy()
            case "tuple", list(items):
                return tuple(untagged(items, depth))
            case "table", list(parts):
                return _table(*untagged(parts, depth + 1))
            case "set", list(items):
                return set(untagged(items, depth))
            case "bytes", int(size) if 0 <= size <= len(frame) - offset:
                offset += size
                return bytes(frame[offset - size : offset])
            case "objects", ["O" | "U" as kind, list(shape), list(items)] if _is_shape(shape):
                if kind == "O" or all(isinstance(item, str) for item in items):
                    return _objects(kind, shape, untagged(items, depth))
            case "handle", int(number):
                return Handle(number)
            case "opaque", str(type_name):
                return Opaque(type_name)
            case "callback", int(number) if callback:
                return callback(number)
        raise WireError("unknown value")

    try:
        return untagged(json.loads(frame[LENGTHS.size : offset].decode()), 0)
    except (ValueError, TypeError, OverflowError, RecursionError, LookupError, AttributeError) as error:
        raise WireError("malformed") from error


def _is_shape(shape: list[Any]) -> bool:
    if len(shape) > MAX_DIMENSIONS or not all(type(length) is int and length >= 0 for length in shape):
        return False
    return math.prod(max(length, 1) for length in shape) <= MAX_ARRAY_BYTES
