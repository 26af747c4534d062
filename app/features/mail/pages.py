"""The view code shared by a course's mail pages and the administrator's."""

import sqlalchemy as sa
from flask import Blueprint, abort, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _, ngettext
from flask_babel import lazy_gettext as _l
from sqlalchemy.orm import joinedload
from wtforms import RadioField, SelectChoice

from app.core.audit import Actor
from app.core.database import db
from app.core.installation import current_settings
from app.core.pages.access import MAX_ID
from app.core.pages.fields import Form, LineField, form_page, required
from app.core.pages.paging import requested_page
from app.core.pages.responses import commit_and_redirect
from app.domain.courses.members.models import Role
from app.domain.identity.forms import EMAIL_RULES, UNASSISTED
from app.features.mail import outbox
from app.features.mail.models import Mail, MailState


class InvitationForm(Form):
    email = LineField(_l("E-mail"), [required(), *EMAIL_RULES], render_kw={"inputmode": "email", **UNASSISTED})
    role = RadioField(
        _l("Role"),
        choices=[SelectChoice(Role.ASSISTANT, _l("Assistant")), SelectChoice(Role.INSTRUCTOR, _l("Instructor"))],
        default=Role.ASSISTANT,
    )


def mail_blueprint(name: str, module: str, url_prefix: str | None = None) -> Blueprint:
    """Return a blueprint whose routes answer 404 unless mail is configured."""
    bp = Blueprint(name, module, url_prefix=url_prefix)
    bp.before_request(lambda: None if current_settings().sends_mail else abort(404))
    return bp


def _invitation_form(by: Actor) -> InvitationForm:
    form = InvitationForm()
    if by.course_id is None:
        del form.role
    return form


def outbox_page(by: Actor, form: InvitationForm | None = None) -> ResponseReturnValue:
    counts = outbox.counts(by.course_id)
    page = requested_page(counts.total())
    worst_first = sa.case({MailState.FAILED: 0, MailState.WAITING: 1}, value=Mail.state, else_=2)
    query = sa.select(Mail).where(outbox.visible_in(by.course_id)).options(joinedload(Mail.user))
    mails = db.session.scalars(query.order_by(worst_first, Mail.id.desc()).slice(page.rows.start, page.rows.stop))
    return form_page("mail/outbox.html", form or _invitation_form(by), mails=mails.all(), counts=counts, page=page)


def invite(by: Actor) -> ResponseReturnValue:
    if not (form := _invitation_form(by)).validate():
        return outbox_page(by, form)
    outbox.invite(by, form.email.data.lower(), Role(form.role.data) if form.role else Role.INSTRUCTOR)
    return _confirm_queued(_("The invitation is on its way to %(address)s.", address=form.email.data))


def _confirm_queued(message: str) -> ResponseReturnValue:
    return commit_and_redirect(
        _("Queued. It will go when mail resumes.") if outbox.paused() else message, url_for(".messages")
    )


def confirm_sending(count: int) -> ResponseReturnValue:
    if not count:
        return commit_and_redirect(_("There was nothing left to send."), url_for(".messages"))
    return _confirm_queued(ngettext("%(num)d message is on its way.", "%(num)d messages are on their way.", count))


def _requested_mail_id() -> int | None:
    """Return the id of the message that the form names. None stands for all that failed."""
    return min(abs(request.form.get("mail", 0, type=int)), MAX_ID) if "mail" in request.form else None


def send_again(by: Actor) -> ResponseReturnValue:
    if "paused" in request.form:
        outbox.try_now(by)
        return commit_and_redirect(_("Trying the mail server again."), url_for(".messages"))
    return confirm_sending(outbox.send_again(by, _requested_mail_id()))


def discard(by: Actor) -> ResponseReturnValue:
    count = outbox.discard(by, _requested_mail_id())
    return commit_and_redirect(
        _("Discarded.") if count else _("That had already been sent or discarded."), url_for(".messages")
    )
