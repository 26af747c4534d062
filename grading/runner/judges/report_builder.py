"""Build a report from the outcomes of the checks."""

from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from grading.lessons import Exercise
from grading.reports import Report, message, report
from grading.reports.messages import built_in_templates
from grading.reports.packing import pack
from grading.reports.report import CheckResult, Instance, Message, ReportError, storable
from grading.runner.execution.failures import BEFORE_RUNNING, SYNTAX_ERRORS, CallFailure, Skip
from grading.runner.execution.session import SandboxSession
from grading.runner.judges.checks import Case, public_values
from grading.runner.judges.outcomes import CaseOutcome
from grading.runner.judges.snippets import calls_snippet
from grading.sandbox.wire import is_table

MAX_INSTANCE_CHARACTERS = 64_000  # packed, in one report


class ReportBuilder:
    def __init__(self, exercise: Exercise, instances: Sequence[Instance] = (), *, shows_cases: bool = True) -> None:
        self.checks: list[CheckResult] = []
        self.instances = list(instances)
        self._exercise = exercise
        self._shows_cases = shows_cases
        self._errors: list[ReportError] = []
        self._instance_indices: dict[Case, int | None] = {}
        self._call_failures: list[Message] = []

    def add_check(self, check_id: str, share: float, failed: CaseOutcome | None, **fields: Any) -> None:
        """Record a check's result. `failed` is the outcome to show, or None if the check passed."""
        if failed is None or failed.failure is None:
            self.checks.append(CheckResult(id=check_id, status="passed", share=share))
            return
        failure = failed.failure
        if failure.message.id not in self._exercise.messages and failure.message.id not in built_in_templates():
            raise LookupError(f"exercise.toml has no {failure.message.id} under [messages]")
        if isinstance(failure, Skip) or failure.message in self._call_failures:
            reason = failure.message if isinstance(failure, Skip) else message("same-cause")
            self.checks.append(CheckResult(id=check_id, status="skipped", share=share, message=reason))
            return
        if isinstance(failure, CallFailure):
            self._call_failures.append(failure.message)
            if failure.lines and failure.message.id not in SYNTAX_ERRORS:  # the session lists those
                self._errors.append(ReportError(message=failure.message, lines=list(failure.lines)))
        if self._shows_cases and failure.message.id not in BEFORE_RUNNING:
            fields["case"] = describe_case(failed.case)
            index = self.store_instance(failed.case)
            if index is not None:
                fields["instance"] = index
                fields.setdefault("code", calls_snippet(failed, self.instances[index].names))
                if failure.picture:
                    fields["picture"] = report.StoredPicture(
                        name=failure.picture.name, arrays=pack(failure.picture.values)
                    )
        self.checks.append(CheckResult(id=check_id, status="failed", share=share, message=failure.message, **fields))

    def give_credit(self, credits: Mapping[str, float]) -> None:
        """Give these checks, which did not pass, a part of their shares."""
        self.checks = [check.model_copy(update={"credit": credits.get(check.id, 0.0)}) for check in self.checks]

    def build(self, session: SandboxSession, notes: Sequence[Message] = (), **fields: Any) -> Report:
        """Return the report. Unless `fields` has a score, it is the sum of what the checks earn."""
        passed = [check for check in self.checks if check.status == "passed"]
        fields.setdefault("score", round(sum(check.earned for check in self.checks), 6))
        notes = list(notes)
        if session.stubbed_libraries:
            notes.append(message("stood-in", libraries=", ".join(sorted(session.stubbed_libraries))))
        notes += [part.reason for part in session.skipped if part.reason.id == "skipped-stub"]
        output = session.output.kept.decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")
        return Report(
            notes=notes,
            checks=self.checks,
            errors=[] if passed == self.checks else session.syntax_errors + self._errors,
            skipped=session.skipped,
            output=storable(output),
            output_bytes=session.output.size,
            instances=self.instances,
            **fields,
        )

    def store_instance(self, case: Case) -> int | None:
        """Store the case's values for download, once. Return their index, or None if there are none or no room."""
        if case not in self._instance_indices:
            self._instance_indices[case] = None
            values = public_values(case)
            types = {name: stored for name, value in values.items() if (stored := _stored_type(value))}
            is_in_description = hasattr(case, "_plan") and case._plan.stands_alone
            if types and not is_in_description:
                instance = Instance(arrays=pack({name: values[name] for name in types}), names=types)
                if sum(len(stored.arrays) for stored in (*self.instances, instance)) <= MAX_INSTANCE_CHARACTERS:
                    self._instance_indices[case] = len(self.instances)
                    self.instances.append(instance)
        return self._instance_indices[case]


def describe_case(case: Case) -> Message:
    """Return the case's description. It may use the case's numbers and strings, and its first array's size."""
    description = getattr(case, "_description", None)
    if isinstance(description, Message):
        return description
    values = public_values(case)
    shape = next((value.shape for value in values.values() if isinstance(value, np.ndarray) or is_table(value)), ())
    sizes = dict(zip(("rows", "columns"), shape, strict=False))
    scalars = {name: value for name, value in values.items() if isinstance(value, Real | str)}
    return message(f"case:{case.kind}", **sizes | scalars)


def _stored_type(value: object) -> str | None:
    if isinstance(value, Real):
        return "int" if isinstance(value, Integral) else "float"
    return "array" if isinstance(value, np.ndarray) and value.dtype.kind != "O" else None
