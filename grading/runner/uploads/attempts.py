"""Decide whether a file is an attempt at an exercise. Where in doubt, it is one."""

import difflib
import re
from collections import defaultdict

from grading.lessons.content import Exercise
from grading.lessons.statements import SourceStatement, names_in, statements_of
from grading.reports import Report
from grading.runner.uploads.adapters import suggest_adapter
from grading.runner.uploads.reading import IN_A_TEXT_CELL, UploadRefused

_CELL_MARKER = re.compile(r"^# ?%%.*", re.MULTILINE)
_R_FUNCTION = re.compile(r"=\s*+function\b")
_STUB = re.compile(r"def\w+\([^)]*\)(?:->[^:]*)?:r?(?:pass|\.\.\.|raiseNotImplementedError(?:\(\))?)")


class UploadedCode:
    """The source of an upload, with the global names that it defines."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._statements = _statements_of_cells(source)
        self._definitions = _definitions(self._statements)

    def attempted_functions(self, exercise: Exercise) -> list[str]:
        """Return the exercise's functions that the file defines, other than as a stub or as the starter does."""
        starters = [_definitions(_statements_of_cells(starter)) for starter in exercise.starter.values()]

        def is_written(name: str) -> bool:
            provided = {code for starter in starters for code in starter.get(name, ()) if code}
            return any(code not in provided and not _STUB.fullmatch(code) for code in self._definitions.get(name, ()))

        return [name for name in exercise.functions if is_written(name)]

    def adapter(self, exercise: Exercise) -> str:
        """Return code that defines the missing required functions in terms of the student's own, or ""."""
        attempted = self.attempted_functions(exercise)
        missing = [name for name in exercise.adapters if name not in attempted]
        adapters = [suggest_adapter(self._statements, exercise, name) for name in missing]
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
        if self.attempted_functions(exercise):
            return None
        functions = ", ".join(exercise.functions)
        for name in exercise.functions:
            if f"\n{IN_A_TEXT_CELL}{name}\n" in self._source:
                return UploadRefused("upload-text-cell", function=name)
        if self._definitions.keys() & exercise.functions:
            return UploadRefused("upload-only-starter", functions=functions)
        written = [name for name, codes in self._definitions.items() if any(codes) and len(name) < 80]
        for name in exercise.functions:
            if similar := difflib.get_close_matches(name, written, n=1, cutoff=0.85):
                return UploadRefused("upload-near-name", function=name, near=similar[0])
        return UploadRefused("upload-no-functions", functions=functions)


def _statements_of_cells(source: str) -> list[SourceStatement]:
    """Return the top-level statements. Cells are read separately, so that a broken one does not affect the next."""
    return [statement for cell in _CELL_MARKER.split(source) for statement in statements_of(cell)]


def _definitions(statements: list[SourceStatement]) -> dict[str, list[str]]:
    """Map each global name to its definitions: the code without spaces or strings, or "" for any other binding."""
    definitions = defaultdict(list)
    for top_level in statements:
        for statement in top_level.walk(into_definitions=False):
            if statement.defines:
                code = "".join(inner.code for inner in statement.walk())
                definitions[statement.defines].append(re.sub(r'[\s"]+', "", code))
            else:
                for name in _bound_names(statement):
                    definitions[name].append("")
    return dict(definitions)


def _bound_names(statement: SourceStatement) -> list[str]:
    if statement.is_import:
        return names_in(statement.code.partition("import")[2])
    return [] if _R_FUNCTION.search(statement.code) else statement.assigns
