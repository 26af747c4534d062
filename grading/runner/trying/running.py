"""Run a student's code without grading it: the checks on one instance each, the whole file, or a call that they typed.

The checks load the code as grading does. The whole file runs in another process, so a demo cannot change them.
"""

import re
from contextlib import closing
from typing import Any

import numpy as np

from grading.reports import Report, message
from grading.reports.report import Message, ReportError, Symptom, storable
from grading.reports.run import RunResult
from grading.runner.execution.calls import Call
from grading.runner.execution.failures import Failure
from grading.runner.execution.session import WHILE_LOADING, SandboxSession
from grading.runner.judges.checks import Case, Check
from grading.runner.judges.harness import Harness
from grading.runner.judges.measuring import collecting_numbers
from grading.runner.judges.outcomes import CaseOutcome, CheckRunner
from grading.runner.judges.report_builder import ReportBuilder, describe_case
from grading.runner.judges.seeds import CODE_SEED
from grading.runner.judges.symptoms import origin_of_non_finite
from grading.runner.trying.arguments import public_arguments
from grading.runner.trying.formatting import as_plot, short_text
from grading.sandbox import MAX_PLOTS, MAX_VALUE_CHARACTERS
from grading.sandbox.libraries import PLOTTING, SCIENTIFIC_PACKAGES, libraries_to_preload, package_of

SCRIPT_SECONDS = 5  # for a demo that runs beside the checks
MAX_LISTED = 12  # results or arguments, and the numbers of one check
# A demo may use what the exercise does not allow, as the starters do for their data.
_DEMO_LIBRARIES = (*SCIENTIFIC_PACKAGES, "sklearn.datasets")
_NOT_RUN = ("skipped-unneeded", "skipped-main", "skipped-failed")


