"""The pages on which an author tries a draft's pause or exercise as a student would. No grade is stored."""

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _

from app.core.database import db
from app.core.pages.access import Access, allow
from app.core.pages.languages import language
from app.core.pages.responses import redirect_after_commit
from app.core.pages.versions import is_saving
from app.core.refusal import Refusal
from app.domain.content.trials import PracticeQuestion
from app.domain.identity.sessions import me
from app.features.editor.documents import pauses_by_id
from app.features.editor.drafts import files_digest, open_draft
from app.features.editor.exercises import ExerciseDocument, exercise_folders
from app.features.editor.models import DraftRun
from app.features.editor.problems import read_draft
from app.features.editor.publishing import require_trust
from app.features.editor.tasks import start_run
from grading.lessons import starter_script
from grading.reports import Report, render_report
from grading.runner import UploadRefused, read_upload

bp = Blueprint("trying", __name__, url_prefix="/lessons/<lesson_id>")


def _back_to_editing(endpoint: str, lesson_id: str, name: str) -> ResponseReturnValue:
    flash(_("Mend the problems that are marked, and then try it."), "warning")
    return redirect(url_for(endpoint, lesson_id=lesson_id, name=name), 303)


@bp.route("/pauses/<name>/trial", methods=["GET", "POST"])
@allow(Access.SIGNED_IN, idempotent=True)
def pause(lesson_id: str, name: str) -> ResponseReturnValue:
    lesson, files = open_draft(lesson_id)
    db.session.commit()
    document = pauses_by_id(files).get(name) or abort(404)
    content, _problems = read_draft(document.minimal_lesson(files))
    if not (content and content.pauses):
        return _back_to_editing("writing.pause", lesson_id, name)
    trials = [PracticeQuestion(question) for question in (*content.pauses[0].questions, *content.pauses[0].practice)]
    for trial in trials:
        if trial.question.anchor == request.form.get("question"):
            trial.answer(request.form)
    return render_template("editor/try_pause.html", lesson=lesson, pause=content.pauses[0], trials=trials)


@bp.route("/exercises/<name>/trial", methods=["GET", "POST"])
@allow(Access.SIGNED_IN)
def exercise(lesson_id: str, name: str) -> ResponseReturnValue:
    lesson, files = open_draft(lesson_id)
    purpose = f"try {name} {me().id}"
    db.session.commit()
    document = ExerciseDocument(f"{name}/exercise.toml") if name in exercise_folders(files) else abort(404)
    content, _problems = read_draft(document.minimal_lesson(files))
    if not (content and content.exercises):
        return _back_to_editing("writing.exercise", lesson_id, name)
    if is_saving():
        require_trust(me(), files)
        try:
            source = read_upload("pasted.py", request.form.get("code", "").encode(errors="replace"))
        except UploadRefused as refused:
            raise Refusal(refused.text(language())) from None
        start_run(lesson_id, purpose, files, folder=name, source=source)
        return redirect_after_commit(url_for(".exercise", lesson_id=lesson_id, name=name, _anchor="report"))
    tried = content.exercises[0]
    run = db.session.get(DraftRun, (lesson_id, purpose))
    code = run.asked["source"] if run else starter_script(tried, language())
    if run and run.asked["version"] != files_digest(files):
        run = None
    report = Report.model_validate_json(run.outcome["report"]) if run and "report" in run.outcome else None
    worded = render_report(report, tried, code, language()) if report else None
    return render_template(
        "editor/try_exercise.html", lesson=lesson, exercise=tried, code=code, run=run, report=report, worded=worded
    )
