"""Find that a dual method of any kind comes to rest at multipliers which are not the optimum."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from grading.api import Finding, Variable, message

from .dual import Dual, DualAnswer
from .dual_mistakes import common_problems, rare_problems
from .pair_runs import PairRun
from .step_evidence import as_kernel, key_of, name_of

LEAST_PASSES = 10
AT_REST = 1e-4  # the last pass's move, as a share of the longest
KKT_TOLERANCE = 0.03


def resting_findings(runs: list[PairRun], least: int) -> Iterator[Finding]:
    """Blame the update, unless the multipliers rest at the optimum of another problem."""
    resting = [run for run in runs if not run.ends_well and _is_at_rest(run)]
    if len(resting) < least or _solve_a_known_problem(resting):
        return
    run = resting[0]
    if matrix := _own_matrix(resting):
        text = message("step-other-matrix", name=name_of(matrix))
        yield Finding("problem", text, [matrix.states[0].line], case=run.run.case, computed_on=matrix.lines)
        return
    end = run.end
    if not end.in_box:
        nearest = end.alpha.clip(0, run.dual.C)
        worst = int(np.abs(end.alpha - nearest).argmax())
        fault = message("rests-outside", name=run.dual.name_of(worst), found=end.alpha[worst], bound=nearest[worst])
    elif not end.is_balanced():
        fault = message("rests-unbalanced", found=end.balance)
    else:
        fault = message("rests-below", found=end.objective, maximum=run.dual.solution.objective)
    text = message("step-rests", loop=next(state.loop for state in reversed(run.states) if state.loop))
    yield Finding("step", text, [run.update_line], [fault], case=run.run.case, computed_on=run.loop_lines(3))


def _is_at_rest(run: PairRun) -> bool:
    in_loop = [state for state in run.states if state.loop]
    loop = run.run.loops.get(in_loop[-1].loop) if in_loop else None
    if loop is None or loop.passes < LEAST_PASSES:
        return False
    last_of_pass = [state.value for state in {state.iteration: state for state in in_loop}.values()]
    # The latest pass may have been cut short, and a pass that changes nothing leaves no state.
    moves = np.abs(np.diff([run.start.value, *last_of_pass[:-1]], axis=0)).max(axis=1, initial=0)
    is_still = run.variables[0].is_complete and in_loop[-1].iteration < loop.passes - 2
    return bool(is_still or (moves.size and moves[-1] <= AT_REST * moves.max()))


def _solve_a_known_problem(runs: list[PairRun]) -> bool:
    """Whether the runs all rest at the optimum of a named mistake, or of the problem less what they break."""
    changes = [change for _, change in (*common_problems(runs[0].dual), *rare_problems(runs[0].dual))]
    variants = [[run.dual for run in runs], *([change(run.end) for run in runs] for change in changes)]
    return any(_are_optimal(runs, duals) for duals in variants)


def _own_matrix(runs: list[PairRun]) -> Variable | None:
    """Return the student's matrix for which every run rests at the optimum, with or without the labels in it."""

    def fits(run: PairRun, variable: Variable) -> bool:
        K = as_kernel(variable, run.dual)
        others = [] if K is None else [K, K * np.outer(run.dual.signs, run.dual.signs)]
        if any(np.allclose(other, run.dual.K) for other in others):
            return False  # it is the right matrix
        return any(_are_optimal([run], [replace(run.dual, K=other)]) for other in others)

    keys = set.intersection(*({key_of(one) for one in run.run.variables if fits(run, one)} for run in runs))
    return next((variable for variable in runs[0].run.variables if key_of(variable) in keys), None)


def _are_optimal(runs: list[PairRun], duals: list[Dual]) -> bool:
    """Whether the KKT conditions hold for these problems, without the constraints that the multipliers break.

    Where the equality is dropped b is 0, and where it is only penalised b is the same multiple of Σ u in every run.
    """
    least, most = 0.0, np.inf  # of that multiple
    for run, dual in zip(runs, duals, strict=True):
        end = DualAnswer(dual, run.end.alpha, 0)
        allowed = 1e-3 * end.scale
        can_grow = end.can_grow | (end.alpha.max() > dual.C + allowed)
        can_shrink = end.can_shrink | (end.alpha.min() < -allowed)
        low, high = end.bias_bounds(can_grow, can_shrink)
        if low > high + KKT_TOLERANCE:
            return False
        if not end.is_balanced():
            ends = np.array([low - KKT_TOLERANCE, high + KKT_TOLERANCE]) / end.balance
            least, most = max(least, ends.min()), min(most, ends.max())
    return least <= most
