"""The models of a grading report, which is stored permanently as JSON.

A report holds message ids and values, never sentences: `grading.reports.rendering` renders it for a reader. A field may
be added with a default, but never renamed or removed.
"""

import math
import re
from numbers import Integral, Real
from typing import Literal

from pydantic import BaseModel, ConfigDict

MAX_VALUE_CHARACTERS = 400
MAX_LISTED = 12  # numbers in one value
EXAMPLE = "small-instance"  # the id of an example's result
CAUSE = "proved-cause"  # the id of a cause's result
NOT_REPRODUCED = "fails-now-and-then"  # the detail of a symptom that no shown draw has
COMPARISON = "comparison"  # the picture for a check that has none of its own
PROGRESS = "progress"  # the picture of a cost, step by step

Status = Literal["passed", "failed", "skipped"]
Value = int | float | str | list[int | float]
CauseKind = Literal["step", "stop", "loop", "bias", "problem", "error"]
Mark = Literal["circles", "triangles", "rings", "numbers", "solid", "dashed", "dotted", "area"]
Colour = Literal["ink", "blue", "orange", "accent"]
Point = tuple[float, float]

# Control characters (PostgreSQL refuses NUL) and lone surrogates (UTF-8 has none).
_UNSTORABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")


def storable(text: str) -> str:
    """Return the text with the characters that a database would refuse replaced by U+FFFD."""
    return _UNSTORABLE.sub("\ufffd", text)


class StoredModel(BaseModel):
    model_config = ConfigDict(frozen=True)


class Message(StoredModel):
    """The id of a template, in messages.toml or in the exercise, and the values to fill it with."""

    id: str
    values: dict[str, Value] = {}


def message(message_id: str, /, **values: object) -> Message:
    """Build a message whose values JSON and every database can hold."""
    return Message(id=message_id, values={name: _storable_value(value) for name, value in values.items()})


def _finite_number(value: object) -> int | float | None:
    if isinstance(value, Integral):
        return int(value)
    return float(value) if isinstance(value, Real) and math.isfinite(value) else None


def _storable_value(value: object) -> Value:
    if (number := _finite_number(value)) is not None:
        return number
    if isinstance(value, list) and 0 < len(value) <= MAX_LISTED:
        numbers = [number for number in map(_finite_number, value) if number is not None]
        if len(numbers) == len(value):
            return numbers
    text = str(value)
    return storable(text if len(text) <= MAX_VALUE_CHARACTERS else text[:MAX_VALUE_CHARACTERS] + "…")


class Instance(StoredModel):
    """The inputs on which a check failed."""

    arrays: str  # packed by grading.reports.packing
    names: dict[str, str]  # in order, each with the type that it is loaded as: "array", "float" or "int"


class StoredPicture(StoredModel):
    name: str  # of a function in the exercise's figures.py
    arrays: str  # what the student returned, packed


class CheckResult(StoredModel):
    id: str
    status: Status
    share: float  # of the exercise's score
    message: Message | None = None
    case: Message | None = None  # describes the instance
    instance: int | None = None  # index into Report.instances
    picture: StoredPicture | None = None
    code: str = ""  # makes the failing calls, once the instance is loaded
    failing: dict[int, float | None] = {}  # each failing case's shortfall, by its place in the shown draw
    mistakes: list[str] = []  # those of the report's that this check named
    credit: float = 0  # the part of its share that it earns although it did not pass

    @property
    def earned(self) -> float:
        return self.share * (1 if self.status == "passed" else self.credit)


class ReportError(StoredModel):
    message: Message
    lines: list[int] = []  # the student's own, innermost last


class SkippedRange(StoredModel):
    """Lines of the submission that were not run."""

    first_line: int
    last_line: int
    reason: Message


class Observation(StoredModel):
    """Something that was measured while the student's code ran."""

    message: Message
    detail: Message | None = None
    lines: list[int] = []


class Symptom(Observation):
    """The failure with which a report leads."""

    check: str


class ExampleColumn(StoredModel):
    """An input (`given`) or a result (`found` and `right`) of an example."""

    name: str
    given: list[float | str] = []
    found: list[float | str] = []
    right: list[float | str] = []


