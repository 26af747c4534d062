"""Write an exercise's starter as a script or as a notebook."""

import json
import re
from typing import NamedTuple

from grading.lessons.content import Exercise
from grading.text import pick
from grading.text.translation import _, in_language

_CELL_BREAK = re.compile(r"^# %%.*\n", re.MULTILINE)
_SUBMIT_INSTRUCTIONS = _("""## Send it from here

Run your cells, then these two. The first time, you confirm a short code in the browser. No password is saved here.

- `{check}()` is the free pre-check.
- `{submit}()` hands your code in, and uses an attempt. The same code again uses none.

Both send your functions as they last ran, with what they need from other cells: after you edit a cell, run it.""")
# The second call is commented out, since "Run all" must not spend an attempt.
_CALLS = _("{check}()\n# {submit}()  # to hand it in, take the first # away")


class SiteUrls(NamedTuple):
    """The addresses by which a notebook reaches the installation."""

    client: str
    exercise: str


def starter_script(exercise: Exercise, language: str) -> str:
    return _CELL_BREAK.sub("", pick(exercise.starter, language))


def client_cell(site: SiteUrls, names: str = "check, submit, failing") -> str:
    """Return the code that connects a notebook to the site. Its guard keeps the grader from running it."""
    return f"""\
if __name__ == "__main__":
    from urllib.request import urlopen

    margem_client = {{}}
    exec(urlopen({json.dumps(site.client)}, timeout=30).read(), margem_client)
    {names} = margem_client["connect"]({json.dumps(site.exercise)})"""


def _code_cell(code: str) -> dict[str, object]:
    return {"cell_type": "code", "source": code, "execution_count": None, "outputs": []}


def _submit_cells(exercise: Exercise, language: str, site: SiteUrls) -> list[dict[str, object]]:
    """Return the cells that submit from the notebook. A name that the exercise uses itself gets a prefix."""
    used = {*exercise.functions, *re.findall(r"^(?:def |class )?(\w+) *[=(:]", pick(exercise.starter, language), re.M)}
    names = {name: f"margem_{name}" if name in used else name for name in ("check", "submit", "failing")}
    return [
        {"cell_type": "markdown", "source": in_language(_SUBMIT_INSTRUCTIONS, language).format(**names)},
        _code_cell(client_cell(site, ", ".join(names.values()))),
        _code_cell(in_language(_CALLS, language).format(**names)),
    ]


def starter_notebook(exercise: Exercise, language: str, site: SiteUrls | None = None) -> str:
    """Return a notebook with the statement, and a code cell for each `# %%` section of the starter."""
    statement = f"# {pick(exercise.title, language)}\n\n{pick(exercise.shown_statement, language)}"
    cells: list[dict[str, object]] = [{"cell_type": "markdown", "source": statement}]
    cells += [_code_cell(code.strip()) for code in _CELL_BREAK.split(pick(exercise.starter, language)) if code.strip()]
    if site:
        cells += _submit_cells(exercise, language, site)
    notebook = {
        "nbformat": 4,
        "nbformat_minor": 5,
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}},
        "cells": [{"id": f"cell-{number}", "metadata": {}, **cell} for number, cell in enumerate(cells)],
    }
    return json.dumps(notebook, ensure_ascii=False, indent=1) + "\n"
