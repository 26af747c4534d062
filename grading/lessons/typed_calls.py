"""Read from an exercise's starter how its functions are called, for a call that a student types."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from grading.lessons.content import Exercise
from grading.lessons.judged_functions import parameters_of
from grading.source.isolated import TooComplex, parse_isolated


class Parameters(NamedTuple):
    names: list[str]
    required: list[str]


def starter_parameters(exercise: Exercise) -> dict[str, Parameters]:
    """Return the parameters of the starter's functions, classes and methods, by names such as `f`, `C` and `C.fit`."""
    return _read_parameters(next(iter(exercise.starter.values()), ""))


def example_call(exercise: Exercise) -> str:
    """Return a call of the exercise's first function, or of its first class and each public method."""
    parameters = starter_parameters(exercise)
    name = next((name for name in exercise.functions if name in parameters), None)
    if name is None:  # the exercise asks only for variables
        return exercise.functions[0]
    calls = {key: f"{key}({', '.join(found.required)})" for key, found in parameters.items()}
    methods = [f"model{call.removeprefix(name)}" for key, call in calls.items() if key.startswith(f"{name}.")]
    return "\n".join([f"model = {calls[name]}", *methods]) if methods else calls[name]


@lru_cache(64)
def _read_parameters(starter: str) -> dict[str, Parameters]:
    found: dict[str, Parameters] = {}
    with suppress(TooComplex):
        for definition in parse_isolated(starter)[0].parsed.definitions:
            if isinstance(definition, ast.ClassDef):
                found |= _of_class(definition)
            else:
                found[definition.name] = _parameters(definition, 0)
    return found


def _of_class(definition: ast.ClassDef) -> Iterator[tuple[str, Parameters]]:
    yield definition.name, Parameters([], [])
    for method in definition.body:
        if isinstance(method, ast.FunctionDef) and not method.decorator_list:
            if method.name == "__init__":
                yield definition.name, _parameters(method, 1)
            elif not method.name.startswith("_"):
                yield f"{definition.name}.{method.name}", _parameters(method, 1)


def _parameters(function: ast.FunctionDef | ast.AsyncFunctionDef, first: int) -> Parameters:
    return Parameters(parameters_of(function)[first:], parameters_of(function, only_required=True)[first:])
