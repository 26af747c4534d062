"""Exchange messages with one confined process, and enforce its time and output limits. This runs in the grader."""

import ctypes
import math
import os
import select
import signal
import socket
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from grading.sandbox import MAX_OUTPUT_BYTES, MAX_PLOT_PIXELS, MAX_PLOTS, scratch, wire
from grading.sandbox.fork_server import ForkServer, Interrupted, SandboxFault

MAX_PRINTED_BYTES = 64 * 1024 * 1024
TICK_SECONDS = 0.05
GRACE_SECONDS = 0.5  # of CPU, for a process that is being stopped to say where it was
# After this many times its CPU limit in wall time, the machine is too busy: a SandboxFault, not a wrong answer.
WALL_FACTOR = 30
_VANISHED = "the submission's process vanished with the fork server"


class ProcessStopped(Exception):
    """The process has ended. `cause` and `values` make a report's message, and `lines` is its unchecked traceback."""

    def __init__(self, cause: str, lines: object = None, **values: object) -> None:
        super().__init__(cause)
        self.cause = cause
        self.lines = lines
        self.values = values


class Pixels(NamedTuple):
    width: int
    height: int
    rgba: bytes


class CapturedOutput:
    """What a submission printed (the beginning, and how much there was) and its first plots."""

    def __init__(self) -> None:
        self.kept = bytearray()
        self.size = 0
        self.plots: list[Pixels] = []  # one more than is shown, if there were more

    def add(self, data: bytes) -> None:
        self.kept += data[: MAX_OUTPUT_BYTES - len(self.kept)]
        self.size += len(data)

    def add_plot(self, plot: dict[str, Any]) -> None:
        match plot:
            case {"width": int(width), "height": int(height), "pixels": bytes(rgba)} if (
                0 < min(width, height) <= max(width, height) <= MAX_PLOT_PIXELS and len(rgba) == 4 * width * height
            ):
                if len(self.plots) <= MAX_PLOTS:
                    self.plots.append(Pixels(width, height, rgba))
            case _:
                raise wire.WireError("malformed")


