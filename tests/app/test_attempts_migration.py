"""The sittings of a defence that release 1.1.0 stored become attempts."""

import pytest
import sqlalchemy as sa

from app.core.database import db, utcnow
from app.domain.work.attempts.models import Attempt
from app.features.defence.models import Sitting
from tests.app.test_releases import opened, rows_in  # noqa: F401
from tests.support.releases import RELEASES


@pytest.mark.parametrize("database", [RELEASES / "1.1.0.db"])
@pytest.mark.usefixtures("opened")
def test_each_sitting_keeps_its_student_and_its_clock(database):
    stored = rows_in(database, "SELECT id, item_id, user_id, is_begun, ends_at NOT NULL FROM defence_sittings")
    sittings = db.session.scalars(sa.select(Sitting).order_by(Sitting.id)).all()
    assert sorted(stored) == [
        (sitting.id, sitting.item_id, sitting.members[0].user_id, sitting.is_begun, bool(sitting.ends_at))
        for sitting in sittings
    ]

    defended = rows_in(database, "SELECT user_id, submission_id FROM defence_sittings ORDER BY id")
    assert defended == [(sitting.questions.user_id, sitting.questions.submission_id) for sitting in sittings]

    attempt = Attempt(item_id=sittings[0].item_id, began_at=utcnow())
    db.session.add(attempt)
    db.session.commit()
    assert attempt.id > sittings[-1].id
