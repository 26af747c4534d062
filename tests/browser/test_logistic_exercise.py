"""An instructor who is no administrator makes a logistic regression exercise, with only the fields that show."""

import pytest
from playwright.sync_api import expect

from tests.support.browsing import look, press, start_session

SOLUTION = """import numpy as np
from scipy.optimize import minimize


def fit_logistic(X, y, lam):
    def custo(t):
        z = X @ t[:-1] + t[-1]
        return np.mean(np.logaddexp(0, z) - y * z) + lam / 2 * t[:-1] @ t[:-1]

    t = minimize(custo, np.zeros(X.shape[1] + 1)).x
    w, b = t[:-1], t[-1]
    return w, b
"""
COST = "np.mean(np.logaddexp(0, X @ w + b) - y * (X @ w + b)) + lam / 2 * w @ w"
EXAMPLES = """\
fit_logistic(np.array([[0.5, 1], [1.5, -1], [-1, 0.2], [2, 2], [0, -2], [1, 0.5]]), np.array([1, 1, 0, 1, 1, 0]), 0.1)
fit_logistic(np.array([[-1.0], [0.3], [0.8], [1.2], [2.0]]), np.array([0, 0, 0, 1, 0]), 1.0)"""
STUDENT = """import numpy as np

def fit_logistic(X, y, lam):
    A = np.column_stack([X, np.ones(len(X))])
    penalty = np.append(np.full(X.shape[1], lam), {on_bias})
    t = np.zeros(A.shape[1])
    for step in range({steps}):
        p = 1 / (1 + np.exp(-A @ t))
        gradient = A.T @ (p - y) / len(y) + penalty * t
        {update}
    return t[:-1], t[-1]
"""
DESCENT = {"steps": 1000, "update": "t -= 0.3 * gradient"}
NEWTON = {"steps": 15, "update": "t -= np.linalg.solve(A.T * p * (1 - p) @ A / len(y) + np.diag(penalty), gradient)"}
SGD = {
    "steps": 3000,
    "update": "i = np.random.permutation(len(y))[0] if step < 500 else step % len(y)\n"
    "        t -= 15 / (50 + step) * (A[i] * (p[i] - y[i]) + penalty * t)",
}


def click(page, name):
    with page.expect_navigation():
        press(page, name)


@pytest.mark.own_server
def test_any_method_passes_and_a_penalised_bias_is_told_so(room, device):
    assert not room.instructor.user.is_admin
    page = start_session(device(locale="pt-BR"), room.instructor.user.email)
    page.goto("/lessons")
    page.get_by_label("Título").fill("Semana 6")
    click(page, "Começar")
    page.get_by_label("Título do novo exercício").fill("Regressão logística")
    look(page, "judges-front")
    click(page, "Criar exercício")

    page.get_by_label("Enunciado").fill("Escreva `fit_logistic(X, y, lam)`, que devolve `(w, b)`. Não penalize b.")
    page.get_by_label("Solução de referência").fill(SOLUTION)
    click(page, "Minimiza")
    lines = page.get_by_label("Código do critério")
    assert lines.input_value().startswith("def cost(X, y, lam, w, b):")
    lines.fill(lines.input_value().replace("...", COST))
    page.get_by_label("Chamadas de exemplo").fill(EXAMPLES)
    click(page, "Verificar")
    expect(page.locator("#checking")).to_contain_text("a solução passa")
    expect(page.locator(".drawn-cases li")).to_have_count(6)
    look(page, "judges-exercise")
    click(page, "Feito")
    press(page, "Publicar")
    expect(page.locator("#publish")).to_contain_text("versão 1")

    room.instructor.post(f"{room.url}/rules/lessons", {"lesson": "semana-6"})
    room.lesson = "semana-6"
    student = start_session(device(phone=True, locale="pt-BR"), room.add().user.email)
    for method, on_bias in ((DESCENT, 0), (NEWTON, 0), (SGD, 0), (DESCENT, "lam")):
        student.goto(f"{room.url}/exercises/{room.item('code', 'regressao-logistica').id}")
        source = STUDENT.format(**method, on_bias=on_bias).encode()
        student.set_input_files("#file", {"name": "a.py", "mimeType": "text/x-python", "buffer": source})
        press(student, "Enviar para correção")
        expect(student.locator("#cause" if on_bias else "#report")).to_contain_text("penaliza" if on_bias else "100%")
    look(student, "judges-penalised-bias")


def test_a_table_is_sent_with_what_was_typed(room, device):
    front = room.instructor.post("/lessons", {"title": "Casas"}).request.path
    page = start_session(device(locale="pt-BR"), room.instructor.user.email)
    page.goto(room.instructor.post(f"{front}/exercises", {"title": "Casas"}).request.path)
    look(page, "judges-blank")
    page.get_by_label("Solução de referência").fill("def treinar(X, y):\n    return lambda X: X['área'] > 40")
    click(page, "Satisfaz")
    look(page, "judges-satisfies")
    click(page, "Prevê")
    page.get_by_label("Métrica").select_option("f1")
    page.get_by_label("Meta").fill("0,9")
    rows = "área;vendida\n" + "".join(f"{number};{int(number > 40)}\n" for number in range(90))
    with page.expect_navigation():
        table = {"name": "casas.csv", "mimeType": "text/csv", "buffer": rows.encode()}
        page.get_by_label("Tabela", exact=True).set_input_files(table)
    for label, value in (("Coluna a prever", "vendida"), ("Métrica", "f1"), ("Meta", "0.9")):
        expect(page.get_by_label(label)).to_have_value(value)
    look(page, "judges-predicts")
