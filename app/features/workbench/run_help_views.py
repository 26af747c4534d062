"""Keep a Run's code, so that its author can ask for help with it."""

from flask import Blueprint, request, url_for
from flask.typing import ResponseReturnValue

from app.core.pages.access import Access, allow
from app.core.pages.responses import redirect_after_commit
from app.domain.courses.members.access import COURSE, member
from app.domain.work.submissions.submitting import submit_code
from app.features.workbench.run_views import run_or_404
from app.features.workbench.uploads import lock_exercise

bp = Blueprint("run_help", __name__, url_prefix=COURSE)


@bp.post("/runs/<int:run_id>/help")
@allow(Access.MEMBER)
def keep(run_id: int) -> ResponseReturnValue:
    """Store the code as a pre-check, which is free, outlasts the next Run, and gives staff a report."""
    run = run_or_404(run_id)
    submission, _is_new = submit_code(member(), lock_exercise(run.item), "", run.source, precheck=True)
    line = request.form.get("line", type=int)
    return redirect_after_commit(url_for("help.ask", submission_id=submission.id, line=line, _anchor="chosen"))
