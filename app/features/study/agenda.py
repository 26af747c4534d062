"""List what is due and what is new, for a student's home page."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from operator import attrgetter
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa

from app.core.database import db, utcnow
from app.domain.courses.items.models import Item
from app.domain.courses.rules.grades import Grade, Status
from app.domain.grades.formula.models import OutsideColumn
from app.domain.grades.gradebook.transcript import Transcript
from app.domain.work.answers.models import Answer, Mark
from app.domain.work.submissions.marked_part import answered_by

NEWS_PERIOD = timedelta(days=7)
MAX_NEWS = 5


@dataclass
class DueItems:
    """Items of one lesson that share a deadline."""

    first: Item
    moment: datetime | None
    count: int = 0
    is_late: bool = False


class News(NamedTuple):
    kind: Literal["opened", "scored", "marked", "shown"]
    moment: datetime
    about: Item | OutsideColumn


def due(grades: Iterable[Grade]) -> list[DueItems]:
    """Return what has yet to be handed in, the most pressing first."""
    lines: dict[object, DueItems] = {}
    for grade in grades:
        if grade.status is Status.OPEN and grade.can_answer:
            rules = grade.rules
            is_late = rules.is_late(rules.now)
            moment = rules.late_until if is_late else rules.closes_at
            noun = rules.item.type.count_label(1)  # a line counts items that go by the same word
            key = (rules.item.lesson_id, noun, moment)
            lines.setdefault(key, DueItems(rules.item, moment, is_late=is_late)).count += 1
    return sorted(lines.values(), key=lambda line: (line.moment is None, line.moment or 0))


def _marked_since(user_id: int, since: datetime) -> dict[int, datetime]:
    query = sa.select(Answer.item_id, Mark.marked_at).join(Mark).where(answered_by(user_id), Mark.marked_at > since)
    return dict(db.session.execute(query).all())


def news(transcript: Transcript, user_id: int) -> list[News]:
    """Return recent events, one for each lesson and kind, newest first. `transcript` is as the student sees it."""
    now = utcnow()
    since = now - NEWS_PERIOD
    found = {}
    marked = _marked_since(user_id, since)

    def note(kind: Any, moment: datetime | None, item: Item) -> None:
        if moment and since < moment <= now:
            found[kind, item.lesson_id] = News(kind, moment, item)

    for item_id, grade in reversed(transcript.grades.items()):
        rules = grade.rules
        if grade.status is Status.OPEN:
            note("opened", rules.opens_at, rules.item)
        elif grade.status is Status.GRADED and item_id in marked:
            note("marked", marked[item_id], rules.item)
        elif grade.status is Status.GRADED and rules.item.type.score_reveals_key:
            note("scored", rules.released_at or rules.last_moment_for_anyone, rules.item)
    columns = (grade.column for grade in transcript.outside.values() if grade.status is Status.GRADED)
    shown = [
        News("shown", column.shown_at, column) for column in columns if column.shown_at and column.shown_at > since
    ]
    return sorted([*found.values(), *shown], key=attrgetter("moment"), reverse=True)[:MAX_NEWS]
