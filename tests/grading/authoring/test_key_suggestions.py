import pytest

from grading.authoring.key_suggestions import suggest_key
from grading.questions import BlockStatement

OLD = BlockStatement(
    id="5.2",
    text={"en": r"A sample with $\lvert y - f(x)\rvert < \varepsilon$ is not a support vector."},
    key=True,
    mirrored={"en": r"A sample with $\lvert y - f(x)\rvert < \varepsilon$ is a support vector."},
)
OTHER = BlockStatement(id="5.3", text={"en": "A wider tube always gives more support vectors."}, key=False)


def suggested(text, number="5.2"):
    return suggest_key(text, number, [OLD, OTHER], "en")


@pytest.mark.parametrize(
    ("old", "new", "difference"),
    [
        ("<", r"\le", ("≤", "<")),
        ("y - f", "y + f", ("+", "-")),
        ("A sample", "No sample", ("No", "A")),
        (r"\varepsilon", r"\varepsilon^2", ("^ 2", "")),
    ],
)
def test_a_statement_that_differs_is_shown_how(old, new, difference):
    suggestion = suggested(OLD.text["en"].replace(old, new))
    assert (suggestion.key, suggestion.is_same, suggestion.differences) == (True, False, [difference])
    assert suggestion.negations_differ == (new == "No sample")


def test_a_struck_sign_is_a_difference():
    assert suggested(OLD.text["en"].replace("<", r"\not<")).differences


def test_a_statement_about_something_else_is_offered_no_key():
    assert suggested("Kernels are symmetric.") is None


def test_the_same_statement_typed_another_way_is_the_same():
    suggestion = suggested(r"A sample with \(|y-f(x)|<\varepsilon\)  is not a support vector")
    assert (suggestion.key, suggestion.is_same, suggestion.opposite) == (True, True, OLD.mirrored["en"])


def test_the_mirrored_wording_is_offered_the_opposite_key():
    suggestion = suggested(OLD.mirrored["en"])
    assert (suggestion.key, suggestion.is_same, suggestion.opposite) == (False, True, OLD.text["en"])


def test_a_paraphrase_is_followed_to_another_place_in_its_pause():
    assert suggested("Widening the tube always yields more support vectors.", "5.2").statement is OTHER
    assert suggested("Samples inside the tube are never support vectors.", "5.2").statement is OLD
