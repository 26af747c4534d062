import ast
import csv
import io
import re
import sys
from datetime import timedelta

import pytest
import sqlalchemy as sa

from app.core.database import Base, db, utcnow
from app.core.jobs.models import Lane
from app.domain.courses.members.enrolment import enrol
from app.domain.courses.members.models import Membership, Role
from app.domain.grades.formula.models import ColumnScore, OutsideColumn
from app.domain.grades.formula.syllabus import Formula
from app.features.api import device_codes, tokens, views
from app.features.api.client.failing import Failing
from app.features.api.models import AccessToken, Scope
from app.features.api.sign_in_views import GRANT_TYPE
from app.features.api.source_map import LINE_VALUES
from grading.reports.messages import built_in_templates
from tests.support.coursework import program
from tests.support.folders import SAMPLES
from tests.support.school import PASSWORD, Classroom, Person, at_once, soup, text_of
from tests.support.teams import TeamExercise

WRONG = "def margin_width(w):\n    return {}\n"


class Script(Person):
    """A program with a token, and no cookie."""

    def __init__(self, room, secret):
        super().__init__(room.app)
        self.secret, self.url = secret, f"/api/v1{room.url}"
        self.client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {secret}"

    def send(self, item, code, sending="submissions", name="mine.py"):
        file = io.BytesIO(code.encode() if isinstance(code, str) else code), name
        return self.post(f"{self.url}/exercises/{item.id}/{sending}", {"file": file})

    @property
    def works(self):
        return self.get(f"{self.url}/exercises").status_code == 200


def script(room, person, scope=Scope.SUBMIT):
    return Script(room, tokens.issue(db.session.get(Membership, (room.course.id, person.id)), scope, "Teste"))


def ask_for_code(room, **fields):
    return Person(room.app).post("/api/v1/device/code", {"course": room.course.id, **fields}).json


def poll(room, asked):
    form = {"grant_type": GRANT_TYPE, "device_code": asked["device_code"]}
    return Person(room.app).post("/api/v1/device/token", form).json


def test_a_code_that_is_confirmed_gives_one_token_of_which_no_copy_is_kept(room, student):
    asked = ask_for_code(room, client_id="<b>Colab\n")
    page = student.get(asked["verification_uri_complete"])
    assert poll(room, asked)["error"] == "authorization_pending"
    assert "Code confirmed" in text_of(student.fill(page, {"code": asked["user_code"].lower().replace("-", " ")}))
    assert "already used" in text_of(room.add().post("/connect", {"code": asked["user_code"]}))

    mine = Script(room, poll(room, asked)["access_token"])
    assert mine.works and poll(room, asked)["error"] == "expired_token"
    stored = str([db.session.execute(table.select()).all() for table in Base.metadata.sorted_tables])
    assert mine.secret not in stored and asked["device_code"] not in stored
    account = student.get("/account")
    assert "<b>Colab" in text_of(account, "#tokens")

    room.add().post(soup(account).select_one("#tokens form")["action"])
    assert mine.works
    assert "None is connected" in text_of(student.submit(account, "#tokens form"))
    refused = mine.get(f"{mine.url}/exercises")
    assert (refused.status_code, refused.json["error"], refused.www_authenticate.type) == (
        401,
        "invalid_token",
        "bearer",
    )


def test_the_ways_in_which_a_code_gives_nothing(app, room, student, clock, monkeypatch):
    declined, outlived, late = (ask_for_code(room) for _each in range(3))
    student.post("/connect", {"code": declined["user_code"], "decline": ""})
    assert poll(room, declined)["error"] == "access_denied"
    assert "is not in" in text_of(Classroom(app).add().post("/connect", {"code": late["user_code"]}))
    student.post("/connect", {"code": outlived["user_code"]})
    student.post("/account", {"current": PASSWORD, "password": "another password"})
    assert poll(room, outlived)["error"] == "access_denied"

    guesses = [text_of(student.post("/connect", {"code": "BBBB-BBBB"})) for _each in range(9)]
    assert "is wrong" in guesses[0] and "Too many tries" in guesses[-1]
    monkeypatch.setattr(device_codes, "MAX_WAITING", 3)
    assert ask_for_code(room)["error"] == "slow_down"
    clock.shift(device_codes.LIFETIME)
    assert "ten minutes old" in text_of(student.post("/connect", {"code": late["user_code"]}))
    assert poll(room, late)["error"] == "expired_token" and "user_code" in ask_for_code(room)

    wrong = ({"scope": "read"}, {"course": "x"}, {"course": 10**12})
    assert [ask_for_code(room, **each)["error"] for each in wrong] == ["invalid_scope", "invalid_request", "not_found"]


