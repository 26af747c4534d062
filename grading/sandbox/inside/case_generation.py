"""Turn an author's examples and generators into cases: plain values, and the calls to make with them.

The calls are only recorded here. The solution and the submission make them, each in a process of its own.
"""

import ast
import builtins
import itertools
import sys
import traceback
from collections.abc import Iterator
from typing import Any

import numpy as np

from grading.sandbox import wire
from grading.sandbox.inside.ast_helpers import positional_names
from grading.sandbox.inside.faults import error_summary
from grading.sandbox.inside.imports import forbid

MAX_CASES_PER_GENERATOR = 50
MAX_STEPS = 20
INPUTS = "inputs.py"


class _InvalidCase(Exception):
    def __init__(self, reason: str, detail: str = "") -> None:
        self.reason = reason  # an id, which the grader turns into a message
        self.detail = detail


class _CaseBuilder:
    """Records one case as named values and steps. A step's argument is a value's name or an earlier step's number."""

    def __init__(self, parameters: dict[str, list[str]], namespace: dict[str, Any]) -> None:
        self._parameters = parameters
        self._namespace = namespace
        self.values: dict[str, Any] = {}
        self.steps: list[dict[str, Any]] = []

    def add_call(self, callee: dict[str, Any], arguments: list[Any], keywords: dict[str, Any]) -> wire.Handle:
        """Add a step that calls `callee`: a "function", and for a method also its "owner" and "member"."""
        qualified_name = f"{callee['function']}.{callee.get('member', '')}".rstrip(".")
        names = itertools.chain(self._parameters.get(qualified_name, []), itertools.repeat("x"))
        positional = [self._store(value, name) for value, name in zip(arguments, names, strict=False)]
        named = {name: self._store(value, name) for name, value in keywords.items()}
        return self._add_step(callee | {"arguments": positional, "keywords": named})

    def evaluate(self, node: ast.expr) -> Any:
        """Return the expression's value or, if it calls a required function, a handle to the step that will give it."""
        if not self._needs_a_call(node):
            return eval(compile(ast.Expression(node), "example", "eval"), self._namespace)
        match node:
            case ast.Call(ast.Name(function)) if function in self._parameters:
                return self.add_call({"function": function}, *self._arguments(node))
            case ast.Call(ast.Attribute(owner, member)) if self._needs_a_call(owner):
                return self.add_call(self._member(owner, member), *self._arguments(node))
            case ast.Attribute(owner, member):
                return self._add_step(self._member(owner, member))
            case ast.Subscript(owner, index) if self._needs_a_call(owner):
                return self.add_call(self._member(owner, "__getitem__"), [self.evaluate(index)], {})
        raise _InvalidCase("not-a-call")

    def encode(self, **details: Any) -> bytes:
        try:
            frame = wire.encode({"values": self.values, "steps": self.steps, **details}, exact=True)
        except wire.WireError as error:
            raise _InvalidCase("too-large") from error
        if type_names := wire.unserializable_types(wire.decode(frame)["values"]):
            raise _InvalidCase("not-data", type_names[0])
        return frame

    def _needs_a_call(self, expression: ast.expr) -> bool:
        callees = (node.func for node in ast.walk(expression) if isinstance(node, ast.Call))
        return any(isinstance(callee, ast.Name) and callee.id in self._parameters for callee in callees)

    def _member(self, owner: ast.expr, member: str) -> dict[str, Any]:
        number = self.evaluate(owner).number
        return {"function": self.steps[number]["function"], "owner": number, "member": member}

    def _arguments(self, call: ast.Call) -> tuple[list[Any], dict[str, Any]]:
        arguments: list[Any] = []
        for node in call.args:
            if isinstance(node, ast.Starred) and not self._needs_a_call(node):
                arguments += self.evaluate(node.value)
            else:
                arguments.append(self.evaluate(node))
        keywords: dict[str, Any] = {}
        for keyword in call.keywords:
            value = self.evaluate(keyword.value)
            keywords |= {keyword.arg: value} if keyword.arg else value
        return arguments, keywords

    def _store(self, value: Any, name: str) -> str | int:
        """Store a value under `name`, numbered if that is taken, and return how a step refers to the value."""
        if isinstance(value, wire.Handle):
            return value.number
        candidates = itertools.chain([name], (f"{name}{number}" for number in itertools.count(2)))
        free_name = next(candidate for candidate in candidates if candidate not in self.values)
        self.values[free_name] = value
        return free_name

    def _add_step(self, step: dict[str, Any]) -> wire.Handle:
        if len(self.steps) == MAX_STEPS:
            raise _InvalidCase("too-large")
        self.steps.append(step)
        return wire.Handle(len(self.steps) - 1)


