"""Score the model that a function trains, on two parts of held-out rows.

Reports show the score on one part. The marks come from the other, in coarse steps, so that repeated attempts cannot
be fitted to it (Blum and Hardt, 2015). Nothing that the code prints or raises once it has met either part is kept.
"""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from grading.lessons.content import Prediction
from grading.lessons.held_out import Parts
from grading.lessons.metrics import MARK_STEP
from grading.reports import message
from grading.reports.report import Message
from grading.runner.execution.author import word_in_both_languages
from grading.runner.execution.failures import CallFailure, Failure
from grading.runner.execution.session import SandboxSession
from grading.runner.judges.built_in.base import FunctionJudge
from grading.runner.judges.built_in.predicts.data import Rows, drawn_parts, table_parts
from grading.runner.judges.built_in.predicts.model import TrainedModel
from grading.runner.judges.built_in.predicts.probes import find_dependence, prove_optimism
from grading.runner.judges.built_in.predicts.scores import Predictions, Scorer, differing_rows, is_constant
from grading.runner.judges.checks import Case, Check
from grading.runner.judges.measuring import measured
from grading.runner.judges.outcomes import CaseOutcome
from grading.runner.judges.seeds import CODE_SEED
from grading.runner.judges.submission import Submission, session_of
from grading.text import Bilingual
from grading.text.tables import read_text
from grading.text.translation import _

UNSOUND_CREDIT = 0.5  # the share of its marks that is left to a model that leaks, or whose estimate misleads
MAX_DISAGREEMENT = 0.01  # with a wrong solution, as a share of the rows
MIN_VARIETY = 0.05  # all models that predict nearly one value agree, whatever their mistakes


class Rejection(Failure):
    """A model that answers, and does not earn full marks."""

    predictions: Predictions  # on the feedback rows


