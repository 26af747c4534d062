"""The forms in which a comment is written or reworded."""

from typing import Any

import sqlalchemy as sa
from flask import request
from flask_babel import _
from flask_babel import lazy_gettext as _l
from wtforms import IntegerField, TextAreaField, ValidationError

from app.core.pages.fields import Form, at_most, required
from app.core.pages.versions import EditForm
from app.domain.comments.models import WHOLE_CODE, Comment
from app.domain.work.submissions.models import CodeSubmission
from app.domain.work.submissions.presentation import line_count
from grading.text import tidy_text

MAX_CHARACTERS = 2000


class MessageField(TextAreaField):
    """A few paragraphs. Without JavaScript, a comment that is picked for reuse is added to them here."""

    def __init__(self, label: Any, rows: int = 3, **options: Any) -> None:
        super().__init__(label, [required(), at_most(MAX_CHARACTERS)], render_kw={"rows": rows}, **options)

    def process_formdata(self, valuelist: list[str]) -> None:
        parts = map(tidy_text, [*valuelist[:1], request.form.get("reuse", "")])
        self.data = "\n\n".join(filter(None, parts))


class LineForm(Form):
    """Text for one of the submission's lines."""

    line = IntegerField(default=WHOLE_CODE)

    def __init__(self, submission: CodeSubmission, **options: Any) -> None:
        super().__init__(**options)
        self.last_line = line_count(submission)

    def validate_line(self, field: IntegerField) -> None:
        if field.errors or not WHOLE_CODE <= (field.data or 0) <= self.last_line:
            field.data = WHOLE_CODE
            self.form_errors.append(_("Choose one of the code's lines."))
            raise ValidationError


class RemarkForm(LineForm):
    text = MessageField(
        _l("Comment"), id="comment-text", description=_l("The student sees it at once, with your name.")
    )

    def __init__(self, submission: CodeSubmission, **options: Any) -> None:
        super().__init__(submission, **options)
        if submission.item.parent_id:
            self.text.description = _("The student sees it, with your name, once the exam's key is out.")


class RewordingForm(EditForm):
    text = MessageField(_l("Comment"))

    def __init__(self, comment: Comment, **options: Any) -> None:
        # The comment itself shows a colleague's change. The audit log would name the student to a marker.
        super().__init__(sa.false(), also=bool(comment.deleted_at), obj=comment, **options)
        self.text.id = self.text.label.field_id = f"comment-text-{comment.id}"
