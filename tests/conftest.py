"""Settings and hooks for the whole suite."""

import gc
import os

import pytest
from hypothesis import settings

# Set before NumPy is imported: the matrices are small, and the tests run in parallel.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

# A developer's own installation must never be the one that is tested.
for name in [name for name in os.environ if name.startswith("MARGEM_") and not name.startswith("MARGEM_TEST_")]:
    del os.environ[name]
# Every test course has the SVM lesson, whose figures would be drawn again for each database.
os.environ["MARGEM_DRAW_AHEAD"] = "false"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

pytest_plugins = ["tests.support.fixtures"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        # What a browser adds to the tests of the same pages is the same on either database.
        is_alike = item.get_closest_marker("sqlite_only") or "device" in item.fixturenames
        if {"migrated", "opened"} & set(item.fixturenames) and not is_alike:
            item.add_marker("database")
    # Start with the long tests, so that no worker is left finishing one while the others idle.
    items.sort(key=lambda item: item.path.parent.name != "browser")


def pytest_collection_finish():
    # The imported modules live to the end, so searching them for garbage only takes time.
    gc.freeze()
    gc.set_threshold(50_000, 10, 10)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("MARGEM_TEST_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"No test may be skipped in this run: {report.longrepr[-1]}"
    return report
