"""Render a stored report in a reader's language. Every string in the result is plain text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from grading.lessons import Exercise, Mistake
from grading.reports.messages import built_in_templates, format_value, render_message
from grading.reports.report import (
    Cause,
    CauseKind,
    CheckResult,
    Example,
    Instance,
    Message,
    Observation,
    Report,
    Status,
    message,
)
from grading.sandbox import MAX_OUTPUT_BYTES
from grading.text import Text, pick


@dataclass(frozen=True)
class RenderedCheck:
    id: str
    title: str
    status: Status
    share: float
    earned: float
    message: str
    instance: str
    has_instance: bool
    has_figure: bool
    figure_alt: str
    load_lines: str
    code: str
    file_name: str


@dataclass(frozen=True)
class RenderedMistake:
    id: str
    title: str
    advice: str
    pause: str | None


@dataclass(frozen=True)
class RenderedError:
    message: str
    lines: list[int]


@dataclass(frozen=True)
class RenderedSkip:
    first_line: int
    last_line: int
    reason: str


@dataclass(frozen=True)
class RenderedObservation:
    message: str
    detail: str
    lines: list[int]


@dataclass(frozen=True)
class RenderedExample:
    result: RenderedCheck
    table: list[list[str]]  # with its header; empty where the instance has no rows
    others: list[list[str]]  # with its header: each result's name, the student's value and the right one


@dataclass(frozen=True)
class RenderedCause:
    kind: CauseKind
    title: str
    result: RenderedCheck  # its message, instance and picture
    details: list[str]
    lines: list[int]
    table: list[list[str]]  # with its header; empty where there is none
    pauses: list[str]  # that cover the mistakes which it names

    @property
    def text(self) -> str:
        *others, last = self.result.message, *self.details
        # An exception's own text has no full stop.
        return " ".join([*(text if text.endswith((".", "?", "!")) else f"{text}." for text in others), last])

    def summary(self) -> dict[str, object]:
        """Return what the command's JSON and the API say of it."""
        return {"kind": self.kind, "message": self.text, "lines": self.lines}


@dataclass(frozen=True)
class RenderedReport:
    checks: list[RenderedCheck]
    mistakes: list[RenderedMistake]
    errors: list[RenderedError]
    skipped: list[RenderedSkip]
    notes: list[str]
    output: str
    output_note: str
    wrong_in_precheck: list[str] | None
    free: str
    adapter: str
    symptom: RenderedObservation | None
    cause: RenderedCause | None
    example: RenderedExample | None
    has_trace: bool
    observations: list[RenderedObservation]
    suspects: dict[int, str]  # each line, with where the student finds it
    search_found_nothing: bool

    @property
    def all_results(self) -> list[RenderedCheck]:
        return self.checks + [part.result for part in (self.example, self.cause) if part]


def render_report(report: Report, exercise: Exercise, source: str, language: str) -> RenderedReport:
    """Return the report in `language`. `exercise` may be an old snapshot, so the lesson's folder is not read."""
    last_line = source.rstrip("\n").count("\n") + 1  # line numbers come from the sandbox, and may be forged

    def render(stored: Message | None) -> str:
        if stored and (mistake := _named_mistake(stored, exercise)):
            return f"{pick(mistake.title, language)}. {pick(mistake.advice, language)}"
        return render_message(stored, language, exercise.messages) if stored else ""

    def render_check(check: CheckResult) -> RenderedCheck:
        title = message("precheck-title", function=check.id) if report.precheck else message(f"check:{check.id}")
        file_name = f"{exercise.id}-{check.id}.npz"
        return RenderedCheck(
            id=check.id,
            title=render(title),
            status=check.status,
            share=check.share,
            earned=check.earned,
            message=render(check.message),
            instance=render(check.case),
            has_instance=check.instance is not None,
            has_figure=check.picture is not None,
            figure_alt=render(message(f"figure:{check.picture.name}")) if check.picture else "",
            load_lines="" if check.instance is None else _load_lines(report.instances[check.instance], file_name),
            code=check.code,
            file_name=file_name,
        )

    def clamp(lines: list[int]) -> list[int]:
        return [min(line, last_line) for line in lines]

    def render_observation(observation: Observation) -> RenderedObservation:
        return RenderedObservation(render(observation.message), render(observation.detail), clamp(observation.lines))

    def render_cell(cell: Message | float) -> str:
        return render(cell) if isinstance(cell, Message) else format_value(cell, language).replace("-", "−")

    def render_cause(cause: Cause) -> RenderedCause:
        rows: list[Sequence[Message | float]] = [cause.table.headings, *cause.table.rows] if cause.table else []
        named = filter(None, (_named_mistake(text, exercise) for text in (cause.message, *cause.details)))
        return RenderedCause(
            kind=cause.kind,
            title=pick(cause_title(exercise, cause.kind, cause.message.id), language),
            result=render_check(cause.result),
            details=[render(detail) for detail in cause.details],
            lines=[line for line in dict.fromkeys(cause.lines) if 1 <= line <= last_line],
            table=[[render_cell(cell) for cell in row] for row in rows],
            pauses=list(dict.fromkeys(mistake.pause for mistake in named if mistake.pause)),
        )

    example = None
    if report.example:
        tables = _rows_table(report.example, language), _other_results_table(report.example, language)
        example = RenderedExample(render_check(report.example.result), *tables)
    wrong = report.wrong_in_precheck
    cut = message("output-cut", shown=MAX_OUTPUT_BYTES, total=report.output_bytes)
    return RenderedReport(
        checks=[render_check(check) for check in report.checks],
        mistakes=[
            RenderedMistake(name, pick(mistake.title, language), pick(mistake.advice, language), mistake.pause)
            for name in report.mistakes
            if (mistake := exercise.mistakes.get(name))
        ],
        errors=[RenderedError(render(error.message), clamp(error.lines)) for error in report.errors],
        skipped=[
            RenderedSkip(min(skip.first_line, last_line), min(skip.last_line, last_line), render(skip.reason))
            for skip in report.skipped
        ],
        notes=[render(note) for note in report.notes],
        output=report.output,
        output_note=render(cut) if report.output_bytes > MAX_OUTPUT_BYTES else "",
        wrong_in_precheck=None if wrong is None else [render(message(f"check:{name}")) for name in wrong],
        free=render(report.free),
        adapter=report.adapter,
        symptom=render_observation(report.symptom) if report.symptom else None,
        cause=render_cause(report.cause) if report.cause else None,
        example=example,
        has_trace=report.trace is not None,
        observations=[render_observation(observation) for observation in report.observations],
        search_found_nothing=report.suspect_lines == [],
        suspects={
            line: render(line_location(source, line)) for line in report.suspect_lines or () if line <= last_line
        },
    )