def generate_cases(request: dict[str, Any]) -> dict[str, Any]:
    """Return the cases, each encoded as a frame of its own, or else what went wrong and where."""
    cases = []
    place = {"file": "solution.py", "example": 0}
    try:
        parameters = _parameters(ast.parse(request["solution"], "solution.py"), request["functions"])
        for number, call in enumerate(request["forbidden"], 1):
            try:
                forbid(call, [])
            except (AttributeError, ImportError, ValueError) as error:
                raise _InvalidCase("no-such-call", str(number)) from error

        place["file"] = INPUTS
        namespace: dict[str, Any] = {"__name__": "inputs", "np": np, "pd": sys.modules.get("pandas")}
        predefined = namespace.keys() | vars(builtins).keys()
        exec(compile(request["inputs"], INPUTS, "exec"), namespace)
        for number, text in enumerate(request["examples"], 1):
            place["example"] = number
            rng = np.random.default_rng([request["seed"], 0, number])
            initial_state = rng.bit_generator.state
            tree = ast.parse(text, "example", "eval")
            case = _CaseBuilder(parameters, namespace | {"rng": rng})
            if not isinstance(case.evaluate(tree.body), wire.Handle):
                raise _InvalidCase("not-a-call")
            is_drawn = rng.bit_generator.state != initial_state
            used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
            uses_inputs = bool(used & (namespace.keys() - predefined))
            cases.append(case.encode(example=number, is_drawn=is_drawn, stands_alone=not (is_drawn or uses_inputs)))

        place["example"] = 0
        for number, (function, name) in enumerate(request["generators"].items(), 1):
            rng = np.random.default_rng([request["seed"], number])
            initial_state = rng.bit_generator.state
            for arguments in _generated_arguments(namespace[name], rng):
                case = _CaseBuilder(parameters, {})
                case.add_call({"function": function}, arguments, {})
                cases.append(case.encode(is_drawn=rng.bit_generator.state != initial_state))
        if sum(map(len, cases)) > wire.MAX_ARRAY_BYTES:
            raise _InvalidCase("too-large")
    except _InvalidCase as error:
        return {"trouble": {"reason": error.reason, "detail": error.detail, **place}}
    except BaseException as error:
        lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == INPUTS]
        if isinstance(error, SyntaxError) and not place["example"]:
            lines.append(error.lineno or 1)
        last_line = lines[-1] if lines else 0
        return {"trouble": {"reason": "raised", "detail": error_summary(error), "line": last_line, **place}}
    return {"cases": cases}


def _generated_arguments(generator: Any, rng: np.random.Generator) -> Iterator[list[Any]]:
    """Yield the arguments of each case, lazily, since the generator may go on to change what it has yielded."""
    generated = generator(rng)
    is_empty = True
    if isinstance(generated, Iterator | list):
        for arguments in itertools.islice(generated, MAX_CASES_PER_GENERATOR):
            is_empty = False
            yield list(arguments) if isinstance(arguments, tuple) else [arguments]
    if is_empty:
        raise _InvalidCase("yields-nothing", generator.__name__)


def _parameters(solution: ast.Module, functions: list[str]) -> dict[str, list[str]]:
    """Return the solution's parameter names by function, class or `class.method`. Reports name the inputs so."""
    found: dict[str, list[str]] = {name: [] for name in functions}
    for node in solution.body:
        if isinstance(node, ast.FunctionDef) and node.name in found:
            found[node.name] = positional_names(node.args)
        elif isinstance(node, ast.ClassDef) and node.name in found:
            for method in node.body:
                if isinstance(method, ast.FunctionDef):
                    name = f"{node.name}.{method.name}".removesuffix(".__init__")
                    found[name] = [parameter.arg for parameter in method.args.args[1:]]
    return found
