"""The conversation with one submission: load it, call it, answer its callbacks, and restart it after it is stopped."""

import inspect
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any, Literal

from pydantic import ValidationError

from grading.lessons import Exercise
from grading.reports import message
from grading.reports.report import Error, Skipped
from grading.runner.accounts import LINES, Facts, Fault, Loaded
from grading.runner.checks import CallFailure, Failure
from grading.sandbox import wire
from grading.sandbox.fork_server import ForkServer
from grading.sandbox.libraries import package_of
from grading.sandbox.process import Output, Process, Stopped

MAX_CALLBACKS = 5000  # in one call

# Unlike a module of the student's own, these are left out on purpose, whether or not this machine has them.
WELL_KNOWN_LIBRARIES = ("cvxpy", "jax", "keras", "libsvm", "osqp", "qpsolvers", "quadprog", "tensorflow", "torch")


@dataclass(eq=False)
class Call:
    """One call of the student's code, or the reading of an attribute."""

    function: str  # for a member of an object, its class
    arguments: tuple[Any, ...] | None
    keywords: dict[str, Any] = field(default_factory=dict)
    member: str = ""
    keep: bool = False  # what it returns stays in the sandbox, as an object
    owner: "Call | None" = None
    reach: str = ""  # what a test in another process does with the name
    process: Process | None = None
    value: Any = None
    failure: Failure | None = None
    facts: Facts = field(default_factory=Facts)
    results: dict[str, Any] = field(default_factory=dict)  # by name, as the check read them

    @property
    def is_repeatable(self) -> bool:
        """It neither makes nor uses an object in the sandbox."""
        given = (*(self.arguments or ()), *self.keywords.values())
        return not (self.keep or self.owner or self.reach or any(isinstance(each, wire.Handle) for each in given))


