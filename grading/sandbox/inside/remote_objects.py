"""Carry out, in the submission's process, the operations that an author's tests ask for from another process.

Data is sent as a copy. Any other object stays here, and is sent as a handle. `author_tests` is the other side.
"""

import operator
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from grading.sandbox import wire
from grading.sandbox.inside.program import StudentProgram
from grading.sandbox.inside.randomness import random_state, set_random_state

_COMPLEX_TYPES = ("complex", "complex64", "complex128")
_NARROW_TYPES = ("float16", "float32", "int8", "int16", "int32", "uint8", "uint16", "uint32", "uint64")
_BUILT_INS = (getattr, setattr, isinstance, len, bool, repr, str, float, int, hash, iter, next)
OPERATIONS: dict[str, Callable[..., Any]] = {
    **{function.__name__: function for function in _BUILT_INS},
    **{name: getattr(operator, name) for name in ("getitem", "setitem", "contains", "neg", "mul", "truediv", "pow")},
    **{name: getattr(operator, name) for name in ("eq", "lt", "le", "add", "sub", "matmul")},
    "classes": lambda value: [f"{kind.__module__}.{kind.__qualname__}" for kind in type(value).__mro__],
}


def map_leaves(function: Callable[[Any], Any], value: Any, depth: int = 0) -> Any:
    """Return a copy of nested dicts, lists and tuples, with `function` applied to everything else in them."""
    if depth <= wire.MAX_DEPTH:
        if isinstance(value, dict):
            return {key: map_leaves(function, part, depth + 1) for key, part in value.items()}
        if isinstance(value, list | tuple):
            parts = [map_leaves(function, part, depth + 1) for part in value]
            return parts if isinstance(value, list) else tuple(parts)
    return function(value)


def is_data(value: Any) -> bool:
    plain = (type(None), int, float, complex, str, bytes, set, frozenset, range, np.ndarray, np.number, np.bool_)
    return isinstance(value, plain) or wire.is_table(value) or type(value).__name__.startswith("dict_")


def box_numbers(value: Any) -> Any:
    """Return a number or an array in a form that keeps its type on the wire, since a test may ask for that type."""
    if not isinstance(value, complex | np.number | np.bool_ | np.ndarray):
        return value
    array = np.asarray(value)
    if array.dtype.kind == "c":
        return wire.Typed("complex" if type(value) is complex else array.dtype.name, np.stack([array.real, array.imag]))
    return wire.Typed(array.dtype.name, array) if array.dtype.name in _NARROW_TYPES else array


def unbox_numbers(value: Any) -> Any:
    """Undo `box_numbers`."""
    if isinstance(value, wire.Typed) and value.type_name in _COMPLEX_TYPES:
        real, imaginary = value.values
        numbers = np.asarray(real + 1j * imaginary).astype(value.type_name)
        value = complex(numbers) if value.type_name == "complex" else numbers
    elif isinstance(value, wire.Typed) and value.type_name in _NARROW_TYPES:
        value = np.asarray(value.values).astype(value.type_name)
    return value[()] if isinstance(value, np.ndarray) and not value.ndim else value


class ObjectServer:
    def __init__(self, program: StudentProgram) -> None:
        self._program = program
        self._objects: dict[int, Any] = {}  # by the number of their handle

    def execute(self, request: dict[str, Any]) -> dict[str, Any]:
        name = request["function"]
        namespace = self._program.globals_for(name)
        arguments, keywords = map_leaves(self._from_wire, (request["arguments"], request["keywords"]))
        value = None
        side_effects = {}
        match request["reach"]:
            case "get":
                if name not in namespace:
                    return {"type": "fault", "fault": self._program.find(name)}
                value = namespace[name]
            case "bind":
                namespace[name] = arguments[0]
            case "unbind":
                self._program.unbind(name)
            case "call":
                set_random_state(request["random"])  # so that a test's seed holds for the function that it calls
                value = arguments[0](*arguments[1:], **keywords)
                mutable = [given if isinstance(given, list | dict | set | np.ndarray) else None for given in arguments]
                side_effects = {"random": random_state(), "after": map_leaves(self._to_wire, mutable)}
            case operation:
                value = OPERATIONS[operation](*arguments)
        return {"type": "result", "value": {"value": map_leaves(self._to_wire, value), **side_effects}}

    def _to_wire(self, value: Any) -> Any:
        if is_data(value):
            return box_numbers(value)
        number = os.getpid() << 64 | id(value)  # with the pid, a later process cannot take the handle for its own
        self._objects[number] = value
        return wire.Handle(number)

    def _from_wire(self, value: Any) -> Any:
        if not isinstance(value, wire.Handle):
            return unbox_numbers(value)
        if value.number not in self._objects:
            raise LookupError("the object was lost when the program was stopped")
        return self._objects[value.number]
