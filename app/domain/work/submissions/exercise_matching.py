"""Find the exercise that a misdirected file was meant for."""

from app.domain.content.snapshots import exercise_of
from app.domain.courses.items.listing import course_items, items_of_kind
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Membership
from app.domain.courses.rules.admission import rules_for
from app.domain.work.submissions.kind import ExerciseKind
from grading.runner import UploadedCode


def best_matching_exercise(member: Membership, contents: UploadedCode) -> Item | None:
    """Return the opened exercise that has the most of its functions written in the file, if any has one."""
    fits = {
        item: len(contents.written_functions(exercise_of(item.snapshot_id)))
        for item in items_of_kind(course_items(member.course), ExerciseKind)
        if not (item.withdrawn_at or rules_for(member, item).upcoming)
    }
    best = max(fits, key=lambda item: fits[item], default=None)
    return best if best and fits[best] else None
