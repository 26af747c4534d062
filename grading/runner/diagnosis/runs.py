"""A recorded call of the student's code: the states of its variables, and what its loops did."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SkipValidation,
    StrictInt,
    StrictStr,
    ValidationError,
    model_validator,
)

from grading.runner.execution.failures import Failure
from grading.runner.execution.replies import Line, Lines
from grading.runner.judges.checks import Case
from grading.runner.judges.outcomes import CaseOutcome

PLACE_COLUMNS = 7  # a state's size, and then its fields after `value`


class State(NamedTuple):
    """A variable's value after a statement changed it."""

    value: NDArray[np.float64]  # flat, and of one entry for a number
    time: int  # orders the states of all variables
    line: int
    caller: int  # the line that called the function, if that is where the loop is; else 0
    loop: int  # the first line of the outermost loop that was running, or 0
    iteration: int  # that loop's pass, from 1
    pass_id: int  # the same for all that was written in one pass of the innermost loop; 0 outside loops


class Variable(BaseModel):
    """A variable of one function, or an attribute, whose name then starts with a dot."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    name: Annotated[StrictStr, Field(max_length=200)]
    lines: Lines  # that write it, and then those that compute it inside the functions that they call
    inputs: Annotated[list[StrictInt], Field(max_length=200)]  # `Run.inputs_of` reads these indices
    is_integer: bool  # an array that drops fractions
    is_index: bool  # it only ever held an integer, as an index or a counter does
    changes: StrictInt  # of which the first few hundred, and the last, are in `states`
    distances: Annotated[list[StrictInt | None], Field(max_length=20)]  # to each result, in computations
    places: SkipValidation[NDArray[np.int64]]
    numbers: SkipValidation[NDArray[np.float64]]

    @model_validator(mode="after")
    def _check_arrays(self) -> Self:
        places = self.places
        if not isinstance(places, np.ndarray) or not isinstance(self.numbers, np.ndarray):
            raise ValueError("not arrays")
        is_table = places.dtype.kind == "i" and places.ndim == 2 and places.shape[1] == PLACE_COLUMNS and len(places)
        if not is_table or places.min() < 0 or places.max() > 1e9 or places[:, [0, 2]].min() < 1:
            raise ValueError("not a table of places")
        if self.numbers.dtype.kind != "f" or self.numbers.shape != (places[:, 0].sum(),):
            raise ValueError("not the numbers of these states")
        return self

    @cached_property
    def states(self) -> list[State]:
        ends = self.places[:, 0].cumsum().tolist()
        rows = zip(ends, self.places.tolist(), strict=True)
        return [State(self.numbers[end - size : end], *place) for end, (size, *place) in rows]

    @property
    def is_complete(self) -> bool:
        """Whether `states` has no gap before its last."""
        return self.changes <= len(self.places)

    @property
    def last(self) -> NDArray[np.float64]:
        return self.numbers[-self.places[-1, 0] :]

    def at(self, time: int) -> State | None:
        """Return the state that the variable was in at that time, if it had one and it was kept."""
        count = int(np.searchsorted(self.places[:, 1], time, side="right"))
        is_in_gap = count == len(self.places) - 1 and not self.is_complete
        if count == 0 or is_in_gap:
            return None
        size, *place = self.places[count - 1].tolist()
        end = self.places[:count, 0].sum()
        return State(self.numbers[end - size : end], *place)


class Loop(BaseModel):
    """The latest run of a loop statement."""

    line: Line
    passes: StrictInt
    # A `for` ran out, a `while`'s condition failed, a test led to `break` or `return`, or it did not end.
    ended_by: Literal["count", "condition", "test", ""]
    end_line: Line  # of the `break`, `return` or `continue` in its last pass; else its own
    ending: Lines  # the test that ended it or, if it did not end, those that could have
    rule: Lines  # those tests, and the lines that set what they read
    all_passes: StrictInt  # of all its runs
    period: StrictInt  # after so many passes its whole state, counters aside, was the same again; else 0
    has_limit: bool  # it is a `for`, or a condition for its end reads a counter
    is_endless: bool  # it has a period, and no counter that could end it


class Evaluation(BaseModel):
    """What one of the student's functions told a library's optimiser at one point: a cost, or a gradient."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    line: Line  # of the call of the optimiser
    call: StrictInt  # tells apart the calls of optimisers
    function: Annotated[StrictStr, Field(max_length=200)]
    defined_on: Line
    point: NDArray[Any]
    value: NDArray[Any]

    @model_validator(mode="after")
    def _check_arrays(self) -> Self:
        if any(array.ndim != 1 or array.dtype.kind != "f" for array in (self.point, self.value)):
            raise ValueError("not vectors")
        return self


