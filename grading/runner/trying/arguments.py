"""Find the arguments that the checks pass on the public instance, to give them to a typed call by name."""

from typing import Any

from grading.lessons.typed_calls import starter_parameters
from grading.runner.execution.calls import Call
from grading.runner.execution.failures import CallFailure
from grading.runner.execution.session import SandboxSession
from grading.runner.judges.checks import public_values
from grading.runner.judges.harness import Harness
from grading.runner.judges.outcomes import CheckRunner
from grading.runner.judges.seeds import CODE_SEED
from grading.sandbox.fork_server import ForkServer
from grading.sandbox.wire import Handle, unserializable_types

MAX_CALLS = 100


class _DryRun(SandboxSession):
    """A session that runs no code. A call on an object succeeds, so that the check goes on to its next; others fail."""

    def __init__(self, harness: Harness, server: ForkServer) -> None:
        super().__init__(server, harness.exercise, "", CODE_SEED)
        self.calls: list[Call] = []  # a handle is an index

    def run(self, call: Call, **request_fields: Any) -> Call:
        self.calls.append(call)
        if len(self.calls) > MAX_CALLS:
            call.failure = CallFailure("not-implemented", function=call.function)
        elif call.test_operation in ("get", "getattr", "call"):
            call.value = {"value": Handle(len(self.calls) - 1), "after": [], "random": request_fields["random"]}
        elif call.stays_in_sandbox or (call.owner and call.arguments is not None):
            call.facts.is_itself = bool(call.owner)
        else:
            call.failure = CallFailure("not-implemented", function=call.function)
        if call.failure:
            raise call.failure
        return call

    def as_plain_call(self, call: Call) -> Call:
        """Return the call of a function or a method that an author's test made through a handle."""
        if call.test_operation != "call":
            return Call(call.function, None) if call.test_operation else call
        handle, *arguments = call.arguments or ()
        target = self.calls[handle.number]
        member = target.all_arguments[1] if target.test_operation == "getattr" else ""
        # A test's own function can be called only while that test runs.
        data = tuple(Handle(0) if callable(argument) else argument for argument in arguments)
        keywords = {name: value for name, value in call.keywords.items() if not callable(value)}
        return Call(call.function, data, keywords, member=member)


def public_arguments(harness: Harness, server: ForkServer, functions: list[str]) -> dict[str, Any]:
    """Return the first arguments of these functions, by the starter's names for them.

    Where two functions have a parameter of the same name, the earlier one decides.
    """
    session = _DryRun(harness, server)
    runner = CheckRunner(session)
    calls = []
    for check, cases in harness.cases.items():
        start = len(session.calls)
        runner.judge(check, cases[0])
        calls += [(session.as_plain_call(call), cases[0]) for call in session.calls[start:]]
    parameters = starter_parameters(harness.exercise)
    values: dict[str, Any] = {}
    for function in functions:
        for call, case in calls:
            if call.function == function and call.name in parameters:
                given = dict(zip(parameters[call.name].names, call.arguments or (), strict=False)) | call.keywords
                for name, value in (public_values(case) | given).items():
                    if not isinstance(value, Handle) and not unserializable_types(value):
                        values.setdefault(name, value)
    return values
