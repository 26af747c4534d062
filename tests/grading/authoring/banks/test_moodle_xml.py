import base64
import io

import pytest
from PIL import Image

from grading.authoring import write_folder
from grading.authoring.banks import reasons
from grading.lessons import load_lesson
from grading.text import plain_text
from tests.support.banks import answer, asks, from_text, question, quiz, reasons_of, text
from tests.support.folders import SAMPLES

TRUE = answer("true", 100) + answer("false")
AB = answer("a", 100) + answer("b")


def one(*parts, **more):
    imported = from_text(quiz(question(*parts, **more)))
    [ask] = asks(imported)
    return ask, reasons_of(imported.changed)


def png(colour):
    Image.new("RGB", (2, 2), colour).save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


def file(name, data):
    return f'<file name="{name}" path="/" encoding="base64">{base64.encodebytes(data).decode()}</file>'


def mtf(labels, scoring="mtfonezero", column=1):
    columns = (f'<column number="{n}">{text("responsetext", each)}</column>' for n, each in enumerate(labels, 1))
    weight = f'<weight rownumber="1" columnnumber="{column}"><value>\n 1.000\n</value></weight>'
    return (
        f'{text("scoringmethod", scoring)}<row number="1">{text("optiontext", "So.")}</row>{"".join(columns)}{weight}'
    )


def wildcard(name, low=1, high=9, decimals=1, stored=()):
    fields = text("name", name) + text("minimum", low) + text("maximum", high) + text("decimals", decimals)
    items = "".join(f"<dataset_item><value>{value}</value></dataset_item>" for value in stored)
    return f"<dataset_definitions><dataset_definition>{fields}{items}</dataset_definition></dataset_definitions>"


def formula(php, tolerance_type=1):
    return answer(php, 100, f"<tolerance>0.05</tolerance><tolerancetype>{tolerance_type}</tolerancetype>")


def unit(name, multiplier):
    return f"<units><unit><multiplier>{multiplier}</multiplier><unit_name>{name}</unit_name></unit></units>"


@pytest.mark.parametrize(
    ("kind", "parts", "changes"),
    [
        ("multichoice", AB + "<defaultgrade>2.0</defaultgrade>", [reasons.GRADE]),
        ("multichoice", AB + text("hint", "Think."), [reasons.HINTS]),
        ("multichoice", AB + f"<tags>{text('tag', 'week 3')}</tags>", [reasons.TAGS]),
        ("multichoice", AB + text("correctfeedback", "<p>Sua resposta está correta.</p>"), []),
        ("multichoice", AB + "<single>false</single>" + text("incorrectfeedback", "No."), [reasons.JOINED_FEEDBACK]),
        ("truefalse", answer("Wahr", 100) + answer("Falsch"), [reasons.ASSUMED_ORDER]),
        ("mtf", mtf(["True", "False"], "subpoints"), [reasons.ALL_OR_NOTHING]),
        ("mtf", mtf(["Sim", "Não"]) + text("generalfeedback", "So."), [reasons.GENERAL_FEEDBACK_MOVED]),
        ("numerical", answer(1, 100) + unit("m", 1) + unit("cm", 100), [reasons.OTHER_UNITS]),
        ("numerical", answer(1, 100) + unit("m", 1) + "<unitgradingtype>1</unitgradingtype>", [reasons.UNIT_RULES]),
        ("numerical", answer(1, 100) + answer("*") + answer(2, 100), [reasons.UNREACHABLE]),
        ("numerical", answer(1, 0, "<fraction>1</fraction>"), []),
        ("essay", "<attachments>1</attachments>", [reasons.ESSAY_SETTINGS, reasons.GENERIC_RUBRIC]),
    ],
)
def test_what_changes_is_listed(kind, parts, changes):
    assert one(kind, parts)[1] == changes


def test_feedback_by_outcome_goes_to_the_options_of_a_single_choice():
    ask, changed = one("multichoice", AB, text("correctfeedback", "Good."), text("incorrectfeedback", "No."))
    assert ([each["feedback"] for each in ask["option"]], changed) == (["Good.", "No."], [])


@pytest.mark.parametrize(
    ("kind", "parts", "key"),
    [
        ("truefalse", answer("false", 100) + answer("true"), False),
        ("truefalse", answer("Falso") + answer("Verdadeiro", 100), True),
        ("mtf", mtf(["Falso", "Verdadeiro"]), False),
        ("mtf", mtf(["Falso", "Verdadeiro"], column=2), True),
    ],
)
def test_true_is_found_by_its_label_and_not_its_place(kind, parts, key):
    assert one(kind, parts)[0]["statement"][0]["key"] is key


