"""Prove why a trained model falls short. The experiments use the training and feedback rows, never the graded ones."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import combinations, product
from typing import Any

import numpy as np

from grading.reports import message
from grading.reports.report import Message
from grading.runner.diagnosis.audit import Finding
from grading.runner.diagnosis.context import DiagnosisContext
from grading.runner.execution.failures import Failure
from grading.runner.judges.built_in.predicts.data import Rows
from grading.runner.judges.built_in.predicts.judge import PredictsJudge
from grading.runner.judges.built_in.predicts.model import TrainedModel
from grading.runner.judges.built_in.predicts.probes import (
    Dependence,
    compare_batches,
    estimates_by_training,
    find_dependence,
    prove_optimism,
)
from grading.runner.judges.built_in.predicts.scores import MAX_NUMBER, is_constant
from grading.runner.judges.checks import Case
from grading.sandbox.wire import is_table

# These are shares of the way from the baseline to the goal.
CLEAR_GAIN = 0.5
NEAR_GOAL = 0.8
SMALL_BATCHES = 8
SHUFFLES = 4
MAX_TABLES = 2
_REJECTIONS = ("below-goal", "depends-on-other-rows", "estimate-far-off", "estimate-from-training")


def model_findings(context: DiagnosisContext) -> Iterator[Finding]:
    """Yield the cause of a model's lost marks. A flaw in its score or its estimate comes before a low score."""
    if not isinstance(context.lead.owner, PredictsJudge) or context.lead_failure_id not in _REJECTIONS:
        return
    diagnoses = [ModelDiagnosis(context, case) for case in context.failing_cases(context.lead)][:MAX_TABLES]
    with suppress(Failure):
        if context.lead_failure_id == "depends-on-other-rows":
            yield from diagnoses[0].dependence()
        if context.lead_failure_id == "estimate-from-training":
            yield from diagnoses[0].optimism()
        steps = [ModelDiagnosis.misread_rows, ModelDiagnosis.target_units, ModelDiagnosis.row_order]
        if not context.report.mistakes:  # one that the author named says more than these
            steps += [ModelDiagnosis.wrong_estimate, ModelDiagnosis.units, ModelDiagnosis.fit]
        for step, diagnosis in product(steps, diagnoses):
            yield from step(diagnosis)


