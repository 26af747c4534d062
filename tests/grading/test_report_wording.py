"""A report's numbers can be read in either language, and no sentence is said twice."""

import pytest

from grading.reports import Report, condense, message, render_message, render_report
from grading.reports.report import Cause, CheckResult, Observation, ReportError, Symptom
from tests.support.grading import EXERCISES

TEMPLATES = {"said": dict.fromkeys(("en", "pt-BR"), "{found}, {percent}% ({rows})")}


@pytest.mark.parametrize(
    ("values", "language", "text"),
    [
        ((366.2, 79.69, [2, 5]), "pt-BR", "366,2; 79,69% (2, 5)"),
        ((366.2, 7969.0, [0.5, -1.25]), "pt-BR", "366,2; mais de 1000% (0,5; -1,25)"),
        ((123456.7, 1e12, [0.5, 2]), "en", "123457, more than 1000% (0.5, 2)"),
        ((-0.0, 2.004, (3, 4)), "en", "0, 2.004% ((3, 4))"),
    ],
)
def test_numbers_stay_apart(values, language, text):
    said = message("said", **dict(zip(("found", "percent", "rows"), values, strict=True)))
    stored = type(said).model_validate_json(said.model_dump_json())
    assert render_message(stored, language, TEMPLATES) == text


def condensed(report):
    return condense(render_report(report, EXERCISES["soft-margin"], "\n".join(["pass"] * 9), "en"), "en")


def test_a_sentence_is_kept_where_it_is_first_read():
    of_b, of_w = (message("not-finite", name=name, value="not a number") for name in "bw")
    checks = [
        CheckResult(id=name, status="failed", share=0.5, message=text)
        for name, text in [("bias", of_b), ("weights", of_w)]
    ]
    errors = [ReportError(message=of_b, lines=[3])]
    report = condensed(Report(score=0, checks=checks, errors=errors, symptom=Symptom(check="bias", message=of_b)))
    assert report.symptom.message == render_message(of_b, "en")
    assert [said.message for said in (*report.errors, *report.checks)] == [
        "",
        "For the reason given above.",
        "w contains not a number.",
    ]


def test_no_sentence_is_left_without_the_one_that_it_follows():
    removed = message("removed-name", old="np.mat", new="np.asmatrix")
    other = message("removed-name", old="np.mat", new="x")
    checks = [CheckResult(id="bias", status="failed", share=0.5, message=text) for text in (removed, other)]
    report = condensed(Report(score=0, free=removed, checks=checks))
    assert [check.message for check in report.checks] == ["For the reason given above.", render_message(other, "en")]


def test_a_reason_for_skipping_is_given_once():
    skipped = [CheckResult(id=name, status="skipped", share=0.3, message=message("too-far")) for name in "abc"]
    first, *others = (check.message for check in condensed(Report(score=0, checks=skipped)).checks)
    assert first.startswith("This counts only") and others == ["", ""]


def test_a_mistake_that_the_cause_names_is_not_listed_again():
    cause = Cause(kind="problem", message=message("mistake:bias-undefined"))
    report = condensed(Report(score=0, cause=cause, mistakes=["bias-undefined", "not-converged"]))
    assert report.cause.text.startswith("The case with no free support vector is not handled. It fails only")
    assert [mistake.id for mistake in report.mistakes] == ["not-converged"] and report.cause.pauses


def test_an_observation_of_an_earlier_release_still_opens():
    seen = Observation(message=message("set-once", name="b", lines="3, 4"), lines=[3, 4])
    assert (
        condensed(Report(score=0, observations=[seen]))
        .observations[0]
        .message.startswith("b gets its value in line 3, 4")
    )
