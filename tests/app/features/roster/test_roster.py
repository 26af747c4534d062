import csv
import io

import pytest
import sqlalchemy as sa

from app.core.audit import AuditEntry
from app.core.database import Base, db
from app.domain.courses.members.enrolment import enrol, students_of
from app.domain.courses.members.models import Membership, Role
from app.domain.courses.rules.class_grades import FEW_STUDENTS
from app.domain.identity.models import User
from app.domain.identity.passwords import find_user
from tests.support.folders import SAMPLES
from tests.support.school import PASSWORD, Classroom, Person, soup, text_of

HEADER = "Nome,E-mail,Matrícula\n"
ANA = "Ana Lima,ana@example.org,012345"


def preview(room, *rows):
    return room.instructor.post(f"{room.url}/class-list", {"text": HEADER + "\n".join(rows)})


def imported(room, *rows, **answers):
    answers = {name.replace("line_", "line-"): value for name, value in answers.items()}
    return room.instructor.submit(preview(room, *rows), "#import", answers)


def counts(page):
    return {stat.dt.text: int(stat.dd.text) for stat in soup(page).select(".stat") if int(stat.dd.text)}


def class_of(room):
    return [(user.name, user.email, user.student_id) for user in students_of(room.course)]


def links(room):
    text = room.instructor.post(f"{room.url}/class-list/links").data.decode("utf-8-sig")
    return {row["Name"]: row["Link"] for row in csv.DictReader(io.StringIO(text))}


def everything():
    return [
        db.session.execute(sa.select(table)).all() for table in Base.metadata.sorted_tables if table.name != "receipts"
    ]


def test_a_file_is_previewed_imported_and_changes_nothing_the_second_time(room):
    def upload():
        file = (io.BytesIO((SAMPLES / "rosters/sigaa.xls").read_bytes()), "turma.xls")
        return room.instructor.post(f"{room.url}/class-list", {"file": file})

    page = upload()
    assert counts(page) == {"New students": 3} and "Ignored columns: Unid. 1" in text_of(page)
    assert class_of(room) == []
    room.instructor.submit(page, "#import")
    assert ("Conceição Exemplo Um", None, "012345") in class_of(room)

    before, page = everything(), upload()
    assert counts(page) == {"Already here": 3}
    assert "already matched" in text_of(room.instructor.submit(page, "#import"))
    assert everything() == before


def test_changed_and_missing_students_are_shown_and_nobody_is_removed(room):
    imported(room, ANA, "Bia,bia@example.org,2", "Caio,caio@example.org,003")
    rows = ("Ana Lima Souza,ana.souza@example.org,012345", "Caio,,3", f"Prof,{room.instructor.user.email},")

    page = preview(room, *rows)
    assert counts(page) == {"With changes": 1, "Already here": 1, "Not in this list": 1}
    assert "ana@example.org → ana.souza@example.org" in text_of(page)
    imported(room, *rows, unlist_missing="on")

    assert class_of(room) == [
        ("Ana Lima Souza", "ana.souza@example.org", "012345"),
        ("Bia", "bia@example.org", "2"),
        ("Caio", "caio@example.org", "003"),
    ]
    assert not db.session.get(Membership, (room.course.id, find_user("2").id)).on_class_list
    assert room.instructor.user.name != "Prof"
    corrected = db.session.scalar(sa.select(AuditEntry.student_id).filter_by(action="details-corrected"))
    assert db.session.get(User, corrected).student_id == "012345"


def test_one_bad_line_stops_the_import_and_keeps_what_was_pasted(room):
    imported(room, "Bia,bia@example.org,", "Caio,,3")
    page = preview(room, ANA, "Davi,davi@,4", "Bia,bia@example.org,3")
    assert page.status_code == 422 and not soup(page).select("#import")
    assert "Line 3: “davi@”" in text_of(page) and "Line 4: The e-mail address belongs to Bia" in text_of(page)
    assert ANA in soup(page).textarea.text


def test_a_preview_that_no_longer_holds_imports_nothing(app, room):
    page = preview(room, "Bia,bia@example.org,2", ANA)
    room.add(name="Impostor", student_id="012345", self_registered=True)

    again = room.instructor.submit(page, "#import", {"rest_are_same": "on"})

    assert "changed while you had it open" in text_of(again) and counts(again) == {"New students": 1, "To confirm": 1}
    assert len(class_of(room)) == 1
    other = Classroom(app)
    sealed = soup(page).select_one("[name=list]")["value"]
    assert other.instructor.post(f"{other.url}/class-list/import", {"list": sealed}).status_code == 400


def test_only_the_link_opens_an_imported_account(app, room):
    room.add(name="Has A Password")
    imported(room, ANA, "=SUM(A1),,2")
    taking = {"name": "Ana", "email": "x@example.org", "student_id": "012345", "password": PASSWORD}
    assert Person(app).post(f"/join?code={room.course.join_code}", taking).status_code == 422

    earlier, first = links(room), links(room)
    assert list(first) == ["'=SUM(A1)", "Ana Lima"]
    assert Person(app).get(earlier["Ana Lima"]).status_code == 410
    assert Person(app).post(first["Ana Lima"], {"password": PASSWORD}).request.path == room.url
    assert Person(app).get(first["Ana Lima"]).status_code == 410
    assert list(links(room)) == ["'=SUM(A1)"]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("same", [("Ana Lima", "ana@example.org", "012345")]),
        ("other", [("Ana Lima", "ana@example.org", "012345"), ("Aninha", "self@example.org", None)]),
        ("skip", [("Aninha", "self@example.org", "012345")]),
    ],
)
def test_a_match_with_a_self_registered_account_asks_first(room, answer, expected):
    student = room.add(name="Aninha", email="self@example.org", student_id="012345", self_registered=True)
    assert "Say of each possible match" in text_of(imported(room, ANA))
    assert student.user.name == "Aninha"

    imported(room, ANA, line_2=answer)

    assert class_of(room) == expected
    assert (find_user("012345").id == student.id) == (answer != "other")
    assert ("To confirm" in counts(preview(room, ANA))) == (answer == "skip")


