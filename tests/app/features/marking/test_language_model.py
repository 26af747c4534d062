import json
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from werkzeug.http import http_date

from app.core.database import db, utcnow
from app.core.jobs.models import Lane
from app.core.jobs.queue import TaskFailed, reschedule_stranded_jobs
from app.core.settings import Settings
from app.domain.work.answers.models import Mark
from app.features.marking.language_model import Refused, ask, verified_quotations
from app.features.marking.tasks import read_next
from grading.questions import Criterion, OpenQuestion
from tests.support.coursework import write
from tests.support.school import make_jobs_due, run_jobs, soup, text_of

ANSWER = "Só os vetores de\nsuporte definem a SVM."
RUBRIC = [Criterion(id=name, text={"en": name}) for name in "abc"]


def findings(quote="vetores de suporte", **changes):
    criteria = [{"id": "a", "met": False, "quote": ""}, {"id": "b", "met": True, "quote": quote} | changes]
    return json.dumps({"criteria": [*criteria, {"id": "c", "met": False}]})


def completion(content):
    return json.dumps({"choices": [{"index": 0, "message": {"role": "assistant", "content": content}}]})


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.requests.append((self.path, self.headers["Authorization"], json.loads(body)))
        self.send_response(self.server.status)
        self.send_header("Content-Type", "application/json")
        for header in self.server.reply_headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(self.server.reply.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def mock(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.requests, server.status, server.reply = [], 200, completion(findings())
        server.reply_headers = {}
        server.settings = {"llm_url": f"http://127.0.0.1:{server.server_port}/v1", "llm_model": "a-model"}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def settings(settings, mock):
    return settings.model_copy(update=mock.settings | {"llm_key": "a-key"})


def listing(room):
    return room.instructor.get(f"{room.url}/marking/questions/{room.item('open').id}?show=language-model")


def consult(app, room):
    room.instructor.submit(listing(room), "form[action$=language-model]")
    while run_jobs(app, Lane.OUTBOUND):
        make_jobs_due()
    return listing(room)


def test_a_suggestion_comes_with_its_quotation_and_no_name_is_sent(app, room, mock):
    student = room.add(name="Iracema de Alencar", email="ira@example.org", student_id="A-77123")
    room.add(name="Martim Soares")
    answer = write(room.item("open"), student, f"{ANSWER} Fiz com Martim. iracema ALENCAR, a77123, ira@example.org")
    listing(room)
    run_jobs(app, Lane.OUTBOUND)
    assert not mock.requests  # until staff ask
    page = consult(app, room)
    ((path, key, body),) = mock.requests
    assert (path, key, body["model"]) == ("/v1/chat/completions", "Bearer a-key", "a-model")
    assert json.loads(body["messages"][1]["content"])["student_answer"] == f"{ANSWER} Fiz com […]. […], […], […]"
    assert text_of(page, "#answers .quotation") == "2: vetores de suporte"
    assert room.grade(student, "open").status == "pending"

    sheet = room.instructor.get(f"{room.url}/marking/answers/{answer.id}")
    room.instructor.submit(sheet, "form.sheet", {"suggested": soup(sheet).select_one("[name=suggested]")["value"]})
    assert db.session.get(Mark, answer.id).criteria == ["b"]
    assert "Language model Gave the same score as staff 1 of 1" in text_of(room.instructor.get(f"{room.url}/marking"))


def test_an_unusable_reply_gives_no_suggestion_and_the_rest_are_still_read(app, room, mock):
    for text in ("Não sei.", ANSWER, "Talvez."):
        write(room.item("open"), room.add(), text)
    assert "Suggestions for 1 of 3" in text_of(consult(app, room)) and len(mock.requests) == 3
    assert "2 replies were malformed or misquoted" in text_of(listing(room))
    consult(app, room)
    assert len(mock.requests) == 5


def test_a_reworded_rubric_voids_the_suggestions(app, room, student):
    write(room.item("open"), student, ANSWER)
    assert soup(consult(app, room)).select("[name=confirm]")
    room.item("open", corrections={"b": {"points": 2}})
    assert "50%" in text_of(listing(room), ".ticks")
    room.item("open", corrections={"b": {"text": {"en": "Something else"}}})
    assert not soup(listing(room)).select("[name=confirm]")
    assert soup(consult(app, room)).select("[name=confirm]")


def test_a_failing_endpoint_is_named_and_can_be_tried_again(app, room, student, mock):
    write(room.item("open"), student, ANSWER)
    mock.status = 401
    assert "No suggestions could be made (HTTP 401)" in text_of(consult(app, room))
    assert "check MARGEM_LLM_KEY" in text_of(listing(room)) and len(mock.requests) == 1
    mock.status = 200
    assert "Suggestions for 1 of 1" in text_of(consult(app, room))


def test_refusals_are_shown_and_stop_the_run_only_if_nothing_passes(app, room, mock):
    for number in range(7):
        write(room.item("open"), room.add(), f"{ANSWER} {number}")
    mock.status, mock.reply = 400, json.dumps({"error": {"message": "No <such> model"}})
    assert "No suggestions could be made (HTTP 400: No <such> model)" in text_of(consult(app, room))
    assert len(mock.requests) == 5

    refusal, mock.status, mock.reply = mock.reply, 200, completion(findings())
    room.instructor.submit(listing(room), "form[action$=language-model]")
    run_jobs(app, Lane.OUTBOUND, limit=1)
    mock.status, mock.reply = 400, refusal
    run_jobs(app, Lane.OUTBOUND)
    shown = text_of(listing(room), "#suggesting")
    assert "refused 6 answers (HTTP 400: No <such> model)" in shown and "stopped" not in shown


def test_the_endpoint_is_left_alone_for_as_long_as_it_asks(app, room, student, mock):
    write(room.item("open"), student, ANSWER)
    mock.status, mock.reply_headers = 429, {"Retry-After": "600"}
    room.instructor.submit(listing(room), "form[action$=language-model]")
    run_jobs(app, Lane.OUTBOUND)
    reschedule_stranded_jobs([Lane.OUTBOUND])
    wait = read_next.job(room.item("open").id).not_before - utcnow()
    assert timedelta(minutes=9) < wait <= timedelta(minutes=10)
    assert "Waiting for the service (HTTP 429)" in text_of(listing(room))

    mock.reply_headers = {"Retry-After": "86400"}
    make_jobs_due()
    run_jobs(app, Lane.OUTBOUND)
    assert "limit or credit has run out" in text_of(listing(room)) and len(mock.requests) == 2


def failure_of(mock, status, body, headers=()):
    mock.status, mock.reply, mock.reply_headers = status, json.dumps(body), dict(headers)
    with pytest.raises((TaskFailed, Refused)) as raised:
        ask(Settings(**mock.settings, llm_key="a-key"), OpenQuestion(prompt={"en": "Why?"}, rubric=()), RUBRIC, ANSWER)
    return raised.value


def test_which_failures_are_tried_again_and_when(mock):
    for headers, seconds in (
        ({"retry-after": "7", "retry-after-ms": "6500"}, 6.5),
        ({"Retry-After": http_date(utcnow() + timedelta(hours=1))}, 3600),
        ({"Retry-After": "soon"}, 60),
        ({"Retry-After": "9" * 400}, 365 * 86400),
    ):
        failure = failure_of(mock, 429, {}, headers)
        assert not failure.final and failure.wait.total_seconds() == pytest.approx(seconds, rel=0.02)
    assert failure_of(mock, 429, {"error": {"code": "insufficient_quota"}}).final
    assert failure_of(mock, 500, {}, {"x-should-retry": "false"}).final
    assert failure_of(mock, 404, {}).final and not failure_of(mock, 503, {}).final


def test_the_endpoints_words_are_passed_on_without_the_key_or_the_answer(mock):
    for status, body, shown in (
        (404, {"error": "model not found"}, "HTTP 404: model not found"),
        (400, [{"error": {"message": "Bad key a-key"}}], "HTTP 400: Bad key …"),
        (401, {"error": {"message": "Incorrect key: a-k**"}}, "HTTP 401"),
        (500, {"message": f"Cannot parse {ANSWER}"}, "HTTP 500"),
        (422, {"detail": [{"input": ANSWER}]}, "HTTP 422"),
        (502, "<html>Bad gateway</html>", "HTTP 502"),
    ):
        assert str(failure_of(mock, status, body)) == shown


def test_an_endpoint_that_hangs_up_gives_no_suggestion(app, room, student, monkeypatch):
    monkeypatch.setattr(Endpoint, "do_POST", lambda self: None)
    write(room.item("open"), student, ANSWER)
    page = consult(app, room)
    assert "APIConnectionError" in text_of(page) and not soup(page).select("[name=confirm]")


def test_it_is_off_without_its_settings_and_can_be_stopped(app, room, student, mock):
    write(room.item("open"), student, ANSWER)
    address = f"{room.url}/marking/questions/{room.item('open').id}/language-model"
    room.instructor.submit(room.instructor.post(address), "form[action$=language-model]")  # now "Stop"
    run_jobs(app, Lane.OUTBOUND)
    app.config["SETTINGS"] = app.config["SETTINGS"].model_copy(update={"llm_url": None})
    assert not soup(room.instructor.post(address)).select("form[action$=language-model]")
    run_jobs(app, Lane.OUTBOUND)
    assert not mock.requests


@pytest.mark.parametrize("reply", ["<html>", "[]", "null", "{}", '{"choices": []}', completion(None), completion(7)])
def test_a_reply_that_is_no_completion_gives_no_suggestion(mock, monkeypatch, reply):
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-another-service")
    mock.reply = reply
    assert ask(Settings(**mock.settings), OpenQuestion(prompt={"en": "Why?"}, rubric=()), RUBRIC, ANSWER) is None
    assert mock.requests[0][1] == "Bearer none"


@pytest.mark.parametrize(
    "reply",
    [
        "It meets b.",
        findings()[:-5],
        findings("support vectors"),
        findings("vetores … SVM"),
        findings(" "),
        findings("a"),
        findings(met="yes"),
        findings(id="a"),
        findings(id="d"),
        '{"criteria": []}',
    ],
)
def test_a_malformed_or_misquoting_reply_is_thrown_away(reply):
    assert verified_quotations(reply, RUBRIC, ANSWER) is None


def test_wrapping_case_and_line_breaks_are_forgiven():
    reply = f"<think>{{hmm}}</think>```json\n{findings('só os  vetores de suporte')}\n```"
    assert verified_quotations(reply, RUBRIC, ANSWER) == {"b": "só os vetores de suporte"}
