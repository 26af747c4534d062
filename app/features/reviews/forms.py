"""The forms for asking for a review or for help, answering one, and setting the time to ask."""

from flask_babel import _
from flask_babel import lazy_gettext as _l

from app.core.audit import audit_condition
from app.core.pages.fields import Form, NumberField
from app.core.pages.languages import exact
from app.core.pages.versions import EditForm
from app.domain.comments.forms import LineForm, MessageField
from app.domain.courses.members.access import course, member
from app.features.reviews.answering import ANSWERED
from app.features.reviews.models import ReviewRequest, ReviewWindow
from app.features.reviews.subjects import maximum_of
from app.features.reviews.windows import CHANGES_OF_SCORE, WINDOW_CHANGED


class AskingForm(Form):
    grounds = MessageField(
        _l("Why should it be reviewed?"),
        rows=5,
        description=_l("Say which part you disagree with, and why. The score may go up or down."),
    )


class QuestionForm(LineForm):
    text = MessageField(
        _l("Your question"),
        rows=4,
        description=_l("Say what you expected, and what you tried. To ask about another line, click or tap it."),
    )


class HelpForm(Form):
    reply = MessageField(_l("Reply"), rows=5, description=_l("The student sees it beside the line, with your name."))


class WindowForm(EditForm):
    days = NumberField(
        _l("Days to ask for a review"),
        0,
        365,
        whole=True,
        optional=True,
        description=_l("Counted from when a score comes out or changes. Blank: no reviews, only help."),
    )

    def __init__(self, window: ReviewWindow | None) -> None:
        super().__init__(audit_condition(course().id, WINDOW_CHANGED), obj=window)


class AnswerForm(EditForm):
    reply = MessageField(_l("Reply"), rows=5, description=_l("The student sees it, with your name."))
    points = NumberField("", 0, 0, optional=True, description=_l("Blank: the score stands."))

    def __init__(self, request: ReviewRequest, score: float | None) -> None:
        maximum = maximum_of(request.subject, course())
        causes = (ANSWERED, "answer-marked", *CHANGES_OF_SCORE)
        super().__init__(audit_condition(course().id, *causes, student_id=request.user_id), also=[score, maximum])
        self.points.high = maximum
        self.points.label.text = _("New score, from 0 to %(top)s", top=exact(maximum))
        if not member().is_instructor:
            del self.points
