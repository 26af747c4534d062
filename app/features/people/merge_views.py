"""The page that merges two accounts of one student: `gone` is merged into `kept`."""

from difflib import SequenceMatcher

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _

from app.core.audit import audit_condition
from app.core.pages.access import MAX_ID, Access, allow
from app.core.pages.fields import page_status
from app.core.pages.responses import commit_and_redirect, is_going_back
from app.core.pages.versions import Version, is_saving
from app.domain.courses.members.access import COURSE, course, member, student_or_404
from app.domain.courses.members.enrolment import can_manage_account, folded, matches, students_of
from app.domain.courses.rules.grades import Grade
from app.domain.grades.formula.outside import SCORE_ENTERED
from app.domain.grades.gradebook.book import gradebook
from app.domain.grades.gradebook.confirmation import declare_merge
from app.domain.grades.gradebook.grades import OutsideGrade
from app.domain.identity.models import User
from app.domain.identity.sessions import me
from app.features.people.merge_conflicts import ScoreConflict, has_work_or_score, score_conflicts
from app.features.people.merging import courses_of, lock_for_merging, merge_accounts, merge_problem

bp = Blueprint("merging", __name__, url_prefix=f"{COURSE}/people")
MAX_CANDIDATES = 8
SIDES = ("kept", "gone")  # of a `ScoreConflict`


def _candidates(kept: User) -> list[User]:
    """Return the other students that match the search, those with the most similar names first."""
    search = request.args.get("q", "")
    others = [user for user in students_of(course()) if user is not kept and matches(user, search)]
    others.sort(key=lambda user: -SequenceMatcher(None, folded(kept.name), folded(user.name)).ratio())
    return others[:MAX_CANDIDATES]


def _scores_side_by_side(kept: User, gone: User) -> list[tuple[Grade | OutsideGrade, ...]]:
    """Return both accounts' grades in this course, wherever either has work or a score."""
    book = gradebook(course(), among=[kept.id, gone.id])
    pairs = zip(book[kept.id].by_key.values(), book[gone.id].by_key.values(), strict=True)
    return [pair for pair in pairs if any(map(has_work_or_score, pair))]


@bp.route("/<int:user_id>/merge", methods=["GET", "POST"])
@allow(Access.INSTRUCTOR)
def merge(user_id: int) -> ResponseReturnValue:
    """Bring the student named by `other` into this one."""
    kept = student_or_404(user_id).user
    other_id = request.args.get("other", 0, type=int)
    if not 0 < other_id <= MAX_ID or other_id == user_id:
        return render_template("people/merge_with.html", kept=kept, candidates=_candidates(kept))
    gone = student_or_404(other_id).user
    if is_saving():
        lock_for_merging(kept, gone)
    courses = courses_of(gone)
    problem = merge_problem(member(), kept, gone)
    conflicts: list[ScoreConflict] = []
    if not problem:
        for affected in courses:
            conflicts += score_conflicts(affected, kept, gone)
    rows = _scores_side_by_side(kept, gone)
    shown = {
        "work": [(grade.status, grade.score) for pair in rows for grade in pair],
        "conflicts": [(conflict.name, conflict.kept.score, conflict.gone.score) for conflict in conflicts],
        "logins": [(account.email, account.self_registered) for account in (kept, gone)],
    }
    causes = ("details-corrected", "student-adjusted", SCORE_ENTERED)
    version = Version(shown, audit_condition(course().id, *causes, student_id=gone.id))
    is_undecided = is_saving() and any(request.form.get(conflict.name) not in SIDES for conflict in conflicts)
    if is_saving() and not (version.is_stale or is_undecided or is_going_back()):
        declare_merge(gone.id, kept.id, [affected.id for affected in courses])
        merge_accounts(member(), kept, gone, keep_access="keep_access" in request.form)
        for conflict in conflicts:
            conflict.resolve(me().id, kept.id, getattr(conflict, request.form[conflict.name]))
        return commit_and_redirect(_("The accounts are merged."), url_for("gradebook.student", user_id=kept.id))
    page = render_template(
        "people/merge.html",
        kept=kept,
        gone=gone,
        rows=rows,
        conflicts=conflicts,
        is_undecided=is_undecided,
        obstacle=problem,
        controlled=can_manage_account(me().id, kept.id),
        version=version,
    )
    return page, page_status(is_stale=version.is_stale, is_invalid=is_undecided)
