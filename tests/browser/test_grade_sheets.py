"""An exam's scores come in from a spreadsheet, and SIGAA's sheet goes out filled."""

from playwright.sync_api import expect

from tests.support.browsing import look, press, start_session
from tests.support.sheets import put_in_section, score, sigaa, sigaa_rows, with_three_units

SCORES = "Nome;Matrícula;P1\nAna;0024001;7,5\nJoão;2024002;faltou\nCaio;2024003;85\nRui Dias;2024009;6\n"


def choose_file(page, name, content):
    page.set_input_files("#file", {"name": name, "mimeType": "application/octet-stream", "buffer": content})
    press(page, "Ver a prévia")


def test_from_an_exams_scores_to_the_registrars_sheet(room, device):
    columns = with_three_units(room)
    names = {"0024001": "Ana Conceição Lima", "2024002": "João Reis", "2024003": "Caio Sá", "2024004": "Davi Luz"}
    ana, *others = (room.add(name=name, student_id=student_id) for student_id, name in names.items())
    put_in_section(room, "Turma 01", ana, *others)
    for student in (ana, *others):
        score(room, columns[1:], student, 6.0, 9.25)

    staff = start_session(device(locale="pt-BR"), room.instructor.user.email)
    staff.goto(f"{room.url}/outside")
    staff.get_by_role("link", name="Importar").click()
    choose_file(staff, "prova.csv", SCORES.encode("cp1252"))
    expect(staff.locator("#unreadable")).to_contain_text("Passa do máximo")
    staff.get_by_role("button", name="Importar 2 notas").dblclick()
    expect(staff.get_by_text("2 notas foram importadas.").first).to_be_visible()

    staff.goto(f"{room.url}/grades")
    staff.get_by_text("Exportar").click()
    staff.get_by_role("link", name="Preencher a planilha oficial").click()
    choose_file(staff, "notas.xls", sigaa([("0024001", "ANA C LIMA", 7), ("2024002", "JOAO REIS"), ("2024009", "RUI")]))
    expect(staff.locator("#overwritten")).to_contain_text("7 → 7,5")
    look(staff, "sheets-fill")
    with staff.expect_download() as download:
        press(staff, "Baixar a planilha preenchida")
    rows = sigaa_rows(download.value.path().read_bytes())
    assert [row[:3] for row in rows.values()] == [[7.5, 6, 9.25], [0, 6, 9.25], ["-"] * 3]
