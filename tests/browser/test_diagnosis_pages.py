"""From a class that needs an adapter, through a Run, to the faulty line."""

import pytest
from playwright.sync_api import expect

from app.core.jobs.models import Lane
from tests.support.browsing import look, press, start_session
from tests.support.school import run_jobs
from tests.support.solvers import SOLVER, WRONG_BIAS, WRONG_STEP


def send(page, source, button):
    page.set_input_files("#file", {"name": "svm.py", "mimeType": "text/x-python", "buffer": source.encode()})
    press(page, button)


def test_a_slip_is_shown_on_a_small_instance_and_on_its_line(room, student, device):
    page = start_session(device(phone=True, locale="pt-BR"), student.user.email)
    page.goto(f"{room.url}/exercises/{room.item('code', 'soft-margin').id}")
    slipped = (
        # If the slip were clipped, its cause would not be proved on every course's instances.
        SOLVER.replace("alpha[j] = min(max(alpha[j] - y[j] * t, 0), C)", "alpha[j] += y[j] * t")
        .replace("200_000", "2000")
        .replace("g[up].max() + g[low].min()", "g[up].max(initial=-99) + g[low].min(initial=99)")  # or it may raise
        .replace("fit_soft_margin", "smo")
    )
    send(page, slipped, "Enviar para correção")
    adapter = page.locator("#cell-adapter").input_value()
    look(page, "adapter")

    send(page, f"{slipped}\n\n{adapter}", "Executar")
    expect(page.locator("#run-title")).to_contain_text("Verificações")
    look(page, "run-of-a-file")
    press(page, "Enviar para correção")
    expect(page.locator("#suspects, #search button").first).to_be_visible()
    if not page.locator("#suspects").count():  # the brief search may run out of time
        press(page, "Procurar a linha")
    expect(page.locator("#suspects .marked").first).to_contain_text("alpha[j] += y[j] * t")
    expect(page.locator("#example img.drawing")).not_to_have_js_property("naturalWidth", 0)
    look(page, "diagnosis")


@pytest.mark.own_server(graders=0)
def test_a_waiting_report_counts_down_without_fetching_itself_and_outlasts_the_network(
    app, room, student, device, shared_sandbox
):
    room.upload(room.add(), "soft-margin", SOLVER)
    path = room.upload(student, "soft-margin", WRONG_BIAS).request.path
    page = start_session(device(phone=True), student.user.email)
    page.goto(path)
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    expect(page.locator("#report")).to_contain_text("Queued: number 2 in line")
    run_jobs(app, Lane.VERDICTS, shared_sandbox, limit=1)
    expect(page.locator("#report")).to_contain_text("Queued: number 1 in line")
    assert page.url not in requested
    look(page, "waiting-report")

    page.context.set_offline(True)
    expect(page.locator("#offline")).to_be_visible()
    run_jobs(app, Lane.VERDICTS, shared_sandbox)
    run_jobs(app, Lane.DIAGNOSES, shared_sandbox)
    page.context.set_offline(False)
    expect(page.locator("#cause")).to_be_visible()
    expect(page.locator("#offline")).to_be_hidden()


@pytest.mark.own_server(graders=0)
def test_the_score_and_the_slider_come_to_the_workbench_by_themselves(app, room, student, device, shared_sandbox):
    room.upload(student, "soft-margin", WRONG_STEP)
    page = start_session(device(), student.user.email)
    page.goto(f"{room.url}/exercises/{room.item('code', 'soft-margin').id}")
    expect(page.locator("#history")).to_contain_text("In the queue")
    run_jobs(app, Lane.VERDICTS, shared_sandbox)
    expect(page.locator("#explanation")).to_contain_text("Looking for the cause")
    expect(page.locator("#history")).to_contain_text("%")
    run_jobs(app, Lane.DIAGNOSES, shared_sandbox, limit=1)
    expect(page.locator("#editor .line-note")).to_contain_text("First wrong step")
