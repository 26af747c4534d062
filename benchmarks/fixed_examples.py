"""Grade honest solutions and lookup tables on exercises that have only fixed examples."""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from grading.runner import Grader
from tests.support.fixed_examples import SAMPLES, honest_solutions, lookup_table, written_sample


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--only", nargs="+", choices=SAMPLES, default=SAMPLES)
    options = parser.parse_args()
    totals: Counter[str] = Counter()
    with Grader() as grader, tempfile.TemporaryDirectory() as temporary:
        for name in options.only:
            folder = Path(temporary, name)
            exercise = written_sample(folder, name)
            counts: Counter[str] = Counter()
            for seed in range(1, options.seeds + 1):
                for source in honest_solutions(name):
                    passes = grader.grade(folder, exercise, source, seed).score == 1
                    counts["honest passed" if passes else "HONEST FAILED"] += 1
                passes = grader.grade(folder, exercise, lookup_table(name), seed).score > 0
                counts["TABLE PASSED" if passes else "table failed"] += 1
            print(f"{name:<16}{dict(counts)}")
            totals += counts
    print(f"{'all':<16}{dict(totals)}")
    raise SystemExit(bool(totals["HONEST FAILED"] or totals["TABLE PASSED"]))


if __name__ == "__main__":
    main()
