"""The paths asserted here are those that Moodle's XML importer and the MTF plugin's import_from_xml read."""

from itertools import product
from xml.etree import ElementTree

import pytest

from grading.authoring import export_to_moodle, names_by_reason, write_folder
from grading.lessons import load_lesson
from grading.questions import moodle
from tests.support.banks import from_text
from tests.support.folders import ROOT

LESSON = load_lesson(ROOT / "exercises/svm")
KEYS = ["FTTF", "TTFF", "FTTF", "FTTF", "FTFT"]


def questions(kind, lesson=LESSON, language="en", mtf=False):
    return ElementTree.fromstring(export_to_moodle([lesson], language, mtf=mtf).xml).findall(
        f"question[@type='{kind}']"
    )


def test_in_plain_moodle_one_of_sixteen_patterns_scores():
    for question, key in zip(questions("multichoice"), KEYS, strict=True):
        fractions = {
            "".join(filter(str.isalpha, answer.findtext("text"))): answer.get("fraction")
            for answer in question.findall("answer")
        }
        assert question.findtext("single") == "true"
        assert fractions == {"".join(each): "0" for each in product("TF", repeat=4)} | {key: "100"}
        assert question.findtext("questiontext/text").count("<li>") == 4


def test_the_mtf_plugin_scores_all_or_nothing():
    for question, key in zip(questions("mtf", mtf=True), KEYS, strict=True):
        columns = {column.get("number"): column.findtext("responsetext/text") for column in question.findall("column")}
        weights = question.findall("weight")
        right = {w.get("rownumber"): columns[w.get("columnnumber")][0] for w in weights if float(w.findtext("value"))}
        assert question.findtext("scoringmethod/text") == "mtfonezero"
        assert (question.findtext("numberofrows"), question.findtext("numberofcolumns"), len(weights)) == ("4", "2", 8)
        assert "".join(right[row.get("number")] for row in question.findall("row")) == key
        assert all(
            row.findtext("optiontext/text") and row.findtext("feedbacktext/text") for row in question.iter("row")
        )


@pytest.mark.parametrize(("language", "words"), [("en", "states that"), ("pt-BR", "afirma que"), (None, "afirma que")])
def test_open_questions_are_essays_with_the_rubric_for_graders_alone(language, words):
    essays = questions("essay", language=language)
    assert len(essays) == 5
    assert all(words in essay.findtext("graderinfo/text").lower() for essay in essays)
    assert not any(words in essay.findtext("questiontext/text").lower() for essay in essays)


def test_maths_is_left_for_mathjax_and_escaped_as_html():
    assert r"\(0 &lt; \alpha_i &lt; C\)" in questions("multichoice")[2].findtext("questiontext/text")


def test_a_slash_in_the_title_makes_no_subcategory():
    [category] = questions("category", LESSON.model_copy(update={"title": {"en": "SVM/SVR & co"}}))
    assert category.findtext("category/text") == "$course$/top/SVM//SVR & co"


# question_bank::fraction_options_full, in per cent. Moodle allows 0.001 either way.
MOODLE_TAKES = {*range(0, 101, 10), 5, 11.11111, 12.5, 14.28571, 16.66667, 25, 33.33333, 66.66667, 75, 83.33333}


def exported_gift(folder, answers):
    write_folder(folder / "bank", from_text(f"::Q::Which? {{{answers}}}").files)
    exported = export_to_moodle([load_lesson(folder / "bank")])
    return [float(answer.get("fraction")) for answer in ElementTree.fromstring(exported.xml).iter("answer")], exported


def test_a_credit_becomes_one_that_moodle_takes(tmp_path):
    fractions, exported = exported_gift(tmp_path, "=a ~%33%b ~%99%c ~%1%d ~e")
    assert fractions == [100, 33.33333, 90, 5, 0]
    assert list(names_by_reason(exported.changed)) == [moodle.ROUNDED_CREDIT]


@pytest.mark.parametrize("weights", [[33, 33, 34], [45, 55], [2, 98], *([100 / n] * n for n in (7, 11, 13, 20))])
def test_the_credits_of_checkboxes_still_add_up(tmp_path, weights):
    right = " ".join(f"~%{weight:.6f}%r{number}" for number, weight in enumerate(weights))
    fractions, _ = exported_gift(tmp_path, f"{right} ~%-45%wrong")
    assert {abs(fraction) for fraction in fractions} <= MOODLE_TAKES
    assert sum(fractions[:-1]) == pytest.approx(100, abs=1e-3) and min(fractions[:-1]) > 0 > fractions[-1]


def test_a_question_that_moodle_cannot_score_is_left_out(tmp_path):
    fractions, exported = exported_gift(tmp_path, " ".join(f"~%4%r{number}" for number in range(25)))
    assert (fractions, list(names_by_reason(exported.left_out))) == ([], [moodle.TOO_MANY_KEYS])


def test_exercises_are_listed_as_left_out():
    assert len(names_by_reason(export_to_moodle([LESSON]).left_out)["Moodle has no coding exercises."]) == 8
