"""Under load, fill the disk and free it again; then destroy the queue's file.

The small disk is a tmpfs in a mount namespace of the benchmark's own:

    unshare --map-root-user --mount python -m benchmarks.outages
"""

from benchmarks.clients import stats  # isort: skip

import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import gevent

from benchmarks.installation import Installation, verdict
from benchmarks.traffic import Traffic

DISK_MB = 64


def run(disk: Path) -> None:
    with Installation(30, under=disk) as site:
        traffic = Traffic(site, seconds=180)
        gevent.sleep(8)
        with suppress(OSError), (disk / "filler").open("wb", buffering=0) as filler:
            for _ in range(DISK_MB * 256):
                filler.write(bytes(4096))
        # SQLite may still have room in its log, which it reuses.
        for _ in range(60):
            gevent.sleep(1)
            if stats.total.num_failures > 200:
                break
        (disk / "filler").unlink()
        before = len(traffic.uploads)
        gevent.sleep(10)
        recovered = len(traffic.uploads) > before
        errors = {str(getattr(failure.error, "code", failure.error)) for failure in stats.errors.values()}
        for part in site.settings.data.glob("queue.db*"):
            part.unlink()
        (site.settings.data / "queue.db").write_bytes(b"not a database" * 100)
        gevent.sleep(10)
        conditions = {
            f"with the disk full, clients were told so: {errors}": bool(errors)
            and all("503" in error for error in errors),
            "it recovered by itself": recovered,
        }
        verdict(conditions | traffic.reconcile())


def main() -> None:
    with tempfile.TemporaryDirectory() as disk:
        if subprocess.call(["mount", "-t", "tmpfs", "-o", f"size={DISK_MB}m", "margem", disk]):
            raise SystemExit(__doc__)
        try:
            run(Path(disk))
        finally:
            subprocess.call(["umount", "--lazy", disk])


if __name__ == "__main__":
    main()
