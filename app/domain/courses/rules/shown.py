"""Keep a change of rules from hiding the keys and scores that students have already been shown."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from app.core.database import db, insert
from app.domain.courses.items.models import Adjustment, Item
from app.domain.courses.rules.class_grades import grade_items
from app.domain.courses.rules.grades import Grade


def _seen_after_change(before: Grade, after: Grade, *, reopened: bool) -> tuple[datetime | None, bool]:
    """Return the new `saw_key_at` and `saw_score`. `after` is the grade by the new rules alone.

    A student who keeps the key has no more attempts that count.
    """
    saw_key_at = before.rules.saw_key_at
    if before.key_is_visible and not after.key_is_visible:
        saw_key_at = saw_key_at or after.rules.now
    can_still_answer = not (after.rules.closed or after.finished)
    # In an exam, each save replaces an earlier answer, so one that did not count would cost the student that too.
    has_new_chance = reopened or not before.used or after.rules.item.type.has_children
    if can_still_answer and has_new_chance:  # staff were warned that the key had been out
        saw_key_at = None
    had_score = before.score_is_visible and before.score is not None
    return saw_key_at, had_score and after.score is not None and not after.score_is_visible


@contextmanager
def preserve_seen_results(items: Sequence[Item], *, student_id: int | None, reopens: bool) -> Iterator[None]:
    """Compare grades before and after the block, and store the keys and scores that students must go on seeing."""
    items = [item for item in items if item.type.score_reveals_key]  # other scores are always shown
    user_ids = None if student_id is None else [student_id]
    before = grade_items(items[0].course, items, user_ids) if items else {}
    yield
    if not any(grade.score_is_visible for grades in before.values() for grade in grades.values()):
        return
    after = grade_items(items[0].course, items, user_ids, ignore_already_seen=True)
    rows = []
    for user_id in before.keys() & after.keys():
        for item_id, old in before[user_id].items():
            saw_key_at, saw_score = _seen_after_change(old, after[user_id][item_id], reopened=reopens)
            if (saw_key_at, saw_score) != (old.rules.saw_key_at, old.rules.saw_score):
                rows.append({"item_id": item_id, "user_id": user_id, "saw_key_at": saw_key_at, "saw_score": saw_score})
    if rows:
        statement = insert(Adjustment)
        kept = {"saw_key_at": statement.excluded.saw_key_at, "saw_score": statement.excluded.saw_score}
        upsert = statement.on_conflict_do_update(index_elements=["item_id", "user_id"], set_=kept)
        db.session.connection().execute(upsert, rows)
