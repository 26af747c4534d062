"""Render the lecture's page once for many phones. It has no student's data, so all can be sent the same copy."""

import hmac
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import sqlalchemy as sa
from flask import Flask, current_app, g, render_template
from flask_babel import force_locale

from app.core.database import db
from app.domain.content.snapshots import question_of
from app.domain.courses.items.access import lesson_of
from app.domain.courses.items.listing import live_items
from app.domain.courses.items.models import Adjustment, Item
from app.domain.courses.members.enrolment import student_user_ids
from app.domain.courses.members.models import Course, Membership, Role, Section
from app.domain.courses.rules.grades import Grade, grade_of
from app.domain.courses.rules.in_effect import rules_in_effect
from app.domain.work.answers.models import Answer, Draft
from app.features.study.panels import panels_of
from grading.text import IMAGE_SCHEME

_VERSIONS = sa.select(Course.live_token, Course.live_version).where(
    Course.live_token.in_(sa.bindparam("tokens", expanding=True))
)


class LiveStudent(NamedTuple):
    section_id: int | None
    last_round: int | None  # last round voted in; 0 with only drafts or open answers; None with no activity


class SharedPage(NamedTuple):
    """The rendered HTML. Its forms have blank CSRF tokens."""

    full_page: str  # for a student who has done nothing in the pause
    open_round: str  # the questions of an open round alone, for one who has yet to vote in it
    round: int

    @property
    def has_images(self) -> bool:
        """Whether the page has a lesson's images, whose addresses differ between readers."""
        return f'<img src="{IMAGE_SCHEME}' in self.full_page


def ticket(app: Flask, token: str, user_id: int, language: str) -> str:
    """Return a signed ticket that lets a student's phone receive the shared page while they are in the class."""
    signature = hmac.digest(app.config["DRAW_KEY"], f"ticket {token} {user_id} {language}".encode(), "sha256")
    return f"{user_id}.{language}.{signature[:16].hex()}"


def verify_ticket(app: Flask, token: str, shown: str) -> tuple[int, str] | None:
    """Return a ticket's user id and language, or None if its signature is wrong."""
    try:
        user_id, language, _signature = shown.split(".")
        is_genuine = hmac.compare_digest(shown.encode(), ticket(app, token, int(user_id), language).encode())
    except ValueError:
        return None
    return (int(user_id), language) if is_genuine else None


def versions(tokens: Collection[str]) -> dict[str, int]:
    """Return the change counter of each course, by its live token."""
    return dict(db.session.connection().execute(_VERSIONS, {"tokens": tokens}).all())


def _course(token: str) -> Course:
    return db.session.scalars(sa.select(Course).filter_by(live_token=token)).one()


def _activity(items: list[Item]) -> tuple[dict[int, int], set[int]]:
    """Return each active student's last round, and the students with an exception or an earlier answer."""
    ids = [item.id for item in items]
    voted_on = {item.id for item in items if item.type.runs_in_rounds}
    rounds = dict.fromkeys(db.session.scalars(sa.select(Draft.user_id).where(Draft.item_id.in_(ids))), 0)
    special_cases = set(db.session.scalars(sa.select(Adjustment.user_id).where(Adjustment.item_id.in_(ids))))
    answers = sa.select(Answer.user_id, Answer.item_id, Answer.live_round).where(Answer.item_id.in_(ids))
    for user_id, item_id, live_round in db.session.execute(answers):
        rounds[user_id] = max(rounds.get(user_id, 0), live_round)
        if item_id in voted_on and not live_round:
            special_cases.add(user_id)
    return rounds, special_cases


def students_sharing_page(token: str) -> dict[int, LiveStudent]:
    """Return the students who can be sent the shared page, by user id. The others fetch their own."""
    course = _course(token)
    projected = {None: course.live_item_id} | {
        section.id: section.live_item_id or course.live_item_id for section in course.sections
    }
    activity = {item_id: _activity(live_items(course, item_id)) for item_id in set(projected.values())}
    found = {}
    for user_id, section_id in db.session.execute(student_user_ids(course.id).add_columns(Membership.section_id)):
        rounds, special_cases = activity[projected[section_id]]
        if user_id not in special_cases:
            found[user_id] = LiveStudent(section_id, rounds.get(user_id))
    return found


def _is_same_for_all(item: Item) -> bool:
    return not item.type.live_template and item.rules.live and not question_of(item.snapshot_id).is_personal


def _has_no_key(grade: Grade) -> bool:
    return not (grade.key_is_visible or grade.rules.released_to_class)


@contextmanager
def _rendering_for(reader: Membership, language: str) -> Iterator[None]:
    """Give templates their reader and language, with no request and a blank form token."""
    g.member = reader
    g.course_id = reader.course.id
    g.csrf_token = ""
    with force_locale(language.replace("-", "_")):
        yield


def _render(reader: Membership, grades: Sequence[Grade]) -> SharedPage:
    panels = panels_of(reader, grades)
    item = grades[0].rules.item if grades else None
    whole = render_template("study/shared_live_page.html", item=item, panels=panels, lesson=item and lesson_of(item))
    votes = [panel for panel in panels.values() if panel.item.type.runs_in_rounds]
    if not votes or not all(panel.answerable for panel in votes):
        return SharedPage(whole, "", 0)
    vote = render_template("study/vote.html", item=item, panels=panels, votes=votes)
    return SharedPage(whole, vote, min(panel.turn.live_round for panel in votes))


def shared_page(token: str, version: int, section_id: int | None, language: str) -> SharedPage | None:
    """Render the live page for a student who has done nothing in the pause.

    Return None if the counter has moved on, if the questions differ between students, or if a key is out.
    """
    with current_app.app_context() as context:
        context.url_adapter = current_app.url_map.bind("")  # addresses without a host
        course = _course(token)
        section = db.session.get(Section, section_id) if section_id else None
        anonymous = Membership(course=course, section=section, role=Role.STUDENT, user_id=0)
        items = live_items(course, anonymous.live_item_id)
        if course.live_version != version or not all(map(_is_same_for_all, items)):
            return None
        grades = [grade_of(rules_in_effect(item, section_id=section_id), []) for item in items]
        if not all(map(_has_no_key, grades)):
            return None
        with _rendering_for(anonymous, language):
            return _render(anonymous, grades)
