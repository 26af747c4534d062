"""The job that compares an exercise's submissions with each other and with the model solution."""

import hashlib
from collections.abc import Sequence
from itertools import permutations

import sqlalchemy as sa

from app.core.database import db
from app.core.grouping import group_by
from app.core.jobs.models import Job, Lane
from app.core.jobs.queue import Save, task
from app.domain.content.snapshots import exercise_of
from app.domain.courses.items.access import lesson_of
from app.domain.courses.items.models import Item
from app.domain.courses.members.enrolment import student_user_ids
from app.domain.work.submissions.models import CodeSubmission, Result, Use
from app.domain.work.submissions.sharing import for_each_owner
from app.features.similarity.matching import find_matches
from app.features.similarity.models import CodeComparison, Lead
from grading.lessons import SiteUrls, client_cell, solution_source


def best_submissions(item: Item) -> list[int]:
    """Return the id of each student's best submission; among equal scores, the latest."""
    query = sa.select(CodeSubmission.user_id, CodeSubmission.id, Result.score).outerjoin(CodeSubmission.result)
    query = for_each_owner(query.where(CodeSubmission.item_id == item.id, CodeSubmission.use == Use.ATTEMPT))
    user_id, submission_id, score = query.selected_columns
    query = query.where(user_id.in_(student_user_ids(item.course_id, with_dropped=True)))
    worst_first = db.session.execute(query.order_by(sa.func.coalesce(score, 0), submission_id))
    return sorted(set({row.user_id: row.id for row in worst_first}.values()))


def _partners_submissions(item: Item) -> set[tuple[int, int]]:
    """Return the pairs of submission ids, each both ways, whose students have shared code in a team."""
    attempts = sa.select(CodeSubmission.id, CodeSubmission.user_id).filter_by(item_id=item.id, use=Use.ATTEMPT)
    rows = db.session.execute(for_each_owner(attempts)).all()
    by_student = group_by(rows, lambda row: row.user_id)
    teams = {frozenset(row.user_id for row in owners) for owners in group_by(rows, lambda row: row.id).values()}
    together = ({row.id for user_id in team for row in by_student[user_id]} for team in teams if len(team) > 1)
    return {pair for ids in together for pair in permutations(ids, 2)}


def earlier_item(item: Item) -> Item | None:
    """Return the same exercise in the course that this one was copied from."""
    same = {"lesson_id": item.lesson_id, "kind": item.kind, "slug": item.slug}
    return db.session.scalar(sa.select(Item).filter_by(course_id=item.course.copied_from_id or 0, **same))


def digest_of(item: Item, submission_ids: Sequence[int]) -> str:
    return hashlib.sha256(f"{item.snapshot_id} {submission_ids}".encode()).hexdigest()[:16]


def _reference(item: Item) -> str:
    """Return the model solution's source, or "" for an exercise that has left its lesson."""
    lesson = lesson_of(item)
    exercise = next((exercise for exercise in lesson.exercises if exercise.id == item.slug), None) if lesson else None
    return solution_source(lesson.folder, exercise) if lesson and exercise else ""


@task("compare-code", Lane.CHORES)
def compare(job: Job) -> Save | None:
    if (item := db.session.get(Item, int(job.subject))) is None:
        return None
    chosen = best_submissions(item)
    earlier = earlier_item(item) if job.arguments.get("with_earlier") else None
    older = set(best_submissions(earlier)) if earlier else set()
    is_compared = CodeSubmission.id.in_([*chosen, *older])
    query = sa.select(CodeSubmission.id, CodeSubmission.source, CodeSubmission.snapshot_id).where(is_compared)
    rows = db.session.execute(query.order_by(CodeSubmission.id.not_in(older), CodeSubmission.id)).all()
    versions = {item.snapshot_id, *(row.snapshot_id for row in rows)}
    starters = {starter for version in versions for starter in exercise_of(version).starter.values()}
    starters.add(client_cell(SiteUrls("", "")))
    reference = _reference(item)
    digest = digest_of(item, chosen)
    of_partners = _partners_submissions(item)
    db.session.commit()  # hold no connection meanwhile
    # Of a pair, the one that came later is `own`.
    sources = {row.id: row.source for row in rows}
    matches = [match for match in find_matches(sources, reference, starters) if match.own not in older]

    def save() -> None:
        db.session.execute(sa.delete(CodeComparison).filter_by(item_id=item.id))
        db.session.add(
            CodeComparison(
                item_id=item.id, digest=digest, students=len(chosen), reference=reference, with_earlier=bool(earlier)
            )
        )
        # A student may have been erased in the meantime.
        present = {None, *db.session.scalars(sa.select(CodeSubmission.id).where(is_compared))}
        db.session.add_all(
            Lead(
                item_id=item.id,
                submission_id=match.own,
                other_id=match.other,
                share=match.share,
                lines={"own": match.own_lines, "other": match.other_lines},
            )
            for match in matches
            if {match.own, match.other} <= present and (match.own, match.other) not in of_partners
        )

    return save
