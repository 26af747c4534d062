"""Load what a page or a notebook shows of a submission: its report, headline and figures."""

from flask import abort
from flask_babel import _

from app.core.database import db
from app.core.drawings import DrawingOrder, DrawingState, drawing_key
from app.core.pages.languages import language
from app.domain.content.snapshots import exercise_of
from app.domain.courses.items.access import is_shown_to_reader, lesson_of
from app.domain.courses.members.access import course, member
from app.domain.work.submissions import tasks
from app.domain.work.submissions.models import CodeSubmission, Result, Use
from app.domain.work.submissions.sharing import is_owner
from grading.reports import RenderedReport, Report, line_location, render_message, render_report


def submission_or_404(submission_id: int) -> CodeSubmission:
    submission = db.session.get(CodeSubmission, submission_id)
    if submission is None or submission.item.course_id != course().id or not is_shown_to_reader(submission.item):
        abort(404)
    return submission if member().is_staff or is_owner(submission, member().user_id) else abort(404)


def rendered_report(submission: CodeSubmission, result: Result) -> RenderedReport:
    stored = Report.model_validate_json(result.report)
    return render_report(stored, exercise_of(result.snapshot_id), submission.source, language())


def line_count(submission: CodeSubmission) -> int:
    return submission.source.removesuffix("\n").count("\n") + 1


def line_name(submission: CodeSubmission, line: int) -> str:
    """Return where the student finds a line of the stored source, such as in a cell of their notebook."""
    return render_message(line_location(submission.source, line), language())


def cited_line(submission: CodeSubmission) -> int | None:
    """Return the line that the report points at first: that of the cause, the search, the error or the symptom."""
    if submission.result is None:
        return None
    report = rendered_report(submission, submission.result)
    lines = sorted(report.cause.lines if report.cause else (), key=lambda line: line not in report.suspects)
    lines += report.suspects
    lines += [line for part in (*report.errors, report.symptom) if part for line in part.lines[-1:]]
    return next(iter(lines), None)


def headline(submission: CodeSubmission, report: RenderedReport) -> str:
    all_passed = all(check.status == "passed" for check in report.checks)
    title: str
    if submission.use == Use.PRECHECK:
        if not all_passed:
            title = _("Mend this before you send it")
        elif report.wrong_in_precheck:
            title = _("It runs, but its answer is wrong")
        elif report.wrong_in_precheck is None:
            title = _("It runs")
        else:
            title = _("Right on the public instance")
    elif submission.is_free:
        title = _("Mend this and send it again")
    elif all_passed:
        title = _("Every check passed")
    else:
        title = _("Part of the way there") if submission.result and submission.result.score else _("Not there yet")
    return title


def check_figure(submission: CodeSubmission, result: Result, check_id: str) -> DrawingState:
    """Return a check's figure, queueing it if it is not drawn yet."""
    item = submission.item
    lesson = lesson_of(item) or abort(404)
    arguments = {"result": result.id, "check": check_id, "language": language()}
    arguments |= {"lesson": lesson.id, "bundle": item.bundle}
    needs = None if item.bundle else lesson.version
    key = drawing_key(tasks.report_picture.name, needs, arguments)
    return DrawingOrder(key, tasks.report_picture, arguments, needs, submission.user_id).get()
