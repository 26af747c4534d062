"""Slice a submission: find the statements from which a variable is computed, and those that it reaches."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Annotated, Self

from pydantic import BaseModel, Field, StrictStr, TypeAdapter, ValidationError

from grading.runner.execution.replies import Line
from grading.runner.execution.session import SandboxSession

MAX_LINES_OF_A_STATEMENT = 4


class Statement(BaseModel, frozen=True):
    """One write of a variable, or one condition. `sandbox/inside/dependence.py` says how variables are named."""

    first: Line
    last: Line
    writes: frozenset[StrictStr]
    reads: frozenset[StrictStr]
    tests: frozenset[StrictStr]  # what it only compares or indexes by, and the condition that it is under
    solves: bool  # it calls a library's optimiser
    computes: bool  # rather than passing a value on

    @property
    def lines(self) -> range:
        return range(self.first, self.last + 1)[:MAX_LINES_OF_A_STATEMENT]


_STATEMENTS = TypeAdapter(Annotated[list[Statement], Field(max_length=3000)])


class Program:
    def __init__(self, statements: list[Statement]) -> None:
        self._statements = statements

    @classmethod
    def of(cls, session: SandboxSession) -> Self:
        with suppress(ValidationError):
            return cls(_STATEMENTS.validate_python(session.analyse_code("dependences")))
        return cls([])

    def on_lines(self, lines: Collection[int], name: str = "") -> list[Statement]:
        """Return the statements that start on these lines and, if it is given, write a variable of this name."""
        ending = f":{name.lstrip('.')}"
        found = (statement for statement in self._statements if statement.first in lines)
        return [each for each in found if not name or any(written.endswith(ending) for written in each.writes)]

    def writers(self, names: Collection[str]) -> list[Statement]:
        return [statement for statement in self._statements if not statement.writes.isdisjoint(names)]

    def sources(
        self, statements: Iterable[Statement], *, given: Collection[str] = (), through_tests: bool = True
    ) -> set[Statement]:
        """Return these statements and all that feed them, but not through the variables `given`."""
        found: set[Statement] = set()
        new = set(statements)
        while new:
            found |= new
            names = {name for each in new for name in (each.reads | each.tests if through_tests else each.reads)}
            new = set(self.writers(names - set(given))) - found
        return found

    def origins(self, statements: Iterable[Statement]) -> set[Statement]:
        """Return these statements, and those whose values they only pass on."""
        found: set[Statement] = set()
        new = set(statements)
        while new:
            found |= new
            new = set(self.writers({name for each in new if not each.computes for name in each.reads})) - found
        return found

    def copies_of(self, variables: Collection[str]) -> set[str]:
        """Return these variables, and those to which they are passed on unchanged."""
        names = set(variables)
        copying = [statement for statement in self._statements if not statement.computes]
        while new := {name for each in copying if names & each.reads for name in each.writes} - names:
            names |= new
        return names

    def reached_from(self, variables: Collection[str]) -> set[Statement]:
        """Return the statements that read these variables, or anything computed from them."""
        names = set(variables)
        found: set[Statement] = set()
        while new := {each for each in self._statements if names & (each.reads | each.tests)} - found:
            found |= new
            names.update(*(statement.writes for statement in new))
        return found


def lines_of(statements: Iterable[Statement]) -> list[int]:
    """Return the lines of those statements that compute something."""
    return sorted({line for statement in statements if statement.computes for line in statement.lines})
