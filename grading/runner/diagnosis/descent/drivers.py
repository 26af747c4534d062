"""Find the gradient behind steps that only follow its signs, as those of Adam, RMSprop and AdaGrad do."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from grading.runner.diagnosis.descent.objectives import Array
from grading.runner.diagnosis.descent.paths import Holder, Steps
from grading.runner.diagnosis.runs import Run

MAX_DISTANCE = 5  # from the gradient to a result
MAX_CANDIDATES = 3  # for each result


def driving_gradients(run: Run, steps: Steps) -> Iterator[Steps]:
    """Yield the steps that plain descent would take with each variable whose signs the first step follows."""
    candidates = [sorted(_drivers(run, steps, name), key=_keeps_its_sign)[:MAX_CANDIDATES] for name in steps.blocks]
    for columns in itertools.product(*candidates):
        moves = np.hstack(columns)
        if np.isfinite(moves).all():
            yield replace(steps, moves=moves, previous=0 * moves, is_gradient=True)


def _keeps_its_sign(values: Array) -> bool:
    """A step size or a counter does, and a gradient seldom."""
    return bool((values >= 0).all() or (values <= 0).all())


def _drivers(run: Run, steps: Steps, name: str) -> Iterator[Array]:
    holder = steps.holders[name]
    first_signs = np.sign(steps.moves[0, steps.blocks[name]])
    own = [id(each.variable) for each in steps.holders.values()]
    for variable in reversed(run.sources(name, MAX_DISTANCE)):
        if id(variable) in own or variable.last.size != holder.variable.last.size or variable.changes < 3:
            continue
        values = Holder(variable, holder.part, is_returned=False).at(steps.times.tolist())
        agreement = np.sign(values[0]) * first_signs
        if agreement[0] and (agreement == agreement[0]).all():
            yield agreement[0] * values
