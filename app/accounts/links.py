"""One-time links. Each function returns a path, to be put after the installation's address."""

import hashlib
import secrets
from datetime import timedelta

import sqlalchemy as sa
from flask import current_app
from flask_babel import _

from app.accounts.models import Link, Purpose, User
from app.courses.members import controls
from app.courses.models import Membership, Role
from app.database import db, rows_changed, utcnow
from app.refusal import Refusal

LIFETIME = timedelta(days=14)


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def _issue(endpoint: str, purpose: Purpose, **details: object) -> str:
    token = secrets.token_urlsafe(24)
    db.session.add(Link(digest=_digest(token), purpose=purpose, expires_at=utcnow() + LIFETIME, **details))
    return current_app.url_map.bind("").build(endpoint, {"token": token})


def first_instructor_link() -> str | None:
    """A new link that voids the last one, or None once there is an instructor."""
    db.session.execute(sa.delete(Link).filter_by(purpose=Purpose.FIRST_INSTRUCTOR))
    if db.session.scalar(sa.select(User.id).where(User.can_create_courses).limit(1)):
        return None
    return _issue("accounts.set_up", Purpose.FIRST_INSTRUCTOR)


def password_link(user: User, issuer: User | None) -> str:
    """A link that sets the person's password. Without an issuer it comes from the command line, which may do so."""
    if issuer and not controls(issuer.id, user.id):
        raise Refusal(
            _(
                "This person is staff, or is also in a course that you do not teach. "
                "Whoever runs the server can make their link with “margem reset-link”."
            )
        )
    return _issue("accounts.choose_password", Purpose.PASSWORD, user_id=user.id, issuer_id=issuer and issuer.id)


def staff_link(by: Membership, role: Role) -> str:
    return _issue("accounts.accept_invitation", Purpose.STAFF, issuer_id=by.user_id, course_id=by.course_id, role=role)


def usable_link(token: str, purpose: Purpose) -> Link | None:
    """The link, if its issuer could still issue it today."""
    link = db.session.get(Link, _digest(token))
    if link is None or link.purpose != purpose or link.expires_at < utcnow():
        return None
    if link.issuer_id and link.user_id:
        return link if controls(link.issuer_id, link.user_id) else None
    if link.issuer_id:
        issuer = db.session.get(Membership, (link.course_id, link.issuer_id))
        return link if issuer and issuer.is_instructor else None
    return link


def use_up(link: Link) -> None:
    if not rows_changed(sa.delete(Link).filter_by(digest=link.digest)):
        raise Refusal(_("This link has just been used."))
