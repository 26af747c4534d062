"""The Regrade page's form for a question with a key."""

from typing import Any

from wtforms import Field

from app.core.audit import audit_condition
from app.core.pages.fields import LineField, at_most
from app.core.pages.versions import EditForm
from app.domain.grades.corrections.fields import KeyField, YesNoField, must_choose
from app.domain.grades.corrections.keys import EarlierWording, KeyPlan


class KeyForm(EditForm):
    """A key for each part, by its fingerprint. An earlier wording either follows that key, or has its own."""

    plan: KeyPlan
    wordings: list[EarlierWording]  # those that the page shows

    reason = LineField(validators=[at_most(500)])

    def follows(self, wording: EarlierWording) -> Field:
        return self[f"follows-{wording.name}"]

    @property
    def keys(self) -> dict[str, Any]:
        return {field.name: field.data for field in self if isinstance(field, KeyField)}

    @property
    def verdicts(self) -> dict[str, bool]:
        chosen = {wording.name: self.follows(wording).data for wording in self.wordings}
        return {name: follows for name, follows in chosen.items() if follows is not None}

    def validate(self, extra_validators: Any = None) -> bool:
        """Also require staff to say whether an earlier wording is the same question, where that decides its key."""
        keys = self.keys
        in_doubt = [wording for wording in self.wordings if wording.is_answered and self.plan.disagrees(wording, keys)]
        return super().validate({self.follows(wording).name: [must_choose] for wording in in_doubt})


def key_form(plan: KeyPlan) -> KeyForm:
    """Build the form, with fields for each part and for the earlier wordings that may need a decision."""
    keys = plan.keys({})

    def is_shown(wording: EarlierWording) -> bool:
        revision = wording.revision
        if wording.is_answered and (revision.edits or not revision.new or wording.follows is False):
            return True
        return plan.disagrees(wording, keys) and (wording.is_answered or wording.is_corrected)

    wordings = list(filter(is_shown, plan.wordings))
    fields: dict[str, Any] = {
        part.fingerprint: KeyField(part, default=keys[part.fingerprint]) for part in plan.question.parts
    }
    for wording in wordings:
        fields[wording.name] = KeyField(wording.revision.old, default=wording.key)
        fields[f"follows-{wording.name}"] = YesNoField(default=wording.follows)
    form_class = type("KeyForm", (KeyForm,), fields | {"plan": plan, "wordings": wordings})
    form: KeyForm = form_class(audit_condition(plan.item.course_id, "key-corrected", "lesson-moved"))
    return form
