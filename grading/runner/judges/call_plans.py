"""Get call plans from the author's sandbox: the inputs and calls on which a submission must match the solution."""

import keyword
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field, StrictBytes, StrictInt, StrictStr, ValidationError

from grading.lessons import Exercise
from grading.runner.execution.author import AuthorSandbox
from grading.runner.execution.calls import Call
from grading.runner.execution.failures import CallFailure
from grading.runner.execution.session import SandboxSession
from grading.sandbox import wire
from grading.sandbox.process import ProcessStopped
from grading.text import LessonError
from grading.text.tables import read_text
from grading.text.translation import _

Name = Annotated[StrictStr, Field(pattern=r"^\w+$", max_length=90)]
Argument = Name | Annotated[StrictInt, Field(ge=0)]  # the name of a value, or the number of an earlier step


class PlanStep(BaseModel):
    """One call in a plan."""

    function: Name
    arguments: list[Argument] | None = None  # None reads an attribute
    keywords: dict[Name, Argument] = {}
    owner: Annotated[StrictInt, Field(ge=0)] | None = None
    member: Name | Literal[""] = ""

    @property
    def inputs(self) -> list[str | int]:
        owner = [] if self.owner is None else [self.owner]
        return [*(self.arguments or ()), *self.keywords.values(), *owner]


class CallPlan(BaseModel):
    """The values and the chain of calls of one example or generated input."""

    values: dict[Name, Any]
    steps: Annotated[list[PlanStep], Field(min_length=1, max_length=20)]
    example: StrictInt = 0  # its number, from 1; 0 if it comes from a generator
    is_drawn: bool  # it is random
    is_similar: bool = False  # Margem drew it, like an example
    stands_alone: bool = False  # the example's text runs as it is

    @property
    def function(self) -> str:
        return self.steps[-1].function

    @property
    def size(self) -> int:
        return _size(self.values)

    def with_values(self, values: dict[str, Any]) -> "CallPlan":
        """Return the same calls with other values, which no example's text describes."""
        return self.model_copy(update={"values": values, "example": 0, "is_drawn": True, "stands_alone": False})

    def as_source(self, argument: str | int = -1, write: Callable[[str], str] | None = None) -> str:
        """Return the source of a step (by default, the last) or of a value: its name, or what `write` makes of that."""
        if isinstance(argument, str):
            return (write or variable_name)(argument)
        source_of = partial(self.as_source, write=write)
        step = self.steps[argument]
        keywords = [f"{name}={source_of(value)}" for name, value in step.keywords.items()]
        arguments = ", ".join([*map(source_of, step.arguments or ()), *keywords])
        if step.owner is None:
            return f"{step.function}({arguments})"
        if step.member == "__getitem__":
            return f"{source_of(step.owner)}[{arguments}]"
        member = f"{source_of(step.owner)}.{step.member}"
        return member if step.arguments is None else f"{member}({arguments})"

    def is_valid(self, exercise: Exercise) -> bool:
        """Whether it calls only the exercise's functions, and uses each step's result at most once, in a later step."""
        used: list[int] = []
        for number, step in enumerate(self.steps):
            if step.function not in exercise.functions or not {*step.inputs} <= {*self.values, *range(number)}:
                return False
            used += [argument for argument in step.inputs if isinstance(argument, int)]
        return len(used) == len(set(used)) and 0 <= self.example <= len(exercise.examples)


class _DrawError(BaseModel):
    reason: Literal["raised", "no-such-call", "not-a-call", "not-data", "too-large", "yields-nothing"]
    detail: Annotated[StrictStr, Field(max_length=1000)]
    file: Literal["solution.py", "inputs.py"]
    example: StrictInt
    line: StrictInt = 0


class _Reply(BaseModel):
    cases: Annotated[list[StrictBytes], Field(max_length=5100)] = []
    trouble: _DrawError | None = None


