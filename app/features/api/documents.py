"""Build the API's JSON replies. A field may be added, but never renamed or removed: see docs/developers/api.md."""

from datetime import datetime
from typing import Any

from flask import url_for

from app.core.pages.languages import localised, plain
from app.core.pages.responses import public_url
from app.domain.content.snapshots import exercise_of
from app.domain.courses.items.access import item_name, item_url
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import member
from app.domain.grades.formula.models import OutsideColumn
from app.domain.grades.gradebook.exports import GradeRow
from app.domain.grades.gradebook.transcript import Transcript
from app.domain.work.submissions.models import CodeSubmission
from app.domain.work.submissions.practice import grades_practice
from grading.reports import RenderedReport

Document = dict[str, Any]


def _moment(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="seconds") if moment else None


def item(item: Item) -> Document:
    return {"id": item.id, "kind": item.kind, "lesson": plain(item.lesson_title), "title": item_name(item)}


def grade(transcript: Transcript, item_id: int) -> Document:
    grade = transcript.grades[item_id]
    return {
        "item": item_id,
        "status": grade.status,
        "points": transcript.points(item_id),
        "weight": grade.rules.weight,
        "attempts_used": grade.used,
        "late": grade.late,
        "hidden": grade.is_hidden,
    }


def exercise(exercise: Item, transcript: Transcript) -> Document:
    rules = transcript.grades[exercise.id].rules
    is_secret = rules.upcoming and not member().is_staff
    content = None if is_secret else exercise_of(exercise.snapshot_id)
    return item(exercise) | {
        "url": public_url(item_url(exercise)),
        "functions": content.functions if content else [],
        "statement": localised(content.shown_statement) if content else "",
        "open": rules.accepting,
        "practice": grades_practice(member(), rules),
        "opens_at": _moment(rules.opens_at),
        "closes_at": _moment(rules.closes_at),
        "late_until": _moment(rules.late_until),
        "attempts": rules.attempts,
        "team_size": rules.team_size,
        "partners": [partner.user.name for partner in exercise.type.partners(exercise, member().user_id)],
        "marked_share": exercise.type.part_weights(exercise).marked,
        "grade": grade(transcript, exercise.id),
    }


def column(column: OutsideColumn) -> Document:
    return {"id": column.id, "name": column.name, "maximum": column.maximum}


def student(row: GradeRow) -> Document:
    person = row.student
    transcript = row.transcript
    return {
        "id": person.id,
        "name": person.name,
        "email": person.email,
        "student_id": person.student_id,
        "section": row.section,
        "total": transcript.total,
        "standing": transcript.final.standing if transcript.final and transcript.is_complete else None,
        "provisional": transcript.provisional,
        "grades": [grade(transcript, item_id) for item_id in transcript.grades],
        "outside": [
            {"column": column_id, "status": outside.status, "points": outside.points, "hidden": outside.is_hidden}
            for column_id, outside in transcript.outside.items()
        ],
    }


def submission(submission: CodeSubmission) -> Document:
    result = submission.result
    ungraded_status = "set-aside" if submission.set_aside else "queued"
    return {
        "id": submission.id,
        "exercise": submission.item_id,
        "student": submission.user_id,
        "shared_with": [share.user_id for share in submission.shares],
        "use": submission.use,
        "filename": submission.filename,
        "received_at": _moment(submission.received_at),
        "status": "graded" if result else ungraded_status,
        "score": result.score if result else None,
        "free": submission.is_free,
        "url": public_url(url_for("reports.report", submission_id=submission.id)),
    }


def report(report: RenderedReport) -> Document:
    return {
        "checks": [
            {
                "id": check.id,
                "title": check.title,
                "status": check.status,
                "share": check.share,
                "earned": check.earned,
                "message": check.message,
            }
            for check in report.checks
        ],
        "mistakes": [{"id": found.id, "title": found.title, "advice": found.advice} for found in report.mistakes],
        "errors": [{"message": error.message, "lines": error.lines} for error in report.errors],
        "cause": report.cause and report.cause.summary(),
        "suspect_lines": list(report.suspects),
        "output": report.output,
    }
