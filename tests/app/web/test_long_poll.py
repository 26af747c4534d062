"""The reads that long polls share."""

import asyncio

import sqlalchemy as sa

from app.core.database import db
from app.web.long_poll import LongPolls


def test_reading_a_counter_rolls_nothing_back_and_so_keeps_prepared_statements(app, room):
    db.session.commit()
    rollbacks = []

    def record(connection):
        rollbacks.append(connection)

    async def read_counter():
        return await LongPolls(app).counters.read([room.course.live_token])

    sa.event.listen(db.engine, "rollback", record)
    try:
        counters = asyncio.run(read_counter())
    finally:
        sa.event.remove(db.engine, "rollback", record)
    assert (counters, rollbacks) == ({room.course.live_token: room.course.live_version}, [])