class Session:
    def __init__(
        self,
        server: ForkServer,
        exercise: Exercise,
        source: str,
        seed: int,
        interrupt: Callable[[], bool] = lambda: False,
        files: Mapping[str, bytes] | None = None,
    ) -> None:
        self.output = Output()
        self.skipped: list[Skipped] = []
        self.syntax_errors: list[Error] = []
        self.called: set[str] = set()
        self.unusable: dict[str, CallFailure] = {}  # each function's first answer that could not be judged
        self._server, self._exercise, self._source, self._seed = server, exercise, source, seed
        self._limits, self._interrupt = exercise.limits, interrupt
        self._files, self._is_exact = dict(files or {}), exercise.judged_by != "checks"
        self._process: Process | None = None
        self._seconds_before = 0.0  # used by earlier processes
        self._answers: dict[tuple[bytes, tuple[Callable[..., Any], ...]], Call] = {}
        self._given_up: dict[str, CallFailure] = {}
        self._options: dict[str, Any] = {}
        self._callbacks_of_tests: list[Callable[..., Any]] = []  # an object may keep one for a later call
        self.log: list[Call] = []
        self.stood_in: set[str] = set()

    @property
    def seconds(self) -> float:
        return self._seconds_before + (self._process.seconds if self._process else 0)

    @property
    def is_on_trial(self) -> bool:
        return bool(self._options)

    def charge(self, seconds: float) -> None:
        self._seconds_before += seconds

    @contextmanager
    def hushed(self) -> Iterator[None]:
        """In a process of its own, of which the report keeps nothing that it prints or tells."""
        self.close()
        told = self.output, self.stood_in
        self.output, self.stood_in = Output(), set()
        try:
            yield
        finally:
            self.close()
            self.output, self.stood_in = told

    def call(self, function: str, arguments: tuple[Any, ...]) -> Any:
        return self.make(Call(function, arguments)).value

    def make(self, call: Call, **extra: Any) -> Call:
        """Raises the call's failure. A plain function is called only once with the same arguments."""
        callbacks = self._callbacks_of_tests if call.reach else []
        request = self._request(call, callbacks, extra)
        self.called.add(call.function)
        key = (request, tuple(callbacks) if call.is_repeatable else ())
        if key in self._answers:
            call = self._answers[key]
        else:
            self._carry_out(call, request, callbacks)
            self._answers |= {key: call} if call.is_repeatable else {}
        self.log.append(call)
        if call.failure:
            raise call.failure
        return call

    def make_ahead(self, calls: Sequence[Call]) -> None:
        """Make plain calls in a row, for `make` to find answered. Both processes then run from warm caches."""
        callbacks: list[Callable[..., Any]] = []
        asked = {self._request(call, callbacks, {}): call for call in calls if call.is_repeatable}
        asked = {request: call for request, call in asked.items() if (request, ()) not in self._answers}
        if callbacks or self._given_up or not asked:
            return
        with suppress(Failure):  # a file that cannot be loaded is given up, as `make` will say
            process = self._process or self._load()
            process.send_ahead(list(asked), lambda: self._deadline(process))
            for request, call in asked.items():
                if process is self._process:
                    self._carry_out(call, request, [])
                    self._answers[request, ()] = call

    def _request(self, call: Call, callbacks: list[Callable[..., Any]], extra: dict[str, Any]) -> bytes:
        if call.function not in self._exercise.functions:
            raise ValueError(f"{call.function} is not among the functions in exercise.toml")
        asked = {"function": call.function, "keywords": call.keywords, "seed": self._seed, "keep": call.keep}
        asked |= {} if call.arguments is None else {"arguments": list(call.arguments)}
        asked |= {"object": call.owner.value, "member": call.member} if call.owner else {}
        asked |= {"reach": call.reach} if call.reach else {}
        return self._encode(asked | self._options | extra, callbacks)

    def _carry_out(self, call: Call, request: bytes, callbacks: list[Callable[..., Any]]) -> None:
        call.failure = self._given_up.get(call.function)
        if call.owner and call.owner.process is not self._process:
            call.failure = call.failure or _call_failure("object-lost", [], function=call.function)
        try:
            call.value = call.failure or self._call(call, request, callbacks)
        except Failure as failure:
            call.failure = failure
        call.process = self._process
        self.stood_in.update(call.facts.stood_in)

    def trial(self, seconds: float, edits: Sequence[tuple[int, str]] = (), watch: str = "") -> None:
        """From now on, calls get so many seconds each, and run with these edits."""
        self._options = {"seconds": seconds, "edits": [list(edit) for edit in edits], "watch": watch}
        for kept in (self._answers, self._given_up, self.log, self._callbacks_of_tests):
            kept.clear()

    def ask(self, question: Literal["edits", "effort", "outline"]) -> Any:
        """What the child can tell of the code, unchecked. None if it does not answer."""
        with suppress(Failure):
            options, self._options = self._options, {}
            try:
                return self._call(Call(self._exercise.functions[0], None), wire.encode({"ask": question}), [])
            finally:
                self._options = options
        return None

    def close(self) -> None:
        """A later call gets a new process."""
        self._answers.clear()
        self._end_process()

    def _end_process(self) -> None:
        process, self._process = self._process, None
        if process:
            process.close()
            self._seconds_before += process.seconds

    def _call(self, call: Call, request: bytes, callbacks: list[Callable[..., Any]]) -> Any:
        function, process = call.function, self._process or self._load()
        function += f".{call.member}" if call.member and not call.member.startswith("__") else ""
        deadline = self._deadline(process)
        refusal: Failure | None = None
        try:
            for _ in range(MAX_CALLBACKS):
                reply = process.exchange(request, deadline)
                call.facts = Facts.model_validate(reply.get("facts", {}) if isinstance(reply, dict) else {})
                match reply:
                    case {"type": "result", "value": value}:
                        return value
                    case {"type": "fault", "fault": account}:
                        raise self._failure(function, Fault.model_validate(account), refusal)
                    case {"type": "callback", "number": int(number), "arguments": list(args), "keywords": dict(named)}:
                        started = time.thread_time()
                        try:
                            request = self._encode(
                                {"type": "value", "value": _run(callbacks, number, args, named)}, callbacks
                            )
                        except Failure as failure:
                            request, refusal = wire.encode({"type": "refused"}), failure
                        process.charge(time.thread_time() - started)
                    case _:
                        raise Stopped("result-unreadable", error="unexpected message")
            raise Stopped("too-many-callbacks", limit=MAX_CALLBACKS)
        except (Stopped, ValidationError) as stop:
            raise self._give_up(call.function, stop) from stop

    def _load(self) -> Process:
        limits = self._limits.total_seconds, self._limits.memory_mb
        process = self._process = Process(self._server, *limits, self.output, self._interrupt)
        rules = {name: getattr(self._exercise, name) for name in ("functions", "libraries", "forbidden")}
        given = {"source": self._source, "seed": self._seed, "files": self._files, "exact": self._is_exact}
        rules["variables"] = self._exercise.judged_by == "tests"
        request = wire.encode(given | rules, exact=True)
        try:
            loaded = Loaded.model_validate(process.exchange(request, self._deadline(process)))
        except (Stopped, ValidationError) as stop:
            failure = self._give_up("submission.py", stop)
            self._given_up.update(dict.fromkeys(self._exercise.functions, failure))
            raise failure from stop
        self.syntax_errors = [Error(message=fault.as_message(), lines=fault.lines) for fault in loaded.syntax_errors]
        self.skipped = [
            Skipped(first_line=each.first_line, last_line=each.last_line, reason=each.reason.as_message())
            for each in sorted(loaded.skipped, key=lambda each: each.first_line)
        ]
        return process

    def _encode(self, value: Any, callbacks: list[Callable[..., Any]]) -> bytes:
        def register(callback: Callable[..., Any]) -> int:
            callbacks.append(callback)
            return len(callbacks) - 1

        return wire.encode(value, register, exact=self._is_exact)

    def _deadline(self, process: Process) -> float:
        # A trial stops itself, unless it is stuck in compiled code or catches everything.
        allowed = self._options["seconds"] + 0.5 if self._options else self._limits.call_seconds
        return min(process.seconds + allowed, self._limits.total_seconds - self._seconds_before)

    def _failure(self, function: str, fault: Fault, refusal: Failure | None) -> CallFailure:
        if fault.id == "out-of-memory":
            return self._give_up(function, Stopped(fault.id, fault.lines, megabytes=self._limits.memory_mb))
        cause = refusal.message if refusal else fault.as_message()
        if cause.id == "import-refused" and not _is_library(str(cause.values.get("module", ""))):
            cause = message("module-missing", **cause.values)
        return _call_failure(cause.id, fault.lines, function=function, **cause.values)

    def _give_up(self, function: str, stop: Stopped | ValidationError) -> CallFailure:
        """End the process. The function is not called again; the others get a new process."""
        self._end_process()
        if isinstance(stop, ValidationError):
            stop = Stopped("result-unreadable", error="unexpected message")
        try:
            lines = LINES.validate_python(stop.lines)
        except ValidationError:
            lines = []
        limits = {"seconds": float(self._limits.call_seconds), "total": float(self._limits.total_seconds)}
        failure = self._given_up[function] = _call_failure(
            stop.cause, lines, function=function, **limits, **stop.values
        )
        if self._seconds_before >= self._limits.total_seconds:
            for other in self._exercise.functions:
                self._given_up.setdefault(other, _call_failure("no-time-left", [], function=other, **limits))
        return failure


def _is_library(module: str) -> bool:
    package = package_of(module)
    if package in (*WELL_KNOWN_LIBRARIES, "reference_impl", "exercises", "grading"):
        return True
    return package.isidentifier() and (spec := find_spec(package)) is not None and "site-packages" in str(spec.origin)


def _call_failure(message_id: str, lines: list[int], **values: Any) -> CallFailure:
    failure = CallFailure(message_id, **values)
    failure.lines = lines
    return failure


def _run(callbacks: list[Callable[..., Any]], number: int, arguments: list[Any], keywords: dict[Any, Any]) -> Any:
    if not 0 <= number < len(callbacks):
        raise Stopped("result-unreadable", error="unknown callback")
    callback = callbacks[number]
    signature = inspect.signature(callback)
    try:
        signature.bind(*arguments, **keywords)
    except TypeError as error:
        name = getattr(callback, "__name__", "callback")
        raise Failure("callback-arguments", callback=f"{name}({', '.join(signature.parameters)})") from error
    return callback(*arguments, **keywords)
