"""Compose each kind of mail just before it is sent. A composer returns None if the mail is no longer needed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import groupby

import sqlalchemy as sa
from babel.dates import format_datetime
from flask import current_app, url_for
from flask_babel import _, force_locale, get_locale, ngettext

from app.core.database import db, locked
from app.core.installation import current_settings
from app.core.pages.responses import public_url
from app.domain.courses.items.access import full_item_name, item_url
from app.domain.courses.items.models import Item
from app.domain.courses.members.directory import ACTIVATED
from app.domain.courses.members.enrolment import student_user_ids
from app.domain.courses.members.invitations import may_give_link
from app.domain.courses.members.models import Course, Membership, Role
from app.domain.courses.members.pending_enrolments import find_pending_enrolment
from app.domain.identity.links import link_to_mail
from app.domain.identity.models import OneTimeLink, Purpose, User
from app.domain.identity.passwords import find_user
from app.features.mail.deadlines import due_reminders
from app.features.mail.models import Mail, MailKind

RESET_LIFETIME = timedelta(hours=1)


@dataclass
class Letter:
    """A composed message, with the link and the deadlines that it mentions."""

    address: str
    subject: str
    paragraphs: list[str]
    link: OneTimeLink | None = None
    deadlines: dict[Item, datetime] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return "\n\n".join(self.paragraphs) + "\n"


def _locked_recipient(mail: Mail) -> User | None:
    """Lock and return the recipient, so that their address cannot change before the link is made."""
    user: User | None = db.session.scalar(locked(sa.select(User).filter_by(id=mail.user_id)))
    return user


def _reset(mail: Mail) -> Letter | None:
    """Compose a password reset. It omits the account's name, which a stranger may have chosen."""
    if (user := _locked_recipient(mail)) is None or not user.email:
        return None
    details = {"purpose": Purpose.PASSWORD, "user_id": user.id, "sent_to": user.email}
    path, link = link_to_mail("links.choose_password", RESET_LIFETIME, **details)
    paragraphs = [
        _("Someone asked for a new password for your account in Margem. Choose it here:"),
        public_url(path),
        _("The link works once, within an hour. If you did not ask for it, ignore this message: nothing has changed."),
    ]
    return Letter(user.email, _("Your new password in Margem"), paragraphs, link)


def _authorised_sender(mail: Mail) -> User | None:
    """Return the sender, if they still have the right to send this mail."""
    if mail.sender is None or mail.course is None:
        return mail.sender if mail.sender and mail.sender.is_admin else None
    member = db.session.get(Membership, (mail.course_id, mail.sender_id))
    return mail.sender if member and member.is_instructor and not mail.course.archived else None


def _invitation(mail: Mail) -> Letter | None:
    if (sender := _authorised_sender(mail)) is None:
        return None
    details = {"issuer_id": sender.id, "course_id": mail.course_id, "role": mail.role, "sent_to": mail.address}
    path, link = link_to_mail("links.accept_invitation", purpose=Purpose.STAFF, **details)
    if mail.course is None:
        subject = _("%(name)s invites you to teach with Margem", name=sender.name)
    elif mail.role == Role.INSTRUCTOR:
        subject = _("%(name)s invites you to teach %(course)s", name=sender.name, course=mail.course.name)
    else:
        subject = _("%(name)s invites you to assist in %(course)s", name=sender.name, course=mail.course.name)
    paragraphs = [f"{subject}.", _("Accept here:"), public_url(path), _link_terms()]
    if (user := find_user(mail.address)) and user.password_hash is None:
        paragraphs += _password_advice(user, mail.address)
    return Letter(mail.address, subject, paragraphs, link)


def _link_terms() -> str:
    return _("The link works once, within 14 days. It is yours alone, so do not pass it on.")


