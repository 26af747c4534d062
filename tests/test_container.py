"""What can be known of the container without an engine."""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

from tests.support.server import MARGEM

ROOT = Path(__file__).parents[1]


def test_the_sandbox_proves_itself_and_grades_under_dockers_default_profile():
    command = [sys.executable, "-m", "benchmarks.docker_filter", MARGEM, "grade", "soft-margin", "--json"]
    graded = subprocess.run([*command, "benchmarks/solver.py"], cwd=ROOT, capture_output=True, text=True)
    assert graded.returncode == 0, graded.stderr
    assert json.loads(graded.stdout)["score"] == 1


def test_the_image_is_built_from_the_wheels_files_and_no_others():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    needed = {*project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"], project["project"]["readme"]}
    rules = (ROOT / ".dockerignore").read_text().splitlines()
    assert "*" in rules
    assert {rule[1:] for rule in rules if rule.startswith("!")} == needed | {"pyproject.toml", "constraints.txt"}


def test_no_pattern_repeats_a_group_possessively():
    """Debian 12's Python 3.11.2 matches `(?:…)++` wrongly (CPython's gh-106052). Write `(?>(?:…)+)`."""
    possessive_group = re.compile(r"(?<!\\)\)([+*?]|\{+[\d,]+\}+)\+")
    files = [file for package in ("app", "exercises", "grading") for file in (ROOT / package).rglob("*.py")]
    assert [file for file in files if possessive_group.search(file.read_text())] == []
