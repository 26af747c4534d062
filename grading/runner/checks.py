"""The terms in which a lesson writes its checks. `grading.api` makes them public."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grading.reports import message
from grading.sandbox.wire import Opaque, is_table

if TYPE_CHECKING:
    from grading.runner.submission import Submission

Shape = tuple[int | None, ...]  # None stands for any length


class Case:
    """One instance of the problem.

    `kind` names its description under [cases]. The other arguments become attributes. The numbers and arrays among
    them are what a student downloads, in this order; the numbers and strings can be used in the description. Names
    that start with an underscore stay with the grader.
    """

    def __init__(self, kind: str, /, **values: Any) -> None:
        self.kind = kind
        vars(self).update(values)

    if TYPE_CHECKING:

        def __setattr__(self, name: str, value: Any) -> None: ...

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"the case {vars(self).get('kind')!r} has no {name!r}")


class Picture:
    """Asks for `name(figure, values, label)`, in the exercise's figures.py, to be drawn when the report is read."""

    def __init__(self, name: str, /, **values: ArrayLike) -> None:
        self.name = name
        self.values = values


class Failure(Exception):
    """The check does not hold on this case. `message_id` names a template under [messages], which `values` fill.

    `shortfall` is how far the answer is from the optimum, as a share of it, where the check can say.
    """

    def __init__(
        self,
        message_id: str,
        /,
        *,
        mistake: str | None = None,
        picture: Picture | None = None,
        shortfall: float | None = None,
        **values: object,
    ) -> None:
        super().__init__(message_id)
        self.message = message(message_id, **values)
        self.mistake = mistake
        self.picture = picture
        self.shortfall = None if shortfall is None else float(min(np.nan_to_num(shortfall, nan=1e12), 1e12))


class Skip(Failure):
    """The check cannot be judged until something else is mended. It earns nothing."""


class CallFailure(Failure):
    """A function gave no usable answer: it is missing, it raised, it ran out of time, or the shape is wrong."""

    lines: Sequence[int] = ()


CaseT = TypeVar("CaseT", bound=Case)


@dataclass(frozen=True)
class Check(Generic[CaseT]):
    id: str
    judge: Callable[["Submission", CaseT], None]
    cases: Callable[[np.random.Generator], Iterable[CaseT]]
    weight: float
    diagnose: Callable[["Submission", list[CaseT]], Iterable[str]] | None
    observe: Callable[["Submission", list[CaseT]], Iterable[Failure]] | None = None
    small: Callable[[np.random.Generator], Iterable[CaseT]] | None = None
    invariant: bool = False
    one_call: bool = False


def check(
    cases: Callable[[np.random.Generator], Iterable[CaseT]],
    *,
    weight: float = 1,
    diagnose: Callable[["Submission", list[CaseT]], Iterable[str]] | None = None,
    observe: Callable[["Submission", list[CaseT]], Iterable[Failure]] | None = None,
    small: Callable[[np.random.Generator], Iterable[CaseT]] | None = None,
    invariant: bool = False,
    one_call: bool = False,
) -> Callable[[Callable[["Submission", CaseT], None]], Check[CaseT]]:
    """Make a check of a function `(submission, case)`. It passes if it raises Failure on none of `cases(rng)`.

    Checks that name the same `cases` function meet the same cases. After a failure, `diagnose(submission, cases)`
    may name mistakes, likeliest first, and `observe` may yield the symptom that the report leads with. `small(rng)`
    yields tiny cases to show a fault on. An `invariant` is something that could hold at every step of a solver.
    `one_call` promises that the function makes one call, and changes nothing before it: the calls for all the cases
    are then sent together, which is faster.
    """
    if not weight > 0:
        raise ValueError("a check's weight must be positive")
    return lambda judge: Check(
        judge.__name__.replace("_", "-"), judge, cases, weight, diagnose, observe, small, invariant, one_call
    )


def as_numbers(value: Any, shape: Shape, name: str) -> Any:
    """Read what a submission sent as a float (shape `()`) or a float array, or raise Failure. NaN is let through.

    A row or column matrix counts as a vector, and an array of one element as a number.
    """
    if is_table(value):
        value = value.to_numpy().tolist()
    if stranger := _first_non_number(value):
        raise CallFailure("not-numbers", name=name, type=stranger)
    array = _as_array(value, name)
    found = array.shape
    if len(shape) < 2 and sum(length != 1 for length in found) <= len(shape):
        array = array.reshape([array.size] * len(shape))
    if array.ndim != len(shape) or any(want not in (None, got) for want, got in zip(shape, array.shape, strict=True)):
        expected = str(shape).replace("None", "n")
        raise CallFailure("wrong-shape" if shape else "not-one-number", name=name, found=found, expected=expected)
    return array if shape else float(array)


def _first_non_number(value: Any) -> str | None:
    if isinstance(value, list | tuple):
        return next(filter(None, map(_first_non_number, value)), None)
    if isinstance(value, Opaque):
        return value.type_name or "object"
    if isinstance(value, int | float | np.ndarray | np.number):
        return None
    return "None" if value is None else type(value).__name__


def expect_close(
    found: ArrayLike,
    expected: ArrayLike,
    name: str,
    *,
    tolerance: float = 1e-6,
    mistakes: Mapping[str, ArrayLike | list[Any]] | None = None,
) -> None:
    """Raise Failure unless `found` has the shape of `expected`, and equals it to a relative tolerance.

    `mistakes` gives, by id, what each known mistake would return here (or a list of its variants). The first that
    fits is named.
    """
    got, want = _as_array(found, name), np.asarray(expected, dtype=float)

    def equals(other: ArrayLike) -> bool:
        return np.shape(other) == got.shape and bool((_excess(got, other, tolerance) <= 0).all())

    if equals(want):
        return
    variants = {mistake: each if isinstance(each, list) else [each] for mistake, each in (mistakes or {}).items()}
    mistake = next((mistake for mistake in variants if any(map(equals, variants[mistake]))), None)
    if got.shape != want.shape:
        problem = "wrong-shape" if want.shape else "not-one-number"
        raise Failure(problem, mistake=mistake, name=name, found=got.shape, expected=want.shape)
    worst = np.unravel_index(_excess(got, want, tolerance).argmax(), want.shape)
    raise Failure(
        "not-close",
        mistake=mistake,
        name=name + (str([int(index) for index in worst]) if worst else ""),
        found=got[worst],
        expected=want[worst],
        difference=abs(got[worst] - want[worst]),
    )


def _as_array(value: Any, name: str) -> NDArray[np.float64]:
    try:
        return np.array(value, dtype=float)
    except (ValueError, TypeError, OverflowError) as error:
        stranger = _first_non_number(value)
        raise CallFailure("not-numbers" if stranger else "ragged", name=name, type=stranger) from error


def _excess(found: NDArray[np.float64], expected: ArrayLike, tolerance: float) -> NDArray[np.float64]:
    # Relative to the largest entry, so that rounding in an entry near zero is forgiven.
    want = np.asarray(expected, dtype=float)
    allowed = tolerance * np.abs(want).max(initial=1e-6)
    return np.asarray(np.nan_to_num(np.abs(found - want) - allowed, nan=np.inf))


def public_values(case: Case) -> dict[str, Any]:
    return {name: value for name, value in vars(case).items() if name != "kind" and not name.startswith("_")}
