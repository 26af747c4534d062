"""Suggest an adapter: a few lines that define a required function in terms of the student's own class or function."""

import ast
from dataclasses import dataclass

from grading.lessons import Exercise
from grading.lessons.content import Adapter
from grading.source.parsing import Definition

MAX_DEFINITIONS = 200

# A function or method trains a model if its name contains one of these, or one of the lesson's synonyms of "fit".
_TRAINING_WORDS = ("fit", "train", "trein", "ajust", "solve", "resolv", "optimi", "otimiz")

Parameters = dict[str, ast.expr | None]  # with their defaults


@dataclass
class _Invocation:
    """A way to train with the student's code."""

    lines: list[str]
    arguments: list[str]  # each as `name=value`
    results: dict[str, str]  # the source of each result, by the exercise's name for it


def suggest_adapter(definitions: list[Definition], exercise: Exercise, function: str, parameters: list[str]) -> str:
    """Return a definition of `function` that calls the likeliest of these definitions, or "" if none will do."""
    writer = _AdapterWriter(exercise.adapters[function], parameters)
    invocations = []
    for definition in definitions[:MAX_DEFINITIONS]:
        invocation = (
            writer.invoke_class(definition)
            if isinstance(definition, ast.ClassDef)
            else writer.invoke_function(definition)
        )
        if invocation and len(invocation.arguments) > 1 and definition.name not in exercise.functions:
            invocations.append(invocation)
    if not invocations:
        return ""
    best = max(reversed(invocations), key=writer.completeness)  # in a tie, the last in the file
    return writer.source(function, best)


@dataclass
class _AdapterWriter:
    adapter: Adapter
    parameters: list[str]  # of the required function

    def invoke_class(self, definition: ast.ClassDef) -> _Invocation | None:
        methods = {node.name: _parameters(node) for node in definition.body if isinstance(node, ast.FunctionDef)}
        trainers = [name for name in methods if self._is_trainer(name)]
        if not trainers:
            return None
        trainer = min(trainers, key=lambda name: (name != "fit", name.startswith("_"), -len(methods[name])))
        init_arguments = self._arguments(methods.get("__init__", {}))
        trainer_arguments = self._arguments(methods[trainer])
        lines = [
            f"model = {definition.name}({', '.join(init_arguments)})",
            f"model.{trainer}({', '.join(trainer_arguments)})",
        ]
        stored = (
            node for node in ast.walk(definition) if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        )
        attributes = [node.attr for node in stored if getattr(node.value, "id", "") == "self"]
        results = {self._exercise_name(name): f"model.{name}" for name in reversed(attributes)}
        return _Invocation(lines, init_arguments + trainer_arguments, results)

    def invoke_function(self, definition: ast.FunctionDef | ast.AsyncFunctionDef) -> _Invocation | None:
        if not self._is_trainer(definition.name):
            return None
        arguments = self._arguments(_parameters(definition))
        returned = _returned_names(definition)
        line = f"{', '.join(returned)} = {definition.name}({', '.join(arguments)})"
        return _Invocation([line], arguments, {self._exercise_name(name): name for name in returned})

    def completeness(self, invocation: _Invocation) -> int:
        """Count the required results that it gives, less the arguments that the student must fill in."""
        blanks = sum("..." in argument for argument in invocation.arguments)
        return len(invocation.results.keys() & self.adapter.returns) - blanks

    def source(self, function: str, invocation: _Invocation) -> str:
        returns = self.adapter.returns
        derived = self.adapter.derived
        passed = {argument.partition("=")[2] for argument in invocation.arguments}
        lines = [f"{name} = {code}" for name, code in derived.items() if name in passed and name not in returns]
        lines += invocation.lines
        for name in returns:
            value = invocation.results.get(name) or derived.get(name, "...")
            if value != name:
                lines.append(f"{name} = {value}")
        lines.append(f"return {', '.join(returns)}")
        return f"def {function}({', '.join(self.parameters)}):\n" + "".join(f"    {line}\n" for line in lines)

    def _is_trainer(self, name: str) -> bool:
        words = (*_TRAINING_WORDS, *self.adapter.synonyms.get("fit", ()))
        return any(word.lower() in name.lower() for word in words)

    def _exercise_name(self, student_name: str) -> str:
        """Return the exercise's name for what the student calls `student_name`, or ""."""
        for name in (*self.parameters, *self.adapter.returns, *self.adapter.derived):
            spellings = (name, *self.adapter.synonyms.get(name, ()))
            if student_name.strip("_").lower() in map(str.lower, spellings):
                return name
        return ""

    def _arguments(self, parameters: Parameters) -> list[str]:
        derived = self.adapter.derived
        arguments = []
        for parameter, default in parameters.items():
            name = self._exercise_name(parameter)
            if isinstance(getattr(default, "value", None), str) and f"{name} by name" in derived:
                arguments.append(f"{parameter}={derived[f'{name} by name']}")
            elif name in self.parameters or (name in derived and name not in self.adapter.returns):
                arguments.append(f"{parameter}={name}")
            elif default is None:
                arguments.append(f"{parameter}=...")
        return arguments


def _parameters(function: ast.FunctionDef | ast.AsyncFunctionDef) -> Parameters:
    signature = function.args
    positional = [*signature.posonlyargs, *signature.args]
    defaults = [None] * (len(positional) - len(signature.defaults)) + signature.defaults + signature.kw_defaults
    pairs = zip(positional + signature.kwonlyargs, defaults, strict=True)
    return {parameter.arg: default for parameter, default in pairs if parameter.arg != "self"}


def _returned_names(function: ast.AST) -> list[str]:
    """Return the names in the function's last `return` of plain names."""
    found = {0: ["result"]}  # by line
    for node in ast.walk(function):
        if isinstance(node, ast.Return):
            parts = getattr(node.value, "elts", [node.value])
            if parts and all(isinstance(part, ast.Name) for part in parts):
                found[node.lineno] = [getattr(part, "id", "") for part in parts]
    return found[max(found)]
