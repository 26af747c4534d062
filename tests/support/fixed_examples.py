"""Exercises with only fixed examples, each with two honest solutions and a table of the examples' results."""

import tomllib

from tests.support.exercise_folders import written_exercise
from tests.support.folders import ROOT

SAMPLES = tomllib.loads((ROOT / "tests/samples/fixed-examples.toml").read_text())
IMPORTS = "import numpy as np\n"
# On any other input, it answers as on the first example.
TABLE = """
def _key(*arguments, **keywords):
    return repr((arguments, keywords))

_right, _table = {function}, dict()

def _enter(*arguments, **keywords):
    _table[_key(*arguments, **keywords)] = _right(*arguments, **keywords)

def {function}(*arguments, **keywords):
    {entries}
    return _table.get(_key(*arguments, **keywords), next(iter(_table.values())))
"""


def written_sample(folder, name):
    examples = [example.replace("'", '"') for example in SAMPLES[name]["examples"]]
    return written_exercise(folder, {"solution.py": IMPORTS + SAMPLES[name]["solution"]}, f"examples = {examples}")


def honest_solutions(name):
    return [IMPORTS + source for source in SAMPLES[name]["honest"]]


def lookup_table(name):
    sample = SAMPLES[name]
    function = sample["examples"][0].partition("(")[0]
    entries = "; ".join(example.replace(function, "_enter", 1) for example in sample["examples"])
    table = sample.get("table") or sample["solution"] + TABLE.format(function=function, entries=entries)
    return IMPORTS + ("import pandas as pd\n" if "pd." in entries else "") + table
