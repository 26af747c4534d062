"""Who may use which route. Every view declares it with `allow`; one that does not is refused."""

from collections.abc import Callable
from enum import Enum, auto
from typing import Any, TypeVar

import sqlalchemy as sa
from flask import Flask, abort, current_app, g, request
from flask_login import LoginManager, current_user
from flask_wtf import CSRFProtect
from sqlalchemy.orm import joinedload
from werkzeug.routing import IntegerConverter

from app.accounts.models import User
from app.courses.models import Course, Item, Kind, Membership, Role
from app.database import db

View = TypeVar("View", bound=Callable[..., Any])

# Views under this prefix do not take `course_id`, and `url_for` fills it in.
COURSE = "/courses/<int:course_id>"
MAX_ID = 2**31 - 1

csrf = CSRFProtect()


class Access(Enum):
    PUBLIC = auto()
    SIGNED_IN = auto()
    MEMBER = auto()
    STAFF = auto()
    INSTRUCTOR = auto()


def allow(access: Access) -> Callable[[View], View]:
    def declare(view: View) -> View:
        view.access = access  # type: ignore[attr-defined]
        return view

    return declare


def signed_in_user() -> User | None:
    user = current_user._get_current_object()
    return user if isinstance(user, User) else None


def me() -> User:
    return signed_in_user() or abort(401)


def member() -> Membership:
    """The signed-in person's place in the course of this request."""
    membership: Membership = g.member
    return membership


def course() -> Course:
    return member().course


def item_or_404(item_id: int, *kinds: Kind) -> Item:
    item = db.session.get(Item, item_id)
    if item is None or item.course_id != course().id or (kinds and item.kind not in kinds):
        abort(404)
    return item


def student_or_404(user_id: int) -> Membership:
    student = db.session.get(Membership, (course().id, user_id))
    if student is None or student.role != Role.STUDENT:
        abort(404)
    return student


class IdConverter(IntegerConverter):
    """A larger number would overflow the database's integers instead of being not found."""

    regex = r"[0-9]{1,10}"

    def __init__(self, url_map: Any) -> None:
        super().__init__(url_map, max=MAX_ID)


_MEMBERSHIP = (
    sa.select(Membership)
    .where(Membership.user_id == sa.bindparam("user_id"), Membership.course_id == sa.bindparam("course_id"))
    .options(joinedload(Membership.user, innerjoin=True), joinedload(Membership.course, innerjoin=True))
)


def _load_user(session_id: str) -> User | None:
    user_id = int(session_id.partition(":")[0])
    # Within a course, one query brings the person, the course and their role.
    membership = None
    if "course_id" in g:
        membership = db.session.scalar(_MEMBERSHIP, {"user_id": user_id, "course_id": g.course_id})
    user = membership.user if membership else db.session.get(User, user_id)
    if user is None or user.get_id() != session_id:
        return None
    g.member = membership
    return user


def _take_course_id(_endpoint: str | None, values: dict[str, Any] | None) -> None:
    if values and "course_id" in values:
        g.course_id = values.pop("course_id")


def _give_course_id(endpoint: str, values: dict[str, Any]) -> None:
    if "course_id" in g and current_app.url_map.is_endpoint_expecting(endpoint, "course_id"):
        values.setdefault("course_id", g.course_id)


def _guard() -> None:
    if request.endpoint is None:
        return
    access = current_app.view_functions[request.endpoint].access  # type: ignore[union-attr]
    if access is Access.PUBLIC:
        return
    me()
    if access is Access.SIGNED_IN:
        return
    if g.member is None:
        abort(404)
    if (access is Access.STAFF and not member().is_staff) or (
        access is Access.INSTRUCTOR and not member().is_instructor
    ):
        abort(403)


def init_app(app: Flask) -> None:
    logins = LoginManager(app)
    # It ties a session to an address, and phones change theirs between Wi-Fi and mobile data.
    logins.session_protection = None
    logins.user_loader(_load_user)
    app.url_map.converters["int"] = IdConverter
    app.url_value_preprocessor(_take_course_id)
    app.url_defaults(_give_course_id)
    app.before_request(_guard)
    csrf.init_app(app)
