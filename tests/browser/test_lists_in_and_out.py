"""A class list goes in with its columns corrected, and the grades go out to each LMS."""

from playwright.sync_api import expect

from app.core.database import db
from tests.support.browsing import LAPTOP, PHONE, accessibility_faults, press, snap, start_session

LIST = """Quem;Contato;Chave;Situação
Turma 01
Conceição Exemplo Um;aluna1@example.org;012345;MATRICULADO
Bia Exemplo Quatro;aluna4@example.org;012348;TRANCADO
Turma 02
João Exemplo Dois;aluno2@example.org;;MATRICULADO
"""


def look(page, name):
    assert not accessibility_faults(page)
    snap(page, f"lists-{name}-phone")
    page.set_viewport_size(LAPTOP)
    snap(page, f"lists-{name}-laptop")
    page.set_viewport_size(PHONE)


def test_from_an_unclear_list_to_moodles_file(room, device):
    room.item("block").rules.weight = 0
    db.session.commit()
    page = start_session(device(phone=True, locale="pt-BR"), room.instructor.user.email)
    page.goto(f"{room.url}/class-list")
    # Larger than a form's field may be, so it travels from page to page in pieces.
    padded = (LIST + (";" * 1000 + "\n") * 900).encode()
    page.set_input_files("#file", {"name": "turma.csv", "mimeType": "text/csv", "buffer": padded})
    press(page, "Ver a prévia")
    page.select_option("#column-student_id", "")
    look(page, "columns")
    press(page, "Ler com estas colunas")
    expect(page.locator("#left-out")).to_contain_text("TRANCADO")
    page.select_option("#column-student_id", "2")
    press(page, "Ler com estas colunas")
    expect(page.locator("#reading")).to_contain_text("Matrícula ← C: Chave")
    page.get_by_text("Mudar as colunas").click()
    look(page, "preview")
    press(page, "Importar a lista")
    expect(page.get_by_text("A lista da turma foi importada.")).to_be_visible()

    for system in ("Canvas", "Moodle"):
        page.goto(f"{room.url}/grades")
        page.get_by_text("Exportar").click()
        page.get_by_role("link", name=f"CSV para o {system}").click()
        expect(page.get_by_text("João Exemplo Dois")).to_be_visible()
        look(page, system.lower())
    with page.expect_download() as download:
        press(page, "Baixar")
    assert download.value.path().read_text().splitlines()[1:] == [
        "aluna1@example.org,Conceição Exemplo Um,",
        "aluno2@example.org,João Exemplo Dois,",
    ]
