"""How each type reads and scores an answer."""

from xml.etree import ElementTree

import pytest

from grading.authoring import export_to_moodle
from grading.questions import InvalidAnswer
from grading.questions.formulas import evaluate
from grading.questions.number_fields import as_formula
from tests.support.authoring import EXAMPLE, QUESTIONS
from tests.support.grading import LESSON
from tests.support.questions import asked, score


def test_what_is_not_plain_counts_only_once_its_reading_was_shown():
    question = asked("numeric", key=1000)
    for form in (
        {"typed": "1.000"},
        {"typed": "1e3"},
        {"typed": "1e3", "read_as": "1000"},
        {"typed": "2e3", "read_as": "1000", "read_of": "2e3"},
        {"typed": "1,000", "read_as": "1", "read_of": "1"},
    ):
        with pytest.raises(InvalidAnswer) as refused:
            question.read({}, form)
        assert refused.value.is_ambiguous
    assert [score(question, typed="1.000", read_as=meant) for meant in ("1", "1000")] == [0, 1]
    assert score(question, typed="1000") == 1


def test_a_unit_is_optional_and_another_is_refused():
    question = asked("numeric", key=50, unit="m/s")
    assert score(question, typed="50") == score(question, typed="50m/s", read_as="50") == 1
    with pytest.raises(InvalidAnswer, match="m/s"):
        question.read({}, {"typed": "50 M/s", "read_as": "50"})
    assert score(asked("numeric", key=50, unit="%"), typed="50 %", read_as="50") == 1


@pytest.mark.parametrize(
    ("key", "tolerance", "right", "wrong"),
    [
        (0, 0, "0", "0.0001"),
        (0, "5%", "0", "0.01"),
        (0.3, 0.1, "0.4", "0.4001"),
        (0.3, 0.1, "0.2", "0.1999"),
        (-1.1, "10 %", "-1.21", "-1.2101"),
        ("0.1 + 0.2", 0, "0.3", "0.31"),
        ("0,5", "0,1", "0.6", "0.61"),
        ("0.1 + 0.2 - 0.3", "1%", "0", "0.0001"),
    ],
)
def test_zero_and_the_edge_of_the_tolerance_are_right(key, tolerance, right, wrong):
    question = asked("numeric", key=key, tolerance=tolerance)
    assert (score(question, typed=right), score(question, typed=wrong)) == (1, 0)


def test_a_tiny_key_is_not_zero_and_a_shown_key_is_right():
    tiny = asked("numeric", prompt="[[n]]", key="0.5^n", value=[{"name": "n", "min": 50, "max": 60}])
    assert score(tiny, typed="0") == score(asked("numeric", key="−200"), typed="-199") == 0
    for question in (tiny, asked("numeric", key=1234567.8, tolerance=0.01), asked("numeric", key="1/3", tolerance=0)):
        ((shown, _tolerance),) = question.judge(None, {})[0].shown.keys
        assert score(question, typed=shown, read_as=shown) == 1


def test_adding_a_right_answer_keeps_the_order_of_the_others():
    question = asked("short", option=[{"text": "não *"}, {"text": "*linear*", "key": True}])
    corrections = {question.part.fingerprint: "*linear*\nafim"}
    assert [score(question, corrections, typed=each) for each in ("não linear", "linear", "afim")] == [0, 1, 1]


def test_drawn_values_differ_and_tell_the_known_mistakes_from_the_key():
    for question in (QUESTIONS["distance"], *(each for pause in LESSON.pauses for each in pause.practice)):
        draws = [question.draw(bytes([seed])) for seed in range(40)]
        assert len({str(values) for values in draws}) > 15
        for values in draws:
            assert "[[" not in "".join(question.prompt_with(values).values())
            for known in question.options:
                response = {"number": str(evaluate(known.value, values)), "values": values}
                (verdict,) = question.judge(response, {})
                assert not verdict.right and verdict.notes[0].feedback


def test_a_value_is_written_as_the_language_writes_it():
    question = asked(
        "numeric",
        prompt={"en": "[[a]], $x^[[a]]$", "pt-BR": "[[a]], $x^[[a]]$"},
        key="a",
        value=[{"name": "a", "min": -1.5, "max": -1.5}],
    )
    assert question.prompt_with(question.draw(None)) == {"en": "−1.5, $x^{-1.5}$", "pt-BR": "−1,5, $x^{-1{,}5}$"}


@pytest.mark.parametrize(
    "formula",
    ["__import__('os')", "a.real", "[1] * 9", "lambda x: 1", "'a' * 9", "1 +", "(" * 200, "1,000", "1.000", "f(**a)"],
)
def test_only_arithmetic_is_a_formula(formula):
    with pytest.raises(ValueError, match=r"formula|more than one way"):
        as_formula(formula)


@pytest.mark.parametrize("formula", ["9^9^9^9", "1/0", "sqrt(-1)", "(-8)^0.5", "round(1, 9^9)", "sqrt", "1j", "max()"])
def test_a_formula_with_no_value_has_none(formula):
    assert evaluate(formula, {}) is None


def test_the_order_of_options_does_not_tell_the_key():
    options = [{"text": text} for text in "abcd"]
    first, second = (asked("choice", option=[{**each[0], "key": True}, *each[1:]]) for each in (options, options[::-1]))
    assert [first.options[each].text for each in first.draw(None)] == [
        second.options[each].text for each in second.draw(None)
    ]


@pytest.mark.parametrize(
    ("ticked", "partial"), [("01", 1), ("0", 0.5), ("012", 0.5), ("0123", 0), ("23", 0), ("02", 0)]
)
def test_ticks_score_all_or_nothing_or_in_part(ticked, partial):
    options, form = [{"text": str(each), "key": each < 2} for each in range(4)], {f"o{each}": "y" for each in ticked}
    assert score(asked("multiple", option=options, shuffle=False, scoring="partial"), **form) == partial
    assert score(asked("multiple", option=options, shuffle=False), **form) == (partial == 1)


def test_matching_scores_each_pair():
    question = QUESTIONS["norms"]
    form = question.simulate_form([0, 1], lambda pair: pair.id == "1")
    assert (score(question, **form), score(question.model_copy(update={"scoring": "all"}), **form)) == (0.5, 0)


def test_each_type_is_exported_as_moodles_own_with_its_image():
    quiz = ElementTree.fromstring(export_to_moodle([EXAMPLE]).xml)
    kinds = "category multichoice multichoice numerical numerical shortanswer matching multichoice essay essay"
    assert [each.get("type") for each in quiz] == kinds.split()
    assert quiz[1].find("questiontext/file").get("name") in quiz[1].findtext("questiontext/text")
    assert [quiz[4].findtext(f"answer/{tag}") for tag in ("text", "tolerance")] == ["0.5", "0.01"]
