"""Experiments that prove a model's score, or its estimate, to be unsound. They use only the training rows."""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from grading.runner.execution.failures import Failure
from grading.runner.judges.built_in.predicts.data import Rows, take
from grading.runner.judges.built_in.predicts.model import TrainedModel
from grading.runner.judges.built_in.predicts.scores import differing_rows, is_constant

BATCH_ROWS = 200
FILLERS = 3
TRIALS = 4
MAX_TRIES = 7
TRIAL_ROWS = 60
SHUFFLED = 0.3  # the share of the labels
ROUNDING = 5e-5  # of an estimate to four decimals
LEAST_OPTIMISM = 0.2  # as a share of the way from the baseline to the goal


class Dependence(NamedTuple):
    """A training row, and two batches that hold it in the same place and give it different predictions."""

    row: int
    batches: tuple[list[int], list[int]]
    predictions: tuple[float | str, float | str]


class Trial(NamedTuple):
    """What the code gave when it was trained on a few of the training rows, with some of their labels shuffled."""

    rows: int
    estimate: float
    on_training: float
    on_others: float


def find_dependence(model: TrainedModel) -> Dependence | None:
    """Return proof that a row's prediction depends on the rows that are asked about with it, if there is any."""
    count = min(len(model.training), BATCH_ROWS)
    kept = list(range(count // 4))
    for filler in np.linspace(len(kept), count - 1, FILLERS).astype(int).tolist():
        if found := compare_batches(model, list(range(count)), kept + [filler] * (count - len(kept))):
            return found
    return None


def compare_batches(model: TrainedModel, first: list[int], second: list[int]) -> Dependence | None:
    """Ask about two batches of one size that begin alike, and compare the predictions of that beginning.

    A model that draws random numbers draws the same for both. One that does not repeat itself proves nothing.
    """
    shared = next((place for place, row in enumerate(first) if row != second[place]), len(first))
    with suppress(Failure):
        one, other = (model.predict(take(model.training.X, batch)) for batch in (first, second))
        changed = differing_rows(one, other)
        if not len(changed) or changed[0] >= shared:
            return None
        for batch, before in ((first, one), (second, other)):
            if len(differing_rows(before, model.predict(take(model.training.X, batch)))):
                return None
        place = changed[0]
        predictions = model.scorer.describe(one[place]), model.scorer.describe(other[place])
        return Dependence(first[place], (first, second), predictions)
    return None


def prove_optimism(model: TrainedModel) -> list[Trial]:
    """Return trials which show that the estimate is the score on the training rows and overstates, or else none.

    On easy data an honest estimate often equals that score. On a few noisy rows it does not, time after time.
    """
    if not estimates_by_training(model) or is_constant(model.training_predictions):
        return []
    trials: list[Trial] = []
    with model.session.hidden(), suppress(Failure):
        for seed in range(MAX_TRIES):
            used, others = _noisy_split(model.training, np.random.default_rng(seed))
            again = TrainedModel(model.session, model.function, model.scorer, used)
            if is_constant(again.training_predictions):
                continue  # a constant scores the same on any rows
            if again.estimate is None or not estimates_by_training(again):
                return []
            trials.append(Trial(len(used), again.estimate, again.training_score, again.score(others)))
            if len(trials) == TRIALS:
                break
    progress = model.scorer.progress
    excess = sum(progress(trial.on_training) - progress(trial.on_others) for trial in trials)
    return trials if len(trials) == TRIALS and excess / TRIALS > LEAST_OPTIMISM else []


def _noisy_split(rows: Rows, rng: np.random.Generator) -> tuple[Rows, Rows]:
    """Shuffle some of the labels, and return a few of the rows and the rest."""
    sources = np.arange(len(rows))
    shuffled = np.flatnonzero(rng.random(len(rows)) < SHUFFLED)
    sources[shuffled] = rng.permutation(shuffled)
    noisy = Rows(rows.X, take(rows.y, sources))
    few, rest = np.split(rng.permutation(len(rows)), [min(TRIAL_ROWS, len(rows) // 2)])
    return noisy.take(few), noisy.take(rest)


def estimates_by_training(model: TrainedModel) -> bool:
    return model.estimate is not None and math.isclose(model.estimate, model.training_score, abs_tol=ROUNDING)
