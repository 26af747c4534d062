"""Fork Margem's processes, restart any that dies, and stop them all."""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click

RESTART_SECONDS = 1
GRACE_SECONDS = 8

log = logging.getLogger(__name__)


class ProcessRole(NamedTuple):
    """What a process does, and the name that `top` shows for it."""

    name: str
    run: partial[None]


def _on_stop_signals(handler: Callable[..., None] | signal.Handlers) -> None:
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) != signal.SIG_IGN:  # as under nohup
            signal.signal(stop, handler)


def exit_on_signals() -> None:
    """Turn stop signals into `SystemExit`, so that cleanup runs."""
    _on_stop_signals(lambda *_: sys.exit(0))


class Child:
    """One process, in a group of its own with everything that it starts."""

    def __init__(self, role: ProcessRole, supervisor_pipe: tuple[int, int]) -> None:
        self.role = role
        self.read_end, self.write_end = supervisor_pipe
        self.start()

    def start(self) -> None:
        self.process = multiprocessing.get_context("fork").Process(target=self._run, name=self.role.name)
        self.process.start()
        self.started_at = time.monotonic()

    def _run(self) -> None:
        _on_stop_signals(signal.SIG_DFL)
        os.setsid()
        os.close(self.write_end)
        with suppress(OSError):
            Path("/proc/self/comm").write_text(self.role.name)
        threading.Thread(target=self._die_with_supervisor, daemon=True).start()
        try:
            self.role.run()
        except click.ClickException as error:
            sys.exit(error.message)

    def _die_with_supervisor(self) -> None:
        """Wait until the pipe has no writer, which happens even if the supervisor is killed."""
        os.read(self.read_end, 1)
        os.killpg(0, signal.SIGKILL)

    def restart_if_dead(self) -> None:
        if not self.process.is_alive() and time.monotonic() > self.started_at + RESTART_SECONDS:
            log.warning("The %s process ended with status %s; restarting it", self.role.name, self.process.exitcode)
            self.kill_group()
            self.start()

    def kill_group(self) -> None:
        assert self.process.pid
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.kill()  # it may not have made its group yet
        self.process.join()


def supervise(roles: Sequence[ProcessRole], on_start: Callable[[], None]) -> None:
    """Keep a process running for each role, until this one is told to stop. The caller must have no other thread."""
    logging.basicConfig(format="%(asctime)s %(levelname)s [%(process)d] %(name)s: %(message)s")
    logging.getLogger("app").setLevel(logging.INFO)
    exit_on_signals()
    gc.freeze()  # a child's collector would otherwise touch, and so copy, the memory that it shares
    pipe = os.pipe()
    children: list[Child] = []
    try:
        children.extend(Child(role, pipe) for role in roles)
        on_start()
        while True:
            for child in children:
                child.restart_if_dead()
            time.sleep(0.2)
    finally:
        for child in children:
            child.process.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        while time.monotonic() < deadline and any(child.process.is_alive() for child in children):
            time.sleep(0.02)
        for child in children:
            child.kill_group()
