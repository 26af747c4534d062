"""Start the fork server, and ask it to fork and reap sandboxed processes. This runs in the grader."""

import os
import socket
import struct
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from grading.sandbox import CONTROL, scratch
from grading.sandbox.libraries import DEFAULT_LIBRARIES, package_of

Mode = Literal["confined", "no-files", "unconfined"]

TIMEOUT_SECONDS = 300  # for the server's reply; generous, because the machine may be very busy

_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "PYTHONHASHSEED": "0"}
# The garbage collector is off until the server has frozen its objects, as the documentation of `gc.freeze` advises.
_BOOT = (
    "import gc, sys; gc.disable(); "
    "mode, folder, libraries, *path = sys.argv[1:]; sys.path += path; "
    "from grading.sandbox.server import serve; serve(mode, folder, libraries.split(), path)"
)


class Interrupted(Exception):
    """The caller asked to stop, to make way for more urgent work. Nothing was judged."""


class SandboxFault(Exception):
    """The sandbox failed, through no fault of the submission."""


class ForkServer:
    """A handle on the server process, which is started when first needed and again whenever it has died."""

    def __init__(self, mode: Mode, libraries: Sequence[str] = DEFAULT_LIBRARIES) -> None:
        self._mode = mode
        self._libraries = libraries
        self.scratch = Path()
        self.lacks_landlock = False  # known once the server has started
        self._running: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    @property
    def pid(self) -> int | None:
        return self._running[0].pid if self._running else None

    def fork(self, channel: int, output: int, *, cpu_seconds: int, memory_bytes: int) -> int:
        """Start a child on these two descriptors, and return its process id, which is valid until `reap`."""
        self.start()
        pid, _seconds = self._request(CONTROL.pack(memory_bytes, cpu_seconds), [channel, output])
        return pid

    def reap(self) -> tuple[int, float]:
        """Kill the child if it lives. Return its exit code (negative for a signal) and the CPU time that it used."""
        return self._request(CONTROL.pack(0, 0))

    def close(self) -> str:
        """Stop the server, and return the last line that it wrote as an error."""
        if self._running is None:
            return ""
        process, control = self._running
        self._running = None
        control.close()
        process.kill()
        errors = process.communicate()[1].decode(errors="replace").strip()
        scratch.remove(self.scratch)
        return errors.rpartition("\n")[2]

    def start(self) -> None:
        """Start the server unless it is running, and wait until it is ready."""
        if self._running and self._running[0].poll() is None:
            return
        self.close()
        if sys.platform != "linux":
            raise SandboxFault("grading needs Linux; on Windows use WSL2, and on macOS a Linux container")
        self.scratch = Path(tempfile.mkdtemp(prefix="margem-scratch-"))
        arguments = [self._mode, str(self.scratch), " ".join(self._libraries), *_import_path(self._libraries)]
        control, server_end = socket.socketpair()
        control.settimeout(TIMEOUT_SECONDS)
        # Some builds of Python find their own library through this variable.
        loader = {name: value for name, value in os.environ.items() if name == "LD_LIBRARY_PATH"}
        with server_end:
            process = subprocess.Popen(
                # As isolated as -I, which would also ignore PYTHONHASHSEED.
                [sys.executable, "-s", "-S", "-P", "-c", _BOOT, *arguments],
                stdin=server_end.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                env=_ENVIRONMENT | loader | {"TMPDIR": str(self.scratch)},
                cwd="/",
                process_group=0,  # not a session: Linux would schedule that apart, whatever our priority
            )
        self._running = process, control
        uses_landlock, _seconds = self._request(b"")
        self.lacks_landlock = not uses_landlock and self._mode != "unconfined"

    def _request(self, request: bytes, descriptors: Sequence[int] = ()) -> tuple[int, float]:
        """Send a request, unless it is empty, and return the server's next message."""
        if self._running is None:
            raise SandboxFault("the fork server is not running")
        control = self._running[1]
        try:
            if request:
                socket.send_fds(control, [request], descriptors)
            return CONTROL.unpack(control.recv(CONTROL.size))
        except (OSError, struct.error) as error:
            raise SandboxFault(f"the fork server stopped: {self.close() or 'it was killed'}") from error
        except BaseException:  # interrupted: the answer would be taken for that of the next request
            self.close()
            raise


def _import_path(libraries: Sequence[str]) -> list[str]:
    """Return the folders that hold this package and the libraries. Without `site`, the server would find neither."""
    specs = [find_spec(name) for name in (*map(package_of, libraries), "numpy", "landlockpy", "seccompy", "grading")]
    return list(dict.fromkeys(str(Path(spec.origin).parents[1]) for spec in specs if spec and spec.origin))
