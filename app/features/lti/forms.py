"""The form that registers an LMS."""

from typing import Any

from flask_babel import _
from flask_babel import lazy_gettext as _l
from wtforms.validators import Regexp, ValidationError

from app.core.audit import audit_condition
from app.core.pages.fields import Form, LineField, at_most, required
from app.core.pages.versions import EditForm
from app.domain.courses.members.access import course
from app.domain.identity.forms import AS_TYPED
from app.features.lti.models import LmsConnection
from app.features.lti.registration import PLATFORM_FIELDS, is_safe_address

# Where Moodle has its services, under its own address.
MOODLE_PATHS = {"login_url": "/mod/lti/auth.php", "token_url": "/mod/lti/token.php", "keys_url": "/mod/lti/certs.php"}


def _https(_form: Form, field: LineField) -> None:
    if field.data and not is_safe_address(field.data):
        raise ValidationError(_("Give a whole address that starts with https://."))


def _address(label: Any, *more: Any, **options: Any) -> LineField:
    return LineField(label, [*more, at_most(500), _https], render_kw={"inputmode": "url", **AS_TYPED}, **options)


def _identifier(label: Any) -> LineField:
    plain = Regexp(r"^[!-~]+$", message=_l("Copy it exactly: it has no spaces or accents."))
    return LineField(label, [required(), at_most(255), plain], render_kw=AS_TYPED)


class RegistrationForm(EditForm):
    issuer = _address(_l("Platform ID"), required(), description=_l("Also called the issuer. For Moodle, its address."))
    client_id = _identifier(_l("Client ID"))
    deployment_id = _identifier(_l("Deployment ID"))
    keys_url = _address(_l("Public keyset URL"))
    token_url = _address(_l("Access token URL"))
    login_url = _address(_l("Authentication request URL"))

    def __init__(self, connection: LmsConnection | None) -> None:
        super().__init__(
            audit_condition(course().id, "lms-registered", "lms-linked", "lms-removed"),
            also=connection and connection.context_id,
            obj=connection and connection.platform,
            deployment_id=connection and connection.deployment_id,
        )

    def platform(self) -> dict[str, str]:
        """Return the platform's fields, with Moodle's addresses for any that were left blank."""
        details = {name: self[name].data for name in PLATFORM_FIELDS}
        site = details["issuer"].rstrip("/")
        if blanks := {name: site + path for name, path in MOODLE_PATHS.items() if not details[name]}:
            details |= blanks | {"issuer": site}  # Moodle's has no slash at the end
        return details
