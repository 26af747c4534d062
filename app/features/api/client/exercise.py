"""Send code to an exercise and show its report: `check` and `submit`."""

from __future__ import annotations

import json
import re
import secrets
import sys
import tempfile
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from .connection import ApiConnection, SavedTokens
from .failing import Failing
from .local_files import MAX_FILE_BYTES, appended_files, file_content
from .messages import MargemError, _
from .notebook import Notebook, page_on_screen
from .screen import Screen, ipython

QUEUE_SECONDS = 600
DIAGNOSIS_SECONDS = 30


class SubmissionResult(dict[str, Any]):
    """The API's JSON for a submission."""

    def _ipython_display_(self) -> None:
        """Show nothing: the report is on the screen already."""


def multipart(filename: str, content: bytes, notebook: bytes = b"") -> tuple[bytes, str]:
    """Return the body and the content type of a form that uploads a file, and perhaps the notebook that it is from."""
    files = [("file", re.sub(r'["\\\r\n]', "_", filename), content)]
    files += [("notebook", "notebook.ipynb", notebook)] if notebook else []
    boundary = secrets.token_hex()
    body = b""
    for field, name, data in files:
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="{field}"; filename="{name}"\r\n\r\n'
        body += head.encode(errors="replace") + data + b"\r\n"
    return body + f"--{boundary}--\r\n".encode(), f"multipart/form-data; boundary={boundary}"


def notebook_for_marking() -> bytes:
    """Return the whole notebook, for an exercise that staff mark too. If it cannot go, say how to send it."""
    page = page_on_screen(30)
    notebook = json.dumps(page).encode()
    if page and len(notebook) <= MAX_FILE_BYTES:
        print(_("Staff mark this exercise too, so the whole notebook goes with the code."), flush=True)
        return notebook
    print(_("Staff mark this exercise too, and only code goes from here. Send the saved notebook on the site."))
    return b""


