"""The interface through which a check calls a student's code and reads the results."""

from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

from grading.runner.execution.calls import Call
from grading.runner.execution.failures import CallFailure
from grading.runner.execution.session import SandboxSession
from grading.runner.judges.results import Shape, as_numbers, read_results, require_finite

Returns = Shape | Mapping[str, Shape] | None


class Submission:
    """A student's code."""

    def __init__(self, session: SandboxSession) -> None:
        self._session = session

    def call(self, function: str, *arguments: Any, returns: Returns = None, allow_nan: Collection[str] = ()) -> Any:
        """Call one of the student's functions in the sandbox, on copies of the arguments, or raise Failure.

        `returns` is the shape of the result, `()` for a number, or the names and shapes of a tuple of results. They
        come back as floats and float arrays, which are finite unless named in `allow_nan`. Without `returns` the
        result is whatever plain data came back. A function among the arguments is called back in the grader.
        The same call is made only once, so several checks can judge one answer.
        """
        names = tuple(returns) if isinstance(returns, Mapping) else ()
        return self._run(Call(function, arguments, result_names=names), returns, allow_nan)

    def build(self, class_name: str, /, *arguments: Any, **keywords: Any) -> "RemoteObject":
        """Make a new object of one of the student's classes. It stays in the sandbox."""
        call = Call(class_name, arguments, keywords, stays_in_sandbox=True)
        self._run(call, None, ())
        return RemoteObject(self, call)

    def _run(self, call: Call, returns: Returns, allow_nan: Collection[str]) -> Any:
        function = call.member or call.function
        label = function if call.arguments is None else f"{function}(…)"
        try:
            call = self._session.run(call)
            if returns is None:
                call.results = {} if call.stays_in_sandbox or call.facts.is_itself else {label: call.value}
                return call.value
            if isinstance(returns, Mapping):
                readers = {name: partial(as_numbers, shape=shape, name=name) for name, shape in returns.items()}
                call.results = read_results(call.value, function, readers)
            else:
                call.results = {label: as_numbers(call.value, returns, label)}
            for name, numbers in call.results.items():
                if name.removesuffix("(…)") not in allow_nan:
                    require_finite(numbers, name)
            return tuple(call.results.values()) if isinstance(returns, Mapping) else call.results[label]
        except CallFailure as failure:
            self._session.call_failures.setdefault(call.function, failure)
            raise


def session_of(submission: Submission) -> SandboxSession:
    """Return the submission's session. This is for the built-in judges, and not for lessons."""
    return submission._session


class RemoteObject:
    """An object of the student's, in the sandbox. Calls on it are never cached."""

    def __init__(self, submission: Submission, built: Call) -> None:
        self._submission = submission
        self._built = built

    def call(self, method: str, /, *arguments: Any, returns: Returns = None, allow_nan: Collection[str] = ()) -> Any:
        """Call a method, as `Submission.call` does. If the method returns `self`, so does this."""
        call = Call(self._built.function, arguments, member=method, owner=self._built)
        value = self._submission._run(call, returns, allow_nan)
        return self if call.facts.is_itself else value

    def get(self, attribute: str, /, *, returns: Returns = None, allow_nan: Collection[str] = ()) -> Any:
        """Read an attribute."""
        call = Call(self._built.function, None, member=attribute, owner=self._built)
        return self._submission._run(call, returns, allow_nan)
