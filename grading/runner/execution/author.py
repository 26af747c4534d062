"""Run an untrusted author's Python, on a fork server that no submission uses.

An error in that code is raised as a LessonError that names the file.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grading.lessons import Exercise
from grading.reports import message, render_message
from grading.reports.report import Message, storable
from grading.runner.execution.session import SandboxSession
from grading.sandbox import wire
from grading.sandbox.fork_server import ForkServer
from grading.sandbox.process import CapturedOutput, ProcessStopped, SandboxProcess
from grading.text import Bilingual, LessonError, Problem


@dataclass(frozen=True)
class AuthorSandbox:
    folder: Path  # the exercise's
    exercise: Exercise
    server: ForkServer
    files: dict[str, bytes]
    interrupt: Callable[[], bool]

    def start(self, role: str, seed: int, seconds: float, **request: Any) -> tuple[SandboxProcess, Any]:
        """Start a process that may use `seconds` in all. Return it and its first reply, or raise Stopped."""
        limits = self.exercise.limits
        process = SandboxProcess(self.server, seconds, limits.memory_mb, CapturedOutput(), self.interrupt)
        request |= {"role": role, "seed": seed, "files": self.files, "functions": self.exercise.functions}
        try:
            frame = wire.encode(request, exact=True)
        except wire.WireError as error:
            process.close()
            raise ProcessStopped("result-unreadable", error=error) from error
        return process, process.exchange(frame, min(seconds, limits.call_seconds))

    def open_session(self, source: str, seed: int) -> SandboxSession:
        """Return a session for one of the author's solutions."""
        return SandboxSession(self.server, self.exercise, source, seed, self.interrupt, self.files)

    def error(self, file: str, place: str, reason: Bilingual) -> LessonError:
        cleaned = Bilingual(storable(reason), storable(reason.portuguese))  # it may quote the author's code
        return LessonError([Problem(self.folder / file, place, cleaned)])

    def stop_error(self, file: str, stop: ProcessStopped) -> LessonError:
        """Return the error that says why the process was stopped while it ran `file`."""
        limits = self.exercise.limits
        cause = message(
            stop.cause, function=file, seconds=limits.call_seconds, total=limits.total_seconds, **stop.values
        )
        return self.error(file, "", Bilingual(*word_in_both_languages(cause, self.exercise)))


def word_in_both_languages(text: Message, exercise: Exercise) -> tuple[str, str]:
    """Return a message's wording in English and in Portuguese."""
    return render_message(text, "en", exercise.messages), render_message(text, "pt-BR", exercise.messages)
