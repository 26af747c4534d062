"""Run a draft's Python: to check the lesson, and to try an exercise."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from app.core.database import db, insert
from app.core.jobs.models import Job, Lane
from app.core.jobs.queue import Save, TaskFailed, task
from app.core.jobs.worker import worker_grader
from app.domain.content.bundles import Files
from app.features.editor.drafts import draft_files, files_digest, unpacked
from app.features.editor.models import DraftRun
from app.features.editor.problems import DraftProblem, draft_problems
from app.features.editor.publishing import known_to_pass, publish, remember_passed
from grading.authoring import check_lesson, run_digests
from grading.lessons import load_lesson, read_lesson
from grading.runner import DEFAULT_SEED, GraderFault, SandboxUnavailable
from grading.text import LessonError

CHECK = "check"


def start_run(lesson_id: str, purpose: str, files: Files, **asked: Any) -> None:
    """Queue a run of the draft's Python. The caller has checked that these files may run, by `require_trust`."""
    values = {"asked": asked | {"version": files_digest(files)}, "outcome": {}}
    row = insert(DraftRun).values(lesson_id=lesson_id, purpose=purpose, **values)
    db.session.execute(row.on_conflict_do_update(index_elements=["lesson_id", "purpose"], set_=values))
    run_draft.enqueue(f"{lesson_id} {purpose}", {"lesson_id": lesson_id, "purpose": purpose})


def last_check_problems(lesson_id: str, files: Files) -> list[DraftProblem]:
    """Return the problems that the last check found, in the folders that have not changed since."""
    run = db.session.get(DraftRun, (lesson_id, CHECK))
    if run is None:
        return []
    problems = [DraftProblem(**stored) for stored in run.outcome.get("problems", ())]
    return [
        problem
        for problem in problems
        if run.outcome["folders"].get(problem.folder) == _folder_digest(files, problem.folder)
    ]


def last_previews(lesson_id: str, files: Files, folder: str) -> list[dict[str, Any]]:
    """Return the cases that the last check drew for an exercise, by function, unless it has changed since."""
    run = db.session.get(DraftRun, (lesson_id, CHECK))
    is_current = run and run.outcome.get("previewed") == _folder_digest(files, folder)
    return run.outcome["previews"] if run and is_current else []


def _folder_digest(files: Files, folder: str) -> str:
    return files_digest({path: content for path, content in files.items() if path.partition("/")[0] == folder})


def _give_up(job: Job) -> None:
    db.session.execute(sa.update(DraftRun).filter_by(**job.arguments).values(outcome={"fault": True}))


@task("run-draft", Lane.DRAFTS, max_tries=2, give_up=_give_up)
def run_draft(job: Job) -> Save | None:
    if (run := db.session.get(DraftRun, job.arguments)) is None:
        return None
    lesson_id = run.lesson_id
    asked = run.asked
    is_check = run.purpose == CHECK
    files = draft_files(lesson_id)
    db.session.commit()  # hold no connection while the code runs
    outcome: dict[str, Any] = {"overtaken": True}
    passed: set[str] = set()
    try:
        if files_digest(files) == asked["version"]:
            outcome = _check_lesson(files, asked.get("folder", ""), passed) if is_check else _grade_trial(files, asked)
    except SandboxUnavailable as error:
        raise TaskFailed(str(error)) from error

    def save() -> None:
        remember_passed(passed)
        if (latest := db.session.get(DraftRun, job.arguments, populate_existing=True)) is None:
            return
        if latest.asked != asked:  # asked for again while this ran
            run_draft.enqueue(job.subject, job.arguments)
            return
        latest.outcome = outcome
        if asked.get("publish") and outcome.get("problems") == []:
            publish(lesson_id, files, outcome["title"], asked["trusted"])

    return save


def _check_lesson(files: Files, previewed: str, passed: set[str]) -> dict[str, Any]:
    """Check the draft, and describe the cases of the exercise in the folder `previewed`.

    The runs that need not be made again are added to `passed`.
    """
    with unpacked(files) as folder:
        with suppress(LessonError):  # the check reports it
            passed |= known_to_pass(run_digests(read_lesson(folder)[0]))
        db.session.commit()
        problems = draft_problems(folder, check_lesson(folder, grader=worker_grader(), passed=passed))
        title = {} if problems else load_lesson(folder).title
        previews = _previews(folder, previewed)
    folders = {problem.folder: _folder_digest(files, problem.folder) for problem in problems}
    outcome = {"problems": [asdict(problem) for problem in problems], "folders": folders, "title": title}
    return outcome | {"previews": previews, "previewed": _folder_digest(files, previewed)}


def _previews(folder: Path, package: str) -> list[dict[str, Any]]:
    with suppress(LessonError, GraderFault):  # the check has reported it
        for exercise in read_lesson(folder)[0].exercises if package else ():
            if exercise.package == package and exercise.judged_by == "solution":
                return [asdict(preview) for preview in worker_grader().preview(folder, exercise, DEFAULT_SEED)]
    return []


def _grade_trial(files: Files, asked: dict[str, Any]) -> dict[str, Any]:
    with unpacked(files) as folder:
        lesson, _problems = read_lesson(folder)
        exercise = next(exercise for exercise in lesson.exercises if exercise.package == asked["folder"])
        try:
            graded = (folder, exercise, asked["source"], DEFAULT_SEED)
            report = worker_grader().explain(*graded, worker_grader().grade(*graded))
        except GraderFault:
            return {"fault": True}
    return {"report": report.model_dump_json()}