class _Recording(BaseModel):
    variables: Annotated[list[Variable], Field(max_length=200)] = []
    loops: Annotated[list[Loop], Field(max_length=200)] = []
    blocking_tests: Annotated[list[Annotated[Lines, Field(min_length=1)]], Field(max_length=200)] = []
    evaluations: Annotated[list[Evaluation], Field(max_length=1000)] = []
    result_lines: Annotated[list[Lines], Field(max_length=20)] = []


@dataclass(frozen=True)
class Run:
    """The first call that a check made on a case."""

    case: Case
    failure: Failure | None  # the check's verdict on the case
    results: dict[str, Any]  # by the names in `returns`; empty if the call raised, was cut short or was misshapen
    was_cut_short: bool
    variables: list[Variable]
    loops: dict[int, Loop]  # by line
    # Each `if` in a loop that always jumped, or never let its statements run: its line, then those that it depends on.
    blocking_tests: list[list[int]]
    _lines: dict[str, list[int]]
    evaluations: Sequence[Evaluation] = ()  # the first and the last few hundred

    @classmethod
    def of(cls, outcome: CaseOutcome) -> Self:
        """Read the recording of an outcome. One that is missing or malformed has no variables and no loops."""
        if not outcome.calls:
            return cls(outcome.case, outcome.failure, {}, False, [], {}, [], {})
        call = outcome.calls[0]
        try:
            recording = _Recording.model_validate(call.facts.recording or {})
        except ValidationError:
            recording = _Recording()
        lines = dict(zip(call.result_names or list(call.results) or [""], recording.result_lines, strict=False))
        was_cut_short = bool(call.failure and call.failure.message.id in ("trial-stopped", "out-of-time"))
        loops = {loop.line: loop for loop in recording.loops}
        recorded = (recording.variables, loops, recording.blocking_tests, lines, recording.evaluations)
        return cls(outcome.case, outcome.failure, call.results, was_cut_short, *recorded)

    def lines_of(self, result: str) -> list[int]:
        """Return the lines that compute a result, or something that no other result needs, nearest first."""
        return self._lines.get(result, [])

    def stopping_lines(self, loop: Loop) -> list[int]:
        """Return the test that ended a loop and, for a `while`, the lines that last changed what its rule reads."""
        last_writes = {variable.states[-1].line for variable in self.variables if variable.states[-1].loop}
        written = [line for line in loop.rule if line in last_writes and loop.ended_by == "condition"]
        return list(dict.fromkeys([*loop.ending, *written[:2]]))

    def inputs_of(self, variable: Variable) -> list[Variable]:
        """Return the other variables that a variable's statements read."""
        return [other for index, other in enumerate(self.variables) if index in variable.inputs]

    def sources(self, result: str, distance: int = 0) -> list[Variable]:
        """Return the variables that become a result after at most `distance` computations, nearest first.

        Copying, converting, slicing, passing and returning are not computations. Of equally near variables, the one
        that changed most comes first.
        """
        position = list(self._lines).index(result) if result in self._lines else 0
        ranked = [
            (found, -variable.changes, index)
            for index, variable in enumerate(self.variables)
            for found in variable.distances[position : position + 1]
            if found is not None and found <= distance
        ]
        return [self.variables[index] for *_, index in sorted(ranked)]

    @property
    def flat_results(self) -> NDArray[np.float64]:
        """All the results in one row, in their order."""
        return np.concatenate([np.ravel(value) for value in self.results.values()])

    def history(self, result: str, size: int) -> list[State]:
        """Return the states of a result of `size` entries, which may be one end of a longer array.

        If the last state comes after a gap, it is left out. Without results, only an array of that size is followed.
        """
        found: list[State] = []
        for variable in self.sources(result):
            for part in self._parts(variable, result, size):
                kept = variable.states if variable.is_complete else variable.states[:-1]
                states = [old._replace(value=old.value[part]) for old in kept if old.value.size == variable.last.size]
                found = max(found, states, key=len)
        return found

    def _parts(self, variable: Variable, result: str, size: int) -> list[slice]:
        if result not in self.results:
            return [slice(None)] if variable.last.size == size else []
        returned = np.ravel(self.results[result])
        ends = (slice(size), slice(-size, None))
        return [end for end in ends if np.array_equal(variable.last[end], returned, equal_nan=True)]
