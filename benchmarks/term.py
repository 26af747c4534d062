"""Compare the grid and the exports with those of release 1.1.0, on a course of 300 students and 15 lessons."""

import argparse
import os
import re
import shutil
import sqlite3
import subprocess
import tempfile
import time
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import product
from pathlib import Path
from statistics import median

import psutil
import requests
import tomlkit

from app.features.demo.simulation import INSTRUCTOR
from benchmarks.installation import MARGEM, PASSWORD, cpu_seconds, family, free_port, verdict, wait_until_up
from grading.lessons import Lesson, load_lesson

BASELINE_COMMIT = "a2b7165"  # release 1.1.0
MAX_RATIO = 1.6
WEEKS = 15
ROUNDS = 7
LEAST_SAMPLE_SECONDS = 0.4  # Linux counts CPU in steps of 0.01 s
IDLE_SECONDS = 0.25  # of CPU, in two seconds
STRIDE = 1_000_000  # between the ids of one lesson's rows and the next one's
IDS = {"id", "item_id", "answer_id", "submission_id"}
WHOLE_GRADEBOOK = {
    "the grid": "/grades",
    "the grid, by total": "/grades?sort=-total",
    "a search": "/grades?q=007",
    **{name: f"/exports/{name}" for name in ("grades.csv", "grades.xlsx", "moodle.csv", "canvas.csv")},
}


def weekly_copies(lesson: Lesson, under: Path) -> list[Path]:
    """Copy the lesson once for each week of the term, and return the folders."""
    folders = []
    for week in range(1, WEEKS + 1):
        folder = shutil.copytree(lesson.folder, under / f"week_{week}", ignore=shutil.ignore_patterns("__pycache__"))
        folders.append(folder)
        tables = tomllib.loads((folder / "lesson.toml").read_text(encoding="utf-8"))
        tables |= {"id": f"week-{week}", "title": {tag: f"{week}. {title}" for tag, title in lesson.title.items()}}
        (folder / "lesson.toml").write_text(tomlkit.dumps(tables), encoding="utf-8")
    return folders


def repeat_the_lesson(data: Path) -> None:
    """Give the course its one lesson's rules and work again for each week. It suits any release's schema."""
    with closing(sqlite3.connect(data / "margem.db")) as database, database:
        tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        for table in set(tables) - {"audit_entries"}:
            columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            for week in range(2, WEEKS + 1) if table == "items" or set(columns) & (IDS - {"id"}) else ():
                moved = {name: f"{name} + {week * STRIDE}" for name in IDS} | {"lesson_id": f"'week-{week}'"}
                values = ", ".join(moved.get(name, f'"{name}"') for name in columns)
                first = next(name for name in columns if name in IDS)
                database.execute(f"INSERT INTO {table} SELECT {values} FROM {table} WHERE {first} < {STRIDE}")


@contextmanager
def serving(margem: str, data: Path, lessons_folders: Iterable[Path]) -> Iterator[tuple[psutil.Popen, str]]:
    """The server, once every process of it is up and idle."""
    port = free_port()
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("MARGEM_", "PYTHONPATH"))}
    environment |= {"MARGEM_DATA": str(data), "MARGEM_LESSONS": os.pathsep.join(map(str, lessons_folders))}
    server = psutil.Popen([margem, "serve", "--port", str(port)], env=environment, cwd=data, stdout=subprocess.DEVNULL)
    try:
        wait_until_up(f"http://127.0.0.1:{port}/healthz")
        used = -1.0
        while (now := cpu_seconds(family(server))) - used > IDLE_SECONDS:
            used = now
            time.sleep(2)
        yield server, f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait(60)


def install_baseline(folder: Path) -> str:
    source, margem = folder / "release", folder / "release/.venv/bin/margem"
    if not margem.exists():
        source.mkdir(parents=True)
        archive = subprocess.run(["git", "archive", BASELINE_COMMIT], capture_output=True, check=True).stdout
        subprocess.run(["tar", "x"], input=archive, cwd=source, check=True)
        subprocess.run(["make", ".venv/run"], cwd=source, check=True)
    return str(margem)


def demo_data(margem: str, folder: Path) -> Path:
    """A copy of the data that the release's own demo makes."""
    port, scratch = free_port(), Path(tempfile.mkdtemp(dir=folder))
    command = [margem, "demo", "--students", "300", "--password", PASSWORD, "--port", str(port)]
    with psutil.Popen(
        command,
        env=os.environ | {"TMPDIR": str(scratch), "PYTHONPATH": ""},
        cwd=scratch,
        stdout=subprocess.PIPE,
        text=True,
    ) as demo:
        next(line for line in demo.stdout if "/login" in line)
        (data := folder / "first").mkdir()
        with (
            closing(sqlite3.connect(next(scratch.glob("*/margem.db")))) as live,
            closing(sqlite3.connect(data / "margem.db")) as copy,
        ):
            live.backup(copy)
            copy.executescript("DELETE FROM jobs")
        demo.terminate()
    return data


def signed_in(url: str) -> requests.Session:
    browser = requests.Session()
    hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]+)', browser.get(f"{url}/login").text))
    browser.post(f"{url}/login", hidden | {"login": INSTRUCTOR, "password": PASSWORD}).raise_for_status()
    return browser


def cpu_ms(server: psutil.Popen, browser: requests.Session, address: str) -> float:
    """The CPU that the server's busiest process spends on one request. A quick one is repeated, for the mean."""
    before = {process: cpu_seconds([process]) for process in family(server)}
    seconds, count = 0.0, 0
    while seconds < LEAST_SAMPLE_SECONDS:
        browser.get(address, allow_redirects=False).raise_for_status()
        seconds = max(cpu_seconds([process]) - used for process, used in before.items())
        count += 1
    return 1000 * seconds / count


def gradebook_ms(*servers: tuple[psutil.Popen, str]) -> list[dict[str, float]]:
    """Each server's median for each page. They take turns, so that a busy machine slows them alike."""
    browsers = {url: signed_in(url) for _server, url in servers}
    samples = defaultdict(list)
    for _round, (page, path), (server, url) in product(range(ROUNDS), WHOLE_GRADEBOOK.items(), servers):
        samples[url, page].append(cpu_ms(server, browsers[url], f"{url}/courses/1{path}"))
    return [{page: median(samples[url, page]) for page in WHOLE_GRADEBOOK} for _server, url in servers]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, help="Keeps release 1.1.0 installed there for the next run.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        baseline = install_baseline(options.work or folder)
        lesson = load_lesson(Path(baseline).parents[2] / "exercises/svm")
        weeks = weekly_copies(lesson, folder / "lessons")[1:]
        data = demo_data(baseline, folder)
        repeat_the_lesson(data)
        upgraded = shutil.copytree(data, folder / "upgraded")
        with serving(baseline, data, weeks) as old, serving(MARGEM, upgraded, weeks) as new:
            before, now = gradebook_ms(old, new)
    ratios = {page: now[page] / before[page] for page in now}
    print(f"{'CPU, in ms':<24}{'1.1.0':>9}{'now':>9}{'ratio':>7}")
    for page, ratio in ratios.items():
        print(f"{page:<24}{before[page]:>9.0f}{now[page]:>9.0f}{ratio:>7.2f}")
    verdict({f"the grid and the exports cost at most {MAX_RATIO} times as much": max(ratios.values()) <= MAX_RATIO})


if __name__ == "__main__":
    main()
