"""The code that staff read out in the room, without which a student cannot begin."""

import hmac
import re
import secrets
from datetime import datetime, timedelta

from flask_babel import _

from app.core.database import db
from app.core.refusal import Refusal
from app.features.exams.models import Exam, RoomCodeTries

DIGITS = 6
MAX_TRIES = 5
WAIT = timedelta(minutes=2)


def new_room_code() -> str:
    return f"{secrets.randbelow(10**DIGITS):0{DIGITS}}"


def require_room_code(exam: Exam, user_id: int, typed: str, now: datetime) -> None:
    """Refuse unless the exam needs no code, or this is it. The caller locks the student, and commits a wrong try."""
    if not exam.room_code:
        return
    tries = db.session.get(RoomCodeTries, (exam.item_id, user_id), populate_existing=True)
    recent = tries.count if tries and now < tries.last_at + WAIT else 0
    if recent >= MAX_TRIES:
        raise Refusal(_("Too many wrong codes. Wait two minutes, and try again."))
    if not (digits := re.sub(r"[\s.-]", "", typed[:50])):
        raise Refusal(_("Type the room code."))
    if not hmac.compare_digest(digits.encode(), exam.room_code.encode()):
        db.session.merge(RoomCodeTries(item_id=exam.item_id, user_id=user_id, count=recent + 1, last_at=now))
        raise Refusal(_("That is not the room code."))