def test_the_all_or_nothing_plugin_is_a_multiple_answer():
    ask, _ = one("multichoiceset", answer("a", 100), AB)
    assert (ask["type"], ask["scoring"]) == ("multiple", "all")
    assert [each.get("key") for each in ask["option"]] == [True, True, None]


@pytest.mark.parametrize(
    ("gap", "expected"),
    [
        ("{1:NM:=2.5:0.1#Yes~%50%3}", {"type": "numeric", "key": 2.5, "tolerance": 0.1}),
        (r"{:SAC:=a\}b}", {"type": "short", "match_case": True, "option": [{"text": "a}b", "key": True}]}),
        ("{1:MC:a#No~=b}", {"type": "choice", "option": [{"text": "a", "feedback": "No"}, {"text": "b", "key": True}]}),
    ],
)
def test_a_cloze_with_one_gap_is_a_question_of_that_type(gap, expected):
    ask, _ = one("cloze", prompt=f"<p>It is {gap} here.</p>")
    assert plain_text(ask["prompt"]) == "It is _____ here."
    assert expected.items() <= ask.items()


@pytest.mark.parametrize(
    ("php", "key"),
    [
        ("pow({a} + 1, 2) * PI()", "(a + 1) ** 2 * pi"),
        ("1 / deg2rad({a})", "1 / (a * pi / 180)"),
        ("pow(-{a}, 2) - ({a} - 1)", "(-a) ** 2 - (a - 1)"),
        ("round(log({a}, 2), 1)", "round(log(a, 2), 1)"),
    ],
)
def test_a_formula_is_translated(php, key):
    ask, changed = one("calculatedsimple", formula(php), wildcard("a"), prompt="Take {a}(b), not {c}.")
    assert (ask["key"], ask["tolerance"], changed) == (key, "5%", [reasons.FRESH_VALUES])
    assert ask["prompt"] == "Take [[a]](b), not {c}."
    assert ask["value"] == [{"name": "a", "min": 1, "max": 9, "step": 0.1}]


def test_a_wildcard_gets_a_name_that_a_formula_can_use():
    ask, _ = one(
        "calculated",
        formula("{pi} * {preço médio}", 2),
        wildcard("pi"),
        wildcard("preço médio"),
        wildcard("unused"),
        prompt="{pi}, {preço médio}",
    )
    assert (ask["prompt"], ask["key"], ask["tolerance"]) == ("[[x_1]], [[x_2]]", "x_1 * x_2", 0.05)
    assert [each["name"] for each in ask["value"]] == ["x_1", "x_2"]


@pytest.mark.parametrize(
    ("broken", "reason"),
    [
        (question("ordering"), reasons.unsupported_type("ordering")),
        (question("truefalse", TRUE, "<hidden>1</hidden>"), reasons.HIDDEN),
        (question("truefalse", answer("true") + answer("false")), reasons.UNCLEAR_TRUTH),
        (question("mtf", mtf(["Cats", "Dogs"])), reasons.UNCLEAR_TRUTH),
        (question("mtf", mtf(["True", "False"], column=3)), reasons.UNCLEAR_TRUTH),
        (question("cloze", prompt="{1:SA:=a} and {1:SA:=b}"), reasons.SEVERAL_GAPS),
        (question("multichoice", answer("a", "all"), AB), reasons.not_a_number("all")),
        (question("calculated", formula("{a} ^ 2"), wildcard("a")), reasons.unsupported_formula("{a} ^ 2")),
        (question("calculated", formula("rand()")), reasons.unsupported_formula("rand()")),
        (question("calculated", formula("{a}"), wildcard("a"), prompt="{={a}*2}"), reasons.COMPUTED_TEXT),
        (question("calculated", formula("1 / 0")), "It would not pass the lesson's check. key:"),
        (question("essay", prompt="<math><mi>x</mi></math>"), reasons.MATHML),
        (question("essay", prompt="<div>" * 300 + "x"), reasons.TOO_COMPLEX),
        (question("essay", prompt="x " * 30_000), reasons.TOO_COMPLEX),
    ],
    ids=lambda value: value[:40],
)
def test_a_question_that_cannot_be_converted_is_listed(broken, reason):
    imported = from_text(quiz(broken, question("truefalse", TRUE, name="Sound")))
    [remark] = imported.left_out
    assert remark.name == "Q"
    assert remark.reason.startswith(reason)
    assert remark.reason.portuguese != remark.reason
    assert ([ask["id"] for ask in asks(imported)], imported.changed) == (["sound"], [])


