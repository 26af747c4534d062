"""Run a submission many times, with edits, within a budget of processor time. Diagnosis and defence build on this."""

import time
from collections.abc import Sequence

from grading.runner.execution.session import Edit
from grading.runner.judges.harness import Harness
from grading.runner.judges.outcomes import CheckRunner

SPARE_SECONDS = 5  # so that the budget runs out before the session's own limit does


class OutOfBudget(Exception):
    """The experiments have used all their time."""


class Experiments:
    def __init__(self, harness: Harness, source: str, budget: float) -> None:
        self.exercise = harness.exercise
        self.cases = harness.cases
        self.seed = harness.seed
        self.budget = budget
        self.session = harness.open_session(source, budget + SPARE_SECONDS)
        self._started = time.thread_time()

    @property
    def spent(self) -> float:
        """Seconds used so far, by the submission and by this thread."""
        return self.session.seconds + time.thread_time() - self._started

    def start(self, seconds: float, edits: Sequence[Edit] = (), watch: str = "", **options: int) -> CheckRunner:
        """Start an experiment, as `Session.start_experiment` does, and return its runner. Raises OutOfBudget."""
        remaining = self.budget - self.spent
        if remaining <= 0:
            raise OutOfBudget
        self.session.start_experiment(min(seconds, remaining), edits, watch, **options)
        return CheckRunner(self.session)

    def close(self) -> None:
        self.session.close()
