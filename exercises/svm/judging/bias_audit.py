"""Audit a dual solver's b, on small instances that tell the recipes for it apart."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial

import numpy as np

from grading.api import Audit, Case, Failure, Finding, Message, Picture, Run, Submission, message

from .bias_recipes import MATCH, Recipe, find_recipe
from .dual import DualAnswer
from .pair_audit import SEVERAL

CONVERGED = 0.03  # the largest KKT violation of multipliers by which b can be judged
OFF = 0.06  # the least distance of a wrong b from a right one
CASES_A_TRAP = 3
MAX_TABLE_ROWS = 6
SMALL_SECONDS = 0.5

Reader = Callable[[Submission, Case], tuple[DualAnswer, Picture]]


def _is_off(answer: DualAnswer, b: float, by: float = OFF) -> bool:
    low, high = answer.best_biases
    return not low - by <= b <= high + by


def _trap(wrong_bias: Callable[[DualAnswer], float], *, has_free: bool = True) -> Callable[[DualAnswer], bool]:
    return lambda best: best.free.any() == has_free and _is_off(best, wrong_bias(best), 2 * OFF)


def _times_label(best: DualAnswer, end: int, sign: int) -> float:
    return float(sign * best.dual.signs[best.free][end] * best.b)


# Each accepts the optimum of an instance on which a common recipe goes wrong.
TRAPS = (
    _trap(lambda best: best.residuals[best.can_shrink].mean()),
    _trap(lambda best: best.residuals[best.can_shrink][0]),
    _trap(lambda best: best.residuals[best.can_shrink][-1]),
    _trap(lambda best: 0),
    # The first and the last free row must each be of both classes, or a slip with labels looks like another.
    *(_trap(partial(_times_label, end=end, sign=sign)) for end in (0, -1) for sign in (1, -1)),
    _trap(lambda best: 0, has_free=False),
    _trap(lambda best: best.residuals[best.can_shrink].mean(), has_free=False),
)


class BiasAudit:
    def __init__(self, audit: Audit, read: Reader) -> None:
        self._audit = audit
        self._read = read
        self._answers: dict[Case, DualAnswer] = {}  # those with converged multipliers
        self._pictures: dict[Case, Picture] = {}
        self._crashes: dict[Case, Failure] = {}

    def findings(self) -> Iterator[Finding]:
        """Yield the fault in b, if it is wrong on several instances for which the multipliers are right."""
        cases = self._audit.small_cases
        trapping = [[case for case in cases if trap(case._dual.solution)][:CASES_A_TRAP] for trap in TRAPS]
        self._run_on(sorted({case for some in trapping for case in some}, key=cases.index), SMALL_SECONDS)
        if len(self._wrong) + len(self._crashes) < SEVERAL:
            self._run_on(self._audit.failing_cases("bias")[:3], seconds=3)
        least = 1 if set(self._wrong) & set(self._audit.failing_cases("bias")) else SEVERAL
        if len(self._wrong) >= least and ("bias" in self._audit.failed or not self._crashes):
            yield from self._wrong_value()
        elif len(self._crashes) >= SEVERAL and self._fails_only_without_free(list(self._crashes)):
            case, crash = next(iter(self._crashes.items()))
            text, advice = message("bias-no-free-fails"), message("bias-no-free-advice")
            wider = self._record(case).lines_of("b")
            yield Finding("bias", text, crash.lines[-1:] or wider[:1], [advice], case=case, computed_on=wider)

    def _run_on(self, cases: list[Case], seconds: float) -> None:
        submission = self._audit.submission(seconds)
        for case in cases:
            try:
                answer, self._pictures[case] = self._read(submission, case)
            except Failure as failure:
                if failure.message.id in ("trial-stopped", "out-of-time"):
                    return
                self._crashes[case] = failure
                continue
            answer = answer.with_convention_fixed or answer
            if answer.is_feasible and answer.violation <= CONVERGED:
                self._answers[case] = answer

    @property
    def _wrong(self) -> list[Case]:
        return [case for case, answer in self._answers.items() if _is_off(answer, answer.b)]

    def _record(self, case: Case) -> Run:
        return self._audit.record(case)

    def _fails_only_without_free(self, failing: list[Case]) -> bool:
        others = [answer for case, answer in self._answers.items() if case not in failing and answer.free.any()]
        answers = [self._answers.get(case, case._dual.solution) for case in failing]
        return len(others) >= 3 and not any(answer.free.any() for answer in answers)

    def _wrong_value(self) -> Iterator[Finding]:
        wrong = [self._answers[case] for case in self._wrong]
        finite = [answer for answer in self._answers.values() if np.isfinite(answer.b)]
        case = self._wrong[0]
        recipe = None
        if all(answer.b == 0 for answer in self._answers.values()):
            sentences = [message("bias-always-zero")]
        elif recipe := find_recipe(finite, [answer for answer in wrong if answer in finite]):
            case = next(case for case in self._wrong if recipe.used(self._answers[case]).size)
            sentences = list(_recipe_faults(recipe, wrong)) or [message("bias-unexplained")]
        elif self._is_running_bias:
            is_only_stale = not any(answer.free.any() for answer in wrong)
            sentences = [message("bias-running" if is_only_stale else "bias-running-wrong")]
        elif self._fails_only_without_free(self._wrong):
            kind = "zero" if all(answer.b == 0 for answer in wrong) else "wrong"
            sentences = [message(f"bias-no-free-{kind}"), message("bias-no-free-advice")]
        elif all(abs(_between_classes(answer, 1) - answer.b) <= MATCH for answer in self._answers.values()):
            sentences = [message("bias-between-classes")]
        elif all(abs(_between_classes(answer, -1) - answer.b) <= MATCH for answer in self._answers.values()):
            sentences = [message("bias-farthest-rows")]
        else:
            sentences = [message("bias-unexplained")]
        yield self._finding(case, sentences, recipe)

    @cached_property
    def _is_running_bias(self) -> bool:
        """Whether b was last written in the loop that moves the multipliers."""
        runs = [self._record(case) for case in self._wrong[:SEVERAL]]
        histories = [(run.history("b", 1), run.history("alpha", run.case._dual.rows)) for run in runs]
        return all(
            b and alpha and b[-1].loop and b[-1].loop in {state.loop for state in alpha} for b, alpha in histories
        )

    def _finding(self, case: Case, sentences: list[Message], recipe: Recipe | None) -> Finding:
        answer = self._answers[case]
        low, high = np.round(answer.best_biases, 3) + 0.0
        needed = "bias-needed" if high - low < 0.01 else "bias-needed-between"
        b = round(answer.b, 3)
        shown = recipe.used(answer).tolist() if recipe and recipe.pick != "mean" else []
        indices = [*shown, *np.flatnonzero(answer.free), *np.flatnonzero(answer.can_shrink)]
        rows: list[list[Message | float]] = [
            [
                message("label-name", name=answer.dual.name_of(k)),
                round(answer.alpha[k], 4) + 0.0,
                message("label-free" if answer.free[k] else "label-at-C" if answer.can_shrink[k] else "label-at-0"),
                round(answer.residuals[k], 3) + 0.0,
            ]
            for k in sorted(list(dict.fromkeys(indices))[:MAX_TABLE_ROWS])
        ]
        run = self._record(case)
        return Finding(
            "bias",
            sentences[0],
            _giving_lines(run, answer, recipe),
            [*sentences[1:], message(needed, b=b, low=low, high=high)],
            headings=[message(f"label-{name}") for name in ("multiplier", "value", "state", "bias-given")],
            rows=rows,
            case=case,
            picture=self._pictures[case],
            computed_on=_bias_lines(run),
        )


def _giving_lines(run: Run, answer: DualAnswer, recipe: Recipe | None) -> list[int]:
    """Return the lines that gave b the value which was returned, and the line that chose its rows if they are wrong."""
    own = _bias_lines(run)
    states = [state for variable in run.sources("b", 3) for state in variable.states[-1:] if state.line in own]
    states.sort(key=lambda state: state.time)
    holding = [state for state in states if state.value.size == 1]
    giving = [state.line for state in holding if np.isclose(abs(state.value[0]), abs(answer.b), equal_nan=True)]
    giving = giving or own[:1]  # it is computed as it is returned
    choosing = []
    if recipe and not answer.free[recipe.used(answer)].all():
        chosen = (answer.can_shrink, np.flatnonzero(answer.can_shrink))
        choosing = [state.line for state in states if any(np.array_equal(state.value, rows) for rows in chosen)]
    return list(dict.fromkeys([*giving[:1], *giving[-1:], *choosing[:1]]))


def _bias_lines(run: Run) -> list[int]:
    """Return the lines that compute b, with those of the candidates among which it is chosen, as in SMO."""
    chosen = [
        other
        for b in run.sources("b")
        for other in run.inputs_of(b)
        if b.changes > 2 and other.last.size == 1 and np.isin(b.numbers[b.numbers % 1 != 0], other.numbers).sum() > 1
    ]
    return run.lines_of("b") + [line for variable in chosen for line in variable.lines]


def _recipe_faults(recipe: Recipe, wrong: list[DualAnswer]) -> Iterator[Message]:
    if recipe.value:
        yield message(recipe.value)
    if recipe.pick == "sum":
        yield message("bias-summed")
    if all(answer.free[recipe.used(answer)].all() for answer in wrong):
        return
    uses_ceiling = any(not answer.can_grow[recipe.used(answer)].all() for answer in wrong)
    if recipe.rows == "all":
        yield message("bias-all-rows" if recipe.pick in ("mean", "median", "sum") else "bias-one-row")
        if all(answer.alpha.min() > 0 for answer in wrong):  # as an interior point's are
            yield message("bias-all-above-zero")
    elif recipe.rows == "support" and uses_ceiling:
        yield message(f"bias-{recipe.pick if recipe.pick in ('first', 'last', 'largest') else 'every'}-support")
    else:
        yield message("bias-no-tolerance")
    yield message("bias-free-advice")


def _between_classes(answer: DualAnswer, nearest: int) -> float:
    """Return the b halfway between each class's row nearest the other class or, with −1, farthest from it."""
    is_positive = answer.dual.signs > 0
    residuals = nearest * answer.residuals
    return nearest * float(residuals[is_positive].max() + residuals[~is_positive].min()) / 2
