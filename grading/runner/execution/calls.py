"""A call of the student's code, and the callbacks that the code may make during it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from grading.runner.execution.failures import Failure
from grading.runner.execution.replies import CallFacts
from grading.sandbox import wire
from grading.sandbox.process import ProcessStopped, SandboxProcess

Callback = Callable[..., Any]


@dataclass(eq=False)
class Call:
    """One call of the student's code, or the reading of an attribute, and what came of it."""

    function: str  # for a member of an object, the class
    arguments: tuple[Any, ...] | None  # None reads an attribute
    keywords: dict[str, Any] = field(default_factory=dict)
    member: str = ""
    stays_in_sandbox: bool = False  # its result does, as an object
    owner: "Call | None" = None  # the call that made the object whose member this is
    test_operation: str = ""  # what an author's test does with the name, such as "get" or "call"
    result_names: tuple[str, ...] = ()  # of the parts of the tuple that the check expects
    process: SandboxProcess | None = None
    value: Any = None
    failure: Failure | None = None
    facts: CallFacts = field(default_factory=CallFacts)
    results: dict[str, Any] = field(default_factory=dict)  # by name, as the check read them

    @property
    def name(self) -> str:
        return f"{self.function}.{self.member}" if self.member else self.function

    @property
    def all_arguments(self) -> tuple[Any, ...]:
        return (*(self.arguments or ()), *self.keywords.values())

    @property
    def is_cacheable(self) -> bool:
        """Whether it neither makes nor uses an object in the sandbox."""
        has_handle = any(isinstance(argument, wire.Handle) for argument in self.all_arguments)
        return not (self.stays_in_sandbox or self.owner or self.test_operation or has_handle)


def run_callback(callbacks: list[Callback], number: int, arguments: list[Any], keywords: dict[Any, Any]) -> Any:
    """Call the function of a check that the student's code asked for, by its number."""
    if not 0 <= number < len(callbacks):
        raise ProcessStopped("result-unreadable", error="unknown callback")
    callback = callbacks[number]
    signature = inspect.signature(callback)
    try:
        signature.bind(*arguments, **keywords)
    except TypeError as error:
        name = getattr(callback, "__name__", "callback")
        raise Failure("callback-arguments", callback=f"{name}({', '.join(signature.parameters)})") from error
    return callback(*arguments, **keywords)
