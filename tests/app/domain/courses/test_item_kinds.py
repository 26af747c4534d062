"""Kinds of item are reached through one interface, and a new one needs one module."""

import json
import re
from dataclasses import dataclass

import pytest
import sqlalchemy as sa

from app.core.database import db, utcnow
from app.core.pages.languages import APP_FOLDER
from app.domain.courses.items.kinds import (
    ITEM_KINDS,
    ItemGroup,
    ItemKind,
    PartWeights,
    Score,
    ScoredWork,
    WorkRow,
    register_kind,
)
from app.domain.courses.items.models import INHERITED_FIELDS
from app.domain.courses.setup.lessons import add_item
from app.domain.work.attempts.models import Attempt, AttemptMember
from tests.support.school import text_of

ASKS_THE_KIND = re.compile(
    r"[.'\"]is_(exercise|defence|marked|scored|question)\b"
    r"|\b([iI]tem|first|source)\.kind\s*(==|!=|(not )?in\b)"
    r"|\bExercise\.kind\s*[=!]=|[=!]= Exercise\.kind|\bitem is (exercise|defence)\b"
    r"|isinstance\([\w.]+\.type, \w+Kind\)|type\([\w.]+\.type\)"
)
KIND_PACKAGES = [path.parent for path in APP_FOLDER.rglob("*kind.py")]


def lines_matching(pattern, *, outside):
    paths = [path for suffix in ("py", "html", "js") for path in APP_FOLDER.rglob(f"*.{suffix}")]
    return [
        f"{path.relative_to(APP_FOLDER)}: {line.strip()}"
        for path in paths
        if not any(map(path.is_relative_to, outside))
        for line in path.read_text().splitlines()
        if pattern.search(line)
    ]


def test_nothing_outside_a_kinds_package_asks_which_kind_an_item_is():
    assert lines_matching(ASKS_THE_KIND, outside=KIND_PACKAGES) == []


def test_the_defence_is_named_only_in_its_package_the_audit_log_and_its_flag():
    allowed = [APP_FOLDER / name for name in ("features/defence", "features/audit/labels.py", "cli/grade.py")]
    assert lines_matching(re.compile("defence", re.IGNORECASE), outside=allowed) == []


@dataclass(slots=True)
class TalkRow(WorkRow):
    is_heard: bool


class TalkKind(ItemKind):
    """A team's talk: a quarter of the score is for beginning it, and it is marked 0.6 once it has ended."""

    row_type = TalkRow
    score_reveals_key = False
    group = ItemGroup.CODE
    icon = "mic"

    def part_weights(self, item):
        return PartWeights(automatic=1, marked=3)

    def work_query(self):
        columns = (Attempt.item_id, AttemptMember.user_id, Attempt.began_at, Attempt.ends_at.is_not(None))
        return sa.select(*columns).join(Attempt.members).order_by(*columns[:2], Attempt.id)

    def score(self, rules, rows):
        scores = [Score(row.received_at, automatic=1.0, marked=0.6 if row.is_heard else None) for row in rows]
        return ScoredWork(scores, used=len(rows), finished=bool(rows))

    def url(self, item):
        return f"/talks/{item.id}"

    def count_label(self, count):
        return f"{count} talks"


@pytest.fixture
def talk(room):
    register_kind(TalkKind(), "talk")
    model = room.item("code", "geometry")
    fields = {name: getattr(model, name) for name in ("course_id", "lesson_id", *INHERITED_FIELDS)}
    item = add_item({}, **fields | {"kind": "talk", "slug": "talk", "title": {"en": "Seminar", "pt-BR": "Seminar"}})
    db.session.commit()
    yield item
    del ITEM_KINDS["talk"]


def test_a_new_kind_is_graded_listed_and_exported(room, talk):
    team = [room.add(), room.add()]
    members = [AttemptMember(user_id=student.id) for student in team]
    attempt = Attempt(item_id=talk.id, began_at=utcnow(), members=members)
    db.session.add(attempt)
    db.session.commit()
    assert room.grade(team[0], "talk", "talk").status == "pending"  # while its marked part is

    attempt.ends_at = utcnow()
    db.session.commit()
    assert [room.grade(student, "talk", "talk").score for student in team] == pytest.approx([0.7, 0.7])
    assert "Seminar" in text_of(team[0].get(room.url), "#lesson")
    for page in ("rules", "rules/dates?lesson=svm", "grades", f"students/{team[0].id}/items/{talk.id}"):
        assert "Seminar" in text_of(room.instructor.get(f"{room.url}/{page}"))
    table = room.instructor.get(f"{room.url}/exports/grades.csv").text
    assert "Seminar" in table and table.count("7.00,") == 4  # each member's score and total
    exported = json.loads(room.instructor.post(f"{room.url}/people/{team[0].id}/export").data)
    assert [grade["points"] for grade in exported["grades"] if grade["item"] == "Seminar"] == [7]

    room.instructor.post(f"{room.url}/people/{team[0].id}/erasure", {"confirmation": team[0].user.name})
    assert db.session.scalars(sa.select(AttemptMember.user_id)).all() == [team[1].id]
    assert room.grade(team[1], "talk", "talk").score == pytest.approx(0.7)
