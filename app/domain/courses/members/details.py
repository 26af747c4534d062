"""Correct an account's name, e-mail address and student ID, which may give it to another person."""

from collections.abc import Collection, Mapping

import sqlalchemy as sa
from flask import flash
from flask_babel import _
from werkzeug import Response

from app.core.audit import Actor, Changes, record, set_and_diff
from app.core.database import db, locked
from app.core.pages.responses import commit_and_flash_outcome
from app.core.refusal import Refusal
from app.domain.courses.members.access_reset import reset_access
from app.domain.courses.members.enrolment import can_manage_account
from app.domain.courses.members.models import Membership
from app.domain.identity.forms import DetailsForm
from app.domain.identity.links import void_links
from app.domain.identity.models import User
from app.domain.identity.revocation import can_sign_in


def require_control(by: Membership, user_id: int) -> User:
    """Lock and return the account. Raise `Refusal` unless this instructor may change it."""
    user: User | None = db.session.scalar(locked(sa.select(User).filter_by(id=user_id)))
    if user is None or not can_manage_account(by.user_id, user_id):
        raise Refusal(_("This account is also used outside your courses, so you cannot change it."))
    return user


def replaced_logins(user: User, details: Mapping[str, str | None]) -> set[str]:
    """Return the names of the logins that `details` change. IDs ignore case and leading zeros."""
    replaced = set()
    if (email := details.get("email")) and email != user.email:
        replaced.add("email")
    student_id = details.get("student_id")
    if student_id and student_id.lower().lstrip("0") != (user.student_id_key or "").lstrip("0"):
        replaced.add("student_id")
    return replaced


def may_change_owner(user: User, details: Mapping[str, str | None]) -> bool:
    """Whether the person who uses the account may not be the one whom `details` describe.

    Whoever made their own account may have typed a classmate's logins. Any other account was opened by a link,
    which may have gone to the wrong address.
    """
    if user.self_registered:
        return bool(replaced_logins(user, details))
    return user.email is not None and details.get("email", user.email) != user.email


def change_details(by: Actor, user: User, details: Mapping[str, str | None], *, keep_access: bool = False) -> bool:
    """Save the details, and return whether any changed. The caller checks permission.

    If the account may change owner, all access to it is revoked, unless `keep_access` is set.
    """
    changes_owner = may_change_owner(user, details) and not keep_access
    changes = set_and_diff(user, details)
    try:
        db.session.flush()
    except sa.exc.IntegrityError:
        db.session.rollback()
        raise Refusal(_("Another account has that e-mail address or student ID.")) from None
    replaces_login = any(before for name, (before, _after) in changes.items() if name != "name")
    # One-time links may have been sent to the wrong address.
    if replaces_login and (voided := void_links([user.id])):
        changes["valid_links"] = (voided, 0)
    if changes:
        record(by, "details-corrected", changes, student_id=user.id)
    if changes_owner:
        reset_access(by, user)
        if "email" in changes:  # nothing is left that its maker could get back in with
            user.self_registered = False
    return bool(changes)


def release_logins(user: User, names: Collection[str]) -> Changes:
    """Remove the named logins, which are someone else's, from the account. It keeps its work."""
    changes = set_and_diff(user, dict.fromkeys(names))
    if changes:
        void_links([user.id])
        if not (user.email or user.student_id):
            user.sign_out_everywhere()
    db.session.flush()
    return changes


def save_details(by: Actor, user: User, form: DetailsForm, target: str) -> Response:
    was_in_use = can_sign_in(user)
    changed = change_details(by, user, form.details(), keep_access=form.keeps_access)
    response = commit_and_flash_outcome(changed, _("Saved."), target)
    if was_in_use and not can_sign_in(user):
        flash(_("The account's password, sessions and tokens have ended. Give its owner a link."), "warning")
    return response
