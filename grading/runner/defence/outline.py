"""The sandbox's outline of the code: the expressions that it watches, and the edits that it proposes."""

from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StrictInt, StrictStr, ValidationError

from grading.reports import message
from grading.reports.report import Message
from grading.runner.execution.replies import Line

Quote = Annotated[StrictStr, Field(max_length=80, pattern=r"^[^`\n]*$")]
Nodes = Annotated[tuple[StrictInt, ...], Field(max_length=40)]


class QuotedCode(BaseModel):
    """A piece of the student's code that a question may quote."""

    model_config = ConfigDict(frozen=True)

    node: StrictInt
    line: Line
    span: tuple[Line, Line]  # of the function around it
    parts: Nodes  # the watched expressions in it

    def is_in(self, lines: list[str], *texts: str) -> bool:
        """Whether its line is in the source, and contains these texts."""
        first, last = self.span
        return first <= self.line <= last <= len(lines) and all(text in lines[self.line - 1] for text in texts)


class WatchedExpression(QuotedCode):
    """An expression whose value is watched."""

    text: Quote  # empty where it is too long
    is_alone: bool  # nothing else in its line has that text
    variable: Quote  # to which its value is assigned
    is_returned: bool
    steps: StrictInt  # how many non-trivial operations it has
    is_product: bool
    operands: Nodes

    @property
    def description(self) -> Message | None:
        """The sentence that points it out to the student, or None if that would be ambiguous."""
        if self.variable:
            return message("defence-variable", name=self.variable, line=self.line)
        return message("defence-expression", code=self.text, line=self.line) if self.is_alone else None


class CodeChange(QuotedCode):
    """An edit of one line."""

    old: Quote
    new: Quote  # empty where the line is removed
    nature: Literal["plain", "subtle", "mirror"]  # see sandbox/inside/defence_changes.py
    assigns: Quote  # the variable that the line assigns, or "return"

    @property
    def edits(self) -> list[tuple[int, str]]:
        return [(self.node, self.new or "pass")]

    def describe(self, prefix: str) -> Message:
        return message(f"{prefix}-{'change' if self.new else 'removal'}", line=self.line, old=self.old, new=self.new)


class CodeOutline(BaseModel):
    spots: Annotated[list[WatchedExpression], Field(max_length=1500)] = []
    changes: Annotated[list[CodeChange], Field(max_length=600)] = []
    parameters: dict[StrictStr, list[Quote]] = {}
    statements: dict[int, StrictInt] = {}  # by line, the node of the innermost one there

    @classmethod
    def from_reply(cls, reply: Any, source: str) -> Self:
        """Validate the sandbox's reply, and drop every quotation that is not on the line that it names."""
        lines = source.split("\n")
        with suppress(ValidationError):
            outline = cls.model_validate(reply)
            return cls(
                spots=[
                    expression
                    for expression in outline.spots
                    if expression.is_in(lines, expression.variable or expression.text)
                ],
                changes=[change for change in outline.changes if change.is_in(lines, change.old)],
                parameters=outline.parameters,
                statements=outline.statements,
            )
        return cls()
