"""Decide whether a file is an attempt at an exercise. Where in doubt, it is one, and grading decides."""

import ast
import difflib
from collections.abc import Iterator
from functools import cache

from grading.lessons.content import Exercise
from grading.reports import Report
from grading.runner.uploads.adapters import suggest_adapter
from grading.runner.uploads.reading import IN_A_TEXT_CELL, UploadRefused
from grading.source.isolated import TooComplex, parse_isolated
from grading.source.names import DEFINITIONS, IMPORTS, root_name
from grading.source.parsing import is_stub, walk_outside_definitions


class UploadedCode:
    """The source of an upload, with the global names that it defines."""

    def __init__(self, source: str) -> None:
        self._source = source
        try:
            [self._scanned] = parse_isolated(source)
            self._is_readable = True
        except TooComplex:
            [self._scanned] = parse_isolated("")
            self._is_readable = False
        self._nodes = [node for top in self._scanned.names for node in walk_outside_definitions(top)]
        self._definitions = [node for node in self._nodes if isinstance(node, DEFINITIONS)]

    def written_functions(self, exercise: Exercise) -> list[str]:
        """Return the exercise's functions that have a `def` or `class` here, other than a stub or the starter's."""
        written = {name for broken in self._scanned.parsed.broken for name in broken.defines}
        for node in self._definitions:
            if node.name in exercise.functions and not is_stub(node):
                provided, _signatures = _read_starters(*exercise.starter.values())
                if self._scanned.dumps.get(node) not in provided:
                    written.add(node.name)
        return [name for name in exercise.functions if name in written]

    def attempted_functions(self, exercise: Exercise) -> list[str]:
        """Return the exercise's functions that are written here, or that an import or assignment may supply."""
        attempted = {*self.written_functions(exercise), *self._possible_functions()}
        if exercise.judged_by == "tests":  # they may ask for plain values
            attempted.update(name for broken in self._scanned.parsed.broken for name in broken.assigns)
            for statement, names in self._scanned.names.items():
                if not isinstance(statement, DEFINITIONS):
                    attempted |= names.binds
        return [name for name in exercise.functions if name in attempted]

    def adapter(self, exercise: Exercise) -> str:
        """Return code that defines the missing required functions in terms of the student's own, or ""."""
        attempted = self.attempted_functions(exercise)
        adapters = []
        for name in exercise.adapters:
            if name not in attempted:
                _provided, signatures = _read_starters(*exercise.starter.values())
                adapters.append(suggest_adapter(self._definitions, exercise, name, signatures.get(name, [])))
        return "\n\n".join(filter(None, adapters))

    def require_attempt_at(self, exercise: Exercise) -> None:
        """Raise UploadRefused, with any adapter that would help, if the file is no attempt at the exercise."""
        if refusal := self._refusal(exercise):
            refusal.adapter = self.adapter(exercise)
            raise refusal

    def with_advice(self, report: Report, exercise: Exercise) -> Report:
        """Return the report with an adapter for any missing function, and with the reason if the file is no attempt."""
        advice: dict[str, object] = {"adapter": self.adapter(exercise)}
        if report.free and (refusal := self._refusal(exercise)):
            advice["free"] = refusal.reason
        return report.model_copy(update=advice)

    def _refusal(self, exercise: Exercise) -> UploadRefused | None:
        if not self._is_readable or self.attempted_functions(exercise):
            return None
        functions = ", ".join(exercise.functions)
        for name in exercise.functions:
            if f"\n{IN_A_TEXT_CELL}{name}\n" in self._source:
                return UploadRefused("upload-text-cell", function=name)
        defined = [node.name for node in self._definitions if len(node.name) < 80]
        if {*defined} & {*exercise.functions}:
            return UploadRefused("upload-only-starter", functions=functions)
        for name in exercise.functions:
            if similar := difflib.get_close_matches(name, defined, n=1, cutoff=0.85):
                return UploadRefused("upload-near-name", function=name, near=similar[0])
        return UploadRefused("upload-no-functions", functions=functions)

    def _possible_functions(self) -> Iterator[str]:
        """Yield the names that are imported, or assigned something that may be a function."""
        imported = [
            alias.asname or alias.name for node in self._nodes if isinstance(node, IMPORTS) for alias in node.names
        ]
        yield from imported
        functions = {*imported, *(node.name for node in self._definitions)}
        factories = {node.name for node in self._definitions if _may_make_functions(node)}
        for node in self._nodes:
            if isinstance(node, ast.Assign | ast.AnnAssign) and _may_be_function(node.value, functions, factories):
                targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                yield from (root_name(name) for target in targets for name in getattr(target, "elts", [target]))


def _may_be_function(value: ast.expr | None, functions: set[str], factories: set[str]) -> bool:
    """Return False for what a demo computes from data, such as `np.maximum(0, 1 - y * f)`."""
    match value:
        case ast.Call(callee, arguments, keywords):
            given = [*arguments, *(keyword.value for keyword in keywords)]
            wraps = any(isinstance(part, ast.Lambda) or root_name(part) in functions for part in given)
            return wraps or not given or root_name(callee) in factories
        case ast.Tuple(parts):
            return any(isinstance(part, ast.Lambda | ast.Name | ast.Attribute) for part in parts)
    return isinstance(value, ast.Lambda | ast.Name | ast.Attribute | ast.IfExp | ast.Subscript)


def _may_make_functions(definition: ast.AST) -> bool:
    return any(isinstance(node, (*DEFINITIONS, ast.Lambda)) and node is not definition for node in ast.walk(definition))


@cache
def _read_starters(*starters: str) -> tuple[set[str], dict[str, list[str]]]:
    """Return the dumps of the starters' statements, and the parameters of each function."""
    dumps = {node: dump for scanned in parse_isolated(*starters) for node, dump in scanned.dumps.items()}
    functions = (node for node in dumps if isinstance(node, ast.FunctionDef))
    return set(dumps.values()), {node.name: [parameter.arg for parameter in node.args.args] for node in functions}
