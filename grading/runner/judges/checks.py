"""Define checks and their cases. `grading.api` exports these names to lessons."""

import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grading.runner.execution.failures import Failure, Picture
from grading.runner.judges.measuring import measured, measured_close
from grading.runner.judges.results import as_float_array
from grading.runner.judges.submission import Submission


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


CaseT = TypeVar("CaseT", bound=Case)
CaseGenerator = Callable[[np.random.Generator], Iterable[CaseT]]
Auditor = Callable[[Any], Iterable[Any]]  # from an Audit to Findings, which a higher layer defines
Questioner = Callable[[Any], Iterable[Any]]  # likewise, from Trials to MethodQuestions
# From a mistake, the student's outcomes and a function that judges the wrong solution on a case. Infinite if unlike.
MistakeDistance = Callable[[str, list[Any], Callable[[Case], Any]], float]


@dataclass(frozen=True)
class Check(Generic[CaseT]):
    """One scored criterion of an exercise. `check` describes the fields."""

    id: str
    judge: Callable[[Submission, CaseT], None]
    cases: CaseGenerator[CaseT]
    weight: float
    diagnose: Callable[[Submission, list[CaseT]], Iterable[str]] | None = None
    observe: Callable[[Submission, list[CaseT]], Iterable[Failure]] | None = None
    small: CaseGenerator[CaseT] | None = None
    audit: Auditor | None = None
    questions: Questioner | None = None
    # Only a built-in judge sets these.
    owner: Any = None  # the FunctionJudge
    distance: MistakeDistance | None = None  # replaces the exact comparison with a wrong solution


CasesByCheck = dict[Check[Any], list[Case]]


def check(
    cases: CaseGenerator[CaseT],
    *,
    weight: float = 1,
    diagnose: Callable[[Submission, list[CaseT]], Iterable[str]] | None = None,
    observe: Callable[[Submission, list[CaseT]], Iterable[Failure]] | None = None,
    small: CaseGenerator[CaseT] | None = None,
    invariant: bool = False,
    audit: Auditor | None = None,
    questions: Questioner | None = None,
    one_call: bool = False,
) -> Callable[[Callable[[Submission, CaseT], None]], Check[CaseT]]:
    """Make a check of a function `(submission, case)`. It passes if it raises Failure on none of `cases(rng)`.

    Checks that name the same `cases` function meet the same cases. After a failure, `diagnose(submission, cases)`
    may name mistakes, likeliest first, and `observe` may yield the symptom that the report leads with. `small(rng)`
    yields tiny cases to show a fault on.
    After the verdict, `audit(Audit)` may yield a Finding: the cause that it proved from recorded runs.
    For the defence of code that passes, `questions(Trials)` may yield MethodQuestions.
    `invariant` and `one_call` are part of the lesson format, and have no effect.
    """
    if not weight > 0:
        raise ValueError("a check's weight must be positive")
    return lambda judge: Check(
        judge.__name__.replace("_", "-"), judge, cases, weight, diagnose, observe, small, audit, questions
    )


def generate_cases(generator: CaseGenerator[CaseT], seed: int) -> list[CaseT]:
    """Return the generator's cases. Its name is part of the seed, so adding a check changes no other check's cases."""
    name = getattr(generator, "__name__", "")
    return list(generator(np.random.default_rng([seed, zlib.crc32(name.encode())])))


def public_values(case: Case) -> dict[str, Any]:
    """Return the values of the case that a student may see."""
    return {name: value for name, value in vars(case).items() if name != "kind" and not name.startswith("_")}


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
    got = as_float_array(found, name)
    want = np.asarray(expected, dtype=float)

    def equals(other: ArrayLike) -> bool:
        return np.shape(other) == got.shape and bool((_excess(got, other, tolerance) <= 0).all())

    if equals(want):
        difference = np.abs(got - want).max(initial=0)
        measured_close(name, difference, _allowed(want, tolerance))
        return
    variants = {mistake: value if isinstance(value, list) else [value] for mistake, value in (mistakes or {}).items()}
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


def expect_minimum(
    found: float, best: float, tolerance: float, *, message_id: str = "cost-too-high", picture: Picture | None = None
) -> None:
    """Raise Failure unless the cost `found` is above the least, `best`, by at most a share `tolerance` of it.

    The message may use `found`, `best`, and the percentages `percent` and `allowed`. `best` must not be zero.
    """
    gap = (found - best) / abs(best)
    if not gap <= tolerance:
        raise gap_failure(message_id, found, best, gap, tolerance, picture=picture)
    measured("measured-cost", found=found, best=best, allowed=100.0 * tolerance)


def gap_failure(message_id: str, found: float, best: float, gap: float, tolerance: float, **more: Any) -> Failure:
    return Failure(
        message_id, shortfall=gap, found=found, best=best, percent=100 * gap, allowed=100.0 * tolerance, **more
    )


def _excess(found: NDArray[np.float64], expected: ArrayLike, tolerance: float) -> NDArray[np.float64]:
    """Return each entry's error beyond the tolerance."""
    want = np.asarray(expected, dtype=float)
    return np.asarray(np.nan_to_num(np.abs(found - want) - _allowed(want, tolerance), nan=np.inf))


def _allowed(expected: NDArray[np.float64], tolerance: float) -> float:
    """Return the error that any entry may have. It is relative to the largest, to allow for rounding."""
    return float(tolerance * np.abs(expected).max(initial=1e-6))
