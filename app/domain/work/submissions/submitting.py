"""Store a student's code as a submission, and queue it for grading."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

import sqlalchemy as sa
from flask_babel import _
from sqlalchemy.orm import joinedload

from app.core.database import db, locked
from app.core.refusal import Refusal
from app.domain.courses.items.access import grading_job
from app.domain.courses.items.listing import lock_items
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Membership
from app.domain.courses.rules.admission import no_attempts_left, require_accepting, rules_for
from app.domain.courses.rules.in_effect import RulesInEffect
from app.domain.identity.models import User
from app.domain.work.attempts.teams import partners_of
from app.domain.work.submissions import tasks
from app.domain.work.submissions.marked_part import Upload, keep_version
from app.domain.work.submissions.models import CodeSubmission, Result, Use
from app.domain.work.submissions.practice import require_practice, require_runnable
from app.domain.work.submissions.seeds import personal_seed
from app.domain.work.submissions.sharing import attempts_used, belongs_to_student, owners_of, share

# For each student and exercise, so that nobody can fill the queue.
MAX_WAITING = 2
KEPT_PRECHECKS = 5
_HAS_COMMENTS = sa.exists().where(sa.table("comments", sa.column("submission_id")).c.submission_id == CodeSubmission.id)
PRACTICE_DELAY = timedelta(minutes=5)  # work that counts goes first


def submissions_of(item: Item, user_id: int) -> Sequence[CodeSubmission]:
    """Return the student's submissions, with those that partners share with them, newest first."""
    query = sa.select(CodeSubmission).filter_by(item_id=item.id).where(belongs_to_student(user_id))
    return db.session.scalars(query.options(joinedload(CodeSubmission.result)).order_by(CodeSubmission.id.desc())).all()


def _is_waiting(submission: CodeSubmission) -> bool:
    return submission.result is None and not submission.set_aside


def _visible_text(source: str) -> str:
    """Return the source without the trailing space and the outer blank lines that pasting adds or drops."""
    # After a backslash, a space is a syntax error, and removing it is a change.
    lines = (line if line.rstrip().endswith("\\") else line.rstrip() for line in source.split("\n"))
    return "\n".join(lines).strip("\n")


def _share_with(partner: Membership, submission: CodeSubmission, item: Item) -> None:
    """Count a new attempt for the partner too, unless their own time or attempts have run out, or they have it."""
    rules = replace(rules_for(partner, item), now=submission.received_at)
    earlier = submissions_of(item, partner.user_id)
    has_it = any(other.digest == submission.digest and not other.set_aside for other in earlier)
    if not (rules.closed or has_it) and attempts_used(earlier) < rules.attempts:
        share(submission, partner.user_id)


def _owners_without_attempts(submission: CodeSubmission) -> list[User]:
    """Return the students for whom a set-aside submission would be one attempt too many, if it were graded."""
    item = submission.item
    if submission.use != Use.ATTEMPT or item.parent_id:  # an exam's last code is graded even beyond the attempts
        return []

    def has_none_left(owner: User) -> bool:
        student = db.session.get(Membership, (item.course_id, owner.id))
        if student is None or student.dropped_at:
            return False
        return attempts_used(submissions_of(item, owner.id)) >= rules_for(student, item).attempts

    return list(filter(has_none_left, owners_of(submission)))


def attempt_with_code(attempts: Sequence[CodeSubmission], source: str) -> CodeSubmission | None:
    code = _visible_text(source)
    return next((attempt for attempt in attempts if _visible_text(attempt.source) == code), None)


def lock_team(member: Membership, partners: Sequence[Membership]) -> None:
    """Lock these people's work until the commit. The caller's lock on the item keeps the team as it is."""
    team = Membership.user_id.in_([person.user_id for person in (member, *partners)])
    turn = sa.select(Membership.role).filter_by(course_id=member.course_id).where(team).order_by(Membership.user_id)
    db.session.execute(locked(turn))


