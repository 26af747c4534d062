"""What a Run found. Unlike a report it is kept only briefly, so its fields may change."""

from grading.reports.report import Message, Report, StoredModel


class Plot(StoredModel):
    """A figure that the student's code drew."""

    png: str  # in base 64; the grader encoded it, from the pixels
    width: int
    height: int


class RunResult(StoredModel):
    report: Report | None = None  # of the checks; its score is no grade
    numbers: dict[str, list[Message]] = {}  # what each check that passed measured, by its id
    cases: dict[str, Message] = {}  # the instance of each check, by its id
    returned: list[tuple[str, str]] = []  # the name and a short text of each result
    script: Report | None = None  # the output and errors of the whole file, and of a typed call
    arguments: list[tuple[str, str]] = []  # the name and a short text of each value that a typed call was given
    value: str | None = None  # of a typed call
    plots: list[Plot] = []
    has_more_plots: bool = False
