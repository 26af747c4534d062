"""The interface through which a check calls a student's code and reads the results."""

import itertools
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grading.runner.execution.failures import CallFailure
from grading.runner.execution.session import Call, SandboxSession
from grading.sandbox.wire import Opaque, is_table

MAX_REORDERED_RESULTS = 5

Shape = tuple[int | None, ...]  # None stands for any length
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
                parts = _split_results(call.value, function, list(returns))
                try:
                    call.results = {name: as_numbers(parts[name], shape, name) for name, shape in returns.items()}
                except CallFailure:
                    _raise_if_misordered(parts, returns, function)
                    raise
            else:
                call.results = {label: as_numbers(call.value, returns, label)}
            for name, numbers in call.results.items():
                if name.removesuffix("(…)") not in allow_nan and not np.isfinite(numbers).all():
                    raise CallFailure("not-finite", name=name, value="nan" if np.isnan(numbers).any() else "inf")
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


def as_numbers(value: Any, shape: Shape, name: str) -> Any:
    """Read what a submission sent as a float (shape `()`) or a float array, or raise Failure. NaN is let through.

    A row or column matrix counts as a vector, and an array of one element as a number.
    """
    if is_table(value):
        value = value.to_numpy().tolist()
    if wrong_type := _first_non_numeric_type(value):
        raise CallFailure("not-numbers", name=name, type=wrong_type)
    array = as_float_array(value, name)
    found = array.shape
    if len(shape) < 2 and sum(length != 1 for length in found) <= len(shape):
        array = array.reshape([array.size] * len(shape))
    if array.ndim != len(shape) or any(want not in (None, got) for want, got in zip(shape, array.shape, strict=True)):
        expected = str(shape).replace("None", "n")
        raise CallFailure("wrong-shape" if shape else "not-one-number", name=name, found=found, expected=expected)
    return array if shape else float(array)


def as_float_array(value: Any, name: str) -> NDArray[np.float64]:
    """Convert a result to a float array of any shape, or raise Failure."""
    try:
        return np.array(value, dtype=float)
    except (ValueError, TypeError, OverflowError) as error:
        wrong_type = _first_non_numeric_type(value)
        raise CallFailure("not-numbers" if wrong_type else "ragged", name=name, type=wrong_type) from error


def _first_non_numeric_type(value: Any) -> str | None:
    if isinstance(value, list | tuple):
        return next(filter(None, map(_first_non_numeric_type, value)), None)
    if isinstance(value, Opaque):
        return value.type_name or "object"
    if isinstance(value, int | float | np.ndarray | np.number):
        return None
    return "None" if value is None else type(value).__name__


def _split_results(value: Any, function: str, names: Sequence[str]) -> dict[str, Any]:
    """Return the parts of a returned tuple or dict by name, or raise Failure."""
    if isinstance(value, dict):
        by_name = {str(key).lower(): part for key, part in value.items()} | value
        if missing := [name for name in names if name not in by_name and name.lower() not in by_name]:
            raise CallFailure("wrong-keys", function=function, name=missing[0], names=", ".join(names))
        return {name: by_name[name if name in by_name else name.lower()] for name in names}
    is_sequence = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)
    if value is None:
        raise CallFailure("no-result", function=function, names=", ".join(names))
    if not is_sequence or len(value) != len(names):
        count = len(value) if isinstance(value, list | tuple) else 1
        raise CallFailure("wrong-count", function=function, names=", ".join(names), expected=len(names), found=count)
    return dict(zip(names, value, strict=True))


def _raise_if_misordered(parts: dict[str, Any], shapes: Mapping[str, Shape], function: str) -> None:
    def fits(order: Iterable[str]) -> bool:
        try:
            for name, part in zip(order, parts.values(), strict=True):
                as_numbers(part, shapes[name], name)
        except CallFailure:
            return False
        return True

    if len(parts) <= MAX_REORDERED_RESULTS and (order := next(filter(fits, itertools.permutations(parts)), None)):
        raise CallFailure("misordered", function=function, names=", ".join(shapes), found=", ".join(order))
