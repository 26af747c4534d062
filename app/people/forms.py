from flask_babel import _
from flask_babel import lazy_gettext as _l
from wtforms.validators import Optional, ValidationError

from app.accounts.forms import AS_TYPED, EMAIL_RULES, STUDENT_ID_RULES
from app.courses.members import folded
from app.web.fields import Form, LineField, at_most, required

UNASSISTED = {"autocomplete": "off", **AS_TYPED}


class DetailsForm(Form):
    name = LineField(_l("Full name"), [required(), at_most(120)], render_kw={"autocomplete": "off"})
    email = LineField(
        _l("E-mail"),
        [Optional(), *EMAIL_RULES],
        render_kw=UNASSISTED,
    )
    student_id = LineField(
        _l("Student ID"),
        [Optional(), *STUDENT_ID_RULES],
        render_kw=UNASSISTED,
    )

    def details(self) -> dict[str, str | None]:
        email, student_id = (self.email.data or "").lower(), self.student_id.data
        return {"name": self.name.data, "email": email or None, "student_id": student_id or None}


class ErasureForm(Form):
    confirmation = LineField(_l("Type the student's name to confirm"), [required()], render_kw=UNASSISTED)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.expected = name

    def validate_confirmation(self, field: LineField) -> None:
        if folded(field.data or "").split() != folded(self.expected).split():
            raise ValidationError(_("That is not this student's name. Nothing was erased."))
