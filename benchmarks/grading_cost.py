"""The CPU of `margem grade` for each of 100 distinct submissions, against the peers; and its memory over 1,000."""

import compileall
import json
import os
import statistics
import subprocess
import sysconfig
import tempfile
from contextlib import suppress
from pathlib import Path

import click
import psutil

from benchmarks import peers
from benchmarks.installation import MARGEM, SOLVER, family, verdict

COPIES = 100
ROUNDS = 5
LONG_RUN = 1000
LEAST_RATIO = 25


def grade_command(folder: Path, count: int) -> list[str]:
    """Each copy differs, as students' files do."""
    files = [folder / f"{number}.py" for number in range(count)]
    for file in files:
        file.write_text(f"{SOLVER}# {file.name}\n")
    return [MARGEM, "grade", "soft-margin", "--json", *map(str, files)]


def cpu_per_submission(folder: Path) -> float:
    """Start-up and child processes included."""
    command, before = grade_command(folder, COPIES), sum(os.times()[2:4])
    lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
    seconds = sum(os.times()[2:4]) - before
    if [json.loads(line)["score"] for line in lines] != [1] * COPIES:
        raise SystemExit("Margem did not give every copy full marks")
    return seconds / COPIES


def megabytes_early_and_late(folder: Path) -> tuple[float, float]:
    """The command and its fork servers, over the second and the ninth hundred."""
    sizes = []
    with psutil.Popen(grade_command(folder, LONG_RUN), stdout=subprocess.PIPE) as process:
        for _ in process.stdout:
            with suppress(psutil.Error):
                lasting = [member for member in family(process) if process.pid in (member.pid, member.ppid())]
                sizes.append(sum(member.memory_info().rss for member in lasting) / 2**20)
    tenth = len(sizes) // 10
    return statistics.median(sizes[tenth : 2 * tenth]), statistics.median(sizes[8 * tenth : 9 * tenth])


@click.command(help=__doc__)
@click.option("--work", type=click.Path(path_type=Path), help="A folder that keeps the peers' environments.")
def main(work: Path | None) -> None:
    # Like the peers: one submission at a time, since two busy cores slow each other, and from compiled bytecode.
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    for package in (sysconfig.get_path("purelib"), "app", "exercises", "grading", "reference_impl"):
        compileall.compile_dir(package, quiet=2)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        graders = peers.set_up((work or folder).resolve(), SOLVER) | {"margem": lambda: cpu_per_submission(folder)}
        # In turns, since a shared machine's speed drifts. The first round warms up.
        rounds = [{name: measure() for name, measure in graders.items()} for _ in range(ROUNDS + 1)][1:]
        early, late = megabytes_early_and_late(folder)
    ratios = {name: statistics.median(each[name] / each["margem"] for each in rounds) for name in graders}
    for name, ratio in ratios.items():
        print(
            f"{name:<22}{statistics.median(each[name] for each in rounds):>7.3f} s of CPU, {ratio:>5.1f} times Margem's"
        )
    print(f"Memory: {early:.0f} MB early, {late:.0f} MB late")
    verdict(
        {
            f"at most 1/{LEAST_RATIO} of the fastest peer's CPU": sorted(ratios.values())[1] >= LEAST_RATIO,
            "memory stays flat": late < 1.05 * early,
        }
    )


if __name__ == "__main__":
    main()
