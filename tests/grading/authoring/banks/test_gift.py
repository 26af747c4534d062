import pytest

from grading.authoring.banks import reasons
from grading.text import plain_text
from tests.support.banks import asks, from_text, reasons_of
from tests.support.folders import SAMPLES


def one(gift):
    imported = from_text(gift)
    [ask] = asks(imported)
    assert not imported.left_out
    return ask, reasons_of(imported.changed)


def options(ask):
    return [(plain_text(each["text"]), each.get("credit", int(each.get("key", False)))) for each in ask["option"]]


@pytest.mark.parametrize(
    ("answers", "kind", "expected", "changes"),
    [
        ("~a =b ~%25%c", "choice", [("a", 0), ("b", 1), ("c", 0.25)], []),
        ("=a~b", "choice", [("a", 1), ("b", 0)], []),
        ("=a ~%-50%b", "choice", [("a", 1), ("b", 0)], [reasons.NEGATIVE]),
        ("=a =b ~c", "choice", [("a", 1), ("b", 1), ("c", 0)], [reasons.SEVERAL_KEYS]),
        ("\n~a =b\n~c ~d\n", "choice", [("a", 0), ("b", 1), ("c", 0), ("d", 0)], []),
        ("\n=a\n\n~b\n// not this\n\n~c\n\n", "choice", [("a", 1), ("b", 0), ("c", 0)], []),
        (r"=\= \~ \# ~\{ \} \: \\", "choice", [("= ~ #", 1), ("{ } : \\", 0)], []),
        ("=$HOME ~$PATH ~R$ 5", "choice", [("$HOME", 1), ("$PATH", 0), ("R$ 5", 0)], []),
        ("\n=k = 1\n~k=2\n", "choice", [("k = 1", 1), ("k=2", 0)], [reasons.UNESCAPED]),
        ("~%100%a ~b", "multiple", [("a", 1), ("b", 0)], []),
        ("~%50%a ~%50%b ~%-33,33333%c", "multiple", [("a", 0.5), ("b", 0.5), ("c", -1 / 3)], []),
        ("~%33%a ~%33%b ~%33%c", "multiple", [(each, 1 / 3) for each in "abc"], [reasons.RESCALED]),
        ("=leaf =%50%node", "short", [("leaf", 1), ("node", 0.5)], []),
        ("leaf", "short", [("leaf", 1)], []),
    ],
)
def test_answers_keep_their_marks(answers, kind, expected, changes):
    ask, changed = one(f"::Q::Which one? {{{answers}}}")
    assert (ask["type"], options(ask), changed) == (kind, expected, changes)


@pytest.mark.parametrize(
    ("answer", "key", "changes"),
    [
        ("T", True, []),
        (" FALSE ", False, []),
        ("V", True, [reasons.LOOSE_TRUTH]),
        ("false", False, [reasons.LOOSE_TRUTH]),
    ],
)
def test_true_or_false_is_a_block_of_one(answer, key, changes):
    ask, changed = one(f"::Q::It is so.{{{answer}}}")
    assert (ask["statement"], changed) == ([{"id": "q.1", "text": "It is so.", "key": key}], changes)


def test_the_first_feedback_of_true_or_false_is_for_the_wrong_answer():
    ask, _ = one("It is so.{F#Think again.#Good.####In general.}")
    assert plain_text(ask["statement"][0]["explanation"]).split("\n") == [
        *("In general.", "If you chose true:", "Think again.", "If you chose false:", "Good.")
    ]


@pytest.mark.parametrize(
    ("answer", "key", "tolerance"),
    [
        ("4", 4, 0),
        ("0", 0, 0),
        ("-1.5:0.25", -1.5, 0.25),
        ("-3..-1", -2, 1),
        ("0,5 : 0,1", 0.5, 0.1),
        ("=2e-7:1e-9", 2e-7, 1e-9),
    ],
)
def test_a_number_keeps_its_tolerance(answer, key, tolerance):
    ask, changed = one(f"How much? {{#{answer}}}")
    assert (ask["key"], ask["tolerance"], changed) == (key, tolerance, [])


def test_other_numbers_become_known_values_and_the_rest_joins_the_explanation():
    ask, changed = one("What is it? {#=%50%10:5 =10 =20#Twice. ~#Far off.}")
    assert ask["key"] == 10
    assert ask["option"] == [
        {"value": 10, "tolerance": 5, "credit": 0.5},
        {"value": 20, "tolerance": 0, "credit": 1, "feedback": "Twice."},
    ]
    assert ask["explanation"].strip().endswith("Far off.")
    assert changed == [reasons.KEY_FIRST, reasons.JOINED_FEEDBACK]


