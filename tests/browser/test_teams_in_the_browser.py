"""Two students form a team on their phones, and their instructor draws the rest."""

from playwright.sync_api import expect

from app.core.database import db
from tests.support.browsing import look, press, start_session
from tests.support.coursework import program
from tests.support.teams import TeamExercise


def test_students_invite_and_staff_draw_the_rest(room, device):
    exercise = TeamExercise(room)
    TeamExercise(room, "hinge")
    ana, bia, *_others = (room.add(name=name) for name in ("Ana Lima", "Bia Prado", "Caio Reis", "Davi Prado"))
    program(exercise.item, ana, 0.5)
    db.session.commit()
    first, second = (start_session(device(phone=True, locale="pt-BR"), one.user.email) for one in (ana, bia))

    first.goto(exercise.url)
    first.fill("[name=q]", "prado")
    first.press("[name=q]", "Enter")
    first.get_by_role("button", name="Convidar Bia Prado").wait_for()
    look(first, "team-search")
    first.get_by_role("button", name="Convidar Bia Prado").dblclick()
    expect(first.locator("#sent li")).to_have_count(1)

    second.goto(room.url)
    second.get_by_role("link", name="Ana Lima aguarda sua resposta").click()
    look(second, "team-invitation")
    press(second, "Entrar na equipe")
    expect(second.locator("#team")).to_contain_text("Em equipe com Ana Lima")
    assert exercise.state(bia) == [(1, 0.5)]

    laptop = start_session(device(locale="pt-BR"), room.instructor.user.email)
    laptop.goto(exercise.staff_url)
    look(laptop, "teams")
    press(laptop, "Sortear os demais")
    expect(laptop.locator("#formed li")).to_have_count(2)
