"""Divide a report into the sections that a notebook or a terminal shows, worded as on the site."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from flask_babel import _, ngettext

from app.core.pages.languages import percent
from app.domain.courses.rules.grades import Grade
from app.domain.work.submissions.models import CodeSubmission, Use
from app.domain.work.submissions.presentation import headline
from app.domain.work.submissions.progress import GradingProgress
from grading.reports import RenderedCheck, RenderedReport


@dataclass(frozen=True)
class ReportSection:
    title: str
    texts: Sequence[str] = ()
    lines: Sequence[int] = ()  # of the source
    tables: Sequence[list[list[str]]] = ()
    checks: Sequence[RenderedCheck] = ()
    code: str = ""
    folded: bool = False


@dataclass(frozen=True)
class VerdictSection:
    tone: str
    mark: str
    title: str
    remarks: Sequence[str]


def adapter_advice() -> str:
    advice: str = _(
        "What you have written may serve as it is. Add these lines below it, check each name, and fill in any “...”."
    )
    return advice


def no_verdict(submission: CodeSubmission, progress: GradingProgress) -> VerdictSection:
    if submission.set_aside:
        why = _(
            "The fault is on our side, so it used no attempt. The code is stored, and the course's staff can see it."
        )
        return VerdictSection("wait", "!", _("We could not grade this"), [why])
    title = _("Queued: number %(place)s in line", place=progress.place) if progress.place else _("Grading…")
    stored = _("Your code is stored, and counts from the moment it arrived. The report appears here by itself.")
    return VerdictSection(
        "wait", "…", title, [_("It used no attempt.") if submission.use in (Use.PRECHECK, Use.PRACTICE) else stored]
    )


def verdict(submission: CodeSubmission, score: float, report: RenderedReport, grade: Grade) -> VerdictSection:
    title = headline(submission, report)
    passed = sum(check.status == "passed" for check in report.checks)
    all_passed = passed == len(report.checks)
    if submission.use == Use.PRECHECK:
        remarks = [_("It used no attempt.")]
        if all_passed and report.wrong_in_precheck:
            remarks += [_("Not met: %(checks)s.", checks="; ".join(report.wrong_in_precheck))]
            return VerdictSection("wait", "✗", title, remarks)
        if all_passed:
            return VerdictSection("good", "✓", title, [*remarks, _("A pre-check hands nothing in.")])
        return VerdictSection("bad", "✗", title, remarks)
    if submission.is_free:
        return VerdictSection("wait", percent(score) if score else "!", title, [_("It used no attempt.")])
    remarks = [_("Checks passed: %(passed)s of %(all)s.", passed=passed, all=len(report.checks))]
    if submission.use == Use.ATTEMPT and grade.rules.is_late(submission.received_at):
        counted = grade.rules.after_penalty(score, submission.received_at)
        remarks += [_("Sent late, it counts as %(score)s.", score=percent(counted))]
    if submission.use == Use.PRACTICE:
        remarks += [_("This is practice: it does not change the grade, and uses no attempt.")]
    failing_tone = "wait" if score else "bad"
    return VerdictSection("good" if all_passed else failing_tone, percent(score), title, remarks)


def causes(report: RenderedReport) -> Iterator[ReportSection]:
    """Yield the sections that say why the code failed."""
    error_lines = {line for error in report.errors for line in error.lines}
    symptom = report.symptom
    if report.free:
        yield ReportSection(_("What to mend"), [report.free])
    if cause := report.cause:
        texts = [cause.result.message, *cause.details]
        yield ReportSection(
            f"{_('The cause')}: {cause.title}", texts, cause.lines, [cause.table] if cause.table else []
        )
    if symptom:
        lines = [line for line in symptom.lines if line not in error_lines]
        yield ReportSection(_("What was measured"), [symptom.message, symptom.detail], lines)
    if report.adapter:
        yield ReportSection(_("A cell to paste"), [adapter_advice()], code=report.adapter)
    for error in report.errors:
        yield ReportSection(_("Where it stopped"), [error.message], error.lines[-3:])
    if count := len(report.suspects):
        single = _("We tried small changes to your code, and one here made every check pass.")
        several = _(
            "We tried small changes to your code, and some here made every check pass. The likeliest comes first."
        )
        title = ngettext("Look at this line", "Look at these lines", count)
        yield ReportSection(title, [single if count == 1 else several], list(report.suspects))
    for number, mistake in enumerate(report.mistakes):
        likelihood = _("Also likely") if number else _("Probable cause")
        yield ReportSection(f"{_('What to check') if cause else likelihood}: {mistake.title}", [mistake.advice])


def evidence(report: RenderedReport) -> Iterator[ReportSection]:
    for number, observation in enumerate(report.observations):
        yield ReportSection(
            "" if number else _("Seen while it ran"), [observation.message, observation.detail], observation.lines
        )
    yield ReportSection(_("Checks"), report.notes, checks=report.checks)
    if report.output:
        yield ReportSection(_("What it printed"), [report.output_note], code=report.output, folded=True)


def failing_check(report: RenderedReport) -> RenderedCheck | None:
    """Return the check whose instance and picture the student gets, preferring the small example."""
    if report.example:
        return report.example.result
    with_instance = [check for check in report.checks if check.has_instance]
    return max(with_instance, key=lambda check: check.has_figure, default=None)


def instance_section(report: RenderedReport, check: RenderedCheck) -> ReportSection:
    texts = [f"{check.instance} {check.message}".strip()]
    if example := report.example:
        tables = [table for table in (example.table, example.others) if table]
        return ReportSection(_("A small instance that fails"), texts, tables=tables, folded=bool(report.cause))
    return ReportSection(_("An instance that fails"), texts, folded=bool(report.cause))
