"""Questions for the defence of a dual solver: on a step, the box, the equality constraint and the KKT conditions.

Each key is a number that the student's code produced, and is used only where it is also what the theory gives.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property

import numpy as np

from grading.api import Case, Failure, Message, MethodQuestion, Trials, message
from reference_impl.arrays import Vector

from .bias_audit import Reader
from .dual import DualAnswer
from .pair_runs import follow
from .pair_steps import Step

CASES = 5
LEAST_C = 0.5  # so that two decimals tell the options apart
LEAST_GAP = 0.06  # between options
ROUNDING = 0.01


class DualQuestions:
    def __init__(self, trials: Trials, read: Reader) -> None:
        self._trials = trials
        self._read = read
        self._random = trials.random
        # Repeated rows share their weight in any way, so their multipliers would not follow from the question.
        fit = [case for case in trials.small_cases if case._dual.C >= LEAST_C and _has_distinct_rows(case)]
        self._cases = fit[:CASES]

    def __iter__(self) -> Iterator[MethodQuestion]:
        """Yield at most one question on each topic: a step first, where the code takes any."""
        topics = [self._on_step, *self._random.sample([self._on_equality, self._on_box, self._on_kkt], 3)]
        for topic in topics:
            with suppress(Failure):  # passing code may still fail on a small case
                questions = (question for case in self._cases for question in topic(case))
                if question := next((question for question in questions if len(question.wrong) >= 3), None):
                    yield question

    @cached_property
    def _alpha_lines(self) -> list[int]:
        """The line that last changes the multipliers."""
        variables = self._trials.record(self._cases[0]).sources("alpha")
        return [variable.states[-1].line for variable in variables[:1]]

    def _answer(self, case: Case) -> DualAnswer:
        return self._read(self._trials.submission(), case)[0]

    def _question(
        self, kind: str, prompt: list[Message], key: float, wrong: Iterable[float], why: Message, lines: list[int]
    ) -> MethodQuestion:
        numbers = [key]
        for number in wrong:
            if all(abs(number - other) >= LEAST_GAP for other in numbers):
                numbers.append(number)
        right, *others = (message("ask-number", number=_rounded(number)) for number in numbers)
        return MethodQuestion(kind, prompt, right, others, [message("ask-seen", number=_rounded(key)), why], lines)

    def _shifted(self, number: float, most: float) -> list[float]:
        """Return other numbers that a multiplier could be, in a random order."""
        others = [other for other in np.arange(-1, 1, 0.125) * min(most, 1) + number if 0 <= other <= most]
        return self._random.sample(others, len(others))

    def _on_step(self, case: Case) -> Iterator[MethodQuestion]:
        run = follow(self._trials.record(case), case._dual) if case._dual.epsilon is None else None
        steps = [step for step in run.steps[:8] if step.is_right] if run and run.is_pairwise else []
        for step in self._random.sample(steps, len(steps)):
            if (pair := step.pair) and pair.curvature >= 1 and step.size >= LEAST_GAP:
                dual, before, i, j = step.dual, step.before, pair.i, pair.j
                line = _line_that_sets(step, j)
                free_move = -dual.signs[j] * pair.slope / pair.curvature
                move = step.after[j] - before[j]
                is_clipped = abs(move - free_move) > LEAST_GAP
                facts = {"first": before[i], "second": before[j], "errors": -pair.slope, "eta": pair.curvature}
                labels = {"first_label": int(dual.signs[i]), "second_label": int(dual.signs[j])}
                prompt = [
                    message("ask-step", i=i, j=j, **labels, **{name: _rounded(facts[name]) for name in facts}),
                    message("ask-no-C") if dual.is_hard else message("ask-C", C=dual.C),
                    message("ask-step-result", line=line, j=j),
                ]
                slips = [before[j] + other for other in (free_move, 0, -move, move / 2, 2 * move)]
                wrong = [slips[0], *(slip for slip in slips if 0 <= slip <= dual.C), *self._shifted(before[j], dual.C)]
                why = message("why-clipped" if is_clipped else "why-step", j=j, free=_rounded(before[j] + free_move))
                yield self._question("step", prompt, step.after[j], wrong, why, [line])

    def _on_equality(self, case: Case) -> Iterator[MethodQuestion]:
        dual = case._dual
        weights = _weights(self._answer(case))
        signs = dual.signs if dual.epsilon is None else np.ones(dual.rows)
        rows = [int(row) for row in np.flatnonzero(np.abs(weights) > ROUNDING)]
        if len(rows) < 3 or abs(signs @ weights.round(2)) > ROUNDING:
            return
        row = rows.pop(self._random.randrange(len(rows)))
        key = weights[row]
        listed = {
            "weights": [_rounded(weights[other]) for other in rows],
            "labels": [int(signs[other]) for other in rows],
        }
        prompt = [message(_worded("ask-equality", case), row=row, label=int(signs[row]), **listed)]
        others = [np.sign(key) * other for other in self._shifted(abs(key), dual.C)]
        wrong = others if dual.epsilon is None else [-key, others[0], -others[0], *others]
        yield self._question("equality", prompt, key, wrong, message(_worded("why-equality", case)), self._alpha_lines)

    def _on_box(self, case: Case) -> Iterator[MethodQuestion]:
        """Ask for the largest multiplier under a C that is below it or, if it is well under its own C, a larger one."""
        if case._dual.is_hard:
            return
        C = 4 * case.C
        largest = np.abs(_weights(self._answer(_with_C(case, C)))).max()
        if largest < 4 * LEAST_GAP:
            return
        new_C = 2 * C if largest < 0.8 * C and self._random.random() < 0.5 else _rounded(0.4 * largest)
        key = np.abs(_weights(self._answer(_with_C(case, new_C)))).max()
        if abs(key - min(largest, new_C)) < ROUNDING:
            prompt = [message(_worded("ask-box", case), C=C, largest=_rounded(largest), new_C=new_C)]
            wrong = [largest, new_C, largest * new_C / C, C, new_C / 2, 0]
            why = message("why-box-loose" if new_C > C else "why-box-tight")
            yield self._question("box", prompt, key, wrong, why, self._alpha_lines)

    def _on_kkt(self, case: Case) -> Iterator[MethodQuestion]:
        """Ask where a free row lies, or for the multiplier of a row that is clearly off the margin or the tube."""
        dual = case._dual
        answer = self._answer(case)
        weights = _weights(answer)
        epsilon = dual.epsilon
        beyond = (dual.signs * (answer.residuals - answer.b)).reshape(-1, dual.rows).max(axis=0)  # the edge, into loss
        places = 1 - beyond if epsilon is None else answer.residuals[: dual.rows] + epsilon - answer.b
        most = answer.scale
        setting = [message("ask-no-C") if dual.is_hard else message("ask-C", C=dual.C)]
        setting += [] if epsilon is None else [message("ask-epsilon", epsilon=epsilon)]
        for row in self._random.sample(range(dual.rows), dual.rows):
            weight, place = weights[row], places[row]
            facts = {"row": row, "weight": _rounded(weight), "place": _rounded(place)}
            if LEAST_GAP < abs(weight) < dual.C - LEAST_GAP and abs(beyond[row]) < ROUNDING / 2:
                name, key, wrong = "place", place, [0, -place, weight, 2 * place, place / 2]
            elif abs(beyond[row]) > 2 * LEAST_GAP and abs(abs(weight) - (dual.C if beyond[row] > 0 else 0)) < ROUNDING:
                name, key, wrong = (
                    "weight",
                    weight,
                    [0, most, *([] if epsilon is None else [-most]), most / 2, place, 1],
                )
            else:
                continue
            prompt = [*setting, message(_worded(f"ask-{name}", case), **facts)]
            yield self._question("kkt", prompt, key, wrong, message(_worded("why-kkt", case)), self._alpha_lines)


def _weights(answer: DualAnswer) -> Vector:
    """Return each row's α or, for regression, its α − α*."""
    rows = answer.dual.rows
    return answer.alpha if answer.dual.epsilon is None else answer.alpha[:rows] - answer.alpha[rows:]


def _line_that_sets(step: Step, multiplier: int) -> int:
    """Return the line of the write after which the multiplier keeps its value to the end of the step."""
    differs = [index for index, write in enumerate(step.writes) if write.value[multiplier] != step.after[multiplier]]
    return step.writes[max(differs, default=-1) + 1].line


def _has_distinct_rows(case: Case) -> bool:
    return bool(len(np.unique(case._dual.K, axis=0)) == case._dual.rows)


def _with_C(case: Case, C: float) -> Case:
    return Case(case.kind, **vars(case) | {"C": C})


def _worded(message_id: str, case: Case) -> str:
    return message_id if case._dual.epsilon is None else f"{message_id}-regression"


def _rounded(number: float) -> float:
    return round(float(number), 2)
