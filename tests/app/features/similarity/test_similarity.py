import random
import re

import pytest
import sqlalchemy as sa

from app.core.database import db
from app.core.jobs.models import Lane
from app.domain.content.catalog import installed_lessons
from app.domain.courses.members.models import Role
from app.domain.courses.setup.copying import copy_course
from app.domain.identity.models import User
from app.features.similarity import matching
from app.features.similarity.matching import find_matches
from app.features.similarity.models import Lead
from grading.lessons import solution_source
from tests.support.coursework import program
from tests.support.folders import SAMPLES
from tests.support.school import Classroom, run_jobs, soup, text_of
from tests.support.teams import TeamExercise

LESSON = installed_lessons()["svm"]
EXERCISE = next(exercise for exercise in LESSON.exercises if exercise.id == "kernel-svm")
# The part of a sample's name after its number says which program it is a variation on.
FILES = {file.stem: file.read_text() for file in sorted((SAMPLES / "submissions/kernel-svm").glob("s*.py"))[:14]}
SMO, BARRIER = FILES["s01_smo_wss2"], FILES["s02_barrier"]


def disguised(source):
    renamed = re.sub(r"\b(K|y|C|alpha|a|n)\b", r"my_\1_value", source)
    return "\n\n# All my own work\n" + renamed.replace("\n", "  # a remark\r\n")


def pairs(*sources, reference="", starters=()):
    return {(match.other, match.own): match for match in find_matches(dict(enumerate(sources)), reference, starters)}


def invented(seed, lines=20):
    chance = random.Random(seed)
    terms = ([f"x[{chance.randrange(999)}]" for _ in range(4)] for _ in range(lines))
    return "".join(f"x = {chance.choice('+-*/').join(line)}\n" for line in terms)


def test_variations_on_one_program_match_and_different_methods_do_not():
    families = [name.partition("_")[2] for name in FILES]
    found = pairs(*FILES.values(), reference=solution_source(LESSON.folder, EXERCISE))
    assert all(one is not None and families[one] == families[another] for one, another in found)
    assert {index for pair in found for index in pair} == set(range(len(FILES)))


def test_new_names_comments_and_padding_hide_nothing_and_the_lines_are_the_copied_ones():
    padding = invented(0, 60)
    found = pairs(SMO, BARRIER, padding + disguised(SMO))
    assert list(found) == [(0, 2)] and found[0, 2].share > 0.95
    code = [number for number, line in enumerate(SMO.split("\n"), 1) if line.startswith(" ") and "#" not in line]
    assert set(found[0, 2].other_lines) >= set(code[1:-1])
    assert {number - 63 for number in found[0, 2].own_lines} >= set(code[1:-1]) and min(found[0, 2].own_lines) > 60


def test_the_starter_is_discounted():
    starter = invented("starter", 40)
    sources = (starter + invented(1, 10), starter + invented(2, 10), starter, starter, "", "", "\0'''")
    assert pairs(*sources, reference=starter)
    assert not pairs(*sources, reference=starter, starters=[starter])


def test_what_much_of_the_class_has_is_no_lead_unless_the_whole_file_is_the_same():
    textbook = invented("textbook", 30)
    assert not pairs(*(textbook + invented(seed, 10) for seed in range(12)))
    assert set(pairs(*[textbook] * 12)) == {(0, copy) for copy in range(1, 12)}


def test_a_large_class_is_not_compared_pair_by_pair(monkeypatch):
    intersections = []

    class Counted(frozenset):
        def __and__(self, other):
            intersections.append(1)
            return frozenset(self) & other

    original = matching._without_common_prints
    monkeypatch.setattr(matching, "_without_common_prints", lambda programs: list(map(Counted, original(programs))))
    sources = [invented(seed % 5, 3) + invented(f"own {seed}", 8) for seed in range(80)]
    assert list(pairs(*sources, sources[7] + invented("more", 2))) == [(7, 80)]
    assert 80 < len(intersections) <= 81 * (matching.CANDIDATES + 1)


@pytest.fixture
def item(room):
    return room.item("code", "kernel-svm")