class PredictsJudge(FunctionJudge):
    matches_by_calls = False  # those are on the training rows, where all models that memorise agree

    @cached_property
    def prediction(self) -> Prediction:
        assert self.settings.prediction
        return self.settings.prediction

    def checks(self) -> list[Check[Any]]:
        return [Check(self.function, self._judge, self._graded, 1, owner=self, distance=self._distance_to_mistake)]

    def prechecks(self) -> list[Check[Any]]:
        """A table's held-out rows are the same in every draw, so a pre-check must not use them."""
        (check,) = self.checks()
        return [replace(check, judge=self._judge_on_training) if self.prediction.table else check]

    def verify(self, cases: list[Case]) -> None:
        for case in cases:
            constant = case._scorer.best_constant(case._parts.graded)
            if case._scorer.progress(constant) >= MARK_STEP:
                reason = _("a constant scores %(score)s, which is better than the baseline", score=f"{constant:.4g}")
                raise self.author.error("exercise.toml", f"judge {self.function} baseline", reason)
            reached = self._score_of_solution(case)
            if case._scorer.progress(reached) < 1:
                reason = _("the solution scores only %(score)s on the graded rows", score=f"{reached:.4g}")
                raise self.author.error("exercise.toml", f"judge {self.function} goal", reason)

    def train(self, session: SandboxSession, case: Case, rows: Rows | None = None) -> TrainedModel:
        """Return the model that the code trains on the case's training rows, or on `rows`. It has answered on them."""
        try:
            model = TrainedModel(session, self.function, case._scorer, rows or case._parts.training)
            if model.estimate is None and "estimate" in self.settings.returns:
                raise CallFailure("no-estimate", function=self.function)
            model.training_score  # noqa: B018  # an error on these rows can be shown
        except CallFailure as failure:
            session.call_failures.setdefault(self.function, failure)
            raise
        return model

    def _graded_cases(self, rng: np.random.Generator) -> list[Case]:
        if self.prediction.table:
            return [self._table_case(table_parts(self.author, self.prediction))]
        self.script.close()
        drawn = drawn_parts(self.author, self.function, self.prediction, rng)
        return [self._drawn_case(parts, number, len(drawn)) for number, parts in enumerate(drawn, 1)]

    def _table_case(self, parts: Parts[Rows]) -> Case:
        description = message("case:training-file", file=self.prediction.training_file)
        return self._case("table", parts, _number=0, _description=description)

    def _drawn_case(self, parts: Parts[Rows], number: int, count: int) -> Case:
        X, y = parts.training.X, parts.training.y
        description = message("case:drawn-table", number=number, rows=len(X), columns=X.shape[1])
        values = {"X": X, "y": y} if isinstance(X, np.ndarray) else {}
        return self._case(f"table-{number}", parts, **values, _number=number * (count > 1), _description=description)

    def _case(self, kind: str, parts: Parts[Rows], **values: Any) -> Case:
        scorer = Scorer(self.prediction, parts.training)
        return Case(kind, **values, _parts=parts, _scorer=scorer, _snippet=f"print({self.function}(X, y))")

    def _judge_on_training(self, submission: Submission, case: Case) -> None:
        session = session_of(submission)
        session.notes.append(message("precheck-without-score"))
        model = self.train(session, case)
        if find_dependence(model):
            raise Failure("depends-on-other-rows")
        measured("measured-training-score", score=model.training_score, goal=self.prediction.goal)

    def _judge(self, submission: Submission, case: Case) -> None:
        session = session_of(submission)
        model = self.train(session, case)
        leaks = find_dependence(model) is not None
        shown, deciding, progress = self._ask_held_out(model, case._parts)
        shown_score = model.scorer.score(shown, case._parts.feedback)
        session.notes.append(_scores_note(model, shown_score, case._number))

        credit = 0 if is_constant(deciding) else min(max(math.floor(progress / MARK_STEP + 1e-9) * MARK_STEP, 0), 1)
        within = self.prediction.estimate_within
        is_far = within is not None and model.estimate is not None and abs(model.estimate - shown_score) > within
        if leaks:
            rejection = Rejection("depends-on-other-rows", credit=UNSOUND_CREDIT * credit)
        elif prove_optimism(model):
            rejection = Rejection("estimate-from-training", credit=UNSOUND_CREDIT * credit)
        elif is_far and credit:
            rejection = Rejection("estimate-far-off", credit=UNSOUND_CREDIT * credit, within=within)
        elif credit < 1:
            rejection = Rejection("below-goal", credit=credit, goal=self.prediction.goal)
        else:
            return
        rejection.predictions = shown
        raise rejection

    def _ask_held_out(self, model: TrainedModel, parts: Parts[Rows]) -> tuple[Predictions, Predictions, float]:
        """Return the predictions on the feedback rows and on the graded ones, and the progress on those.

        The graded rows come last, so that nothing which is shown can depend on them. A diagnosis never uses them.
        """
        graded = parts.feedback if model.session.is_experiment else parts.graded
        try:
            with model.session.hidden(keeps_objects=True):
                shown, deciding = model.predict(parts.feedback.X), model.predict(graded.X)
        except Failure as failure:
            raise CallFailure(
                "slow-on-new-rows" if failure.message.id == "out-of-time" else "fails-on-new-rows"
            ) from None
        return shown, deciding, model.scorer.progress(model.scorer.score(deciding, graded))

    def _score_of_solution(self, case: Case) -> float:
        author = self.author
        source = read_text(author.folder / "solution.py")
        session = SandboxSession(author.server, author.exercise, source, CODE_SEED, author.interrupt, author.files)
        with closing(session):
            try:
                return self.train(session, case).score(case._parts.graded)
            except Failure as failure:
                reason = Bilingual(*word_in_both_languages(failure.message, author.exercise))
                raise author.error(
                    "solution.py", f"line {failure.lines[-1]}" if failure.lines else "", reason
                ) from None

    def _distance_to_mistake(
        self, _mistake: str, outcomes: list[CaseOutcome], run_mistake: Callable[[Case], CaseOutcome]
    ) -> float:
        """Return the share of the feedback rows on which a wrong solution predicts otherwise, or infinity if large."""
        shares = []
        varieties = []
        for outcome in (outcome for outcome in outcomes if outcome.is_wrong):
            own = outcome.failure
            wrong = run_mistake(outcome.case).failure if isinstance(own, Rejection) else None
            if not (isinstance(own, Rejection) and isinstance(wrong, Rejection)):
                return math.inf
            count = len(own.predictions)
            shares.append(len(differing_rows(own.predictions, wrong.predictions)) / count)
            varieties.append(1 - np.unique(own.predictions, axis=0, return_counts=True)[1].max() / count)
            if shares[-1] > MAX_DISAGREEMENT or wrong.message.id not in (own.message.id, "below-goal"):
                return math.inf
        return max(shares) if max(varieties) >= MIN_VARIETY else math.inf


def _scores_note(model: TrainedModel, held_out: float, number: int) -> Message:
    """Return the note that puts the held-out score beside the code's own estimate. `number` is the table's, or 0."""
    scores = {"held_out": held_out, "training": model.training_score, "estimate": model.estimate}
    rounded = {name: float(f"{score:.4g}") for name, score in scores.items() if score is not None}
    name = "scores" + "-of-table" * bool(number) + "-with-estimate" * ("estimate" in rounded)
    return message(name, **rounded, number=number, goal=model.scorer.prediction.goal)
