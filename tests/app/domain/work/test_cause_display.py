"""A proved cause leads the report, and the dashboard counts it."""

import numpy as np
import pytest
import sqlalchemy as sa

from app.core.database import db
from app.core.jobs.models import Job, Lane
from app.domain.work.submissions.models import Result
from grading.reports import Report, message
from grading.reports.packing import pack
from grading.reports.report import COMPARISON, Cause, StoredPicture, StoredTable
from tests.support.school import soup, text_of

RETURNS_ZEROS = """import numpy as np
def fit_soft_margin(X, y, C):
    alpha = np.zeros(len(y))
    return alpha, np.zeros(X.shape[1]), 0.0
"""
CAUSE = Cause(
    kind="step",
    message=message("not-equal", name="α₅", found=1.0, expected=0.31),
    lines=[3, 999],
    table=StoredTable(headings=[message("example-entry"), message("example-found")], rows=[[5, -0.25]]),
    picture=StoredPicture(name=COMPARISON, arrays=pack({"right alpha": np.ones(3)})),
)


@pytest.fixture
def path(room, student, work_off):
    path = room.upload(student, "soft-margin", RETURNS_ZEROS).request.path
    work_off()
    stored = Report.model_validate_json(db.session.scalar(sa.select(Result.report)))
    db.session.execute(sa.update(Result).values(Result.columns_of(stored.model_copy(update={"cause": CAUSE}))))
    db.session.commit()
    return path


def test_the_page_and_the_dashboard_lead_with_the_cause(room, student, work_off, path):
    page = soup(student.get(path))
    cause = page.select_one("#causes > :first-child")
    assert "α₅ is 1, and should be 0.31." in cause.text and not page.select("#symptom")
    assert [line["data-line"] for line in cause.select(".marked")] == ["3"]
    assert cause.select_one("tbody td").text == "−0.25"

    student.get(cause.img["src"])
    work_off(Lane.DRAWINGS)
    assert b"<svg" in student.get(cause.img["src"]).data

    [link] = soup(room.instructor.get(f"{room.url}/dashboard")).select("#mistakes .finding a")
    assert link.text == cause.h2.text == "A step of the method goes wrong"
    assert "Made it: 1 of 1" in text_of(room.instructor.get(link["href"]))


def test_a_person_has_one_search_at_a_time_and_only_of_their_own_latest_file(room, student, work_off, path):
    other = room.upload(student, "hard-margin", RETURNS_ZEROS.replace("soft", "hard").replace(", C", "")).request.path
    work_off()
    db.session.execute(sa.delete(Job))
    db.session.commit()
    assert room.add().post(f"{path}/search").status_code == 404
    assert room.instructor.post(f"{path}/search").status_code == 403
    assert "Looking for the faulty line" in text_of(student.post(f"{path}/search"))
    assert "Another of your files" in text_of(student.post(f"{other}/search"))

    room.upload(student, "soft-margin", RETURNS_ZEROS + "# again\n")
    assert work_off(Lane.SEARCHES) == 1
    assert "none of them made" not in text_of(student.get(path))
    assert "Only your latest file" in text_of(student.post(f"{path}/search"))
