"""An image may have 25 megapixels. A lesson that is in use keeps a larger one."""

import shutil

import pytest
from PIL import Image

from grading.authoring import text_problems
from grading.lessons import load_lesson
from tests.support.folders import ROOT


@pytest.mark.parametrize(
    ("side", "is_refused", "opens"),
    [(5000, False, True), (5001, True, True), (13000, True, True), (14000, True, False)],
)
def test_an_image_with_too_many_pixels_cannot_be_published(tmp_path, side, is_refused, opens):
    folder = shutil.copytree(ROOT / "docs/example-lesson", tmp_path / "lesson")
    (folder / "images").mkdir()
    Image.new("1", (side, side)).save(folder / "images/large.png")
    (folder / "best_split/statement.en.md").write_text("![Black](images/large.png)")
    refusal = "the image has more than 25 megapixels; scale it down"
    assert [problem.message for problem in text_problems(folder)] == [refusal] * is_refused
    assert list(load_lesson(folder).images.values()) == ["images/large.png"] * opens
