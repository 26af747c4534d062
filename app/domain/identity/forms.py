"""The forms for signing in, and for creating and editing accounts."""

from flask_babel import _
from flask_babel import lazy_gettext as _l
from flask_babel.speaklater import LazyString
from wtforms import BooleanField, PasswordField
from wtforms.validators import InputRequired, Length, Optional, Regexp

from app.core.audit import audit_condition
from app.core.pages.fields import Form, LineField, at_most, required
from app.core.pages.languages import language
from app.core.pages.versions import EditForm
from app.core.refusal import Refusal
from app.domain.identity.models import User
from app.domain.identity.passwords import add_user, hash_password
from app.domain.identity.revocation import can_sign_in
from app.domain.identity.sessions import me

EMAIL_PATTERN = r"^[^@\s]+@[^@\s]+\.[^@\s.]+$"
EMAIL_RULES = (at_most(254), Regexp(EMAIL_PATTERN, message=_l("That does not look like an e-mail address.")))
STUDENT_ID_RULES = (at_most(40), Regexp(r"^[^@\s]+$", message=_l("A student ID has no spaces and no @.")))
AS_TYPED = {"autocapitalize": "none", "spellcheck": "false"}
UNASSISTED = {"autocomplete": "off", **AS_TYPED}


def _new_password(label: LazyString) -> PasswordField:
    length = Length(8, 200, _l("Use from 8 to 200 characters."))
    return PasswordField(
        label,
        [InputRequired(_l("Fill this in.")), length],
        description=_l("At least 8 characters."),
        render_kw={"autocomplete": "new-password"},
    )


class SignInForm(Form):
    login = LineField(
        _l("E-mail or student ID"), [required(), at_most(254)], render_kw={"autocomplete": "username", **AS_TYPED}
    )
    password = PasswordField(
        _l("Password"),
        [InputRequired(_l("Fill this in.")), at_most(200)],
        render_kw={"autocomplete": "current-password"},
    )


class StaffAccountForm(Form):
    name = LineField(_l("Full name"), [required(), at_most(120)], render_kw={"autocomplete": "name"})
    email = LineField(
        _l("E-mail"),
        [required(), *EMAIL_RULES],
        render_kw={"autocomplete": "email", "inputmode": "email", **AS_TYPED},
    )
    password = _new_password(_l("Password"))

    def create_user(self, **details: object) -> User:
        password_hash = hash_password(self.password.data)
        user = User(name=self.name.data, email=self.email.data, password_hash=password_hash, **details)
        user.language = language()
        return add_user(user)


class StudentAccountForm(StaffAccountForm):
    student_id = LineField(
        _l("Student ID (optional)"),
        [Optional(), *STUDENT_ID_RULES],
        description=_l("It matches your grades to the university's records."),
        render_kw=AS_TYPED,
    )


class ChoosePasswordForm(Form):
    password = _new_password(_l("New password"))


class ChangePasswordForm(Form):
    current = PasswordField(_l("Current password"), [at_most(200)], render_kw={"autocomplete": "current-password"})
    password = _new_password(_l("New password"))


class DetailsForm(EditForm):
    """The form on which staff correct a person's name and logins."""

    name = LineField(_l("Full name"), [required(), at_most(120)], render_kw={"autocomplete": "off"})
    email = LineField(_l("E-mail"), [Optional(), *EMAIL_RULES], render_kw=UNASSISTED)
    student_id = LineField(_l("Student ID"), [Optional(), *STUDENT_ID_RULES], render_kw=UNASSISTED)
    same_person = BooleanField(
        _l("I know that the right person uses this account: keep their password"),
        description=_l(
            "Otherwise a change of e-mail address, or of an ID that the student typed, ends the account's password, "
            "sessions and tokens. Its work stays."
        ),
    )

    def __init__(self, course_id: int | None, user: User) -> None:
        causes = ("details-corrected", "accounts-merged", "access-revoked", "login-reassigned", "address-claimed")
        super().__init__(audit_condition(course_id, *causes, student_id=user.id), obj=user)
        self.has_login = bool(user.email or user.student_id)
        self.is_own_account = user is me()
        if self.is_own_account or not can_sign_in(user):
            del self.same_person

    @property
    def keeps_access(self) -> bool:
        return self.is_own_account or bool(self.same_person and self.same_person.data)

    def details(self) -> dict[str, str | None]:
        email = (self.email.data or "").lower()
        student_id = self.student_id.data
        if self.has_login and not (email or student_id):
            raise Refusal(_("Keep an e-mail address or a student ID: the student signs in with it."))
        return {"name": self.name.data, "email": email or None, "student_id": student_id or None}
