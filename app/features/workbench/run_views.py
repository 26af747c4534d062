"""Start a Run and show its result: as parts of the workbench's page or, without scripts, in a tab of its own."""

from typing import Any

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _

from app.core.database import db
from app.core.jobs.models import Lane
from app.core.jobs.queue import places_in_queue
from app.core.pages.access import Access, allow
from app.core.pages.languages import language
from app.core.pages.responses import is_fetch_request
from app.core.refusal import Refusal
from app.domain.content.snapshots import exercise_of
from app.domain.courses.items.access import is_installed, is_shown_to_reader, item_or_404
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import COURSE, course, member
from app.domain.courses.rules.admission import rules_for
from app.domain.identity.passwords import Throttled
from app.domain.work.submissions.kind import ExerciseKind
from app.domain.work.submissions.practice import require_runnable
from app.domain.work.submissions.progress import job_token, progress_of_jobs
from app.features.workbench.run_models import CodeRun, RunInput
from app.features.workbench.run_tasks import carry_out
from app.features.workbench.runs import MAX_CALL_CHARACTERS, MAX_RUNS, last_failing, start_run
from app.features.workbench.uploads import uploaded_code
from grading.lessons import example_call
from grading.reports import RunResult, render_run

bp = Blueprint("runs", __name__, url_prefix=f"{COURSE}/exercises/<int:item_id>/runs")
bp.add_app_template_global(example_call)
bp.add_app_template_global(last_failing)
bp.record_once(lambda state: state.app.jinja_env.globals.update(MAX_RUNS=MAX_RUNS, MAX_CALL=MAX_CALL_CHARACTERS))


def _own_run(run_id: int) -> CodeRun | None:
    run = db.session.get(CodeRun, run_id)
    is_own = run and run.user_id == member().user_id and run.item.course_id == course().id
    return run if run and is_own and is_shown_to_reader(run.item) else None


def run_or_404(run_id: int) -> CodeRun:
    return _own_run(run_id) or abort(404)


def _page(item: Item, **context: Any) -> str:
    return render_template("workbench/run_page.html", item=item, **context)


def _run_page(run: CodeRun) -> str:
    # In this order: the job is deleted as the result is saved, so one of the two is seen.
    job = carry_out.job(run.id)
    if job and (progress := progress_of_jobs([job.id])[job.id]).step:
        token = job_token(job.id)
        return _page(run.item, run=run, progress=progress, token=token, is_behind=bool(places_in_queue(Lane.VERDICTS)))
    db.session.refresh(run, ["result"])
    if run.result is None:
        return _page(run.item, problem=_("The server could not run your code just now. Try again in a moment."))
    exercise = exercise_of(run.snapshot_id)
    result = render_run(RunResult.model_validate_json(run.result), exercise, run.source, language())
    return _page(run.item, run=run, exercise=exercise, result=result)


@bp.post("")
@allow(Access.MEMBER, when_closed=True, idempotent=True)
def start(item_id: int) -> ResponseReturnValue:
    item = item_or_404(item_id, ExerciseKind)
    chosen = request.form.get("input", RunInput.PUBLIC, type=RunInput)
    try:
        require_runnable(member(), rules_for(member(), item))
        if not is_installed(item):
            raise Refusal(_("This lesson is missing from the server just now, so its code cannot be run."))
        run = start_run(member(), item, uploaded_code()[1], chosen, request.form.get("call", ""))
    except Refusal as refusal:
        db.session.rollback()
        return _page(item, problem=str(refusal)), 429 if isinstance(refusal, Throttled) else 422
    return _run_page(run) if is_fetch_request() else redirect(url_for(".result", item_id=item.id, run_id=run.id), 303)


@bp.get("/<int:run_id>")
@allow(Access.MEMBER)
def result(item_id: int, run_id: int) -> str:
    item = item_or_404(item_id, ExerciseKind)
    run = _own_run(run_id)
    if run is None or run.item_id != item.id:
        return _page(item, problem=_("Only your latest run of an exercise is kept. Run the code again."))
    return _run_page(run)