def test_what_ends_a_token(room, clock, monkeypatch):
    changes, erased, merged, kept, assistant = *(room.add() for _each in range(4)), room.add(Role.ASSISTANT)
    scripts = [script(room, each) for each in (changes, erased, merged, assistant)]
    leaving, lasting, reading = script(room, kept), script(room, kept), script(room, room.instructor, Scope.READ)
    assert all(each.works for each in scripts)
    assert tokens.digest_of(lasting.secret) not in room.instructor.post(f"{room.url}/people/{kept.id}/export").text

    changes.post("/account", {"current": PASSWORD, "password": "another password"})
    room.instructor.post(f"{room.url}/people/{erased.id}/erasure", {"confirmation": erased.user.name})
    room.instructor.send(f"{room.url}/people/{kept.id}/merge?other={merged.id}")
    room.instructor.post(f"{room.url}/people/{assistant.id}/dismissal")
    enrol(room.course, assistant.user, Role.ASSISTANT)
    leaving.post("/api/v1/logout")
    assert [each.works for each in (*scripts, leaving, lasting)] == [False] * 5 + [True]
    assert len(soup(kept.get("/account")).select("#tokens li")) == 1

    clock.shift(timedelta(days=7))
    assert (lasting.works, reading.works) == (False, True)
    monkeypatch.setattr(tokens, "MAX_TOKENS", 2)
    assert [each.works for each in [script(room, kept) for _each in range(3)]] == [False, True, True]
    assert db.session.scalar(sa.select(sa.func.count(AccessToken.id))) == 3


def test_a_token_reaches_only_its_course_and_its_scope_and_a_cookie_nothing(app, room, student):
    item, other = room.item("code", "geometry"), Classroom(app)
    enrol(other.course, room.instructor.user, Role.INSTRUCTOR)
    values = {"course_id": room.course.id, "item_id": item.id, "sending": "submissions"}
    values["submission_id"] = program(item, student, 0.5).id
    rules = [rule for rule in app.url_map.iter_rules() if rule.rule.startswith("/api/v1/courses")]

    def reached(who):
        replies = {
            rule.endpoint.removeprefix("api."): (who.get if "GET" in rule.methods else who.post)(
                rule.build({name: values[name] for name in rule.arguments})[1]
            )
            for rule in rules
        }
        assert all(reply.is_json for reply in replies.values())
        return {name for name, reply in replies.items() if reply.status_code not in (401, 403, 404)}

    anyones, theirs = {"exercises", "exercise", "submissions"}, {"submission", "display"}
    assert reached(room.instructor) == reached(script(other, room.instructor, Scope.READ)) == set()
    assert reached(script(room, student)) == anyones | theirs | {"send"}
    for person in (room.add(), room.instructor):
        assert reached(own := script(room, person)) == anyones | {"send"}
        assert own.get(f"{own.url}/submissions?student={student.id}").json["submissions"] == []
    assert reached(reader := script(room, room.add(Role.ASSISTANT), Scope.READ)) == anyones | theirs | {"grades"}
    assert reader.get("/account", follow_redirects=False).location.startswith("/login")