def submit_code(
    member: Membership,
    rules: RulesInEffect,
    filename: str,
    source: str,
    *,
    precheck: bool,
    practice: bool = False,
    upload: Upload | None = None,
) -> tuple[CodeSubmission, bool]:
    """Store and queue the code. Return the submission and whether it is new: the same code uses no second attempt."""
    item = rules.item
    use = Use.PREVIEW if member.is_staff else Use.PRACTICE if practice else Use.ATTEMPT
    if precheck:
        use = Use.PRECHECK
    # An attempt waits for a regrade once the exercise has changed. Anything else is run again.
    digest = hashlib.sha256((source if use is Use.ATTEMPT else item.snapshot_id + source).encode()).hexdigest()
    partners = partners_of(item, member.user_id) if use is Use.ATTEMPT else []
    lock_team(member, partners)  # its uploads take turns, so only one gets the last attempt
    same_use = [submission for submission in submissions_of(item, member.user_id) if submission.use == use]
    submission = next((submission for submission in same_use if submission.digest == digest), None)
    if submission is None and use is Use.ATTEMPT:
        submission = attempt_with_code(same_use, source)
    if submission and not submission.set_aside:
        if use is Use.ATTEMPT:
            keep_version(rules, member.user_id, submission, upload)
        return submission, False

    if use is Use.ATTEMPT:
        require_accepting(rules)
        if attempts_used(same_use) >= rules.attempts:
            raise no_attempts_left()
    elif use is Use.PRACTICE:
        require_practice(member, rules, sum(not earlier.set_aside for earlier in same_use))
    else:
        require_runnable(member, rules)
    if sum(map(_is_waiting, same_use)) >= (1 if precheck else MAX_WAITING):
        raise Refusal(
            _("Your earlier code for this exercise is still in the queue. Wait for its result, then send this.")
        )

    if submission and _owners_without_attempts(submission):
        # It stays set aside, and the code is sent anew, to count for those who do have an attempt.
        submission.digest = f"{digest}-{submission.id}"
        db.session.flush()
        submission = None
    if submission is None:
        submission = CodeSubmission(
            item_id=item.id,
            user_id=member.user_id,
            use=use,
            snapshot_id=item.snapshot_id,
            filename=filename[-120:],
            source=source,
            digest=digest,
            seed=personal_seed(member.user_id, source),
            received_at=rules.now,
        )
        db.session.add(submission)
        db.session.flush()
        for partner in partners:
            _share_with(partner, submission, item)
        if precheck:
            stale = [old.id for old in same_use[KEPT_PRECHECKS - 1 :] if old.result]
            db.session.execute(sa.delete(CodeSubmission).where(CodeSubmission.id.in_(stale), ~_HAS_COMMENTS))
    if use is Use.ATTEMPT:
        keep_version(rules, member.user_id, submission, upload)
    queue_for_grading(submission, item)
    return submission, True


def queue_again(submission: CodeSubmission) -> None:
    """Queue a submission that was set aside, unless that takes a student beyond their attempts."""
    lock_items(submission.item)
    if owners := _owners_without_attempts(submission):
        raise Refusal(
            _(
                "Grading this would use an attempt, and someone has no attempt left for it: %(names)s. "
                "Give them an extra one first.",
                names=", ".join(owner.name for owner in owners),
            )
        )
    queue_for_grading(submission, submission.item)


def queue_for_grading(submission: CodeSubmission, item: Item) -> None:
    """Queue a submission that has no result yet, even if it was set aside."""
    if db.session.scalar(sa.select(Result.id).filter_by(submission_id=submission.id).limit(1)) is None:
        submission.set_aside = False
        behind = PRACTICE_DELAY if submission.use == Use.PRACTICE else timedelta()
        tasks.grade.enqueue(submission.id, user_id=submission.user_id, behind=behind, **grading_job(item))
