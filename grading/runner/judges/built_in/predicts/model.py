"""Train the student's model in the sandbox, and ask it about rows."""

import math
from functools import cached_property
from typing import Any

from grading.runner.execution.calls import Call
from grading.runner.execution.failures import CallFailure
from grading.runner.execution.session import SandboxSession
from grading.runner.judges.built_in.predicts.data import Rows
from grading.runner.judges.built_in.predicts.scores import Predictions, Scorer


class TrainedModel:
    """A model that stays in the sandbox. Making it and asking it raise CallFailure."""

    def __init__(self, session: SandboxSession, function: str, scorer: Scorer, training: Rows) -> None:
        self.session = session
        self.function = function
        self.scorer = scorer
        self.training = training
        self._built = session.run(Call(function, (training.X, training.y), stays_in_sandbox=True))
        self.estimate = self._read_estimate()

    def predict(self, X: Any) -> Predictions:
        call = self.session.run(Call(self.function, (X,), member=self.scorer.method, owner=self._built))
        return self.scorer.read(call.value, len(X))

    def score(self, rows: Rows) -> float:
        return self.scorer.score(self.predict(rows.X), rows)

    @cached_property
    def training_predictions(self) -> Predictions:
        return self.predict(self.training.X)

    @cached_property
    def training_score(self) -> float:
        return self.scorer.score(self.training_predictions, self.training)

    def _read_estimate(self) -> float | None:
        """Return the number that came with the model, if any. It is read before the code meets any other rows."""
        parts = self.session.run(Call(self.function, None, member="parts", owner=self._built)).value
        match parts:
            case ["model"]:
                return None
            case ["model", float(estimate)] | [float(estimate), "model"]:
                if not math.isfinite(estimate):
                    raise CallFailure("not-finite", name="estimate", value=str(estimate))
                return estimate
        names = [part if isinstance(part, str) else "float" for part in parts] if isinstance(parts, list) else []
        raise CallFailure("not-a-model", function=self.function, found=", ".join(names).replace("NoneType", "None"))