class SandboxProcess:
    """A newly forked, confined process. `interrupt` is polled while waiting, and raises Interrupted if true."""

    def __init__(
        self,
        server: ForkServer,
        total_seconds: float,
        memory_mb: int,
        output: CapturedOutput,
        interrupt: Callable[[], bool],
    ) -> None:
        self._server = server
        self._output = output
        self._interrupt = interrupt
        self._received = bytearray()
        self._unsent = memoryview(b"")
        self._charged = 0.0  # time asleep, and the grader's time in callbacks
        self._cpu_at_end: float | None = None
        self._exit_code = 0
        self._printed = 0
        self._channel, child_channel = socket.socketpair()
        self._channel.setblocking(False)
        self._pipe, child_pipe = os.pipe()
        os.set_blocking(self._pipe, False)
        try:
            self._pid = server.fork(
                child_channel.fileno(),
                child_pipe,
                cpu_seconds=math.ceil(total_seconds) + 10,  # a backstop, should the grader hang
                memory_bytes=memory_mb << 20,
            )
            self._clock = _cpu_clock_id(self._pid)
        except BaseException:
            self._close_descriptors()
            raise
        finally:
            child_channel.close()
            os.close(child_pipe)
        self._poller = select.poll()
        self._poller.register(self._pipe, select.POLLIN)
        self._next_tick = time.monotonic() + TICK_SECONDS
        self._give_up_at = time.monotonic() + 60 + WALL_FACTOR * total_seconds
        try:
            self.exchange(b"", deadline=math.inf)  # the child speaks only once it is confined
        except ProcessStopped as error:
            raise SandboxFault(f"a process could not be confined: {output.kept.decode(errors='replace')}") from error

    @property
    def seconds(self) -> float:
        """The time used so far. It does not depend on how busy the machine is."""
        return self._charged + (self._cpu_so_far() if self._cpu_at_end is None else self._cpu_at_end)

    def charge(self, seconds: float) -> None:
        """Count time that was spent elsewhere on this process's behalf."""
        self._charged += seconds

    def discard_output(self) -> None:
        """Keep nothing that the process prints from now on."""
        self._read_output()
        self._output = CapturedOutput()

    def exchange(self, frame: bytes, deadline: float) -> Any:
        """Send a frame and return the reply. Once `seconds` passes the deadline, end the process and raise Stopped."""
        self._unsent = memoryview(frame)
        try:
            while isinstance(reply := wire.decode(self._await_reply(deadline)), dict) and _is_plot(reply):
                self._output.add_plot(reply)
            return reply
        except ProcessStopped as stop:
            try:
                stop.lines = self._request_traceback(stop.cause) if self._cpu_at_end is None else None
            finally:
                self.close()
            raise
        except wire.WireError as error:
            self.close()
            raise ProcessStopped("result-unreadable", error=error) from error
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self._cpu_at_end is None:
            self._cpu_at_end = 0.0
            try:
                self._exit_code, self._cpu_at_end = self._server.reap()
                self._read_output()
            finally:
                self._close_descriptors()

    def _close_descriptors(self) -> None:
        self._channel.close()
        os.close(self._pipe)

    def _await_reply(self, deadline: float) -> bytearray:
        while len(self._received) < (size := wire.frame_size(self._received)):
            self._transfer()
            if time.monotonic() >= self._next_tick:
                self._enforce_limits(deadline)
        frame, self._received = self._received[:size], self._received[size:]
        return frame

    def _transfer(self) -> None:
        """Send what the channel will take, then wait up to one tick for output or a reply."""
        try:
            if self._unsent:
                self._unsent = self._unsent[self._channel.send(self._unsent, socket.MSG_NOSIGNAL) :]
        except (BlockingIOError, ConnectionError):
            pass  # full, or dead, which reading will show
        self._poller.register(self._channel, select.POLLIN | (select.POLLOUT if self._unsent else 0))
        for descriptor, events in self._poller.poll(1000 * TICK_SECONDS):
            if descriptor == self._pipe:
                if not self._read_output():
                    self._poller.unregister(self._pipe)
            elif events != select.POLLOUT:
                self._read_channel()
                return

    def _read_channel(self) -> None:
        try:
            data = self._channel.recv(1 << 16)
        except ConnectionError:
            data = b""
        if not data:
            raise self._exit_error()
        self._received += data

    def _read_output(self) -> bool:
        """Read what the process has printed, and return whether the pipe is still open."""
        try:
            data = os.read(self._pipe, 1 << 16)
        except BlockingIOError:
            return True
        self._output.add(data)
        self._printed += len(data)
        return bool(data)

    def _exit_error(self) -> Exception:
        self.close()
        if self._exit_code in (-signal.SIGKILL, -signal.SIGTERM):  # it cannot send signals, even to itself
            return SandboxFault("the submission's process was killed from outside")
        if self._exit_code < 0:
            return ProcessStopped("crashed", signal=signal.strsignal(-self._exit_code))
        return ProcessStopped("exited")

    def _enforce_limits(self, deadline: float) -> None:
        now = time.monotonic()
        elapsed = now - self._next_tick + TICK_SECONDS
        self._next_tick = now + TICK_SECONDS
        is_asleep = self._is_asleep()
        cpu = self._cpu_so_far()
        # Sleeping counts like computing, unless the process is waiting for the grader.
        has_replied = len(self._received) >= wire.frame_size(self._received)
        is_blocked = has_replied or any(events & (select.POLLIN | select.POLLOUT) for _, events in self._poller.poll(0))
        if is_asleep and not is_blocked:
            self._charged += min(elapsed, 2 * TICK_SECONDS)
        if self._printed > MAX_PRINTED_BYTES:
            self._printed = 0
            raise ProcessStopped("output-flood", megabytes=MAX_PRINTED_BYTES >> 20)
        if scratch.is_overfull(self._server.scratch):
            raise ProcessStopped("scratch-full", megabytes=scratch.MAX_BYTES >> 20, files=scratch.MAX_ENTRIES)
        if cpu + self._charged > deadline:
            raise ProcessStopped("out-of-time")
        if now > self._give_up_at:
            raise SandboxFault("the machine is too busy to grade")
        if self._interrupt():
            raise Interrupted

    def _request_traceback(self, cause: str) -> object:
        """Signal the process to report the lines that it is running. Return them, or None."""
        self._unsent = memoryview(b"")
        try:
            os.kill(self._pid, signal.SIGXCPU)
            reply = wire.decode(self._await_reply(self.seconds + GRACE_SECONDS))
        except (ProcessStopped, wire.WireError, ProcessLookupError):
            return None
        return reply.get("to_loop" if cause == "out-of-time" else "lines") if isinstance(reply, dict) else None

    def _cpu_so_far(self) -> float:
        try:
            return time.clock_gettime(self._clock)
        except OSError as error:
            raise SandboxFault(_VANISHED) from error

    def _is_asleep(self) -> bool:
        try:
            return Path(f"/proc/{self._pid}/stat").read_bytes().rpartition(b")")[2].startswith(b" S")
        except OSError as error:
            raise SandboxFault(_VANISHED) from error


def _is_plot(message: dict[str, Any]) -> bool:
    kind = message.get("type")
    return isinstance(kind, str) and kind == "plot"  # a forged array would compare entry by entry


def _cpu_clock_id(pid: int) -> int:
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise SandboxFault(_VANISHED)
    return clock.value
