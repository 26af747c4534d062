"""Map a line of the stored source to where its author sees it: in a notebook's cell, or in a file."""

import bisect
import re
from typing import Any, NamedTuple

from flask_babel import _

from app.core.pages.languages import language
from grading.lessons import Exercise
from grading.reports import Report, line_location, render_message

LINE_VALUES = {"line", "lines", "loop"}  # the values of the grader's messages that are line numbers
_RUN = re.compile(r"([0-9]{1,6})-([0-9]{1,6})-([0-9]{1,6})")
_DEFINITION = re.compile(r"(?:def|class) +(\w+)")


class SourceLocation(NamedTuple):
    part: object  # the same for lines that stand together on the author's screen
    line: int
    label: str


class SourceMap:
    """The author's location for each line number of a submission."""

    def __init__(self, source: str, cells: str = "") -> None:
        """`cells` has a "line-cell-line" for each run of lines: where it starts here, and where in the notebook."""
        self.source = source
        self.lines = source.split("\n")
        self._runs = sorted((int(start), int(cell), int(line)) for start, cell, line in _RUN.findall(cells))

    def __getitem__(self, line: int) -> SourceLocation:
        stored = line_location(self.source, line)
        index = bisect.bisect(self._runs, line, key=lambda run: run[0])
        if not index or stored.values.keys() != {"line"}:
            author_line = int(str(stored.values["line"]))
            return SourceLocation(line - author_line, author_line, render_message(stored, language()))
        start, cell, first = self._runs[index - 1]
        author_line = first + line - start
        label = _("cell [%(cell)s], line %(line)s", cell=cell, line=author_line)
        # Some notebooks hide a cell's number, and all change it when the cell runs again.
        heads = filter(None, map(_DEFINITION.match, reversed(self.lines[start - 1 : line])))
        return SourceLocation(start, author_line, next((f"{label} ({head[1]})" for head in heads), label))

    def excerpt(self, line: int) -> list[tuple[int, str, bool]]:
        """Return the line and its neighbours, as (number, text, whether it is the line asked for)."""
        near = {number: self[number] for number in range(max(line - 2, 1), min(line + 1, len(self.lines)) + 1)}
        return [
            (place.line, self.lines[number - 1], number == line)
            for number, place in near.items()
            if place.part == near[line].part and place.line and (number == line or self.lines[number - 1].strip())
        ]

    def renumbered(self, report: Report, exercise: Exercise) -> Report:
        """Return the report with the author's line numbers in its cause and in the grader's built-in messages."""

        def author_number(number: re.Match[str]) -> str:
            return str(self[int(number[0])].line)

        def renumber(value: Any) -> Any:
            if isinstance(value, list):
                return [self[line].line for line in value]
            return re.sub(r"[0-9]+", author_number, str(value))

        def walk(node: Any, *, is_cause: bool) -> None:
            if isinstance(node, dict) and node.keys() == {"id", "values"}:
                if node["id"] in exercise.messages and not is_cause:
                    return
                for name in node["values"].keys() & LINE_VALUES:
                    node["values"][name] = renumber(node["values"][name])
            elif isinstance(node, dict | list):
                for inner in node.values() if isinstance(node, dict) else node:
                    walk(inner, is_cause=is_cause)

        dumped = report.model_dump()
        for field, part in dumped.items():
            walk(part, is_cause=field == "cause")
        return Report.model_validate(dumped)
