"""Run one submission in the sandbox: load it, call it, answer its callbacks, and restart it after it is stopped."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Literal

from pydantic import ValidationError

from grading.lessons import Exercise
from grading.reports.report import Message, ReportError, SkippedRange
from grading.runner.execution.calls import Call, Callback, run_callback
from grading.runner.execution.error_messages import error_message
from grading.runner.execution.failures import CallFailure, Failure
from grading.runner.execution.replies import LINES, CallFacts, LoadReply, ReportedError
from grading.sandbox import wire
from grading.sandbox.fork_server import ForkServer
from grading.sandbox.process import CapturedOutput, ProcessStopped, SandboxProcess

MAX_CALLBACKS = 5000  # in one call
WHILE_LOADING = "submission.py"  # stands for the function in a failure of the top-level code

Edit = tuple[int, str]  # the number of a syntax node, and the source that replaces it


class SandboxSession:
    """The sandboxed process of one source file. It is started on the first call, and again after it is stopped."""

    def __init__(
        self,
        server: ForkServer,
        exercise: Exercise,
        source: str,
        seed: int,
        interrupt: Callable[[], bool] = lambda: False,
        files: Mapping[str, bytes] | None = None,
    ) -> None:
        self.output = CapturedOutput()
        self.skipped: list[SkippedRange] = []
        self.syntax_errors: list[ReportError] = []
        self.is_script = False  # every statement of the file runs, and not only those that the functions need
        self.sends_plots = False  # its fork server must have matplotlib
        self.script_errors: list[ReportError] = []
        self.stubbed_libraries: set[str] = set()
        self.notes: list[Message] = []  # what a judge has measured and may be shown, even from the hidden draw
        self.log: list[Call] = []
        self.called: set[str] = set()
        self.call_failures: dict[str, CallFailure] = {}  # each function's first answer that could not be judged
        self._server = server
        self._exercise = exercise
        self._limits = exercise.limits
        self._source = source
        self._seed = seed
        self._interrupt = interrupt
        self._files = dict(files or {})
        self._keeps_exact_types = exercise.judged_by != "checks"
        self._call_seconds = self._limits.call_seconds
        self._process: SandboxProcess | None = None
        self._seconds_before = 0.0  # used by earlier processes
        self._cache: dict[tuple[bytes, tuple[Callback, ...]], Call] = {}
        self._abandoned: dict[str, CallFailure] = {}  # functions that are not called again
        self._experiment: dict[str, Any] = {}
        self._callbacks_of_tests: list[Callback] = []  # an object may keep one for a later call

    @property
    def seconds(self) -> float:
        """The time that the code has used so far."""
        return self._seconds_before + (self._process.seconds if self._process else 0)

    @property
    def is_experiment(self) -> bool:
        return bool(self._experiment)

    @property
    def was_stopped(self) -> bool:
        """Whether a call ended its process, after which that function is not called again."""
        return bool(self._abandoned)

    def cut_calls_at(self, seconds: float) -> None:
        """Stop each call after this long. Its failure still states the exercise's limits."""
        self._call_seconds = min(seconds, self._call_seconds)

    def charge(self, seconds: float) -> None:
        """Count time that was spent elsewhere against this session's limit."""
        self._seconds_before += seconds

    @contextmanager
    def hidden(self, *, keeps_objects: bool = False) -> Iterator[None]:
        """Run the block's calls in a process of their own, and forget all that they print, return and raise.

        This is for secret inputs that are the same in every draw. The block must not let their failure out.
        With `keeps_objects`, the block has the running process, which ends with it.
        """
        if keeps_objects and self._process:
            self._process.discard_output()
        else:
            self.close()
        kept = self.output, self.stubbed_libraries, self.log, self.call_failures, self._abandoned
        self.output = CapturedOutput()
        self.stubbed_libraries = set()
        self.log = []
        self.call_failures = {}
        self._abandoned = dict(self._abandoned)
        try:
            yield
        finally:
            self.close()
            self.output, self.stubbed_libraries, self.log, self.call_failures, self._abandoned = kept

    def call(self, function: str, arguments: tuple[Any, ...]) -> Any:
        return self.run(Call(function, arguments)).value

    def run(self, call: Call, **request_fields: Any) -> Call:
        """Make the call and return it with its value, or raise its failure. Equal plain calls run only once."""
        callbacks = self._callbacks_of_tests if call.test_operation else []
        request = self._encode(self._request(call) | request_fields, callbacks)
        self.called.add(call.function)
        key = (request, tuple(callbacks) if call.is_cacheable else ())
        if key in self._cache:
            call = self._cache[key]
        else:
            self._execute(call, request, callbacks)
            if call.is_cacheable:
                self._cache[key] = call
        self.log.append(call)
        if call.failure:
            raise call.failure
        return call

    def start_experiment(self, seconds: float, edits: Sequence[Edit] = (), watch: str = "", **options: int) -> None:
        """Forget earlier calls. Later ones get `seconds` each, run with these edits, and record what `watch` names."""
        self._experiment = {"seconds": seconds, "edits": [list(edit) for edit in edits], "watch": watch, **options}
        self._cache.clear()
        self._abandoned.clear()
        self._callbacks_of_tests.clear()
        self.log.clear()

    def analyse_code(self, analysis: Literal["dependences", "edits", "effort", "outline"], **options: Any) -> Any:
        """Return the sandbox's analysis of the source, not validated, or None if it does not answer."""
        experiment = self._experiment
        self._experiment = {}  # so that the ordinary time limit applies
        try:
            request = wire.encode({"ask": analysis, **options})
            return self._exchange(Call(self._exercise.functions[0], None), request, [])
        except Failure:
            return None
        finally:
            self._experiment = experiment

    def close(self) -> None:
        """End the process. A later call starts a new one."""
        self._cache.clear()
        self._end_process()

    def _end_process(self) -> None:
        if process := self._process:
            self._process = None
            process.close()
            self._seconds_before += process.seconds

    def _request(self, call: Call) -> dict[str, Any]:
        if call.function not in self._exercise.functions:
            raise ValueError(f"{call.function} is not among the functions in exercise.toml")
        request = {
            "function": call.function,
            "keywords": call.keywords,
            "seed": self._seed,
            "keep": call.stays_in_sandbox,
        }
        if call.arguments is not None:
            request["arguments"] = list(call.arguments)
        if call.stays_in_sandbox and self._returns_model(call.function):
            request["keep"] = "model"
        if call.owner:
            request.update(object=call.owner.value, member=call.member)
        if call.test_operation:
            request["reach"] = call.test_operation
        if self._experiment.get("watch") == "states":
            request["result_names"] = list(call.result_names)
        return request | self._experiment

    def _returns_model(self, function: str) -> bool:
        judging = self._exercise.judges.get(function)
        return bool(judging and judging.prediction)

    def _execute(self, call: Call, request: bytes, callbacks: list[Callback]) -> None:
        if call.function in self._abandoned:
            call.failure = self._abandoned[call.function]
        elif call.owner and call.owner.process is not self._process:
            call.failure = CallFailure("object-lost", function=call.function)
        else:
            try:
                call.value = self._exchange(call, request, callbacks)
            except Failure as failure:
                call.failure = failure
        call.process = self._process
        self.stubbed_libraries.update(call.facts.stood_in)

    def _exchange(self, call: Call, request: bytes, callbacks: list[Callback]) -> Any:
        """Send the request, answer callbacks until the result comes, and return the result."""
        process = self._process or self._load()
        name = call.function if call.member.startswith("__") else call.name
        deadline = self._deadline(process)
        callback_failure: Failure | None = None
        try:
            for _ in range(MAX_CALLBACKS):
                reply = process.exchange(request, deadline)
                call.facts = CallFacts.model_validate(reply.get("facts", {}) if isinstance(reply, dict) else {})
                match reply:
                    case {"type": "result", "value": value}:
                        return value
                    case {"type": "fault", "fault": error}:
                        raise self._failure(name, ReportedError.model_validate(error), callback_failure)
                    case {"type": "callback", "number": int(number), "arguments": list(args), "keywords": dict(named)}:
                        started = time.thread_time()
                        try:
                            value = run_callback(callbacks, number, args, named)
                            request = self._encode({"type": "value", "value": value}, callbacks)
                        except Failure as failure:
                            callback_failure = failure
                            request = wire.encode({"type": "refused"})
                        process.charge(time.thread_time() - started)
                    case _:
                        raise ProcessStopped("result-unreadable", error="unexpected message")
            raise ProcessStopped("too-many-callbacks", limit=MAX_CALLBACKS)
        except (ProcessStopped, ValidationError) as stop:
            raise self._abandon(call.function, stop) from stop

    def _load(self) -> SandboxProcess:
        exercise = self._exercise
        process = SandboxProcess(
            self._server, self._limits.total_seconds, self._limits.memory_mb, self.output, self._interrupt
        )
        self._process = process
        request = {
            "source": self._source,
            "seed": self._seed,
            "files": self._files,
            "exact": self._keeps_exact_types,
            "functions": exercise.functions,
            "libraries": exercise.libraries,
            "forbidden": exercise.forbidden,
            "variables": exercise.judged_by == "tests",
            "script": self.is_script,
            "plots": self.sends_plots,
        }
        frame = wire.encode(request, exact=True)
        try:
            reply = LoadReply.model_validate(process.exchange(frame, self._deadline(process)))
        except (ProcessStopped, ValidationError) as stop:
            failure = self._abandon(WHILE_LOADING, stop)
            self._abandoned.update(dict.fromkeys(exercise.functions, failure))
            raise failure from stop
        self.syntax_errors = [
            ReportError(message=error.as_message(), lines=error.lines) for error in reply.syntax_errors
        ]
        self.script_errors = [
            ReportError(message=error_message(error, function=WHILE_LOADING), lines=error.lines)
            for error in reply.script_errors
        ]
        self.skipped = [
            SkippedRange(first_line=part.first_line, last_line=part.last_line, reason=part.reason.as_message())
            for part in sorted(reply.skipped, key=lambda part: part.first_line)
        ]
        return process

    def _encode(self, value: Any, callbacks: list[Callback]) -> bytes:
        def register(callback: Callback) -> int:
            callbacks.append(callback)
            return len(callbacks) - 1

        return wire.encode(value, register, exact=self._keeps_exact_types)

    def _deadline(self, process: SandboxProcess) -> float:
        # An experiment stops itself in time, unless it is stuck in compiled code or catches every exception.
        allowed = self._experiment["seconds"] + 0.5 if self._experiment else self._call_seconds
        return min(process.seconds + allowed, self._limits.total_seconds - self._seconds_before)

    def _failure(self, function: str, error: ReportedError, callback_failure: Failure | None) -> CallFailure:
        if error.id == "out-of-memory":
            return self._abandon(function, ProcessStopped(error.id, error.lines, megabytes=self._limits.memory_mb))
        cause = callback_failure.message if callback_failure else error_message(error)
        return CallFailure(cause.id, error.lines, function=function, **cause.values)

    def _abandon(self, function: str, stop: ProcessStopped | ValidationError) -> CallFailure:
        """End the process and return the failure. This function is not called again; the others get a new process."""
        self._end_process()
        if isinstance(stop, ValidationError):
            stop = ProcessStopped("result-unreadable", error="unexpected message")
        lines = []
        with suppress(ValidationError):
            lines = LINES.validate_python(stop.lines)
        limits = {"seconds": float(self._limits.call_seconds), "total": float(self._limits.total_seconds)}
        self._abandoned[function] = CallFailure(stop.cause, lines, function=function, **limits, **stop.values)
        if self._seconds_before >= self._limits.total_seconds:
            for other in self._exercise.functions:
                self._abandoned.setdefault(other, CallFailure("no-time-left", function=other, **limits))
        return self._abandoned[function]