def test_leads_are_found_in_the_background_and_shown_side_by_side(app, room, item):
    author, copier, peeker, honest = (room.add(name=name) for name in ("Ana", "Bia <b>", "Caio", "Davi"))
    program(item, author, 1, source=SMO)
    program(item, author, 0.5, source=disguised(SMO))
    program(item, copier, 1, source=disguised(SMO))
    program(item, peeker, source=solution_source(LESSON.folder, EXERCISE))
    program(item, honest, 1, source=BARRIER)
    program(item, room.instructor, 1, source=BARRIER, use="preview")
    address = f"{room.url}/similar-code/exercises/{item.id}"
    assert "Comparing…" in text_of(room.instructor.get(address))
    assert run_jobs(app, Lane.CHORES) == 1
    links = soup(room.instructor.get(address)).select("#leads li a")
    assert [link.text for link in links] == ["Caio and the model solution", "Bia <b> and Ana"]
    for link in links:
        page = room.instructor.get(link["href"])
        assert "A lead, not a verdict" in text_of(page)
        assert [bool(side.select(".marked")) for side in soup(page).select(".source")] == [True, True]
    assert "2 leads" in text_of(room.instructor.get(f"{room.url}/similar-code"))
    elsewhere = Classroom(app)
    assert elsewhere.instructor.get(links[1]["href"].replace(room.url, elsewhere.url)).status_code == 404

    db.session.execute(sa.delete(User).filter_by(id=author.id))
    assert len(db.session.scalars(sa.select(Lead)).all()) == 1
    program(item, room.add(name="Eva"), 1, source=BARRIER)
    room.instructor.submit(room.instructor.get(address), "#leads form")
    run_jobs(app, Lane.CHORES)
    assert "Eva and Davi" in text_of(room.instructor.get(address))


def test_code_is_compared_across_sections_and_on_request_with_the_earlier_course(app, room, item):
    program(item, room.add(name="Ana"), 1, source=SMO)
    program(item, room.add(name="Bia"), 1, source=SMO)
    room.owner = copy_course(room.owner, "Seguinte", 182)
    room.course = room.owner.course
    item = room.item("code", "kernel-svm")
    for name, source in (("Caio", disguised(SMO)), ("Davi", BARRIER), ("Eva", BARRIER)):
        program(item, room.add(name=name, section=room.section(name)), 1, source=source)
    address, assistant = f"/courses/{room.course.id}/similar-code/exercises/{item.id}", room.add(Role.ASSISTANT)

    def leads(reader, **asked):
        room.instructor.post(address, asked)
        run_jobs(app, Lane.CHORES)
        return {link.text for link in soup(reader.get(address)).select("#leads li a")}

    assert leads(room.instructor) == {"Eva and Davi"}
    assert leads(room.instructor, with_earlier="") == {"Eva and Davi", "Caio and Ana, of the earlier course"}
    assert leads(assistant, with_earlier="") == {"Eva and Davi", "Caio and a student of the earlier course"}


@pytest.mark.parametrize("operator", ["@", "*", "-", "=", ",", "/"])
def test_spacing_hides_nothing(operator):
    body = "".join(f"    H = Z.T @ D @ Z * {row} - (a @ b / c, d @ e)[0]\n" for row in range(8))
    original = f"def fit(Z, D):\n{body}"
    squeezed = re.sub(rf" ?{re.escape(operator)} ", operator, original).replace("Z", "rows")
    assert pairs(original, squeezed)[0, 1].share == 1


def test_one_line_answers_in_a_starter_are_no_lead():
    starter = next(exercise for exercise in LESSON.exercises if exercise.id == "geometry").starter["en"]
    answers = (
        "return (X @ w + b) / np.linalg.norm(w)",
        "return 2 / np.linalg.norm(w)",
        "return np.maximum(0, 1 - y * (X @ w + b))",
        "return 0.5 * np.dot(w, w) + C * np.sum(np.maximum(0, 1 - y * (X @ w + b)))",
    )
    filled = starter.replace("raise NotImplementedError", "{}").format(*answers)
    without_demo = filled.partition("if __name__")[0]
    assert not pairs(filled, filled, without_demo, reference=filled, starters=[starter])


def test_no_line_of_the_starter_is_marked():
    starter = invented("starter", 3)
    copied = invented(1, 6) + starter + invented(2, 6)
    assert pairs(copied, copied, starters=[starter])[0, 1].own_lines == [*range(1, 7), *range(10, 16)]


def test_built_in_names_hide_nothing():
    names = {"K": "id", "y": "type", "C": "max", "alpha": "list", "n": "self", "i": "input", "j": "Warning"}
    renamed = re.sub(rf"\b({'|'.join(names)})\b", lambda name: names[name[0]], SMO)
    assert pairs(SMO, BARRIER, renamed)[0, 2].share == 1


def test_partners_are_no_lead_even_after_parting_and_a_team_is_named_whole(app, room):
    exercise = TeamExercise(room, "kernel-svm")
    ana, bia, caio, davi, copier = (room.add(name=name) for name in ("Ana", "Bia", "Caio", "Davi", "Edu"))
    program(exercise.item, ana, 0.5, source=SMO)
    program(exercise.item, caio, 1, source=BARRIER)
    exercise.pair(ana, bia)
    exercise.pair(caio, davi)
    exercise.leave(bia)
    program(exercise.item, bia, 1, source=disguised(SMO))
    program(exercise.item, copier, 1, source=disguised(BARRIER))
    address = f"{room.url}/similar-code/exercises/{exercise.item.id}"
    room.instructor.get(address)
    run_jobs(app, Lane.CHORES)
    assert [link.text for link in soup(room.instructor.get(address)).select("#leads li a")] == ["Edu and Caio + Davi"]
