"""The judge *gradient*: each result must be the gradient of the author's loss for one of the arguments.

An entry is right if it agrees with the solution's, which publishing has verified, or else with finite differences.
Those are slow, and are needed only where the two differ.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grading.lessons.judged_functions import differentiated
from grading.runner.execution.failures import CallFailure, Failure
from grading.runner.judges.built_in.base import FunctionJudge, shown_results
from grading.runner.judges.checks import Case, Check
from grading.runner.judges.measuring import measured_close
from grading.runner.judges.nested import (
    Path,
    Results,
    Vector,
    is_numeric,
    label,
    leaves,
    like,
    replace_leaves,
    with_arrays,
)
from grading.runner.judges.submission import Submission, session_of
from grading.text.translation import _

STEP = 1e-6  # as a share of an entry above 1 in size
ROUNDING = 20 * np.finfo(float).eps  # of a difference of losses, as a share of the loss
NOISE = 1e-9  # as a share of the largest entry of any result
BATCH = 16  # entries that are differenced at a time
MAX_VERIFIED = 64  # entries of each array of the solution's
MAX_DIFFERENCED = 1024  # entries of each array of a submission's


class WrongEntry(NamedTuple):
    name: str
    found: float
    slope: float


class GradientJudge(FunctionJudge):
    def checks(self) -> list[Check[Any]]:
        """Return a check for each result."""
        names = self.settings.returns
        return [self.check(f"{self.function}-{name}", partial(self._judge, name), 1 / len(names)) for name in names]

    def prepare(self, case: Case) -> None:
        super().prepare(case)
        evaluation = self.script.evaluate(self.settings.formula, case._plan.values, [{}])
        case._loss = evaluation.values[0]
        if not np.isfinite(case._loss):
            raise self.script.error(self.settings.formula, evaluation)
        case._parameters = with_arrays({name: case._plan.values.get(name) for name in self.settings.of if name})
        case._sources = dict(self._pair_leaves(case))
        case._largest = max(np.abs(leaf).max(initial=0) for leaf in leaves(case._right).values())

    def verify(self, cases: list[Case]) -> None:
        for case in cases:
            for path, right in leaves(case._right).items():
                entries = np.random.default_rng(0).permutation(np.size(right))[:MAX_VERIFIED]
                if wrong := self._first_off_slope(case, path, np.asarray(right, dtype=float), entries):
                    values = {"name": wrong.name, "found": f"{wrong.found:.6g}", "slope": f"{wrong.slope:.6g}"}
                    reason = _(
                        "is not the gradient of the loss: %(name)s is %(found)s, and finite differences give %(slope)s",
                        **values,
                    )
                    raise self.author.error("solution.py", "", reason)

    def wrong_entry(self, case: Case, path: Path, leaf: Any) -> WrongEntry | None:
        """Return the worst entry that is wrong in one array of a submission's results, if any is."""
        found = np.asarray(leaf, dtype=float)
        errors = np.abs(found - leaves(case._right)[path]).ravel()
        count = np.count_nonzero(~(errors <= self._allowed(case, path)))
        return self._first_off_slope(case, path, found, np.argsort(-errors)[: min(count, MAX_DIFFERENCED)])

    def _judge(self, name: str, submission: Submission, case: Case) -> None:
        call = self.call(submission, case)
        try:
            found = self._read_one(call.value, name, case)
        except CallFailure as failure:
            session_of(submission).call_failures.setdefault(self.function, failure)
            raise
        finally:
            with suppress(Failure):
                call.results = shown_results(with_arrays(self.split(call.value, case)))
        arrays = leaves(found)
        wrong = [entry for path, leaf in arrays.items() if (entry := self.wrong_entry(case, path, leaf))]
        if wrong:
            entry = wrong[-1]
            credit = 1 - len(wrong) / len(arrays)
            if case._sources[next(iter(arrays))] is None:
                raise Failure("not-equal", name=entry.name, found=entry.found, expected=entry.slope)
            raise Failure("not-the-gradient", credit=credit, **entry._asdict())
        for path, leaf in arrays.items():
            difference = np.abs(np.asarray(leaf, dtype=float) - leaves(case._right)[path]).max(initial=0)
            if difference <= (allowed := self._allowed(case, path)):  # or else finite differences accepted it
                measured_close(label(path), difference, allowed)

    def _read_one(self, value: Any, name: str, case: Case) -> Results:
        """Return one result by its name. A wrong shape in another does not matter, unless their order explains it."""
        try:
            return {name: self.read(value, case)[name]}
        except CallFailure as failure:
            if failure.message.id == "misordered":
                raise
        return {name: like(self.split(value, case)[name], case._right[name], (name,))}

    def _pair_leaves(self, case: Case) -> Iterator[tuple[Path, Path | None]]:
        """Yield each array of the results with the array of the arguments that it is for, or None for the loss."""
        for name, argument in zip(self.settings.returns, self.settings.of, strict=True):
            arrays = leaves(case._parameters[argument], (argument,)) if argument else {}
            by_key = {label(path[-1:]): path for path in arrays if len(path) == 2 and isinstance(path[1], str)}
            in_order = iter(arrays)
            for path, leaf in leaves(case._right[name], (name,)).items():
                source = by_key.get(differentiated(str(path[-1]), list(by_key)), next(in_order, None))
                model: Any = arrays[source] if source else None if argument else 0.0
                if not (is_numeric(leaf) and is_numeric(model) and np.size(leaf) == np.size(model)):
                    values = {"name": label(path), "argument": argument or self.settings.formula}
                    reason = _("%(name)s must be numbers in the shape of %(argument)s", **values)
                    raise self.author.error("exercise.toml", f"judge {self.function} of", reason)
                yield path, source

    def _allowed(self, case: Case, path: Path) -> float:
        largest = np.abs(leaves(case._right)[path]).max(initial=0)
        return float(self.settings.tolerance * largest + NOISE * case._largest)

    def _first_off_slope(self, case: Case, path: Path, found: Vector, entries: NDArray[np.intp]) -> WrongEntry | None:
        """Return the first of these entries that finite differences contradict."""
        for start in range(0, len(entries), BATCH):
            batch = entries[start : start + BATCH]
            slopes, doubts = self._slopes(case, case._sources[path], batch)
            # Where the loss has no slope, as at the edge of its domain, the solution's entry stands.
            slopes = np.where(np.isfinite(slopes), slopes, np.ravel(leaves(case._right)[path])[batch])
            allowed = self._allowed(case, path) + np.nan_to_num(doubts, posinf=0)
            for index in np.flatnonzero(~(np.abs(found.flat[batch] - slopes) <= allowed)):
                place = [int(axis) for axis in np.unravel_index(batch[index], found.shape)] if found.ndim else ""
                return WrongEntry(f"{label(path)}{place}", float(found.flat[batch[index]]), float(slopes[index]))
        return None

    def _slopes(self, case: Case, source: Path | None, entries: NDArray[np.intp]) -> tuple[Vector, Vector]:
        """Return the loss's slope along some entries of an argument, and how far a right value may be from each."""
        if source is None:
            return np.array([case._loss]), np.zeros(1)
        array = np.asarray(leaves(case._parameters)[source], dtype=float)
        steps = STEP * np.maximum(np.abs(array.flat[entries]), 1)
        points = []
        for entry, step in zip(entries, steps, strict=True):
            for multiple in (-2, -1, 1, 2):
                moved = array.copy()
                moved.flat[entry] += multiple * step
                changed = replace_leaves(case._parameters, {source: moved if moved.ndim else float(moved)})
                points.append({source[0]: changed[source[0]]})
        losses = self.script.evaluate(self.settings.formula, case._plan.values, points).values
        far_left, left, right, far_right = (losses.reshape(-1, 4) - case._loss).T
        # One-sided differences of the second order, which disagree only at a kink.
        from_left = (far_left - 4 * left) / (2 * steps)
        from_right = (4 * right - far_right) / (2 * steps)
        return (from_left + from_right) / 2, np.abs(from_right - from_left) + ROUNDING * abs(case._loss) / steps
