"""Give sandboxed code clocks that stand still while it waits for a processor.

A solver that works "for two seconds" then does as much on a busy server as on an idle one.
"""

import time

EPOCH = 1_800_000_000.0  # the same in every run, for code that seeds its generator with the time


def use_own_time() -> None:
    """Make the clocks of `time` count only this process's processor time and sleep, as the limits do."""
    slept = 0.0
    real_sleep = time.sleep

    def sleep(seconds: float) -> None:
        nonlocal slept
        real_sleep(seconds)
        slept += seconds

    def now() -> float:
        return EPOCH + time.process_time() + slept

    def now_ns() -> int:
        return int(now() * 1e9)

    vars(time)["sleep"] = sleep
    for name in ("time", "monotonic", "perf_counter"):
        vars(time).update({name: now, f"{name}_ns": now_ns})
