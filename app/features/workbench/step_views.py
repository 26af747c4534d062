"""Give the workbench its step sliders: a submission's, and a failing Run's, which is worked out on request."""

from collections.abc import Sequence

from flask import Blueprint, abort, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from app.core.database import db
from app.core.pages.access import Access, allow
from app.core.pages.languages import language
from app.domain.content.snapshots import exercise_of
from app.domain.courses.items.access import grading_job, is_installed
from app.domain.courses.members.access import COURSE, member
from app.domain.courses.rules.admission import rules_for
from app.domain.work.submissions.models import CodeSubmission, Use
from app.domain.work.submissions.practice import require_runnable
from app.features.workbench.run_models import CodeRun
from app.features.workbench.run_views import run_or_404
from app.features.workbench.step_tasks import BEHIND_SUBMISSIONS, explain_run
from app.features.workbench.steps import Stepper, cause_marks
from grading.reports import RenderedRun, Report, RunResult, render_report, render_run

bp = Blueprint("steps", __name__, url_prefix=f"{COURSE}/runs/<int:run_id>/steps")
bp.add_app_template_global(cause_marks)


@bp.app_template_global()
def explained_submission(opened: CodeSubmission | None, submissions: Sequence[CodeSubmission]) -> dict[str, object]:
    """Return the submission in the editor, or else the latest, with its slider and its cause, if it failed."""
    submission = opened or next((sent for sent in submissions if sent.use != Use.PRECHECK), None)
    if not (submission and (result := submission.result) and result.score < 1):
        return {}
    return {"submission": submission, **_explanation(result.report, result.snapshot_id, submission.source)}


def _explanation(stored: str, snapshot_id: int, source: str) -> dict[str, object]:
    report, exercise = Report.model_validate_json(stored), exercise_of(snapshot_id)
    if report.trace:
        return {"stepper": Stepper(report.trace, report, exercise, source)}
    return {"cause": report.cause and render_report(report, exercise, source, language()).cause}


@bp.app_template_global()
def can_find_step(run: CodeRun, result: RenderedRun) -> bool:
    """Whether the Run failed as a wrong step may make it, in an exercise with no hidden tests or private table."""
    exercise = exercise_of(run.snapshot_id)
    types = {judging.type for judging in exercise.judges.values()}
    has_audits = exercise.judged_by == "checks" or ("minimises" in types and "predicts" not in types)
    symptom = result.stored.report.symptom
    has_crashed = symptom is not None and symptom.message.id in ("exception", "not-finite", "out-of-time")
    return has_audits and (result.has_wrong_answer or has_crashed)


@bp.post("")
@allow(Access.MEMBER, when_closed=True, idempotent=True)
def find(run_id: int) -> ResponseReturnValue:
    run = run_or_404(run_id)
    require_runnable(member(), rules_for(member(), run.item))
    stored = RunResult.model_validate_json(run.result or abort(404))
    if not can_find_step(run, render_run(stored, exercise_of(run.snapshot_id), run.source, language())):
        abort(404)
    if run.explained is None and is_installed(run.item) and run.snapshot_id == run.item.snapshot_id:
        explain_run.enqueue(run.id, user_id=run.user_id, behind=BEHIND_SUBMISSIONS, **grading_job(run.item))
        db.session.commit()
    return redirect(url_for(".found", run_id=run.id), 303)


@bp.get("")
@allow(Access.MEMBER)
def found(run_id: int) -> str:
    run = run_or_404(run_id)
    # In this order: the job is deleted as its outcome is saved, so one of the two is seen.
    is_pending = explain_run.job(run.id) is not None
    db.session.refresh(run, ["explained"])
    outcome: dict[str, object] = {"state": "pending" if is_pending else "failed"}
    if run.explained:
        outcome = {"state": "found", **_explanation(run.explained, run.snapshot_id, run.source)}
    return render_template("workbench/run_steps.html", run=run, item=run.item, **outcome)