def test_attempts_deadlines_and_repeats_are_those_of_the_site(room, student, work_off, clock):
    item, mine = (
        room.item("code", "geometry", attempts=2, opens_at=utcnow() + timedelta(hours=1)),
        script(room, student),
    )

    def refusal(*what, **options):
        return mine.send(item, *what, **options).json["error_description"]

    assert mine.get(f"{mine.url}/exercises/{item.id}").json["functions"] == []
    assert mine.get(f"{mine.url}/exercises/{item.id}").json["statement"] == ""
    assert refusal("x = 1") == "This has not opened yet."
    room.item("code", "geometry", opens_at=None, closes_at=utcnow() + timedelta(hours=1))
    assert "It fits the exercise" in refusal("def fit_soft_margin(X, y, C): return 1")
    assert "PDF" in refusal(b"%PDF-1.7", name="mine.pdf")
    assert mine.send(item, b"#" * 23_000_000).json["error"] == "too_large"

    room.upload(student, "geometry", WRONG.format(1))
    assert mine.send(item, WRONG.format(1).replace("\n", "\r\n").encode("utf-16")).status_code == 200
    assert mine.send(item, WRONG.format(2), "prechecks").json["use"] == "precheck"
    address = f"{mine.url}/exercises/{item.id}/submissions"
    twins = at_once(
        *((script(room, student), address, {"file": (io.BytesIO(WRONG.format(2).encode()), "a")}) for _ in "ab")
    )
    assert sorted(each.status_code for each in twins) == [200, 201]
    assert refusal(WRONG.format(3)) == "You have no attempts left."

    clock.shift(timedelta(hours=2))
    assert "has closed" in refusal(WRONG.format(3))
    assert mine.send(item, WRONG.format(2)).json == twins[0].json
    work_off()
    graded = mine.get(twins[0].location).json
    assert (graded["status"], graded["source"], graded["score"]) == ("graded", WRONG.format(2), 0)
    assert graded["report"]["checks"][0]["status"] == "failed"
    assert mine.send(item, WRONG.format(3), "prechecks").json["use"] == "precheck"
    assert mine.send(item, WRONG.format(3), "practice").json["use"] == "practice"
    exercise = mine.get(f"{mine.url}/exercises/{item.id}").json
    assert (exercise["open"], exercise["practice"], exercise["grade"]["attempts_used"]) == (False, True, 2)
    db.session.get(Membership, (room.course.id, student.id)).dropped_at = utcnow()
    assert "You have left this course" in refusal(WRONG.format(4))
    room.instructor.post(f"{room.url}/settings/archive")
    assert "is archived" in refusal(WRONG.format(4))


def test_a_line_is_named_by_its_cell_in_the_students_language_and_their_text_stays_text(room, student, work_off):
    student.user.language, mine = "pt-BR", script(room, student)
    code = "import numpy as np\n\n\ndef signed_distance(X, w, b):\n    print('<img src=x>')\n    return X @ w * 0 / 0\n"
    address = mine.send(room.item("code", "geometry"), code).location + "/display?cells=1-2-1,4-17-9"
    assert (waiting := mine.get(address).json)["text"].startswith("…  Na fila") and not waiting["complete"]
    assert mine.get(f"{address}&seen={waiting['state']}").json == {"state": waiting["state"]}
    work_off()
    shown = mine.get(address).json
    assert "A linha 11 é a primeira a produzir um NaN" in shown["text"]
    assert "célula [17], linha 11 (signed_distance):\n    9  def signed_distance" in shown["text"]
    assert "&lt;img src=x" in shown["html"] and "<img src=x" not in shown["html"]

    exec(code + shown["failing"].replace("print(signed_distance", "((lambda *_: 0)"), instance := {})
    assert instance["X"].shape[1] == len(instance["w"]) and isinstance(instance["b"], float)
    assert work_off(Lane.DIAGNOSES) and mine.get(f"{address}&seen={shown['state']}").json["html"]
    assert "Esse valor surge na linha 11." in mine.get(address).json["text"]
    cause = mine.get(address.partition("/display")[0]).json["report"]["cause"]
    assert (cause["kind"], cause["lines"]) == ("error", [6])


def test_staff_read_the_gradebooks_own_figures_and_every_submission(room, student, monkeypatch):
    page = room.instructor.get(soup(room.instructor.get("/account")).select_one("#tokens a")["href"])
    pages = [room.instructor.fill(page, {"name": "Planilha"}) for _each in range(2)]
    [secret] = {soup(each).select_one("#token")["value"] for each in pages}
    reader, item = Script(room, secret), room.item("code", "hinge")
    block = room.item("block", closes_at=utcnow() + timedelta(days=1))
    room.answer_block(student)
    sent = [program(item, student, score).id for score in (0.25, 0.5, None)]
    program(room.item("code", "svr"), room.add(), 1)

    row = next(each for each in reader.get(f"{reader.url}/grades").json["students"] if each["id"] == student.id)
    grades, transcript = {each["item"]: each for each in row["grades"]}, room.transcript(student)
    assert (row["total"], row["provisional"]) == (transcript.total, True)
    assert [(grades[each.id]["points"], grades[each.id]["hidden"]) for each in (item, block)] == [
        (5, False),
        (10, True),
    ]

    room.course.formula = Formula().model_dump_json()
    db.session.add(exam := OutsideColumn(course_id=room.course.id, name="Prova", maximum=20, unit_id=1, category_id=1))
    db.session.flush()
    db.session.add(ColumnScore(column_id=exam.id, user_id=student.id, points=1))
    again = next(each for each in reader.get(f"{reader.url}/grades").json["students"] if each["id"] == student.id)
    assert row["total"] > again["total"] == room.transcript(student).total and again["outside"][0]["points"] == 1

    monkeypatch.setattr(views, "PAGE_SIZE", 2)
    first = reader.get(f"{reader.url}/submissions?exercise={item.id}").json
    last = reader.get(first["next"]).json
    assert ([each["id"] for each in first["submissions"] + last["submissions"]], last["next"]) == (sent, None)
    assert reader.get(f"{reader.url}/submissions?student=Ana").status_code == 400


