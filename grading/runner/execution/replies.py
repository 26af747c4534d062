"""Models that validate what sandboxed code reports about itself. It may lie, so none of this affects a score."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, FiniteFloat, StrictInt, StrictStr, TypeAdapter

from grading.reports import message
from grading.reports.report import Message

Line = Annotated[StrictInt, Field(ge=1, le=1_000_000)]
Lines = Annotated[list[Line], Field(max_length=20)]
LINES = TypeAdapter(Lines)


class ReportedError(BaseModel):
    """An error as the sandbox reports it. Only these message ids are accepted."""

    id: Literal[
        "forbidden-call",
        "definition-failed",
        "function-ambiguous",
        "global-failed",
        "global-in-main",
        "mixed-tabs",
        "other-version",
        "stub-used",
        "newer-python",
        "pasted-character",
        "removed-name",
        "skipped-stub",
        "trial-stopped",
        "exception",
        "function-misnamed",
        "function-missing",
        "import-refused",
        "not-allowed",
        "no-threads",
        "not-implemented",
        "out-of-memory",
        "result-unreadable",
        "skipped-failed",
        "skipped-import",
        "skipped-magic",
        "skipped-main",
        "skipped-unneeded",
        "syntax-error",
        "wrong-signature",
    ]
    values: dict[Literal["error", "line", "module", "libraries", "near", "old", "new", "call"], Line | StrictStr]
    lines: Lines

    def as_message(self) -> Message:
        return message(self.id, **{str(name): value for name, value in self.values.items()})


class SkippedLines(BaseModel):
    first_line: Line
    last_line: Line
    reason: ReportedError


class LoadReply(BaseModel):
    """The reply to loading a source file."""

    skipped: Annotated[list[SkippedLines], Field(max_length=50)]
    syntax_errors: Annotated[list[ReportedError], Field(max_length=5)]
    script_errors: Annotated[list[ReportedError], Field(max_length=5)] = []


class WatchedValues(BaseModel):
    """The values that a watched expression had during one call."""

    at: FiniteFloat  # seconds into the call, when it was last measured
    count: StrictInt
    shape: Annotated[tuple[StrictInt, ...], Field(max_length=64)] | None  # None if it has none, or several
    spelled: Annotated[
        list[Annotated[StrictStr, Field(max_length=40)]], Field(max_length=4)
    ]  # the text of its first values
    # For floats: the first value's first entries, and six projections each of a few early values.
    head: Annotated[list[FiniteFloat], Field(max_length=16)] = []
    sketch: Annotated[list[FiniteFloat], Field(min_length=6, max_length=24)] | None = None


class CallFacts(BaseModel):
    """What the sandbox measured during one call."""

    seconds: FiniteFloat = 0
    nan_line: Line | None = None
    inf_line: Line | None = None
    stood_in: Annotated[list[StrictStr], Field(max_length=20)] = []  # libraries that were replaced by stubs
    seen: dict[int, WatchedValues] = {}  # by node, if values were watched
    recording: Any = None  # if states were watched; `diagnosis.runs` validates it
    sites: Any = None  # if origins were watched; `diagnosis.errors` validates them
    is_itself: bool = False  # a method returned `self`
    raised: Annotated[StrictStr, Field(max_length=40)] = ""  # the built-in class of its exception