class CodeRunner:
    def __init__(self, harness: Harness, source: str, typed: str = "", *, can_plot: bool) -> None:
        self._harness = harness
        self._source = source
        self._typed = typed
        self._sessions: list[SandboxSession] = []
        text = f"{source}\n{typed}\n{'pandas' if harness.needs_pandas else ''}"
        others = [name for name in harness.exercise.libraries if package_of(name) not in SCIENTIFIC_PACKAGES]
        self._demo_libraries = (*_DEMO_LIBRARIES, *others)
        # Only NumPy or everything, so that a class's Runs share two fork servers.
        needed = libraries_to_preload(self._demo_libraries, text)
        is_light = len(needed) == 1 and PLOTTING not in text
        self._plotting = (PLOTTING,) if can_plot and not is_light else ()
        self._server = harness.get_server(needed if is_light else (*self._demo_libraries, *self._plotting))
        functions = harness.exercise.functions
        self._called = [word for word in re.findall(r"\w+", typed) if word in functions] or [functions[0]]

    @np.errstate(all="ignore")
    def run_checks(self, failing: Report | None) -> RunResult:
        """Run each check on its first case or, given a report of this draw, on the case that it showed."""
        outcomes: dict[Check[Any], CaseOutcome] = {}
        numbers: dict[str, list[Message]] = {}
        with closing(self._open(as_script=False)) as session:
            runner = CheckRunner(session)
            for check, case in self._cases(failing).items():
                with collecting_numbers() as measured:
                    outcomes[check] = runner.judge(check, case)
                if not outcomes[check].failure:
                    numbers[check.id] = measured[:MAX_LISTED]
        has_demo = session.syntax_errors or any(part.reason.id in _NOT_RUN for part in session.skipped)
        return self._result(
            report=self._report(outcomes, session),
            numbers=numbers,
            cases={check.id: describe_case(outcome.case) for check, outcome in outcomes.items()},
            returned=_listed(_results(session.log)),
            script=self._run_demo() if has_demo else None,
        )

    @np.errstate(all="ignore")
    def run_typed_call(self) -> RunResult:
        """Run the whole file, and then the typed call with the public instance's arguments."""
        values = public_arguments(self._harness, self._server, self._called)
        with closing(self._open(as_script=True)) as session:
            value, errors = self._call(session, values)
        text = None
        if isinstance(value, str):
            text = storable(value[:MAX_VALUE_CHARACTERS] + "…" * (len(value) > MAX_VALUE_CHARACTERS))
        report = Report(score=0, errors=errors)
        return self._result(report=report, script=self._script_report(session), value=text, arguments=_listed(values))

    def _open(self, *, as_script: bool) -> SandboxSession:
        harness = self._harness
        libraries = self._demo_libraries if as_script else harness.exercise.libraries
        forbidden = () if as_script else harness.exercise.forbidden
        exercise = harness.exercise.model_copy(
            update={"libraries": (*libraries, *self._plotting), "forbidden": forbidden}
        )
        session = SandboxSession(self._server, exercise, self._source, CODE_SEED, harness.interrupt, harness.files)
        session.is_script = as_script
        session.sends_plots = bool(self._plotting)
        self._sessions.append(session)
        return session

    def _cases(self, failing: Report | None) -> dict[Check[Any], Case]:
        """Return each check's case. With a report, a check that passed is run only if it shares a case that failed."""
        cases = self._harness.cases
        if failing is None:
            return {check: drawn[0] for check, drawn in cases.items()}
        places = {result.id: min(result.failing) for result in failing.checks if result.failing}
        shown = {check: drawn[places[check.id]] for check, drawn in cases.items() if check.id in places}
        shared = {check: case for case in reversed(shown.values()) for check in cases if case in cases[check]}
        return {check: shown.get(check, shared[check]) for check in cases if check in shared}

    def _report(self, outcomes: dict[Check[Any], CaseOutcome], session: SandboxSession) -> Report:
        builder = ReportBuilder(self._harness.exercise, shows_cases=False)
        for check, outcome in outcomes.items():
            place = self._harness.cases[check].index(outcome.case)
            failing = {place: outcome.failure.shortfall} if outcome.failure and outcome.is_wrong else {}
            builder.add_check(check.id, 1 / len(outcomes), outcome, failing=failing)
        lead, outcome = max(outcomes.items(), key=lambda entry: entry[1].informativeness)
        symptom = Symptom(check=lead.id, message=outcome.failure.message) if outcome.failure else None
        report = builder.build(session, session.notes, symptom=symptom)
        if origin := origin_of_non_finite(outcome):
            name, line = origin
            error = ReportError(message=message(name, line=line), lines=[line])
            return report.model_copy(update={"errors": [*report.errors, error]})
        return report

    def _run_demo(self) -> Report:
        with closing(self._open(as_script=True)) as session:
            session.cut_calls_at(SCRIPT_SECONDS)
            _value, errors = self._call(session, {})
        return self._script_report(session, *errors)

    def _call(self, session: SandboxSession, values: dict[str, Any]) -> tuple[Any, list[ReportError]]:
        """Run the file, then the typed call, which may be empty. Return its value, or the error that ended it."""
        try:
            return session.run(Call(self._called[0], None), typed=self._typed, values=values).value, []
        except Failure as failure:
            return None, [self._script_error(failure)]

    def _script_report(self, session: SandboxSession, *errors: ReportError) -> Report:
        report = ReportBuilder(self._harness.exercise).build(session)
        return report.model_copy(update={"errors": [*session.syntax_errors, *session.script_errors, *errors]})

    def _script_error(self, failure: Failure) -> ReportError:
        """Return the error of the typed call, or of the file if it was stopped. Later lines are the typed call's."""
        last_line = self._source.count("\n") + 1
        text = failure.message
        if not self._typed and text.id == "out-of-time":
            text = message("script-stopped", seconds=min(SCRIPT_SECONDS, self._harness.exercise.limits.call_seconds))
        elif text.values.get("function") != WHILE_LOADING:
            typed_lines = dict(enumerate(self._typed.split("\n"), last_line + 1))
            culprit = next((typed_lines[line] for line in failure.lines if line in typed_lines), self._typed)
            text = message(text.id, **text.values | {"function": f"“{culprit.strip()[:80]}”"})
        return ReportError(message=text, lines=[line for line in failure.lines if line <= last_line])

    def _result(self, **fields: Any) -> RunResult:
        plots = list(dict.fromkeys(pixels for session in self._sessions for pixels in session.output.plots))
        return RunResult(plots=list(map(as_plot, plots[:MAX_PLOTS])), has_more_plots=len(plots) > MAX_PLOTS, **fields)


def _results(calls: list[Call]) -> dict[str, Any]:
    """Return the calls' results by name, as their checks read them or else as they came."""
    classes = {call.function for call in calls if call.stays_in_sandbox or call.test_operation == "getattr"}
    results: dict[str, Any] = {}
    for call in calls:
        has_result = call.test_operation in ("", "call") and not call.failure and call.function not in classes
        results |= call.results or ({f"{call.function}(…)": call.value} if has_result else {})
    return results


def _listed(values: dict[str, Any]) -> list[tuple[str, str]]:
    return [(storable(name[:80]), short_text(value)) for name, value in list(values.items())[:MAX_LISTED]]