class RemoteExercise:
    """Sends code to one exercise, and shows the report."""

    def __init__(self, address: str, saved: SavedTokens | None = None) -> None:
        parts = re.match(r"(https?://[^/\s]+)/courses/(\d+)/exercises/(\d+)", address.strip())
        if not parts:
            raise MargemError(_("That is not the address of an exercise's page: %(address)s", address=address))
        site, course, item = parts.groups()
        self.failing = Failing()
        self._address = parts[0]
        self._path = f"/exercises/{item}"
        self._connection = ApiConnection(site, course, saved)
        self._in_terminal = saved is not None
        self._interruption_advice = ""  # what to tell the student if the run is interrupted now

    def check(self, file: str | Path | None = None) -> SubmissionResult:
        """Run the free pre-check on this notebook's code, or on a file."""
        return self._run("prechecks", file)

    def submit(self, file: str | Path | None = None, *, practice: bool = False) -> SubmissionResult:
        """Hand in this notebook's code, or a file. It uses an attempt, unless that code was handed in before.

        After the deadline, `practice=True` has it graded for no credit.
        """
        return self._run("practice" if practice else "submissions", file)

    def _run(self, route: str, file: str | Path | None) -> SubmissionResult:
        screen = self._connection.screen = Screen()
        self._interruption_advice = _("Nothing was sent.")
        self.failing._clear()
        if file is None and ipython() is None:
            file = getattr(sys.modules["__main__"], "__file__", None)
        if not isinstance(file, (str, Path)) and (file is not None or ipython() is None):
            raise MargemError(_("Give the name of a file, or nothing at all in a notebook."))
        try:
            return self._send(route, Path(file).expanduser() if file is not None else None)
        except KeyboardInterrupt:
            problem = MargemError(_("Interrupted.") + " " + self._interruption_advice)
        except MargemError as error:
            in_cells = _("In a notebook, run a cell after you edit it.") if file is None else ""
            advice = {"network": self._interruption_advice, "invalid_file": in_cells}.get(error.code, "")
            problem = MargemError(f"{error}\n{advice}".strip(), error.code)
        screen.show("")
        raise problem.with_traceback(None) from None

    def _current_code(self, functions: Sequence[str], is_attempt: bool) -> tuple[bytes, str]:
        try:
            notebook = Notebook(ipython(), functions, is_attempt)
            code, cells = notebook.source()
            others = appended_files(code, Path())
        except (OSError, SyntaxError, ValueError, RecursionError) as error:
            message = _("Nothing was sent: the code could not be gathered (%(why)s). Send it on the site.", why=error)
            raise MargemError(message) from None
        if name := notebook.changed_on_screen():
            raise MargemError(
                _("Nothing was sent: “%(name)s” has changed since it ran. Run its cell first.", name=name)
            )
        if notebook.missing and (is_attempt or not code):
            message = _(
                "Nothing was sent: no cell that has run defines %(names)s. Run the cells that do, or upload the "
                "notebook as it is on the site. "
                'What is under `if __name__ == "__main__":` does not count.',
                names=", ".join(notebook.missing),
            )
            raise MargemError(message)
        return (code + others).encode(errors="replace"), cells

    def _send(self, route: str, file: Path | None) -> SubmissionResult:
        connection = self._connection
        is_attempt = route != "prechecks"
        content = file_content(file) if file else b""
        cells = ""
        notebook = b""
        _status, exercise = connection.in_course(self._path)
        functions = exercise["functions"]
        if not functions:
            raise MargemError(_("This has not opened yet."))
        if route == "submissions" and exercise["practice"]:
            print(_("It has closed. To practise, use submit(practice=True), or --practice in a terminal."), flush=True)
        if file is None:
            content, cells = self._current_code(functions, is_attempt)
            notebook = notebook_for_marking() if is_attempt and exercise.get("marked_share") else b""
        body, content_type = multipart(file.name if file else "notebook.py", content, notebook)
        self._interruption_advice = _(
            "Your code may not have arrived. Run this again: the same code counts once. "
            "Or send it on the site: %(address)s",
            address=self._address,
        )
        status, sent = connection.in_course(f"{self._path}/{route}", body, content_type)
        self._interruption_advice = _("Your code has arrived, and its report is at %(address)s", address=sent["url"])
        if is_attempt and status == 200:
            print(_("Margem already had exactly this code. It counts once."), flush=True)
        shown: dict[str, Any] = {}
        pending_note = "<p>" + _("More is on its way. Stop this cell if you would rather not wait.") + "</p>"
        try:
            for shown in self._follow(sent["id"], cells):
                if connection.screen.is_rich or shown["submission"]["status"] == "queued":
                    connection.screen.show(shown["text"], ("" if shown["complete"] else pending_note) + shown["html"])
        except (KeyboardInterrupt, MargemError):
            if shown.get("submission", sent)["status"] == "queued" or not shown:
                raise
        connection.screen.show(shown["text"], shown["html"])
        if not shown["complete"]:
            print(_("More is on its way. See it at %(address)s", address=sent["url"]))
        self._deliver_instance(shown, functions, file)
        return SubmissionResult(shown["submission"])

    def _follow(self, number: int, cells: str) -> Iterator[dict[str, Any]]:
        """Yield each new state of the report, until it is complete or the student has waited long enough."""
        state = ""
        until = time.monotonic() + QUEUE_SECONDS
        pause = 0.2
        while time.monotonic() < until:
            query = urllib.parse.urlencode({"cells": cells, "seen": state}, safe=",")
            shown = self._connection.in_course(f"/submissions/{number}/display?{query}")[1]
            if "html" in shown:
                state = shown["state"]
                yield shown
                if shown["complete"]:
                    return
                if shown["submission"]["status"] != "queued":
                    until = min(until, time.monotonic() + DIAGNOSIS_SECONDS)
            pause = min(1.3 * pause, 4)
            time.sleep(pause)

    def _deliver_instance(self, shown: dict[str, Any], functions: Sequence[str], file: Path | None) -> None:
        """Give the student the picture and the failing instance: as files in a terminal, and otherwise as `failing`."""
        code = shown["failing"] or ""
        script = str(file.resolve()) if file and file.suffix == ".py" else None
        files = {} if self._connection.screen.is_rich else {"picture.svg": shown["picture"]}
        if self._in_terminal and code:
            opening = f"import runpy, sys\nsys.path.insert(0, {str(Path(script or '').parent)!r})\n"
            files["failing.py"] = (
                f"{opening}globals().update(runpy.run_path({script!r}))\n\n{code}\n" if script else code
            )
        elif code:
            self.failing._load(code, functions, script)
        folder = Path(tempfile.mkdtemp(prefix="margem-")) if any(files.values()) else Path()
        labels = {"picture.svg": _("The picture:"), "failing.py": _("To try the instance:") + " python -i"}
        for name, text in files.items():
            if text:
                (folder / name).write_text(text, encoding="utf-8")
                print(labels[name], folder / name)


def connect(address: str) -> tuple[Callable[..., SubmissionResult], Callable[..., SubmissionResult], Failing]:
    """Return `check`, `submit` and `failing` for the exercise whose page is at this address."""
    exercise = RemoteExercise(address)
    return exercise.check, exercise.submit, exercise.failing