def variable_name(name: str) -> str:
    """Return a form of the name that is free in a Case, in a .npz file and in the cell to paste."""
    if name in ("kind", "file", "allow_pickle", "data", "np", "pd", "print") or keyword.iskeyword(name):
        return f"{name}_"
    return name if name[0].isalpha() else f"x{name}"


def draw_plans(author: AuthorSandbox, seed: int) -> list[CallPlan]:
    """Return the plans of the exercise's examples and generators, or raise LessonError."""
    exercise = author.exercise
    inputs = author.folder / "inputs.py"
    blamed_file = "inputs.py" if inputs.is_file() else "exercise.toml"
    try:
        process, answer = author.start(
            "draw",
            seed,
            exercise.limits.call_seconds,
            solution=read_text(author.folder / "solution.py"),
            inputs=read_text(inputs) if inputs.is_file() else "",
            examples=exercise.examples,
            forbidden=exercise.forbidden,
            generators=exercise.generators,
        )
        process.close()
        reply = _Reply.model_validate(answer)
        if reply.trouble:
            raise _lesson_error(author, reply.trouble)
        plans = [CallPlan.model_validate(wire.decode(frame)) for frame in reply.cases]
        if not all(plan.is_valid(exercise) for plan in plans):
            raise wire.WireError
    except ProcessStopped as stop:
        raise author.stop_error(blamed_file, stop) from stop
    except (ValidationError, wire.WireError) as error:
        raise author.stop_error(blamed_file, ProcessStopped("result-unreadable", error="unexpected message")) from error
    return plans


def run_plan(plan: CallPlan, session: SandboxSession, result_names: tuple[str, ...] = ()) -> Call:
    """Make the plan's calls, and return the last. The results of the others stay in the sandbox."""
    made: list[Call] = []

    def resolve(argument: str | int) -> Any:
        if isinstance(argument, str):
            return plan.values[argument]
        number = made[argument].value
        return wire.Handle(number if type(number) is int else -1)

    for step in plan.steps:
        call = Call(
            step.function,
            None if step.arguments is None else tuple(map(resolve, step.arguments)),
            {name: resolve(value) for name, value in step.keywords.items()},
            member=step.member,
            stays_in_sandbox=step is not plan.steps[-1],
            owner=None if step.owner is None else made[step.owner],
            result_names=result_names if len(result_names) > 1 else (),
        )
        try:
            made.append(session.run(call))
        except CallFailure as failure:
            session.call_failures.setdefault(step.function, failure)
            raise
    return made[-1]


def _lesson_error(author: AuthorSandbox, error: _DrawError) -> LessonError:
    reason = {
        "raised": _("stops with an error. %(error)s", error=error.detail),
        "no-such-call": _("there is no such function"),
        "not-a-call": _(
            "must be a call, such as f(1, 2), f(g(1))[0] or Model(3).fit(X, y).predict(X), with nothing around it"
        ),
        "not-data": _(
            "an argument is of type %(type)s; use numbers, text, lists, dicts, sets, arrays and tables",
            type=error.detail,
        ),
        "too-large": _("the inputs are too large or too deeply nested: all of them must fit in 16 MB"),
        "yields-nothing": _(
            "%(name)s(rng) must yield at least one tuple of arguments, as in: yield X, y", name=error.detail
        ),
    }[error.reason]
    if error.reason == "no-such-call":
        return author.error("exercise.toml", f"forbidden {error.detail[:3]}", reason)
    if error.example and not error.line:
        return author.error("exercise.toml", f"examples {error.example}", reason)
    return author.error(error.file, f"line {error.line}" if error.line else "", reason)


def _size(value: Any) -> int:
    if isinstance(value, dict):
        return sum(map(_size, value.values()))
    if isinstance(value, list | tuple | set):
        return sum(map(_size, value))
    return 1 + len(value) // 20 if isinstance(value, str | bytes) else int(np.size(value))