class ModelDiagnosis:
    """Experiments on one table. A model is lost once it has met held-out rows, so each trains its own."""

    def __init__(self, context: DiagnosisContext, case: Case) -> None:
        self._context = context
        self._case = case
        self._scorer = case._scorer
        self._training: Rows = case._parts.training
        self._feedback: Rows = case._parts.feedback

    def dependence(self) -> Iterator[Finding]:
        model = self._train(self._training)
        if not (found := find_dependence(model)):
            return
        if small := _in_small_batches(model, found):
            headings = [message("asked-with"), message("prediction-of-row", row=small.row)]
            asked = [message("held-plain", shown=_selection(self._training.X, batch)) for batch in small.batches]
            answers = [message("held-plain", shown=prediction) for prediction in small.predictions]
            rows = list(zip(asked, answers, strict=True))
            yield self._finding(message("cause-dependence", row=small.row), headings=headings, rows=rows)
        else:
            yield self._finding(message("cause-dependence", row=found.row))

    def optimism(self) -> Iterator[Finding]:
        if trials := prove_optimism(self._train(self._training)):
            headings = [message(f"heading-{name}") for name in ("rows", "estimate", "training", "new-rows")]
            yield self._finding(message("cause-optimism"), headings=headings, rows=trials)

    def misread_rows(self) -> Iterator[Finding]:
        """Find that the model is right only for standardised rows, or with its two classes swapped."""
        if self._is_near_goal(self._plain[0].training_score):
            return
        model = self._train(self._training)
        with suppress(Failure):
            scaled = model.score(self._scaled(self._training))
            if self._gain(scaled, model.training_score) >= CLEAR_GAIN and self._is_near_goal(scaled):
                yield self._finding(message("cause-scaler-left", raw=model.training_score, scaled=scaled))
        if len(self._scorer.classes) == 2:
            swapped = self._scorer.score(1 - model.training_predictions, self._training)
            if self._gain(swapped, model.training_score) >= 1 and self._is_near_goal(swapped):
                yield self._finding(message("cause-swapped", found=model.training_score, swapped=swapped))

    def target_units(self) -> Iterator[Finding]:
        """Find that the model predicts a transformed target, and does not undo the transformation."""
        model, _ = self._plain
        if self._scorer.classes or self._scorer.progress(model.training_score) > 0:
            return
        found, y = model.training_predictions, self._training.labels
        with np.errstate(over="ignore"):
            undone = {
                "exp(p)": np.exp(found),
                "exp(p) - 1": np.expm1(found),
                "10 ** p": 10**found,
                "p * y.std() + y.mean()": found * y.std() + y.mean(),
                "p * (y.max() - y.min()) + y.min()": found * np.ptp(y) + y.min(),
                "p + y.mean()": found + y.mean(),
            }
        scores = {name: self._scorer.score(each.clip(max=MAX_NUMBER), self._training) for name, each in undone.items()}
        # Rounded, so that of two formulas which do equally well the plainer is named.
        formula, undone_score = max(scores.items(), key=lambda item: round(self._scorer.progress(item[1]), 2))
        if self._scorer.progress(undone_score) >= CLEAR_GAIN:
            values = {"found": model.training_score, "undone": undone_score, "formula": formula}
            yield self._finding(message("cause-target-units", **values))

    def row_order(self) -> Iterator[Finding]:
        """Find that the model is right on its training rows only while they come in the same order."""
        plain, held_out = self._plain
        if not self._is_near_goal(plain.training_score) or self._is_near_goal(held_out):
            return
        model = self._train(self._training)
        orders = (np.random.default_rng(seed).permutation(len(self._training)) for seed in range(SHUFFLES))
        shuffled = min((model.score(self._training.take(order)) for order in orders), key=self._scorer.progress)
        if self._gain(model.training_score, shuffled) >= CLEAR_GAIN:
            yield self._finding(message("cause-row-order", found=model.training_score, shuffled=shuffled))

    def wrong_estimate(self) -> Iterator[Finding]:
        """Find that the estimate is far from what the model scores, and is not just its score on the training rows."""
        model, held_out = self._plain
        if model.estimate is None:
            return
        scores = {"estimate": model.estimate, "held_out": held_out}
        excess = self._gain(model.estimate, held_out)
        if excess >= 1 and self._is_near_goal(model.estimate) and not estimates_by_training(model):
            yield self._finding(message("cause-estimate-high", **scores))
        elif self._context.lead_failure_id == "estimate-far-off" and excess <= -CLEAR_GAIN:
            yield self._finding(message("cause-estimate-low", **scores))

    def units(self) -> Iterator[Finding]:
        """Find that the same code does far better when it is given standardised columns."""
        _, held_out = self._plain
        if self._scorer.progress(held_out) < 1 - CLEAR_GAIN / 2:
            scaled = self._held_out_score(self._train(self._scaled(self._training)), self._scaled(self._feedback))
            if self._gain(scaled, held_out) >= CLEAR_GAIN:
                yield self._finding(message("cause-unscaled", raw=held_out, scaled=scaled))

    def fit(self) -> Iterator[Finding]:
        """Find that the model is constant, or misses even its training rows, or knows only those."""
        model, held_out = self._plain
        scores = {"training": model.training_score, "held_out": held_out, "goal": self._scorer.prediction.goal}
        progress = self._scorer.progress
        if is_constant(model.training_predictions):
            value = self._scorer.describe(model.training_predictions[0])
            yield self._finding(message("cause-constant", value=value))
        elif max(progress(model.training_score), progress(held_out)) < NEAR_GOAL:
            yield self._finding(message("cause-underfit", **scores))
        elif progress(held_out) < 1 and self._gain(model.training_score, held_out) >= CLEAR_GAIN:
            yield self._finding(message("cause-overfit", **scores))

    @cached_property
    def _plain(self) -> tuple[TrainedModel, float]:
        """The model as it is graded, which can no longer be asked, with its score on the feedback rows."""
        model = self._train(self._training)
        return model, self._held_out_score(model, self._feedback)

    def _train(self, rows: Rows) -> TrainedModel:
        context = self._context
        context.start(context.exercise.limits.call_seconds)
        model: TrainedModel = context.lead.owner.train(context.session, self._case, rows)
        return model

    def _held_out_score(self, model: TrainedModel, rows: Rows) -> float:
        with model.session.hidden(keeps_objects=True):
            return model.score(rows)

    def _scaled(self, rows: Rows) -> Rows:
        """Return the rows with their numeric columns standardised, by the means and spreads of the training rows."""
        X, known = rows.X, self._training.X
        if is_table(X):
            numbers = known.select_dtypes("number")
            X = X.copy()
            X[numbers.columns] = (X[numbers.columns] - numbers.mean()) / numbers.std(ddof=0).replace(0, 1)
        elif X.dtype.kind in "if":
            spread = np.nanstd(known, axis=0)
            X = (X - np.nanmean(known, axis=0)) / np.where(spread > 0, spread, 1)
        return replace(rows, X=X)

    def _gain(self, better: float, worse: float) -> float:
        return float(self._scorer.progress(better) - self._scorer.progress(worse))

    def _is_near_goal(self, score: float) -> bool:
        return bool(self._scorer.progress(score) >= NEAR_GOAL)

    def _finding(self, text: Message, **evidence: Any) -> Finding:
        return Finding("problem", text, details=[self._case._description], case=self._case, **evidence)


def _in_small_batches(model: TrainedModel, found: Dependence) -> Dependence | None:
    """Return the same proof with batches of three rows, if a short search finds one."""
    others = [row for row in range(7) if row != found.row]
    first, *pairs = list(combinations(others, 2))[::-1][:SMALL_BATCHES]
    proofs = (compare_batches(model, [found.row, *first], [found.row, *pair]) for pair in pairs)
    return next((proof for proof in proofs if proof and proof.row == found.row), None)


def _selection(X: Any, rows: list[int]) -> str:
    return f"X.iloc[{rows}]" if is_table(X) else f"X[{rows}]"
