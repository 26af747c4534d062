"""A student's code, as a check sees it."""

import itertools
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from grading.runner.checks import CallFailure, Shape, Skip, as_numbers
from grading.runner.session import Call, Session

Returns = Shape | Mapping[str, Shape] | None


class Submission:
    def __init__(self, session: Session, orders: Mapping[str, Sequence[str]] | None = None) -> None:
        """`orders` says, by function, which results to take its tuple for."""
        self._session, self._orders = session, orders or {}

    def call(self, function: str, *arguments: Any, returns: Returns = None, allow_nan: Collection[str] = ()) -> Any:
        """Call one of the student's functions in the sandbox, on copies of the arguments, or raise Failure.

        `returns` is the shape of the result, `()` for a number, or the names and shapes of a tuple of results. They
        come back as floats and float arrays, which are finite unless named in `allow_nan`. Without `returns` the
        result is whatever plain data came back. A function among the arguments is called back in the grader.
        The same call is made only once, so several checks can judge one answer.
        """
        return self._read(Call(function, arguments), returns, allow_nan)

    def build(self, class_name: str, /, *arguments: Any, **keywords: Any) -> "RemoteObject":
        """Make a new object of one of the student's classes. It stays in the sandbox."""
        self._read(call := Call(class_name, arguments, keywords, keep=True), None, ())
        return RemoteObject(self, call)

    def _read(self, call: Call, returns: Returns, allow_nan: Collection[str]) -> Any:
        own_name = call.member or call.function
        name = own_name + "(…)" * (call.arguments is not None)
        try:
            call = self._session.make(call)
            if returns is None:
                call.results = {} if call.keep or call.facts.is_itself else {name: call.value}
                return call.value
            if isinstance(returns, Mapping):
                parts = _split(call.value, own_name, self._orders.get(call.function, list(returns)))
                try:
                    call.results = {part: as_numbers(parts[part], shape, part) for part, shape in returns.items()}
                except CallFailure:
                    _require_order(parts, returns, own_name)
                    raise
            else:
                call.results = {name: as_numbers(call.value, returns, name)}
            for part, numbers in call.results.items():
                if part.removesuffix("(…)") not in allow_nan and not np.isfinite(numbers).all():
                    raise CallFailure("not-finite", name=part, value="nan" if np.isnan(numbers).any() else "inf")
            return tuple(call.results.values()) if isinstance(returns, Mapping) else call.results[name]
        except CallFailure as failure:
            self._session.unusable.setdefault(call.function, failure)
            raise


class Listener(Submission):
    """Notes each call that a check asks for, and makes none."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.calls: list[Call] = []

    def _read(self, call: Call, returns: Returns, allow_nan: Collection[str]) -> Any:
        self.calls.append(call)
        raise Skip("same-cause")


def session_of(submission: Submission) -> Session:
    """For Margem's own checks."""
    return submission._session


class RemoteObject:
    """An object of the student's. Every call on it is made anew, in order."""

    def __init__(self, submission: Submission, built: Call) -> None:
        self._submission, self._built = submission, built

    def call(self, method: str, /, *arguments: Any, returns: Returns = None, allow_nan: Collection[str] = ()) -> Any:
        """As `Submission.call`. A method that returns its object gives this one."""
        call = Call(self._built.function, arguments, member=method, owner=self._built)
        value = self._submission._read(call, returns, allow_nan)
        return self if call.facts.is_itself else value

    def get(self, attribute: str, /, *, returns: Returns = None, allow_nan: Collection[str] = ()) -> Any:
        call = Call(self._built.function, None, member=attribute, owner=self._built)
        return self._submission._read(call, returns, allow_nan)


def _split(value: Any, function: str, names: Sequence[str]) -> dict[str, Any]:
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


def _require_order(parts: dict[str, Any], shapes: Mapping[str, Shape], function: str) -> None:
    def fits(order: Iterable[str]) -> bool:
        try:
            for name, part in zip(order, parts.values(), strict=True):
                as_numbers(part, shapes[name], name)
        except CallFailure:
            return False
        return True

    if len(parts) <= 5 and (order := next(filter(fits, itertools.permutations(parts)), None)):
        raise CallFailure("misordered", function=function, names=", ".join(shapes), found=", ".join(order))