def test_the_client_is_one_file_that_needs_only_an_old_python(app):
    source = Person(app).get("/api/v1/margem_client.py?language=pt-BR").text
    exec(source, client := {})
    for module in (source, *client["SOURCES"].values()):
        nodes = ast.walk(ast.parse(module, feature_version=(3, 9)))
        imports = [
            node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0)
        ]
        packages = {getattr(node, "module", node.names[0].name).partition(".")[0] for node in imports}
        assert packages <= sys.stdlib_module_names
    with pytest.raises(client["MargemError"], match="endereço"):
        client["connect"]("nowhere")


def test_every_line_number_in_a_reports_sentences_is_one_that_gets_renumbered():
    sentences = " ".join(text["en"] for text in built_in_templates().values())
    # `first` is in the command line's list of skipped lines.
    assert set(re.findall(r"(?<!these )[Ll]ines? \{(\w+)\}", sentences)) - {"first"} == LINE_VALUES


def test_values_that_are_written_out_in_a_call_come_back_by_their_parameters_names(monkeypatch, capsys):
    monkeypatch.setattr(sys.modules["__main__"], "vote", lambda labels, k=3: labels[:k], raising=False)
    (failing := Failing())._load("import math\nprint(vote([math.inf, 2], k=1))", ["vote"], None)
    assert vars(failing) == {"labels": [float("inf"), 2], "k": 1}
    failing.k = 2
    failing()
    assert capsys.readouterr().out.endswith("[inf, 2]\n")


with (SAMPLES / "uploads-more/expected.csv").open() as listed:
    MORE_UPLOADS = list(csv.DictReader(listed))


@pytest.mark.sqlite_only
def test_uploads_earn_everything_or_cost_nothing_as_listed(room, work_off):
    item = room.item("code", "soft-margin")
    student = room.add()
    mine = script(room, student)
    used = 0
    for case in MORE_UPLOADS:
        sent = mine.send(item, (SAMPLES / "uploads-more" / case["file"]).read_bytes(), name=case["file"]).json
        work_off()
        graded = mine.get(f"{mine.url}/submissions/{sent['id']}/display").json
        outcome = {(1, False): "full", (0, True): "free"}[graded["submission"]["score"], graded["submission"]["free"]]
        used += outcome == "full"
        assert outcome in case["outcome"], case
        assert room.grade(student, "code", "soft-margin").used == used
        for report in (graded["text"], text_of(student.get(sent["url"]))):
            assert case["report_mentions"] in report


def test_code_that_differs_only_in_invisible_characters_counts_once(room, student):
    item = room.item("code", "geometry")
    mine = script(room, student)
    code = WRONG.format("1 + \\\n  1")
    first = mine.send(item, code).json["id"]
    for same in (code.rstrip(), code.replace("\n", "\r\n"), f"\n{code}  \n\n", code.replace(":", ": \t")):
        assert mine.send(item, same).json["id"] == first
    assert mine.send(item, code.replace("\\", "\\ ")).json["id"] != first  # Python refuses that space


def test_partners_read_each_others_attempts_and_not_their_prechecks(room, student):
    exercise, partner = TeamExercise(room, "geometry"), room.add()
    exercise.pair(student, partner)
    mine, theirs = script(room, student), script(room, partner)
    sent = mine.send(exercise.item, WRONG).json
    precheck = mine.send(exercise.item, WRONG, "prechecks").json
    assert sent["shared_with"] == [partner.id] and theirs.get(f"{theirs.url}/submissions").json["submissions"] == [sent]
    assert theirs.get(f"{theirs.url}/submissions/{precheck['id']}").status_code == 404
    exercise.adjust(partner, extra_attempts=1)
    assert "1 of 4 attempts used" in theirs.get(f"{theirs.url}/submissions/{sent['id']}/display").json["text"]
    assert theirs.get(f"{theirs.url}/exercises/{exercise.item.id}").json["partners"] == [student.user.name]