def symptom_title(exercise: Exercise, check_id: str, message_id: str) -> Text:
    """Return a short title for the group of reports whose symptom is this message of this check."""
    templates = built_in_templates() | exercise.messages
    if title := templates.get(f"symptom:{message_id}"):
        return title
    titles = templates.get(f"check:{check_id}", {"en": check_id})
    return {tag: render_message(message("symptom-of-a-check", check=title), tag) for tag, title in titles.items()}


def cause_title(exercise: Exercise, kind: str, message_id: str) -> Text:
    """Return a short title for a cause: its message's own, or else that of its kind."""
    templates = built_in_templates() | exercise.messages
    return templates.get(f"symptom:{message_id}") or templates[f"cause:{kind}"]


def table_as_text(table: list[list[str]]) -> list[str]:
    """Return the rows with their columns aligned."""
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  ".join(map(str.rjust, row, widths)) for row in table]


def line_location(source: str, line: int) -> Message:
    """Return a message that locates a line of the stored source in the upload: its file, cell and line there."""
    where: dict[str, object] = {"line": line}
    for number, text in enumerate(source.split("\n")[:line], 1):
        if text.startswith("# %% file: "):
            where = {"file": text.removeprefix("# %% file: "), "line": line - number}
        elif cell := re.fullmatch(r"# %% \[(\d+)\]", text):
            where |= {"cell": cell[1], "line": line - number}
    return message("place-" + "-".join(sorted(where)), **where)


def _named_mistake(stored: Message, exercise: Exercise) -> Mistake | None:
    prefix, _, name = stored.id.partition(":")
    return exercise.mistakes.get(name) if prefix == "mistake" else None


def _rows_table(example: Example, language: str) -> list[list[str]]:
    """Return a header and a line for each row of the instance: its inputs, the student's results and the right ones."""
    columns = [[column.name, *_format_cells(column.given, language)] for column in example.columns if column.given]
    for column in example.columns:
        for heading, values in (("example-found", column.found), ("example-right", column.right)):
            if values:
                title = f"{column.name}: {render_message(message(heading), language).lower()}"
                columns.append([title, *_format_cells(values, language)])
    if not columns:
        return []
    row_numbers = [render_message(message("example-entry"), language), *map(str, range(len(columns[0]) - 1))]
    return [list(row) for row in zip(row_numbers, *columns, strict=True)]


def _other_results_table(example: Example, language: str) -> list[list[str]]:
    def joined(values: list[float | str]) -> str:
        return "; ".join(_format_cells(values, language)) or "–"

    header = [
        "",
        render_message(message("example-found"), language),
        render_message(message("example-right"), language),
    ]
    rows = [[result.name, joined(result.found), joined(result.right)] for result in example.others]
    return [header, *rows] if rows else []


def _format_cells(values: list[float | str], language: str) -> list[str]:
    return [format_value(value, language).replace("-", "−") if isinstance(value, float) else value for value in values]


def _load_lines(instance: Instance, file_name: str) -> str:
    """Return Python source that loads the instance from its downloaded file."""
    values = [
        f'data["{name}"]' if kind == "array" else f'{kind}(data["{name}"])' for name, kind in instance.names.items()
    ]
    return f'import numpy as np; data = np.load("{file_name}")\n{", ".join(instance.names)} = {", ".join(values)}'
