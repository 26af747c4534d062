"""What students can download of an exercise's private table."""

import pytest

from grading.lessons import load_lesson
from grading.lessons.held_out import split_table
from tests.support.folders import ROOT
from tests.support.school import Classroom

FOLDER = ROOT / "tests/samples/predicted"


@pytest.fixture
def settings(settings):
    return settings.model_copy(update={"lessons": (FOLDER,)})


def test_a_student_can_download_only_the_training_rows(app):
    room = Classroom(app, "predicted")
    student = room.add()
    url = f"{room.url}/exercises/{room.item('code', 'rent').id}"
    parts = split_table(FOLDER / "rent", load_lesson(FOLDER).exercises[0].judges["fit"].prediction)
    _header, *lines = student.get(f"{url}/files/flats_train.csv").text.splitlines()
    assert [float(line.partition(",")[0]) for line in lines] == parts.training.columns["area"]
    for name in ("flats.csv", "private/flats.csv", "private%2Fflats.csv"):
        assert student.get(f"{url}/files/{name}").status_code == 404
