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

    def replace_clock(name: str, start: float) -> None:
        def now() -> float:
            return start + time.process_time() + slept

        vars(time).update({name: now, f"{name}_ns": lambda: int(now() * 1e9)})

    vars(time)["sleep"] = sleep
    replace_clock("time", EPOCH)
    replace_clock("monotonic", 0)
    replace_clock("perf_counter", 0)
