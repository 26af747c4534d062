"""Relay calls from the process of an author's tests to the submission's, and the results back. Neither is trusted."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from grading.runner.execution.calls import Call
from grading.runner.execution.failures import Failure
from grading.runner.execution.session import SandboxSession
from grading.sandbox import wire
from grading.sandbox.process import ProcessStopped, SandboxProcess

_CATCHABLE = ("exception", "wrong-signature", "not-allowed")  # failures that a test sees as exceptions


@dataclass
class CellResult:
    """The calls that one cell of tests made, and how it failed."""

    calls: list[Call]
    failure: Failure | None = None


class Relay:
    def __init__(
        self, process: SandboxProcess, session: SandboxSession, functions: tuple[str, ...], test_lines: list[str]
    ) -> None:
        self.stop: ProcessStopped | None = None  # why the tests' process ended
        self.calls: list[Call] = []  # of the latest cell
        self._process = process
        self._session = session
        self._functions = functions
        self._test_lines = test_lines
        self._unanswered: Call | None = None
        self._deadline = 0.0

    def run(self, cell: str, points: float | None, seconds: float) -> CellResult:
        """Run the source of one cell in the tests' process."""
        self.calls = []
        self._unanswered = None
        started = self._process.seconds
        self._deadline = started + seconds
        try:
            test_error = self._ask({"cell": cell, "points": points})
        except Failure:
            test_error = {}
        if self._session.is_experiment:
            self._session.charge(self._process.seconds - started)
        return self._result(test_error)

    def _ask(self, request: dict[str, Any]) -> Any:
        """Send a request to the tests, forward their calls until they finish, and return their reply."""
        while not self.stop:
            try:
                match self._process.exchange(wire.encode(request, exact=True), self._deadline):
                    case {"done": value}:
                        return value
                    case {"refused": error}:
                        raise Failure("test-callback-fails", error=error)
                    case {
                        "function": str(name),
                        "reach": str(operation),
                        "arguments": list(arguments),
                        "keywords": dict(keywords),
                        "random": random_state,
                    } if name in self._functions:
                        arguments = [self._bind_callback(value) for value in arguments]
                        keywords = {key: self._bind_callback(value) for key, value in keywords.items()}
                        call = Call(name, tuple(arguments), keywords, test_operation=operation)
                        request = self._forward(call, random_state)
                    case _:
                        raise wire.WireError("unexpected message")
            except ProcessStopped as stop:
                self.stop = stop
            except wire.WireError as error:
                self.stop = ProcessStopped("result-unreadable", error=error)
        raise Failure("test-unfinished")

    def _bind_callback(self, value: Any) -> Any:
        """Replace a negative handle, which stands for a function of the tests, with a callable."""
        if not (isinstance(value, wire.Handle) and value.number < 0):
            return value
        number = -value.number - 1

        def call_test(*arguments: Any, **keywords: Any) -> Any:
            return self._ask({"invoke": number, "arguments": list(arguments), "keywords": keywords})

        return call_test

    def _forward(self, call: Call, random_state: Any) -> dict[str, Any]:
        """Make the call on the submission, and return the reply for the tests."""
        number = len(self.calls)
        self.calls.append(call)
        try:
            answer = self._session.run(call, random=random_state).value
        except Failure as failure:
            text = str(failure.message.values.get("error", "")).partition(": ")[2]
            if failure.message.id in _CATCHABLE and call.facts.raised:
                return {"raised": call.facts.raised, "text": text, "call": number}
            self._unanswered = self._unanswered or call
            return {"raised": "", "text": "", "call": number}
        # Only these fields go on, so that the submission cannot speak for the grader.
        parts = answer if isinstance(answer, dict) else {}
        call.value = parts.get("value")
        return {name: parts.get(name) for name in ("value", "after", "random")}

    def _result(self, test_error: Any) -> CellResult:
        """Return the cell's result. A call whose exception the test caught is left out."""
        answered = [call for call in self.calls if not call.failure]
        number = test_error.get("call") if isinstance(test_error, dict) else None
        uncaught = self.calls[number] if type(number) is int and 0 <= number < len(self.calls) else None
        if cause := self._unanswered or uncaught:
            return CellResult([*answered, cause], cause.failure or Failure("test-unfinished"))
        match test_error:
            case None:
                return CellResult(answered)
            case {"line": int(line), "error": str(error)} if 0 < line <= len(self._test_lines):
                test = self._test_lines[line - 1].strip()
                last = next((call for call in reversed(answered) if call.test_operation == "call"), None)
                if error == "AssertionError" and last and not isinstance(last.value, wire.Handle):
                    return CellResult(answered, Failure("test-fails-on", test=test, found=_short_repr(last.value)))
                return CellResult(answered, Failure("test-fails", test=test, error=error))
        return CellResult(answered, Failure("test-unfinished"))


def _short_repr(value: Any) -> str:
    return repr(value.item() if isinstance(value, np.ndarray) and not value.ndim else value)[:200]
