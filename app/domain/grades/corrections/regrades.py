"""Run an exercise's present checks over its submissions, on the course's hidden draw."""

from dataclasses import dataclass

import sqlalchemy as sa
from flask_babel import _

from app.core.audit import record
from app.core.database import db, locked, utcnow
from app.core.jobs.models import Job
from app.core.refusal import Refusal
from app.domain.courses.items.access import grading_job, is_installed
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Membership
from app.domain.work.submissions import tasks
from app.domain.work.submissions.models import CodeSubmission, Regrade, Result, Use


@dataclass(frozen=True)
class RegradeProgress:
    done: int
    waiting: int
    failed: int  # these keep their earlier result


def _graded_attempts(item: Item) -> sa.Select[int]:
    return sa.select(CodeSubmission.id).filter_by(item_id=item.id, use=Use.ATTEMPT).join(CodeSubmission.result)


def has_graded_attempts(item: Item) -> bool:
    return db.session.scalar(_graded_attempts(item).limit(1)) is not None


def count_judged_by_old_checks(item: Item) -> int:
    outdated = _graded_attempts(item).where(Result.snapshot_id != item.snapshot_id)
    return db.session.execute(sa.select(sa.func.count()).select_from(outdated.subquery())).scalar_one()


def pending_regrade(item: Item) -> Regrade | None:
    """Return the item's regrade that has been started and not yet applied, if any."""
    return db.session.scalar(sa.select(Regrade).filter_by(item_id=item.id, applied_at=None))


def _jobs_of(run: Regrade) -> sa.ColumnElement[bool]:
    return (Job.task == tasks.regrade.name) & Job.subject.startswith(f"{run.id}:")


def start(by: Membership, item: Item) -> None:
    """Queue a regrade of every graded attempt, unless one is already under way."""
    db.session.execute(locked(sa.select(Item.id).filter_by(id=item.id)))
    if not is_installed(item):
        raise Refusal(_("Its lesson is no longer installed, so it cannot be regraded."))
    if pending_regrade(item):
        return
    run = Regrade(item_id=item.id, snapshot_id=item.snapshot_id)
    db.session.add(run)
    record(by, "regrade-started", {"running": (False, True)}, item_id=item.id)
    db.session.flush()
    job = grading_job(item, regrade=run.id)
    attempts = db.session.scalars(_graded_attempts(item))
    arguments = {f"{run.id}:{attempt}": job["arguments"] | {"submission": attempt} for attempt in attempts}
    tasks.regrade.enqueue_all(arguments, needs=job["needs"])


def progress(run: Regrade) -> RegradeProgress:
    by_outcome = sa.select(Job.failed, sa.func.count()).where(_jobs_of(run)).group_by(Job.failed)
    jobs = dict(db.session.execute(by_outcome).all())
    done = db.session.execute(sa.select(sa.func.count()).where(Result.regrade_id == run.id)).scalar_one()
    return RegradeProgress(done, waiting=jobs.get(False, 0), failed=jobs.get(True, 0))


def discard(by: Membership, run: Regrade) -> None:
    record(by, "regrade-discarded", {"running": (True, False)}, item_id=run.item_id)
    db.session.execute(sa.delete(Job).where(_jobs_of(run)))
    db.session.execute(sa.delete(Regrade).filter_by(id=run.id, applied_at=None))


def make_current(by: Membership, item: Item, run: Regrade) -> None:
    """Make the regrade's results the current ones, all at once. The earlier results are kept."""
    if progress(run).waiting:
        raise Refusal(_("The regrade has not finished yet."))
    if run.snapshot_id != item.snapshot_id:
        raise Refusal(_("The exercise has changed since this regrade began. Discard it and start again."))
    outdated = count_judged_by_old_checks(item)
    fresh = sa.orm.aliased(Result)
    regraded = sa.select(fresh.submission_id).where(fresh.regrade_id == run.id)
    db.session.execute(sa.update(Result).where(Result.submission_id.in_(regraded)).values(is_current=False))
    db.session.execute(sa.update(Result).filter_by(regrade_id=run.id).values(is_current=True))
    db.session.execute(sa.delete(Job).where(_jobs_of(run)))
    run.applied_at = utcnow()
    record(by, "regrade-applied", {"outdated": (outdated, count_judged_by_old_checks(item))}, item_id=item.id)