def test_lists_that_share_only_names_do_not_double_the_class(room):
    imported(room, "Ana Lima,,012345", "Bia,,2", "Caio,,3")
    rows = ("ANA LIMA,ana@example.org,", "Bia,bia@example.org,", "Caio,,4")
    assert counts(preview(room, *rows)) == {"New students": 1, "To confirm": 2, "Not in this list": 1}
    imported(room, *rows, line_3="other", rest_are_same="on")
    assert class_of(room)[:3] == [
        ("ANA LIMA", "ana@example.org", "012345"),
        ("Bia", None, "2"),
        ("Bia", "bia@example.org", None),
    ]


def test_a_student_of_the_instructors_other_course_keeps_one_account(app, room):
    imported(room, ANA)
    next_term = Classroom(app)
    enrol(next_term.course, room.instructor.user, Role.INSTRUCTOR)
    next_term.instructor = room.instructor
    imported(next_term, ANA)
    assert students_of(next_term.course) == students_of(room.course)


@pytest.mark.parametrize("whose", ["student", "assistant", "in no course"])
def test_an_import_neither_takes_nor_changes_nor_shows_an_account_from_elsewhere(app, room, whose):
    room.course.class_list_only = True
    role = Role.STUDENT if whose == "student" else Role.ASSISTANT
    owner = Classroom(app).add(role, name="Secret Name", email="secret@example.org", student_id="012345")
    if whose == "in no course":
        db.session.execute(sa.delete(Membership).filter_by(user_id=owner.id))

    pages = [preview(room, ANA), imported(room, ANA), room.instructor.post(f"{room.url}/class-list/links")]

    assert not any("secret" in page.text.lower() for page in pages)
    assert class_of(room) == [] and db.session.get(User, owner.id).name == "Secret Name"
    assert "already matched" in text_of(imported(room, ANA))
    link = links(room)["Ana Lima"]
    assert room.instructor.post(link).status_code == 403
    assert owner.post(link).request.path == room.url
    assert db.session.get(Membership, (room.course.id, owner.id)).on_class_list


def test_an_account_shared_with_another_course_keeps_its_details(app, room):
    student = room.add(name="Aninha", email="self@example.org", student_id="012345", self_registered=True)
    enrol(Classroom(app).course, student.user)
    imported(room, ANA, line_2="same")
    assert class_of(room) == [("Aninha", "self@example.org", "012345")]
    assert counts(preview(room, ANA)) == {"Already here": 1}


def test_an_invitation_can_be_cancelled(app, room):
    owner = Classroom(app).add(student_id="012345")
    people = imported(room, ANA)
    link = links(room)["Ana Lima"]
    room.instructor.submit(people, "form[action$=withdrawal]")
    assert owner.post(link).status_code == 410


@pytest.mark.parametrize("by_list", [False, True])
def test_correcting_an_address_voids_the_link_that_went_to_it(app, room, by_list):
    imported(room, ANA.replace("ana@", "wrong@"))
    link = links(room)["Ana Lima"]
    if by_list:
        imported(room, ANA)
    else:
        room.instructor.edit(f"{room.url}/people/{find_user('012345').id}", {"email": "ana@example.org"})
    assert Person(app).get(link).status_code == 410


def test_a_changed_address_is_offered_as_a_match(room):
    imported(room, "Ana Lima,old@example.org,")
    assert counts(preview(room, "ANA LIMA,new@example.org,")) == {"To confirm": 1}
    imported(room, "Ana Lima,new@example.org,", line_2="same")
    assert class_of(room) == [("Ana Lima", "new@example.org", None)]


def test_a_student_of_two_instructors_gets_a_link_from_either_and_differences_are_reported(app, room):
    imported(room, ANA)
    enrol((other := Classroom(app)).course, find_user("012345"))
    page = text_of(imported(room, ANA.replace("ana@", "new@")))
    assert "still differs from the list" in page and "already matched" not in page
    assert Person(app).get(links(room)["Ana Lima"]).status_code == 200
    assert Person(app).post(links(other)["Ana Lima"], {"password": PASSWORD}).request.path == "/courses"


def test_a_kept_place_outlives_erasure_from_the_course_that_made_the_account(app, room):
    imported(room, ANA)
    imported(other := Classroom(app), ANA)
    room.instructor.post(f"{room.url}/people/{find_user('012345').id}/erasure", {"confirmation": "Ana Lima"})
    assert Person(app).post(links(other)["Ana Lima"], {"password": PASSWORD}).request.path == other.url


def test_links_take_the_same_statements_for_any_class(room, statements):
    def statements_for(size):
        imported(room, *(f"Pessoa {number},,{number + 1000}" for number in range(size)))
        start = len(statements)
        assert len(set(links(room).values())) == size
        return len(statements) - start

    assert statements_for(FEW_STUDENTS + 1) == statements_for(2 * FEW_STUDENTS)