def _class_list(mail: Mail) -> Letter | None:
    """Compose the message that gives a listed student a password link, or a link to accept their enrolment."""
    sender = _authorised_sender(mail)
    user = _locked_recipient(mail)
    course = mail.course
    if not (sender and user and course):
        return None
    is_enrolled = db.session.scalar(sa.select(sa.literal(user.id).in_(student_user_ids(course.id))))
    place = find_pending_enrolment(course, user.id)
    recipient = place or user
    address = recipient.email
    if not (is_enrolled or place) or not address:
        return None
    subject = _("Your place in %(course)s", course=course.name)
    opening = [
        _("Hello, %(name)s.", name=recipient.name),
        _("%(name)s has put you on the class list of %(course)s, in Margem.", name=sender.name, course=course.name),
    ]
    accept_url = public_url(url_for("places.take", token=place.token)) if place else None
    is_activated = db.session.scalar(sa.select(ACTIVATED).where(User.id == user.id))
    # The account's own address could get a link from /forgot too, so that one needs nobody's authority.
    issuer_id = sender.id if may_give_link(sender.id, user.id) else None
    if not is_activated and (issuer_id or address == user.email):
        details = {"user_id": user.id, "issuer_id": issuer_id, "course_id": course.id, "sent_to": address}
        path, link = link_to_mail("links.choose_password", purpose=Purpose.PASSWORD, **details)
        paragraphs = [*opening, _("Choose your password here:"), public_url(path), _link_terms()]
        if accept_url:  # using another course's link ends this one
            paragraphs += [_("If you have already chosen a password, accept your place here:"), accept_url]
        return Letter(address, subject, paragraphs, link)
    if accept_url is None:
        return None
    accept = _(
        "An account here already has your address or student ID. "
        "Open this link to accept with it, or to say that it is not yours:"
    )
    return Letter(address, subject, [*opening, accept, accept_url, *_password_advice(user, address)])


def _password_advice(user: User, address: str) -> list[str]:
    """Return paragraphs that tell the reader at `address` how to get a password."""
    if not user.email:
        return [_("If you have no password yet, ask the instructor of your other course in Margem for a link.")]
    if address == user.email:
        advice = _("If you have no password yet, or have forgotten it, get a link to choose one here:")
    else:
        advice = _(
            "If you have no password yet, or have forgotten it, give your student ID here. "
            "A link will go to the address that your account has, which is not this one:"
        )
    return [advice, public_url(url_for("forgot.ask"))]


def _deadline_paragraph(course: Course, deadline: datetime, items: list[Item]) -> str:
    time = format_datetime(deadline, "EEEE, d MMM, HH:mm", tzinfo=course.zone, locale=get_locale())
    lines = (f"- {full_item_name(item)}\n  {public_url(item_url(item))}" for item in items)
    return "\n".join([_("Due %(time)s", time=time) + f" ({course.timezone})", *lines])


def _reminder(mail: Mail) -> Letter | None:
    user = mail.user
    course = mail.course
    if not (user and user.email and course):
        return None
    due = due_reminders(course, user.id).get(user.id)
    if not due:
        return None
    by_deadline = groupby(sorted(due, key=due.__getitem__), due.__getitem__)
    paragraphs = [
        _("You have not handed in the following yet."),
        *(_deadline_paragraph(course, deadline, list(items)) for deadline, items in by_deadline),
        *(_password_advice(user, user.email) if user.password_hash is None else []),
        _("You asked for these reminders. You can stop them on the course's page:"),
        public_url(url_for("progress.overview", course_id=course.id, _anchor="reminders")),
    ]
    subject = ngettext("%(num)d item is due soon", "%(num)d items are due soon", len(due))
    return Letter(user.email, f"{course.name}: {subject}", paragraphs, deadlines=due)


COMPOSERS: dict[str, Callable[[Mail], Letter | None]] = {
    MailKind.RESET: _reset,
    MailKind.INVITATION: _invitation,
    MailKind.CLASS_LIST: _class_list,
    MailKind.REMINDER: _reminder,
}


def compose(mail: Mail) -> Letter | None:
    """Compose the mail in its reader's language. Commits its link, which must work as soon as it arrives."""
    language = (mail.user and mail.user.language) or mail.language
    # A worker has no request, and `url_for` needs one.
    with current_app.test_request_context(base_url=current_settings().url), force_locale(language.replace("-", "_")):
        letter = COMPOSERS[mail.kind](mail)
        db.session.commit()
    return letter