def test_images_of_one_name_stay_apart_and_those_of_a_lost_question_are_not_kept():
    shown = '<img src="@@PLUGINFILE@@/a%20b.png?time=1" alt="A plot">'
    cases = [("essay", "red"), ("essay", "blue"), ("essay", "red"), ("matching", "green")]
    imported = from_text(quiz(*(question(kind, prompt=shown, files=file("a b.png", png(c))) for kind, c in cases)))
    paths = [ask["prompt"].removeprefix("![A plot](").removesuffix(")") for ask in asks(imported)]
    assert [imported.files[path] for path in paths] == [png("red"), png("blue"), png("red")]
    assert {name for name in imported.files if name.startswith("images/")} == set(paths)


@pytest.mark.parametrize(
    ("prompt", "parts"),
    [
        (f'<img src="data:image/png;base64,{base64.b64encode(png("red")).decode()}">', ""),
        (
            "Look.",
            f"<image>../old/plot.png</image><image_base64>{base64.b64encode(png('red')).decode()}</image_base64>",
        ),
    ],
    ids=["pasted", "old"],
)
def test_other_ways_to_embed_an_image(prompt, parts):
    imported = from_text(quiz(question("truefalse", TRUE, parts, prompt=prompt)))
    [path] = (name for name, data in imported.files.items() if data == png("red"))
    assert f"]({path})" in asks(imported)[0]["statement"][0]["text"]
    assert ".." not in path
    assert reasons_of(imported.changed) == [reasons.INVENTED_ALT]


@pytest.mark.parametrize("data", [b"BM not a picture", b'<svg xmlns="http://www.w3.org/2000/svg"><script/></svg>'])
def test_an_image_that_a_lesson_cannot_show_leaves_its_alternative(data):
    ask, changed = one(
        "multichoice", AB, prompt='<img src="@@PLUGINFILE@@/a.svg" alt="A plot">', files=file("a.svg", data)
    )
    assert (ask["prompt"], changed) == ("(A plot)", [reasons.UNUSABLE_IMAGE])


def test_html_typed_without_cdata_is_kept():
    written = (
        f'<question type="multichoice"><questiontext><text>Is <b>x</b> &lt; 2?</text></questiontext>{AB}</question>'
    )
    assert asks(from_text(quiz(written)))[0]["prompt"] == "Is **x** < 2?"


def test_stored_values_are_kept_whatever_their_range():
    ask, changed = one("calculated", formula("{a}"), wildcard("a", stored=(500, 1.125)), prompt="Copy {a}.")
    assert (ask["value"], changed) == ([{"name": "a", "among": "500; 1.1250"}], [])


@pytest.fixture(scope="module")
def semantics(tmp_path_factory):
    folder = tmp_path_factory.mktemp("banks") / "bank"
    write_folder(folder, from_text((SAMPLES / "imports/moodle-semantics.xml").read_text()).files)
    return {question.id: question for question in load_lesson(folder).pauses[0].questions}


def test_a_blank_option_is_skipped(semantics):
    assert [option.text["en"] for option in semantics["blank-option"].options] == ["RBF", "SGD"]


def test_a_digit_does_not_pass_for_a_superscript(semantics):
    short = semantics["superscript"]
    assert [short.score(short.read(None, {"typed": typed}), {}) for typed in ("x²", "x2")] == [1, 0]


def test_stored_values_are_drawn_as_sets(semantics):
    drawn = {tuple(semantics["chosen-values"].draw(bytes([seed])).values()) for seed in range(20)}
    assert drawn == {("9", "2"), ("8", "3")}


@pytest.mark.parametrize(
    ("last", "numbering", "first"),
    [
        ("(a) and (b)", "abc", "(a) SMO"),
        ("Both A and B", "ABCD", "(A) SMO"),
        ("Apenas a e b", "abc", "(a) SMO"),
        ("A alternativa b, se C for grande", "abc", "(a) SMO"),
        ("I e II", "IIII", "(I) SMO"),
        ("(1) and (2)", "123", "(1) SMO"),
        ("1 or 2", "123", "SMO"),
        ("f(a) + f(b)", "abc", "SMO"),
        ("They answer a question", "abc", "SMO"),
        ("(a) and (b)", "none", "SMO"),
    ],
)
def test_options_keep_the_labels_that_refer_to_them(last, numbering, first):
    settings = f"<shuffleanswers>1</shuffleanswers><answernumbering>{numbering}</answernumbering>"
    ask, _ = one("multichoice", settings, answer("SMO"), answer("QP"), answer(last, 100))
    assert (ask["option"][0]["text"], ask.get("shuffle", True)) == (first, first == "SMO")


@pytest.mark.parametrize("last", ["None of the above", "Todas as alternativas anteriores"])
def test_options_keep_the_order_that_one_relies_on(last):
    ask, changed = one("multichoice", "<shuffleanswers>1</shuffleanswers>", answer("SMO"), answer(last, 100))
    assert (ask["shuffle"], changed) == (False, [reasons.ORDERED_OPTIONS])
