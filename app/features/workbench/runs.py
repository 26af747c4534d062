"""Start a Run, within the limit on their rate."""

import hashlib
import json
import math
from collections.abc import Sequence
from datetime import timedelta

import sqlalchemy as sa
from flask_babel import _, format_timedelta

from app.core.database import db, locked, utcnow
from app.core.jobs.models import Job
from app.core.refusal import Refusal
from app.domain.content.snapshots import exercise_of
from app.domain.courses.items.access import grading_job
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Membership
from app.domain.identity.models import SignInTries
from app.domain.identity.passwords import TRIES_WINDOW, Throttled, record_try
from app.domain.work.submissions.models import CodeSubmission, Result, Use
from app.domain.work.submissions.submitting import submissions_of
from app.features.workbench.run_models import CodeRun, RunInput
from app.features.workbench.run_tasks import carry_out
from grading.reports import Report

MAX_RUNS = 30  # for each person, in TRIES_WINDOW
MAX_CALL_CHARACTERS = 2000
KEPT_FOR = timedelta(hours=1)


def last_failing(item: Item, submissions: Sequence[CodeSubmission]) -> Result | None:
    """Return the result of the latest failing submission, if its report showed a drawn instance of this version."""
    graded = (sent.result for sent in submissions if sent.use != Use.PRECHECK and not sent.is_free)
    result = next((result for result in graded if result and result.score < 1), None)
    if result is None or result.snapshot_id != item.snapshot_id:
        return None
    exercise = exercise_of(item.snapshot_id)
    # Tests, and a model of a private table, fail on what is hidden.
    on_table = {name for name, judging in exercise.judges.items() if judging.prediction and judging.prediction.table}
    checks = Report.model_validate_json(result.report).checks
    is_shown = any(check.failing and check.id not in on_table for check in checks)
    return result if is_shown and exercise.judged_by != "tests" else None


def start_run(member: Membership, item: Item, source: str, chosen: RunInput, typed: str) -> CodeRun:
    """Queue a Run in place of the member's last, and commit. Repeating the last one returns it, and is not counted."""
    call = _checked_call(typed) if chosen is RunInput.TYPED else ""
    failing = _failing_id(member, item) if chosen is RunInput.FAILING else None
    digest = hashlib.sha256(json.dumps([item.snapshot_id, source, call, failing]).encode()).hexdigest()
    if run := _same_run(member, item, digest):
        return run
    _count_run(member.user_id)
    db.session.execute(locked(sa.select(Membership.role).filter_by(course_id=member.course_id, user_id=member.user_id)))
    if (run := _same_run(member, item, digest)) is None:
        _delete_old_runs(member, item)
        run = CodeRun(
            item_id=item.id,
            user_id=member.user_id,
            snapshot_id=item.snapshot_id,
            input=chosen,
            digest=digest,
            call=call,
            source=source,
        )
        db.session.add(run)
        db.session.flush()
        carry_out.enqueue(run.id, user_id=member.user_id, **grading_job(item, failing=failing))
    db.session.commit()
    return run


def _checked_call(typed: str) -> str:
    call = "\n".join(typed.replace("\xa0", " ").splitlines()).strip()
    if not call:
        raise Refusal(_("Type the call that you want to run."))
    if len(call) > MAX_CALL_CHARACTERS or "\0" in call:
        raise Refusal(_("A call is plain text of up to %(count)s characters.", count=MAX_CALL_CHARACTERS))
    return call


def _failing_id(member: Membership, item: Item) -> int:
    if result := last_failing(item, submissions_of(item, member.user_id)):
        return result.id
    raise Refusal(_("None of your reports on this version of the exercise shows a failing instance."))


def _same_run(member: Membership, item: Item, digest: str) -> CodeRun | None:
    """Return the member's Run with this digest, unless it ended without a result."""
    run = db.session.scalar(sa.select(CodeRun).filter_by(item_id=item.id, user_id=member.user_id, digest=digest))
    return run if run and (carry_out.job(run.id) or run.result) else None


def _count_run(user_id: int) -> None:
    counter = f"runs {user_id}"
    if record_try(counter) <= MAX_RUNS:
        return
    since = db.session.scalar(sa.select(SignInTries.since).filter_by(account=counter)) or utcnow()
    left = since + TRIES_WINDOW - utcnow()
    unit = timedelta(seconds=60 if left > timedelta(minutes=1) else 1)
    raise Throttled(
        _(
            "That was %(count)s runs in five minutes, which is the limit. Run again in %(wait)s. "
            "Meanwhile you can edit your code and send it.",
            count=MAX_RUNS,
            wait=format_timedelta(math.ceil(left / unit) * unit, threshold=1),
        )
    )


def _delete_old_runs(member: Membership, item: Item) -> None:
    """Delete the member's last Run of the item, with its job, and everyone's expired Runs."""
    mine = sa.delete(CodeRun).filter_by(item_id=item.id, user_id=member.user_id).returning(CodeRun.id)
    if replaced := db.session.scalar(mine):
        db.session.execute(sa.delete(Job).filter_by(task=carry_out.name, subject=str(replaced)))
    expired = sa.select(CodeRun.id).where(CodeRun.started_at < utcnow() - KEPT_FOR).with_for_update(skip_locked=True)
    db.session.execute(sa.delete(CodeRun).where(CodeRun.id.in_(expired)))
