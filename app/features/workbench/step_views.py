"""Work out the step slider of a failing Run, on request, and show it."""

from flask import Blueprint, abort, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from app.core.database import db
from app.core.pages.access import Access, allow
from app.core.pages.languages import language
from app.domain.content.snapshots import exercise_of
from app.domain.courses.items.access import grading_job, is_installed
from app.domain.courses.members.access import COURSE, member
from app.domain.courses.rules.admission import rules_for
from app.domain.work.submissions.practice import require_runnable
from app.features.workbench.run_models import CodeRun
from app.features.workbench.run_views import run_or_404
from app.features.workbench.step_tasks import BEHIND_SUBMISSIONS, explain_run
from app.features.workbench.steps import cause_marks, explanation_of
from grading.reports import RenderedRun, RunResult, render_run

bp = Blueprint("steps", __name__, url_prefix=f"{COURSE}/runs/<int:run_id>/steps")
bp.add_app_template_global(cause_marks)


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
        outcome = {"state": "found", **explanation_of(run.explained, run.snapshot_id, run.source)._asdict()}
    return render_template("workbench/run_steps.html", run=run, item=run.item, **outcome)