class Example(StoredModel):
    """A small instance on which the code fails. Its result's code is a whole cell, with the numbers in it."""

    result: CheckResult
    columns: list[ExampleColumn] = []  # those with an entry for each row of the instance
    others: list[ExampleColumn] = []  # results of any other shape


class StoredTable(StoredModel):
    """A few numbers that show a cause."""

    headings: list[Message]
    rows: list[list[Message | int | float]]


class Cause(StoredModel):
    """Why the code fails, as an experiment proved it."""

    kind: CauseKind
    message: Message
    details: list[Message] = []  # further sentences, in order
    lines: list[int] = []  # the student's own, only where proved
    computed_on: list[int] = []  # a wider set, which one of `details` lists
    table: StoredTable | None = None
    instance: int | None = None  # index into Report.instances
    picture: StoredPicture | None = None

    @property
    def searched_lines(self) -> list[int]:
        return self.computed_on or self.lines

    @property
    def result(self) -> CheckResult:
        """The cause as a failed check, by which its instance and picture are served."""
        return CheckResult(
            id=CAUSE, status="failed", share=0, message=self.message, instance=self.instance, picture=self.picture
        )


class Traced(StoredModel):
    """A variable of a trace: `size` entries of each frame's values, and the bounds that they should keep."""

    name: str
    size: int
    low: float | None = None
    high: float | None = None
    high_name: str = ""


class StoredFrame(StoredModel):
    """The variables at one moment of a run. Its dictionaries are by the place in `values`."""

    number: int | None  # of the step just taken: 0 at the start, and None for what the function returned
    values: list[float]
    objective: float | None = None
    lines: list[int] = []  # that wrote the values
    before: dict[int, float] = {}  # the values that the step changed
    right: dict[int, float] = {}  # where a right step would have ended
    is_right: bool = False
    fault: list[Message] = []  # what was proved wrong
    note: Message | None = None


class Layer(StoredModel):
    """One kind of mark in a plot."""

    mark: Mark
    colour: Colour
    label: Message | None
    points: list[list[Point]]  # for each frame, or once if they never move


class StoredPlot(StoredModel):
    title: Message
    axes: tuple[Message, Message]
    is_to_scale: bool
    note: Message | None
    layers: list[Layer]


class StoredTrace(StoredModel):
    """Some frames of the run on one instance, to step through."""

    case: Message
    variables: list[Traced]
    frames: list[StoredFrame]
    has_gaps: bool  # the run had steps that are not among the frames
    objective: Message  # its name
    best: float | None = None
    plot: StoredPlot | None = None


class Report(StoredModel):
    format: int = 1
    score: float
    precheck: bool = False  # then there is one check for each function, and the score is no grade
    checks: list[CheckResult] = []
    mistakes: list[str] = []  # likeliest first
    errors: list[ReportError] = []
    skipped: list[SkippedRange] = []
    notes: list[Message] = []
    output: str = ""
    output_bytes: int = 0  # printed in all
    instances: list[Instance] = []
    wrong_in_precheck: list[str] | None = None  # the checks that fail on the public instance
    free: Message | None = None  # why it costs no attempt
    adapter: str = ""  # code to paste, which gives the submission the required functions
    symptom: Symptom | None = None
    shown_draw: int = 0  # which of the shown draws its instances are from
    # The diagnosis adds these after the verdict.
    cause: Cause | None = None
    example: Example | None = None
    trace: StoredTrace | None = None
    observations: list[Observation] = []
    suspect_lines: list[int] | None = None  # None until a line was found, or the whole file searched

    @property
    def is_worth_explaining(self) -> bool:
        is_reproduced = self.symptom and self.symptom.detail != message(NOT_REPRODUCED)
        return bool(is_reproduced and not self.precheck and not self.free)

    @property
    def is_worth_narrowing(self) -> bool:
        """Whether the cause cites several lines, among which a search might single one out."""
        return self.is_worth_explaining and self.cause is not None and len(self.cause.searched_lines) > 1

    @property
    def all_results(self) -> list[CheckResult]:
        """The results of the checks, the example and the cause."""
        return self.checks + [part.result for part in (self.example, self.cause) if part]