def test_a_missing_word_leaves_a_gap():
    ask, _ = one("A {=leaf ~root} has no children.")
    assert plain_text(ask["prompt"]) == "A _____ has no children."


@pytest.mark.parametrize(
    ("written", "changes"),
    [
        (r"\\(\\frac\{a\}\{b\} \\neq \\\{1\\\}\\)", []),
        (r"\(\frac\{a\}\{b\} \neq \\\{1\\\}\)", []),
        (r"\(\frac{a}{b} \neq \{1\}\)", [reasons.UNESCAPED]),
        (r"$\frac{a}{b} \neq \{1\}$", [reasons.UNESCAPED, reasons.DOLLARS]),
    ],
    ids=["exported", "braces-escaped", "bare", "dollars"],
)
def test_latex_reads_the_same_however_it_was_escaped(written, changes):
    ask, changed = one(f"Is {written}? {{=yes ~no}}")
    assert (ask["prompt"], changed) == (r"Is \(\frac{a}{b} \neq \{1\}\)?", changes)


def test_answers_take_the_question_s_format_unless_they_name_one():
    ask, _ = one("[markdown]Is it **so**? {=*yes* ~[plain]*no* ~[html]<i>maybe</i> ~[0, 1]}")
    assert [ask["prompt"], *(each["text"] for each in ask["option"])] == [
        *("Is it **so**?", "*yes*", r"\*no\*", "*maybe*", "[0, 1]")
    ]


def test_named_questions_and_categories_need_no_blank_line():
    imported = from_text("$CATEGORY: a/b\n::One::x {T}\n// note\n::Two::y {F}\n$CATEGORY: a/c\nz {T}")
    assert [ask["id"] for ask in asks(imported)] == ["one", "two", "z"]
    assert list(imported.files) == ["lesson.toml", "pauses/01.toml", "pauses/02.toml"]


def test_tags_in_a_comment_are_read():
    ask, changed = one("// [tag:all-or-nothing] [tag:week 3]\n::Q::Which? {~%50%a ~%50%b ~c}")
    assert (ask["scoring"], changed) == ("all", [reasons.TAGS])


@pytest.mark.parametrize(
    ("broken", "reason"),
    [
        ("Which? {=a ~b", reasons.BRACES),
        ("Which? =a ~b}", reasons.BRACES),
        ("Is {1, 2} a set? {T}", reasons.BRACES),
        ("Which? {a ~b =c}", reasons.UNMARKED_ANSWER),
        ("Which? {~a ~b}", reasons.NO_KEY),
        ("Which? {~%50%a ~b}", reasons.NO_KEY),
        ("Which? {=a ~}", reasons.TOO_FEW),
        ("Which? {~%100%a}", reasons.TOO_FEW),
        ("{=a ~b}", reasons.NO_TEXT),
        ("Which? {=![a](b)}", reasons.TOO_COMPLEX),
        ("Which? {=" + "a" * 201 + "}", reasons.too_long_to_type(200)),
        ("Match. {=a -> b =c}", reasons.NO_ARROW),
        ("Match. {=a -> b = -> c}", reasons.TOO_FEW),
        ("How much? {#many}", reasons.not_a_number("many")),
        ("How much? {#1e999}", reasons.not_a_number("1e999")),
        ("How much? {#1,000}", "“1,000” can be read in more than one way: write 1 or 1000."),
        ("How much? {#1.000..5.000}", "“1.000” can be read in more than one way: write 1 or 1000."),
        ("How much? {#1.250:5}", "“1.250” can be read in more than one way: write 1.25 or 1250."),
        ("How much? {#*}", reasons.ANY_NUMBER),
        ("Which? {=a" + " ~b" * 64 + "}", reasons.too_many_answers(64)),
    ],
)
def test_a_broken_question_is_listed_and_its_neighbours_come_in(broken, reason):
    imported = from_text(f"::Before::x {{T}}\n\n::Broken::{broken}\n\n::After::y {{F}}")
    assert [(each.name, each.reason) for each in imported.left_out] == [("Broken", reason)]
    assert [ask["id"] for ask in asks(imported)] == ["before", "after"]


@pytest.mark.parametrize("answers", ["~a ~=b ~c", "\n ~a\n ~=b\n ~c\n", "~a ~ =b ~ ~c"])
def test_the_blank_answer_that_a_stray_tilde_makes_is_skipped(answers):
    [ask] = asks(from_text(f"Which? {{{answers}}}"))
    assert ask["option"] == [{"text": "a"}, {"text": "b", "key": True}, {"text": "c"}]


def test_a_bank_that_marks_its_keys_with_a_tilde_loses_no_question():
    assert len(asks(from_text((SAMPLES / "imports/tilde-equals.gift").read_text()))) == 2
