import re

import pytest

from grading.authoring import export_to_moodle, import_file, write_folder
from grading.lessons import load_lesson
from tests.support.banks import asks
from tests.support.folders import SAMPLES


def lesson_of(imported, folder):
    write_folder(folder, imported.files)
    return load_lesson(folder)


def questions(lesson):
    return [question for pause in lesson.pauses for question in pause.questions]


def substance(ask):
    """All but the ids and the images' paths, which come from names, and the language of code, which is not exported."""
    if isinstance(ask, dict):
        return {name: substance(value) for name, value in ask.items() if name != "id"}
    if isinstance(ask, list):
        return list(map(substance, ask))
    return re.sub(r"\(images/.*?\)|(?<=```)\w+", "", ask) if isinstance(ask, str) else ask


def forms(question):
    """Right, wrong and partly right answers, as a browser sends them."""
    variant = question.draw(None)
    yield from (question.simulate_form(variant, lambda _, right=right: right) for right in (True, False))
    if question.kind == "choice":
        yield from ({"option": str(place)} for place in range(len(variant)))
    if question.kind == "multiple":
        yield from ({"o0": "y", f"o{place}": "y"} for place in range(len(variant)))
    if question.kind == "numeric":
        yield from ({"typed": each, "read_as": each} for each in ("0.1", "0.2", "0.21", "0.6935", "5.01", "5.02", "7"))
    if question.kind == "short":
        yield from ({"typed": each} for each in ("maldição", "maldicao", "DecisionTree", "decisiontreeclassifier"))


def score(question, form):
    return question.score(question.read(question.draw(None), form), {})


@pytest.mark.parametrize("name", ["vizinhos.gift", "trees.xml"])
def test_a_bank_survives_export_and_import(name, tmp_path):
    first = import_file(name, (SAMPLES / "banks" / name).read_bytes(), "bank")
    before = lesson_of(first, tmp_path / "first")
    second = import_file("again.xml", export_to_moodle([before], mtf=True).xml, "bank")
    after = lesson_of(second, tmp_path / "second")
    assert not second.left_out
    assert before.images.keys() == after.images.keys()

    scores = set()
    for old, new, old_ask, new_ask in zip(questions(before), questions(after), asks(first), asks(second), strict=True):
        assert new.kind == old.kind
        if old.kind == "open":
            assert (new.prompt, new.model_answer) == (old.prompt, old.model_answer)
            continue
        if old.kind == "block":
            assert substance(new_ask["statement"]) == substance(old_ask["statement"])
        elif "value" not in old_ask:  # which is exported with one draw
            assert substance(new_ask) == substance(old_ask)
        for form in forms(old):
            assert score(new, form) == score(old, form)
            scores.add(score(old, form))
    assert {0, 0.5, 1} < scores


def test_a_block_exported_for_plain_moodle_comes_back_as_a_choice_of_its_pattern(tmp_path):
    lesson = lesson_of(import_file("", (SAMPLES / "banks/trees.xml").read_bytes(), "bank"), tmp_path)
    [block] = (
        ask
        for ask in asks(import_file("", export_to_moodle([lesson]).xml, "bank"))
        if "Pruning" in ask.get("prompt", "")
    )
    assert [option["text"] for option in block["option"] if option.get("key")] == ["1-T, 2-F"]
