"""The starter as it is downloaded, in a real kernel, against a real server, through a network that drops replies."""

import http.client
import http.server
import json
import re
import runpy
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from datetime import timedelta

import nbformat
import pytest
import sqlalchemy as sa

from app.core.database import db, utcnow
from app.domain.work.submissions.models import CodeSubmission
from app.features.api.models import AccessToken
from grading.lessons import SiteUrls, starter_notebook
from grading.runner import read_upload
from tests.support.grading import EXERCISES
from tests.support.kernels import kernel_in

CELLS = {
    "signed_distance": "def signed_distance(X, w, b):\n    return (X @ w + b) / length(w)",
    "margin_width": "%%time\n\ndef margin_width(w):\n    return 2 / length(w)",
    "slacks": "def slacks(X, y, w, b):\n    f = X @ w + b\n    return np.maximum(0, 1 + y * f)",
    "primal_objective": "def primal_objective(X, y, w, b, C):\n    return w @ w / 2 + C * slacks(X, y, w, b).sum()",
}
HELPER = "def length(w):\n    return np.linalg.norm(w)"


@contextmanager
def poor_network(port):
    """Passes requests on to the server. It hangs up on as many replies to a submission as its `to_drop` says."""

    class Relay(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with closing(http.client.HTTPConnection("127.0.0.1", port)) as server:
                server.request(self.command, self.path, body, dict(self.headers))
                reply = server.getresponse()
                content = reply.read()
            if self.path.endswith("/submissions") and relay.to_drop:
                relay.to_drop -= 1
                return
            self.send_response_only(reply.status)
            self.send_header("Content-Type", reply.headers["Content-Type"])
            self.end_headers()
            self.wfile.write(content)

        do_POST = do_GET

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Relay) as relay:
        relay.to_drop, relay.url = 0, f"http://127.0.0.1:{relay.server_port}"
        threading.Thread(target=relay.serve_forever, args=[0.05], daemon=True).start()
        yield relay
        relay.shutdown()


@pytest.mark.sqlite_only
def test_from_the_starter_to_full_marks(app, settings, room, student, server, tmp_path):
    item, student.user.language, codes = room.item("code", "geometry", attempts=2), "pt-BR", set()

    def confirm(text):
        for code in set(re.findall(r"/connect\?code=([A-Z-]+)", text)) - codes:
            codes.add(code)
            student.post("/connect", {"code": code})

    def attempts():
        db.session.commit()
        return db.session.scalars(
            sa.select(CodeSubmission.source).filter_by(use="attempt").order_by(CodeSubmission.id)
        ).all()

    with poor_network(server.port) as network, kernel_in(tmp_path) as kernel:
        app.config["SETTINGS"] = settings.model_copy(update={"url": network.url})
        starter = student.get(f"{room.url}/exercises/{item.id}/starter.ipynb").text
        nbformat.validate(notebook := nbformat.reads(starter, 4))
        imports, *_stubs, _demo, connecting, calling = (
            each.source for each in notebook.cells if each.cell_type == "code"
        )

        # "Run all", with the functions in any order, spends nothing.
        ran = [kernel.run(cell, confirm) for cell in (connecting, *reversed(CELLS.values()), imports, HELPER, calling)]
        assert "O código roda, mas a resposta está errada" in ran[-1].html and attempts() == []
        assert not any(each.error for each in ran) and "?code=" not in str(ran[-1].outputs)

        kernel.run(
            "%xmode Verbose\nX = 'my own'\nsubmit.__func__.__globals__['DIAGNOSIS_SECONDS'] = 100"
        )  # on a busy machine
        network.to_drop = 1
        ran += [sent := kernel.run("submit()")]
        assert len(attempts()) == 1 and not network.to_drop and not sent.error
        assert f"célula [{ran[2].count}], linha 3 (slacks)" in sent.html and "1 de 2 tentativas" in sent.html
        assert "data:image/svg+xml" in sent.html and "failing.X, failing.y" in sent.text
        again = kernel.run("print(slacks(failing.X, failing.y, failing.w, failing.b)); assert X == 'my own'")
        assert kernel.run("failing()").text == again.text and not again.error

        # The network stays away, and the student gives up waiting.
        mended = CELLS["slacks"].replace("1 + y", "1 - y")
        kernel.run(mended)
        network.to_drop = 100
        ran += [cut := kernel.run("submit()", lambda text: "falhou" in text and kernel.manager.interrupt_kernel())]
        assert cut.error.startswith("Interrompido. Seu código pode não ter chegado")
        network.to_drop = 0
        kernel.forget()
        for cell in (imports, HELPER, *(CELLS | {"slacks": mended}).values(), connecting):
            kernel.run(cell)
        ran += [done := kernel.run("submit()")]
        assert "conta uma vez só" in done.text and "100%" in done.html and len(attempts()) == 2
        assert room.grade(student, "code", "geometry").score == 1

        kernel.run(mended.replace("0, 1", "0.0, 1"))
        ran += [kernel.run("submit()")]
        assert ran[-1].error == "Suas tentativas acabaram."
        assert len(codes) == 1 and not re.search(r"margem_[\w-]{43}", str([each.ever for each in ran]) + starter)

        # A terminal, with nothing installed, signs in once.
        (tmp_path / "margem_client.py").write_text(student.get("/api/v1/margem_client.py").text)
        (tmp_path / "mine.py").write_text(attempts()[0])

        def command(*arguments):
            line, environment = (
                [sys.executable, "-S", "margem_client.py", *arguments],
                dict.fromkeys(("HOME", "TMPDIR"), str(tmp_path)),
            )
            with subprocess.Popen(line, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True) as process:
                output = "".join(confirm(line) or line for line in process.stdout)
            return process.returncode, output

        status, output = command("submit", f"{network.url}{room.url}/exercises/{item.id}", "mine.py")
        picture, failing = re.findall(r"\S+margem-\w+/\S+", output)
        assert status == 1 and "Uma instância pequena" in output and picture.endswith(".svg")
        assert runpy.run_path(failing)["X"].ndim == 2
        room.item("code", item.slug, closes_at=utcnow() - timedelta(minutes=2))
        late = ("submit", f"{network.url}{room.url}/exercises/{item.id}", "mine.py")
        (tmp_path / "mine.py").write_text(attempts()[-1] + "\nLATE = True")
        status, output = command(*late)
        assert status == 2 and "--practice" in output
        assert "Isto é treino" in command(*late, "--practice")[1]
        saved = tmp_path / ".config/margem/tokens.json"
        assert saved.stat().st_mode & 0o077 == 0 and len(json.loads(saved.read_text())) == 1
        assert command("logout")[0] == 0 and not saved.exists()
        assert db.session.scalars(sa.select(AccessToken.name)).all() == ["Jupyter"]


def test_the_grader_passes_over_the_clients_cells_in_an_uploaded_notebook(grade):
    notebook = json.loads(starter_notebook(EXERCISES["geometry"], "en", SiteUrls("client", "exercise")))
    notebook["cells"][-1]["source"] += "\n" + "\n".join([*CELLS.values(), HELPER]).replace("1 + y", "1 - y").replace(
        "%%time", ""
    )
    assert grade("geometry", read_upload("mine.ipynb", json.dumps(notebook).encode())).score == 1


def test_an_exercise_keeps_a_name_that_the_client_would_take():
    exercise = EXERCISES["geometry"].model_copy(update={"functions": ("check",)})
    *_, connecting, calling = json.loads(starter_notebook(exercise, "en", SiteUrls("client", "exercise")))["cells"]
    assert "margem_check, submit, failing = " in connecting["source"] and calling["source"].startswith("margem_check()")
